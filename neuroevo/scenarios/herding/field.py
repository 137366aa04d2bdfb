"""Herding's state and constants, and the geometry of fences. The field is 300 x 300, y down."""

from typing import Annotated

from neuroevo.kernels import EpisodeState, Mask, Numbers, Record, Row, Rows, any_lane, kernel, minimum, where
from neuroevo.scenarios.herding.course import MAX_FENCES, MAX_WAYPOINTS

SHEEP = 20
REAR_MEASURES = 10
TINY = 1e-9
"""A length that stands in for 0: as a divisor, and as room for rounding."""
BOUNDARY_FENCES = 4
"""The first fences are the boundary, which no line of sight inside the field can cross."""


class State(EpisodeState):
    dog_x: Row
    dog_y: Row
    dog_heading: Row
    x: Annotated[Rows, SHEEP]
    y: Annotated[Rows, SHEEP]
    vx: Annotated[Rows, SHEEP]
    vy: Annotated[Rows, SHEEP]
    free: Annotated[Rows, SHEEP]
    """A sheep's value is 1 until it is penned."""
    flock: Row
    """The number of free sheep."""
    centre_x: Row
    centre_y: Row
    stray_x: Row
    stray_y: Row
    """The farthest sheep's offset from the centre."""
    waypoint: Row
    waypoint_distance: Row
    ahead_x: Row
    ahead_y: Row
    """The unit vector from the centre to the waypoint."""
    way_left: Annotated[Rows, SHEEP]
    """Each sheep's way to the pen. Only `inputs: rear` keeps this and the `rear` fields."""
    rear_x: Row
    rear_y: Row
    rear_ahead_x: Row
    rear_ahead_y: Row
    rear: Annotated[Rows, REAR_MEASURES]
    """The observations of `inputs: rear`, in the order of `rear.NAMES`."""
    penned: Row
    all_penned: Row
    progress: Row


class Constants(Record):
    inputs: float
    feelers: float
    start: Annotated[Numbers, 4]
    pen: Annotated[Numbers, 4]
    """Each box is given as left, top, right and bottom."""
    fences: float
    fence_x: Annotated[Numbers, MAX_FENCES]
    fence_y: Annotated[Numbers, MAX_FENCES]
    fence_along_x: Annotated[Numbers, MAX_FENCES]
    fence_along_y: Annotated[Numbers, MAX_FENCES]
    fence_length: Annotated[Numbers, MAX_FENCES]
    waypoints: float
    waypoint_x: Annotated[Numbers, MAX_WAYPOINTS]
    waypoint_y: Annotated[Numbers, MAX_WAYPOINTS]
    way_left: Annotated[Numbers, MAX_WAYPOINTS]
    """The route's length from each waypoint to the pen."""
    route_length: float


@kernel
def in_frame(x: Row, y: Row, axis_x: Row, axis_y: Row) -> tuple[Row, Row]:
    """A vector's parts along and across a unit axis."""
    return x * axis_x + y * axis_y, y * axis_x - x * axis_y


@kernel
def from_fence(constants: Constants, fence: int, x: Row, y: Row) -> tuple[Row, Row]:
    """A point's distance along a fence from its start, and its signed distance from its line."""
    axis_x = constants.fence_along_x[fence]
    axis_y = constants.fence_along_y[fence]
    return in_frame(x - constants.fence_x[fence], y - constants.fence_y[fence], axis_x, axis_y)


@kernel
def crosses(constants: Constants, fence: int, x: Row, y: Row, move_x: Row, move_y: Row) -> Mask:
    """Whether a straight move meets a fence."""
    along, across = from_fence(constants, fence, x, y)
    end_along, end_across = from_fence(constants, fence, x + move_x, y + move_y)
    # The move meets the line at `moment / gap` along it; comparing products spares the division.
    gap = across - end_across
    moment = where(gap < 0, -1.0, 1.0) * (across * end_along - end_across * along)
    within_ends = (moment >= -TINY) & (moment <= constants.fence_length[fence] * abs(gap) + TINY)
    meets_line = (across * end_across <= 0) & (gap != 0)
    return meets_line & within_ends


@kernel
def sees(constants: Constants, x: Row, y: Row, offset_x: Row, offset_y: Row) -> Mask:
    """Whether no fence stands between (x, y) and the point at that offset from it."""
    visible = True
    for fence in range(BOUNDARY_FENCES, int(constants.fences)):
        visible &= ~crosses(constants, fence, x, y, offset_x, offset_y)
        if not any_lane(visible):
            break
    return visible


@kernel
def clear_distance(constants: Constants, x: Row, y: Row, ray_x: Row, ray_y: Row, reach: float) -> Row:
    """How far a unit ray runs before a fence, up to `reach`."""
    nearest = reach
    for fence in range(int(constants.fences)):
        along, across = from_fence(constants, fence, x, y)
        axis_x = constants.fence_along_x[fence]
        axis_y = constants.fence_along_y[fence]
        ray_along, ray_across = in_frame(ray_x, ray_y, axis_x, axis_y)
        distance = -across / ray_across
        meeting = along + distance * ray_along
        met = (distance >= 0) & (meeting >= 0) & (meeting <= constants.fence_length[fence])
        nearest = where(met, minimum(nearest, distance), nearest)
    return nearest
