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

MAX_STEPS, MOST_SPEED, MOST_TURN, RANGE, GOAL_RADIUS = 400, 3.0, 3.0, 100.0, 5.0
SEGMENTS = MAX_WALLS + 4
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
    """A unit vector."""
    wall_length: Annotated[Numbers, SEGMENTS]


@kernel
def reset(state: State, constants: Constants) -> None:
    state.x, state.y, state.ahead_x = constants.start[0], constants.start[1], 1.0


@kernel
def _in_wall_frame(constants: Constants, wall: int, x: Row, y: Row) -> tuple[Row, Row]:
    """A vector's parts along a wall and across it."""
    axis_x, axis_y = constants.along_x[wall], constants.along_y[wall]
    return x * axis_x + y * axis_y, y * axis_x - x * axis_y


@kernel
def _ranges(state: State, constants: Constants, ray_x: Row, ray_y: Row) -> tuple[Row, Row]:
    """The distance to the nearest wall along a ray, and in the opposite direction, as shares of the range."""
    forwards: Row = RANGE
    backwards: Row = RANGE
    for wall in range(int(constants.walls)):
        along, across = _in_wall_frame(
            constants, wall, state.x - constants.wall_x[wall], state.y - constants.wall_y[wall]
        )
        ray_along, ray_across = _in_wall_frame(constants, wall, ray_x, ray_y)
        distance = -across / ray_across
        meeting = along + distance * ray_along
        met = (meeting >= 0) & (meeting <= constants.wall_length[wall])
        forwards = where(met & (distance >= 0), minimum(forwards, distance), forwards)
        backwards = where(met & (distance <= 0), minimum(backwards, -distance), backwards)
    return forwards * (1 / RANGE), backwards * (1 / RANGE)


@kernel
def observe(state: State, constants: Constants, observations: Rows) -> None:
    x, y = state.ahead_x, state.ahead_y
    observations[2], observations[5] = _ranges(state, constants, x, y)
    observations[4], observations[0] = _ranges(state, constants, -y, x)
    observations[1] = _ranges(state, constants, DIAGONAL * (x + y), DIAGONAL * (y - x))[0]
    observations[3] = _ranges(state, constants, DIAGONAL * (x - y), DIAGONAL * (y + x))[0]
    goal_x, goal_y = constants.goal[0] - state.x, constants.goal[1] - state.y
    ahead, aside = goal_x * x + goal_y * y, goal_y * x - goal_x * y
    lengthwise = abs(ahead) >= abs(aside)
    observations[6], observations[8] = lengthwise & (ahead >= 0), lengthwise & (ahead < 0)
    observations[7], observations[9] = ~lengthwise & (aside > 0), ~lengthwise & (aside < 0)


@kernel
def _touches_a_wall(constants: Constants, x: Row, y: Row) -> Mask:
    touches = x != x
    for wall in range(int(constants.walls)):
        along, across = _in_wall_frame(constants, wall, x - constants.wall_x[wall], y - constants.wall_y[wall])
        beyond = along - clip(along, 0.0, constants.wall_length[wall])
        touches |= beyond * beyond + across * across < RADIUS * RADIUS
    return touches


@kernel
def step(state: State, constants: Constants, actions: Rows) -> None:
    state.turn_rate = clip(state.turn_rate + 0.5 * actions[0], -MOST_TURN, MOST_TURN)
    state.speed = clip(state.speed + 0.5 * actions[1], -MOST_SPEED, MOST_SPEED)
    x, y = state.x + state.speed * state.ahead_x, state.y + state.speed * state.ahead_y
    blocked = _touches_a_wall(constants, x, y)
    state.x, state.y = where(blocked, state.x, x), where(blocked, state.y, y)
    state.heading += state.turn_rate
    state.ahead_y, state.ahead_x = sin_cos(state.heading * (math.pi / 180))
    state.distance = length(constants.goal[0] - state.x, constants.goal[1] - state.y)
    state.solved = state.done = state.distance < GOAL_RADIUS
