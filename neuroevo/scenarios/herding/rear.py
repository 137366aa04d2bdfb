"""`inputs: rear`: the dog watches the group that is farthest from the pen.

When a fence splits the flock, its centre lies between the halves and describes neither.
"""

import math

from neuroevo.kernels import Row, kernel, length, maximum, where
from neuroevo.scenarios.herding.field import SHEEP, Constants, State, in_frame, sees

GROUP_RADIUS, SCALE = 60.0, 100.0
NAMES = (
    *("dog_along", "dog_across", "last_along", "last_across", "waypoint_distance"),
    *("next_along", "next_across", "drift_along", "drift_across", "group_share"),
)


@kernel
def route_from(constants: Constants, x: Row, y: Row) -> tuple[Row, Row]:
    """The shortest way to the pen by a waypoint in sight, and that waypoint. Without one, the way is infinite."""
    way: Row = math.inf
    waypoint: Row = 0.0
    for index in range(int(constants.waypoints)):
        to_x, to_y = constants.waypoint_x[index] - x, constants.waypoint_y[index] - y
        by_this = length(to_x, to_y) + constants.way_left[index]
        better = (by_this <= way + 1e-6) & sees(constants, x, y, to_x, to_y)
        way, waypoint = where(better, by_this, way), where(better, index, waypoint)
    return way, waypoint


@kernel
def _update_one_way(state: State, constants: Constants) -> None:
    """One sheep a step, since they move slowly."""
    turn, x, y = state.steps % SHEEP, state.x[0], state.y[0]
    for sheep in range(SHEEP):
        x, y = where(turn == sheep, state.x[sheep], x), where(turn == sheep, state.y[sheep], y)
    way, _ = route_from(constants, x, y)
    for sheep in range(SHEEP):
        state.way_left[sheep] = where((turn == sheep) & (way < math.inf), way, state.way_left[sheep])


@kernel
def survey_rear(state: State, constants: Constants) -> None:
    _update_one_way(state, constants)
    longest, last_x, last_y = -1.0, state.x[0], state.y[0]
    for sheep in range(SHEEP):
        is_last = (state.free[sheep] != 0) & (state.way_left[sheep] > longest)
        longest = where(is_last, state.way_left[sheep], longest)
        last_x, last_y = where(is_last, state.x[sheep], last_x), where(is_last, state.y[sheep], last_y)
    count = x = y = drift_x = drift_y = 0.0
    for sheep in range(SHEEP):
        gap_x, gap_y = state.x[sheep] - last_x, state.y[sheep] - last_y
        near = gap_x * gap_x + gap_y * gap_y < GROUP_RADIUS**2
        member = where(near & sees(constants, last_x, last_y, gap_x, gap_y), state.free[sheep], 0.0)
        count, x, y = count + member, x + member * gap_x, y + member * gap_y
        drift_x, drift_y = drift_x + member * state.vx[sheep], drift_y + member * state.vy[sheep]
    count = maximum(count, 1.0)
    state.rear_x, state.rear_y = last_x + x / count, last_y + y / count
    _look_ahead(state, constants, last_x, last_y)
    ahead_x, ahead_y = state.rear_ahead_x, state.rear_ahead_y
    dog_x, dog_y = (state.dog_x - state.rear_x) / SCALE, (state.dog_y - state.rear_y) / SCALE
    state.rear[0], state.rear[1] = in_frame(dog_x, dog_y, ahead_x, ahead_y)
    state.rear[2], state.rear[3] = in_frame(-x / (count * GROUP_RADIUS), -y / (count * GROUP_RADIUS), ahead_x, ahead_y)
    state.rear[7], state.rear[8] = in_frame(drift_x / count, drift_y / count, ahead_x, ahead_y)
    state.rear[9] = count / maximum(state.flock, 1.0)


@kernel
def _look_ahead(state: State, constants: Constants, last_x: Row, last_y: Row) -> None:
    """The group's waypoint, and the direction of the route's next leg."""
    way, waypoint = route_from(constants, state.rear_x, state.rear_y)
    waypoint = where(way < math.inf, waypoint, route_from(constants, last_x, last_y)[1])
    x = y = next_x = next_y = 0.0
    for index in range(int(constants.waypoints)):
        chosen, following = waypoint == index, min(index + 1, int(constants.waypoints) - 1)
        x, y = where(chosen, constants.waypoint_x[index], x), where(chosen, constants.waypoint_y[index], y)
        next_x = where(chosen, constants.waypoint_x[following] - constants.waypoint_x[index], next_x)
        next_y = where(chosen, constants.waypoint_y[following] - constants.waypoint_y[index], next_y)
    distance, leg = length(x - state.rear_x, y - state.rear_y), maximum(length(next_x, next_y), 1e-9)
    state.rear_ahead_x = where(distance > 0, (x - state.rear_x) / distance, 1.0)
    state.rear_ahead_y = where(distance > 0, (y - state.rear_y) / distance, 0.0)
    state.rear[4] = distance / SCALE
    state.rear[5], state.rear[6] = in_frame(next_x / leg, next_y / leg, state.rear_ahead_x, state.rear_ahead_y)
