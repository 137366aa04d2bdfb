"""Intercept's rules and scripted controllers. The field is 256 x 231, y up; headings turn right from up."""

import math
from typing import Annotated

from neuroevo.kernels import (
    EpisodeState,
    Numbers,
    Record,
    Row,
    Rows,
    atan2,
    clip,
    closest_approach,
    floor,
    kernel,
    length,
    maximum,
    minimum,
    sin_cos,
    uniform,
    where,
    wrap,
)

WIDTH = 256.0
HEIGHT = 231.0
GROUND = 6.0
LAUNCH_X = 128.0
TARGET_LEFT = 10.0
TARGET_RIGHT = 246.0
TARGET_LOWEST = 112.0
MOST_DRIFT = 1.5
MOST_JITTER = 0.5
FALL = 0.5
"""How far the target sinks in a step."""
GRAVITY = 0.9
"""How far the rocket sinks in a step."""
THRUST = 0.07
MOST_LAUNCH_ANGLE = math.pi / 4
HIT_RADIUS = 4.0
MARGIN = 100.0
"""A rocket that is this far outside the field is lost."""
MAX_STEPS = 500  # The target lands within 451.
MAX_SECTORS = 255
ARTICLE_TURNS = (
    *(-0.819, -0.709, -0.6, -0.491, -0.382, -0.273, -0.164, -0.054, 0.054),
    *(0.164, 0.273, 0.382, 0.491, 0.6, 0.709, 0.818, 0.871),
)
"""The article's turn for each of its 17 sectors, from left to right."""


class State(EpisodeState):
    x: Row
    y: Row
    heading: Row
    speed: Row
    target_x: Row
    target_y: Row
    drift: Row
    wind: Row
    wind_direction: Row
    wander: Row
    gusty: Row
    hit: Row
    closest: Row


class Constants(Record):
    sectors: float
    sector_width: float
    aimed: float
    gusty_chance: float
    wind: Annotated[Numbers, 2]
    wind_direction: Annotated[Numbers, 2]
    wander: Annotated[Numbers, 2]
    """These three are the ranges from which each episode draws its values."""


@kernel
def _between(state: State, draw: int, low: float, high: float) -> Row:
    """A uniform random number. `draw` tells apart the numbers of one step."""
    return low + (high - low) * uniform(state.seed, state.steps, draw)


@kernel
def reset(state: State, constants: Constants) -> None:
    state.x = LAUNCH_X
    state.y = GROUND
    state.speed = 1.0
    state.target_x = _between(state, 0, TARGET_LEFT, TARGET_RIGHT)
    state.target_y = _between(state, 1, TARGET_LOWEST, HEIGHT)
    state.drift = _between(state, 2, -MOST_DRIFT, MOST_DRIFT)
    state.wind = _between(state, 3, constants.wind[0], constants.wind[1])
    state.wind_direction = _between(state, 4, constants.wind_direction[0], constants.wind_direction[1])
    state.wander = _between(state, 5, constants.wander[0], constants.wander[1])
    state.gusty = _between(state, 6, 0.0, 1.0) < constants.gusty_chance
    state.heading = constants.aimed * clip(_bearing(state), -MOST_LAUNCH_ANGLE, MOST_LAUNCH_ANGLE)
    state.closest = length(state.target_x - state.x, state.target_y - state.y)


@kernel
def _bearing(state: State) -> Row:
    """The heading that points from the rocket at the target."""
    return atan2(state.target_x - state.x, state.target_y - state.y)


@kernel
def observe(state: State, constants: Constants, observations: Rows) -> None:
    """The sector that holds the target reads 1, except for the middle one, which always reads 0."""
    middle = int(constants.sectors) // 2
    off_heading = wrap(_bearing(state) - state.heading, 2 * math.pi)
    sector = middle + floor(off_heading / constants.sector_width + 0.5)
    for index in range(int(constants.sectors)):
        observations[index] = sector == index
    observations[middle] = 0.0


@kernel
def step(state: State, _constants: Constants, actions: Rows) -> None:
    gap_x, gap_y = state.target_x - state.x, state.target_y - state.y
    state.heading += actions[0]
    _move_target(state)
    _move_rocket(state)

    # The whole move counts, or a fast rocket could pass through the target between two steps.
    change_x = state.target_x - state.x - gap_x
    change_y = state.target_y - state.y - gap_y
    state.closest = minimum(state.closest, closest_approach(gap_x, gap_y, change_x, change_y))
    hit = state.closest <= HIT_RADIUS
    strayed = (state.y > HEIGHT + MARGIN) | (state.x < -MARGIN) | (state.x > WIDTH + MARGIN)
    state.hit = hit
    state.done = hit | strayed | (state.target_y < GROUND)


@kernel
def _move_target(state: State) -> None:
    state.target_y -= FALL
    state.target_x += state.drift + _between(state, 0, -MOST_JITTER, MOST_JITTER)
    state.drift = where(state.target_x < TARGET_LEFT, abs(state.drift), state.drift)
    state.drift = where(state.target_x > TARGET_RIGHT, -abs(state.drift), state.drift)


@kernel
def _move_rocket(state: State) -> None:
    gust = where(state.gusty != 0, _between(state, 1, 0.0, 1.0), 1.0)
    wind = state.wind * gust
    state.wind_direction += state.wander * _between(state, 2, -1.0, 1.0)
    wind_y, wind_x = sin_cos(state.wind_direction)
    ahead_x, ahead_y = sin_cos(state.heading)
    state.x += state.speed * ahead_x + wind * wind_x
    state.y = maximum(state.y + state.speed * ahead_y - GRAVITY + wind * wind_y, GROUND)
    state.speed += THRUST


@kernel
def table(_state: State, constants: Constants, observations: Rows, actions: Rows) -> None:
    """Turns by the angle of the sector that holds the target."""
    middle = int(constants.sectors) // 2
    actions[0] = 0.0
    for index in range(int(constants.sectors)):
        actions[0] += observations[index] * ((index - middle) * constants.sector_width)
    actions[0] = clip(actions[0], -1.0, 1.0)


@kernel
def article(_state: State, _constants: Constants, observations: Rows, actions: Rows) -> None:
    actions[0] = 0.0
    for index in range(len(ARTICLE_TURNS)):
        actions[0] += observations[index] * ARTICLE_TURNS[index]
