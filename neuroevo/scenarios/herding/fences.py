"""Moves and lines of sight among fences.

A search for fences first looks up which groups of them are near, in the tables of grid.py, and then tests only those.
`groups` is always such a set, with a bit for each group.
"""

from neuroevo.kernels import (
    LANES,
    Mask,
    Row,
    any_lane,
    floor,
    kernel,
    lane_bits,
    lane_numbers,
    lowest_bit,
    maximum,
    minimum,
    where,
    without_lowest_bit,
)
from neuroevo.scenarios.herding.course import BOUNDARY_FENCES
from neuroevo.scenarios.herding.field import TINY, Constants, in_frame
from neuroevo.scenarios.herding.grid import BITS, CELL_SIZE, CELLS

BOUNDARY_GROUPS = (1 << BOUNDARY_FENCES) - 1


@kernel
def _cell(coordinate: Row) -> Row:
    """The column of an x, or the row of a y. It is on the grid even for a coordinate that is not a number."""
    return minimum(maximum(0.0, floor(coordinate * (1 / CELL_SIZE))), CELLS - 1.0)


@kernel
def groups_in_box(constants: Constants, left: Row, top: Row, right: Row, bottom: Row, wanted: Mask) -> int:
    """The groups that may reach into the box of any `wanted` lane."""
    first_columns, last_columns = _cell(left), _cell(right)
    first_rows, last_rows = _cell(top), _cell(bottom)
    groups = 0
    episodes = lane_bits(wanted)
    while episodes:
        episode = lowest_bit(episodes)
        episodes = without_lowest_bit(episodes)
        in_box = int(constants.reaching_column[int(first_columns[episode])])
        in_box &= int(constants.begun_by_column[int(last_columns[episode])])
        in_box &= int(constants.reaching_row[int(first_rows[episode])])
        in_box &= int(constants.begun_by_row[int(last_rows[episode])])
        groups |= in_box
    return groups


@kernel
def _groups_along(constants: Constants, x: Row, y: Row, move_x: Row, move_y: Row, wanted: Mask) -> int:
    """The groups that the straight move of any `wanted` lane may meet."""
    end_x, end_y = x + move_x, y + move_y
    return groups_in_box(constants, minimum(x, end_x), minimum(y, end_y), maximum(x, end_x), maximum(y, end_y), wanted)


@kernel
def inner_groups(groups: int) -> int:
    """The groups without the boundary, which no line of sight inside the field can cross."""
    return groups & ~BOUNDARY_GROUPS


@kernel
def fences_of(constants: Constants, group: int) -> range:
    return range(int(constants.group_starts[group]), int(constants.group_starts[group + 1]))


@kernel
def from_fence(constants: Constants, fence: int, x: Row, y: Row) -> tuple[Row, Row]:
    """A point's distance along a fence from its start, and its signed distance from its line."""
    axis_x = constants.fence_along_x[fence]
    axis_y = constants.fence_along_y[fence]
    return in_frame(x - constants.fence_x[fence], y - constants.fence_y[fence], axis_x, axis_y)


@kernel
def _crosses(constants: Constants, fence: int, x: Row, y: Row, move_x: Row, move_y: Row) -> Mask:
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
def passes(constants: Constants, groups: int, x: Row, y: Row, move_x: Row, move_y: Row, wanted: Mask) -> Mask:
    """The `wanted` lanes whose straight move meets no fence of these groups."""
    clear = wanted
    while groups and any_lane(clear):
        for fence in fences_of(constants, lowest_bit(groups)):
            clear &= ~_crosses(constants, fence, x, y, move_x, move_y)
        groups = without_lowest_bit(groups)
    return clear


@kernel
def hidden_waypoints(constants: Constants, x: Row, y: Row) -> Row:
    """The set of waypoints that are certainly out of sight from each lane's point, for `sees_waypoint`."""
    cells = _cell(y) * CELLS + _cell(x)
    hidden: Row = 0.0
    for episode in range(LANES):
        hidden = where(lane_numbers() == episode, constants.hidden_waypoints[int(cells[episode])], hidden)
    return hidden


@kernel
def sees_waypoint(constants: Constants, index: int, x: Row, y: Row, hidden: Row, wanted: Mask) -> Mask:
    """The `wanted` lanes in which no fence stands between (x, y) and a waypoint."""
    if index < BITS:
        wanted &= ~_has_bit(hidden, index)
    if not any_lane(wanted):
        return wanted
    to_x = constants.waypoint_x[index] - x
    to_y = constants.waypoint_y[index] - y
    groups = inner_groups(_groups_along(constants, x, y, to_x, to_y, wanted))
    return passes(constants, groups, x, y, to_x, to_y, wanted)


@kernel
def _has_bit(sets: Row, position: int) -> Mask:
    shifted = floor(sets * (1 / (1 << position)))
    return shifted != 2 * floor(shifted * 0.5)


@kernel
def clear_distance(constants: Constants, x: Row, y: Row, ray_x: Row, ray_y: Row, reach: float) -> Row:
    """How far a unit ray runs before a fence, up to `reach`."""
    nearest = reach
    every_lane = lane_numbers() >= 0
    groups = _groups_along(constants, x, y, reach * ray_x, reach * ray_y, every_lane)
    while groups:
        for fence in fences_of(constants, lowest_bit(groups)):
            along, across = from_fence(constants, fence, x, y)
            axis_x = constants.fence_along_x[fence]
            axis_y = constants.fence_along_y[fence]
            ray_along, ray_across = in_frame(ray_x, ray_y, axis_x, axis_y)
            distance = -across / ray_across
            meeting = along + distance * ray_along
            met = (distance >= 0) & (meeting >= 0) & (meeting <= constants.fence_length[fence])
            nearest = where(met, minimum(nearest, distance), nearest)
        groups = without_lowest_bit(groups)
    return nearest
