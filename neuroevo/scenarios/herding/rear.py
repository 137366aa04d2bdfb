"""`inputs: rear`: the dog watches the group that is farthest from the pen.

When a fence splits the flock, its centre lies between the halves and describes neither.
"""

import math

from neuroevo.kernels import Mask, Row, any_lane, kernel, length, maximum, minimum, where
from neuroevo.scenarios.herding.fences import groups_in_box, hidden_waypoints, inner_groups, passes, sees_waypoint
from neuroevo.scenarios.herding.field import SHEEP, TINY, Constants, State, in_frame

GROUP_RADIUS = 60.0
SCALE = 100.0
SAME_WAY = 1e-6
"""Ways that differ by no more are equally long, and the later waypoint wins."""
NAMES = (
    "dog_along",
    "dog_across",
    "last_along",
    "last_across",
    "waypoint_distance",
    "next_along",
    "next_across",
    "drift_along",
    "drift_across",
    "group_share",
)
# Places in `state.rear`. A vector's part across follows its part along.
DOG = NAMES.index("dog_along")
LAST = NAMES.index("last_along")
WAYPOINT_DISTANCE = NAMES.index("waypoint_distance")
NEXT_LEG = NAMES.index("next_along")
DRIFT = NAMES.index("drift_along")
GROUP_SHARE = NAMES.index("group_share")


@kernel
def route_from(constants: Constants, x: Row, y: Row) -> tuple[Row, Row]:
    """The shortest way to the pen by a waypoint in sight, and that waypoint. Without one, the way is infinite."""
    way: Row = math.inf
    waypoint: Row = 0.0
    hidden = hidden_waypoints(constants, x, y)
    for index in range(int(constants.waypoints)):
        to_x = constants.waypoint_x[index] - x
        to_y = constants.waypoint_y[index] - y
        by_this = length(to_x, to_y) + constants.way_left[index]
        better = sees_waypoint(constants, index, x, y, hidden, by_this <= way + SAME_WAY)
        way = where(better, by_this, way)
        waypoint = where(better, index, waypoint)
    return way, waypoint


@kernel
def _update_one_way(state: State, constants: Constants) -> None:
    """Measures one sheep's way to the pen. They move slowly, so it is enough that they take turns."""
    turn = state.steps % SHEEP
    x, y = state.x[0], state.y[0]
    for sheep in range(SHEEP):
        x = where(turn == sheep, state.x[sheep], x)
        y = where(turn == sheep, state.y[sheep], y)
    way, _ = route_from(constants, x, y)
    for sheep in range(SHEEP):
        state.way_left[sheep] = where((turn == sheep) & (way < math.inf), way, state.way_left[sheep])


@kernel
def _last_sheep(state: State) -> tuple[Row, Row]:
    """The position of the free sheep with the longest way to the pen."""
    longest = -1.0
    x, y = state.x[0], state.y[0]
    for sheep in range(SHEEP):
        is_last = (state.free[sheep] != 0) & (state.way_left[sheep] > longest)
        longest = where(is_last, state.way_left[sheep], longest)
        x = where(is_last, state.x[sheep], x)
        y = where(is_last, state.y[sheep], y)
    return x, y


@kernel
def _is_near(state: State, sheep: int, last_x: Row, last_y: Row) -> Mask:
    """Whether a sheep is free, and near enough to the last one to be in its group."""
    gap_x, gap_y = state.x[sheep] - last_x, state.y[sheep] - last_y
    return (state.free[sheep] != 0) & (gap_x * gap_x + gap_y * gap_y < GROUP_RADIUS**2)


@kernel
def _fences_among(state: State, constants: Constants, last_x: Row, last_y: Row) -> int:
    """The groups of fences that may stand between the last sheep and those near it."""
    left = right = last_x
    top = bottom = last_y
    for sheep in range(SHEEP):
        near = _is_near(state, sheep, last_x, last_y)
        x = where(near, state.x[sheep], last_x)
        y = where(near, state.y[sheep], last_y)
        left, right = minimum(left, x), maximum(right, x)
        top, bottom = minimum(top, y), maximum(bottom, y)
    return inner_groups(groups_in_box(constants, left, top, right, bottom, state.flock > 0))


@kernel
def _measure_vector(state: State, place: int, x: Row, y: Row) -> None:
    """Writes a vector into `state.rear`, as its parts along and across the group's way ahead."""
    state.rear[place], state.rear[place + 1] = in_frame(x, y, state.rear_ahead_x, state.rear_ahead_y)


@kernel
def survey_rear(state: State, constants: Constants) -> None:
    """Finds the rear group, which is the last sheep and those near it that it sees, and fills in `state.rear`."""
    _update_one_way(state, constants)
    last_x, last_y = _last_sheep(state)
    fences = _fences_among(state, constants, last_x, last_y)

    count = sum_x = sum_y = drift_x = drift_y = 0.0
    for sheep in range(SHEEP):
        gap_x, gap_y = state.x[sheep] - last_x, state.y[sheep] - last_y
        near = _is_near(state, sheep, last_x, last_y)
        member = where(passes(constants, fences, last_x, last_y, gap_x, gap_y, near), 1.0, 0.0)
        count += member
        sum_x += member * gap_x
        sum_y += member * gap_y
        drift_x += member * state.vx[sheep]
        drift_y += member * state.vy[sheep]
    count = maximum(count, 1.0)
    state.rear_x = last_x + sum_x / count
    state.rear_y = last_y + sum_y / count

    _look_ahead(state, constants, last_x, last_y)
    _measure_vector(state, DOG, (state.dog_x - state.rear_x) / SCALE, (state.dog_y - state.rear_y) / SCALE)
    _measure_vector(state, LAST, -sum_x / (count * GROUP_RADIUS), -sum_y / (count * GROUP_RADIUS))
    _measure_vector(state, DRIFT, drift_x / count, drift_y / count)
    state.rear[GROUP_SHARE] = count / maximum(state.flock, 1.0)


@kernel
def _look_ahead(state: State, constants: Constants, last_x: Row, last_y: Row) -> None:
    """Measures the way to the group's waypoint, and the direction of the route's next leg.

    Where the group's centre sees no waypoint, the last sheep's is taken.
    """
    way, waypoint = route_from(constants, state.rear_x, state.rear_y)
    sees_none = way == math.inf
    if any_lane(sees_none):
        _, last_sheeps_waypoint = route_from(constants, last_x, last_y)
        waypoint = where(sees_none, last_sheeps_waypoint, waypoint)

    x = y = next_x = next_y = 0.0
    for index in range(int(constants.waypoints)):
        chosen = waypoint == index
        following = min(index + 1, int(constants.waypoints) - 1)
        x = where(chosen, constants.waypoint_x[index], x)
        y = where(chosen, constants.waypoint_y[index], y)
        next_x = where(chosen, constants.waypoint_x[following] - constants.waypoint_x[index], next_x)
        next_y = where(chosen, constants.waypoint_y[following] - constants.waypoint_y[index], next_y)

    distance = length(x - state.rear_x, y - state.rear_y)
    state.rear_ahead_x = where(distance > 0, (x - state.rear_x) / distance, 1.0)
    state.rear_ahead_y = where(distance > 0, (y - state.rear_y) / distance, 0.0)
    state.rear[WAYPOINT_DISTANCE] = distance / SCALE
    leg = maximum(length(next_x, next_y), TINY)
    _measure_vector(state, NEXT_LEG, next_x / leg, next_y / leg)
