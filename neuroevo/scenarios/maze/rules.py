"""The maze's rules. Angles are in degrees, from +x towards +y."""

import math
from typing import Annotated

from neuroevo.kernels import (
    EpisodeState,
    Mask,
    Numbers,
    Record,
    Row,
    Rows,
    clip,
    kernel,
    length,
    minimum,
    sin_cos,
    where,
)
from neuroevo.scenarios.maze.maps import MAX_WALLS, RADIUS

MAX_STEPS = 400
MOST_SPEED = 3.0
MOST_TURN = 3.0
ACCELERATION = 0.5
"""How much a full action changes the speed, or the rate of turning, in a step."""
RANGE = 100.0
"""How far the rangefinders reach."""
GOAL_RADIUS = 5.0
SEGMENTS = MAX_WALLS + 4  # The border's sides count as walls.
DIAGONAL = math.sqrt(0.5)


class State(EpisodeState):
    x: Row
    y: Row
    heading: Row
    ahead_x: Row
    ahead_y: Row
    speed: Row
    turn_rate: Row
    distance: Row
    solved: Row


class Constants(Record):
    start: Annotated[Numbers, 2]
    goal: Annotated[Numbers, 2]
    walls: float
    wall_x: Annotated[Numbers, SEGMENTS]
    wall_y: Annotated[Numbers, SEGMENTS]
    along_x: Annotated[Numbers, SEGMENTS]
    along_y: Annotated[Numbers, SEGMENTS]
    """The unit vector along each wall."""
    wall_length: Annotated[Numbers, SEGMENTS]


@kernel
def reset(state: State, constants: Constants) -> None:
    state.x, state.y = constants.start[0], constants.start[1]
    state.ahead_x = 1.0


@kernel
def _in_wall_frame(constants: Constants, wall: int, x: Row, y: Row) -> tuple[Row, Row]:
    """A vector's parts along a wall and across it."""
    axis_x, axis_y = constants.along_x[wall], constants.along_y[wall]
    return x * axis_x + y * axis_y, y * axis_x - x * axis_y


@kernel
def _from_wall(constants: Constants, wall: int, x: Row, y: Row) -> tuple[Row, Row]:
    """A point's distance along a wall from its start, and its signed distance from the wall's line."""
    return _in_wall_frame(constants, wall, x - constants.wall_x[wall], y - constants.wall_y[wall])


@kernel
def _ranges(state: State, constants: Constants, ray_x: Row, ray_y: Row) -> tuple[Row, Row]:
    """The distance to the nearest wall along a ray, and in the opposite direction, as shares of the range."""
    forwards: Row = RANGE
    backwards: Row = RANGE
    for wall in range(int(constants.walls)):
        along, across = _from_wall(constants, wall, state.x, state.y)
        ray_along, ray_across = _in_wall_frame(constants, wall, ray_x, ray_y)
        distance = -across / ray_across
        meeting = along + distance * ray_along
        met = (meeting >= 0) & (meeting <= constants.wall_length[wall])
        forwards = where(met & (distance >= 0), minimum(forwards, distance), forwards)
        backwards = where(met & (distance <= 0), minimum(backwards, -distance), backwards)
    return forwards * (1 / RANGE), backwards * (1 / RANGE)


@kernel
def observe(state: State, constants: Constants, observations: Rows) -> None:
    _observe_walls(state, constants, observations)
    _observe_goal(state, constants, observations)


@kernel
def _observe_walls(state: State, constants: Constants, observations: Rows) -> None:
    x, y = state.ahead_x, state.ahead_y
    ahead, behind = _ranges(state, constants, x, y)
    right, left = _ranges(state, constants, -y, x)
    half_left, _ = _ranges(state, constants, DIAGONAL * (x + y), DIAGONAL * (y - x))
    half_right, _ = _ranges(state, constants, DIAGONAL * (x - y), DIAGONAL * (y + x))
    observations[0] = left
    observations[1] = half_left
    observations[2] = ahead
    observations[3] = half_right
    observations[4] = right
    observations[5] = behind


@kernel
def _observe_goal(state: State, constants: Constants, observations: Rows) -> None:
    """Tells in which quarter the goal lies: ahead, right, behind or left. Walls do not hide it."""
    goal_x = constants.goal[0] - state.x
    goal_y = constants.goal[1] - state.y
    ahead = goal_x * state.ahead_x + goal_y * state.ahead_y
    aside = goal_y * state.ahead_x - goal_x * state.ahead_y
    lengthwise = abs(ahead) >= abs(aside)
    observations[6] = lengthwise & (ahead >= 0)
    observations[7] = ~lengthwise & (aside > 0)
    observations[8] = lengthwise & (ahead < 0)
    observations[9] = ~lengthwise & (aside < 0)


@kernel
def _touches_a_wall(constants: Constants, x: Row, y: Row) -> Mask:
    touches = x != x  # A mask that starts false in every lane.
    for wall in range(int(constants.walls)):
        along, across = _from_wall(constants, wall, x, y)
        beyond = along - clip(along, 0.0, constants.wall_length[wall])
        touches |= beyond * beyond + across * across < RADIUS * RADIUS
    return touches


@kernel
def step(state: State, constants: Constants, actions: Rows) -> None:
    state.turn_rate = clip(state.turn_rate + ACCELERATION * actions[0], -MOST_TURN, MOST_TURN)
    state.speed = clip(state.speed + ACCELERATION * actions[1], -MOST_SPEED, MOST_SPEED)

    x = state.x + state.speed * state.ahead_x
    y = state.y + state.speed * state.ahead_y
    blocked = _touches_a_wall(constants, x, y)
    state.x = where(blocked, state.x, x)
    state.y = where(blocked, state.y, y)
    state.heading += state.turn_rate
    state.ahead_y, state.ahead_x = sin_cos(state.heading * (math.pi / 180))

    state.distance = length(constants.goal[0] - state.x, constants.goal[1] - state.y)
    state.solved = state.done = state.distance < GOAL_RADIUS
