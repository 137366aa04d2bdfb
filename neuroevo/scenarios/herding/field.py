"""Herding's state and constants. The field is 300 x 300, y down."""

from typing import Annotated

from neuroevo.kernels import EpisodeState, Numbers, Record, Row, Rows, kernel
from neuroevo.scenarios.herding.course import MAX_FENCES, MAX_WAYPOINTS
from neuroevo.scenarios.herding.grid import BITS, CELLS

SHEEP = 20
REAR_MEASURES = 10
TINY = 1e-9
"""A length that stands in for 0: as a divisor, and as room for rounding."""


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
    # The rest are the tables of grid.py.
    group_starts: Annotated[Numbers, BITS + 1]
    begun_by_column: Annotated[Numbers, CELLS]
    begun_by_row: Annotated[Numbers, CELLS]
    """The groups of fences that begin in each column or row, or in an earlier one."""
    reaching_column: Annotated[Numbers, CELLS]
    reaching_row: Annotated[Numbers, CELLS]
    """The groups that end in it, or in a later one."""
    hidden_waypoints: Annotated[Numbers, CELLS * CELLS]


@kernel
def in_frame(x: Row, y: Row, axis_x: Row, axis_y: Row) -> tuple[Row, Row]:
    """A vector's parts along and across a unit axis."""
    return x * axis_x + y * axis_y, y * axis_x - x * axis_y
