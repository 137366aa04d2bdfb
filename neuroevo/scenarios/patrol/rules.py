"""Patrol's rules and scripted controllers."""

import math

from neuroevo.kernels import (
    LANES,
    Row,
    Rows,
    any_lane,
    clip,
    floor,
    kernel,
    lane,
    lane_bits,
    least,
    length,
    lowest_bit,
    maximum,
    minimum,
    skip,
    sqrt,
    uniform,
    where,
)
from neuroevo.scenarios.patrol.grid import (
    FLAG,
    GRID,
    RED_REACH,
    RELATIVE,
    STANDARD,
    Constants,
    State,
    blue_penalty,
    neighbours,
)
from neuroevo.scenarios.patrol.moves import SHOT_DRAW, chance, flag_frame, move_all, remember_positions

MAX_STEPS = 1000
BLUE_CORNER = 180.0
BLUE_SPREAD = 10.0
"""Blue starts in a square with this side, whose least x and y are BLUE_CORNER."""
RED_FREE_CORNER = 160.0
"""No Red starts with both x and y this high."""
AGENTS_PER_ATTEMPT = 64
"""Each attempt at placing has random numbers of its own for this many agents, which is at least MAX_AGENTS."""
ARRIVAL_DISTANCE = 2.0
REMOVED = -1e6
"""The x and y of a removed Blue."""
FIRST_DISTANCE = math.sqrt(2) * (BLUE_CORNER + BLUE_SPREAD - FLAG)

OBSERVATIONS = 7
OFF_DIAGONAL_SCALE = 141.4
SEEN_SCALE = 5


@kernel
def _place(state: State, agent: int, corner: float, spread: float, refused_corner: float) -> None:
    """Draws cells in a square until one is free, and does not have both x and y at `refused_corner` or more."""
    waiting = state.steps == 0  # Every lane.
    attempt = 0
    while any_lane(waiting):
        draw = 2 * (attempt * AGENTS_PER_ATTEMPT + agent)
        x = corner + floor(spread * uniform(state.seed, 0, draw))
        y = corner + floor(spread * uniform(state.seed, 0, draw + 1))
        state.x[agent] = where(waiting, x, state.x[agent])
        state.y[agent] = where(waiting, y, state.y[agent])

        refused = minimum(x, y) >= refused_corner
        for other in range(agent):
            refused |= (x == state.x[other]) & (y == state.y[other])
        waiting &= refused
        attempt += 1


@kernel
def reset(state: State, constants: Constants) -> None:
    for blue in range(int(constants.blue)):
        _place(state, blue, corner=BLUE_CORNER, spread=BLUE_SPREAD, refused_corner=GRID)
    for red in range(int(constants.blue), int(constants.blue + constants.red)):
        _place(state, red, corner=0.0, spread=GRID, refused_corner=RED_FREE_CORNER)
    state.nearest_to_flag = FIRST_DISTANCE
    state.casualties = constants.blue


@kernel
def observe(state: State, constants: Constants, observations: Rows) -> None:
    for agent in range(int(constants.blue)):
        _observe_agent(state, constants, agent, skip(observations, agent * OBSERVATIONS))


@kernel
def _observe_agent(state: State, constants: Constants, agent: int, observations: Rows) -> None:
    """Writes one Blue's observations. Those of a removed one are zeros.

    Each Red in sight counts as a vector towards it, whose length falls from 1 nearby to a half at the edge of sight.
    """
    seen = near_x = near_y = sum_x = sum_y = 0.0
    nearest: Row = math.inf
    for red in range(int(constants.blue), int(constants.blue + constants.red)):
        x = state.x[red] - state.x[agent]
        y = state.y[red] - state.y[agent]
        squared = x * x + y * y
        visible = squared <= constants.sensor_range * constants.sensor_range
        if any_lane(visible):
            strength = where(visible, 1 / sqrt(squared) - 0.5 / constants.sensor_range, 0.0)
            nearer = visible & (squared < nearest)
            near_x = where(nearer, x * strength, near_x)
            near_y = where(nearer, y * strength, near_y)
            nearest = where(nearer, squared, nearest)
            sum_x += x * strength
            sum_y += y * strength
            seen += visible

    ahead_x, ahead_y, distance = flag_frame(state, agent)
    observations[0] = where(state.x[agent] >= 0, distance * (1 / GRID), 0.0)
    observations[1] = (state.x[agent] - state.y[agent]) * (1 / OFF_DIAGONAL_SCALE)
    observations[2], observations[3] = _along_and_across(near_x, near_y, ahead_x, ahead_y)
    observations[4], observations[5] = _along_and_across(sum_x, sum_y, ahead_x, ahead_y)
    observations[6] = seen * (1 / SEEN_SCALE)


@kernel
def _along_and_across(x: Row, y: Row, ahead_x: Row, ahead_y: Row) -> tuple[Row, Row]:
    return x * ahead_x + y * ahead_y, y * ahead_x - x * ahead_y


@kernel
def step(state: State, constants: Constants, actions: Rows) -> None:
    move_all(state, constants, actions)
    state.blue_rule = 0.0
    for red in range(int(constants.blue), int(constants.blue + constants.red)):
        _shoot(state, constants, red)
    _score(state, constants)


@kernel
def _shoot(state: State, constants: Constants, red: int) -> None:
    """By chance, a Red removes the nearest Blue, if that is within its reach."""
    fires = chance(state, red, SHOT_DRAW) < constants.hit_chance
    if not any_lane(fires):
        return

    nearest = math.inf
    victim = 0.0
    for agent in range(int(constants.blue)):
        x = state.x[agent] - state.x[red]
        y = state.y[agent] - state.y[red]
        squared = x * x + y * y
        victim = where(squared < nearest, agent, victim)
        nearest = minimum(nearest, squared)

    hits = fires & (nearest <= RED_REACH**2)
    if any_lane(hits):
        state.losses += hits
        for agent in range(int(constants.blue)):
            state.x[agent] = where(hits & (victim == agent), REMOVED, state.x[agent])
            state.y[agent] = where(hits & (victim == agent), REMOVED, state.y[agent])


@kernel
def _score(state: State, constants: Constants) -> None:
    """Until a Blue reaches the flag, all of Blue counts as casualties."""
    nearest = math.inf
    for agent in range(int(constants.blue)):
        x, y = FLAG - state.x[agent], FLAG - state.y[agent]
        nearest = minimum(nearest, x * x + y * y)
    state.nearest_to_flag = minimum(state.nearest_to_flag, sqrt(nearest))
    arrived = nearest <= ARRIVAL_DISTANCE**2
    state.arrived = arrived
    state.progress = where(arrived, 1.0, 1 - state.nearest_to_flag / FIRST_DISTANCE)
    state.casualties = where(arrived, state.losses, constants.blue)
    state.done = arrived | (state.losses == constants.blue)


@kernel
def straight(_state: State, constants: Constants, _observations: Rows, actions: Rows) -> None:
    for agent in range(int(constants.blue)):
        actions[2 * agent] = 1.0
        actions[2 * agent + 1] = 0.0


@kernel
def _follow_rule(state: State, constants: Constants, actions: Rows, rule: float) -> None:
    """Hands Blue to a rule. The actions name each agent's favourite cell, as labels for learners."""
    state.blue_rule = rule
    remember_positions(state, constants)
    move_x, move_y = neighbours()
    for agent in range(int(constants.blue)):
        actions[2 * agent] = actions[2 * agent + 1] = 0.0
        for episode in range(LANES):
            one = lane(state, episode)
            if one.x[agent] < 0 or one.done:
                continue
            penalty = blue_penalty(one, constants, rule, agent)
            if least(penalty) < 0:
                cell = lowest_bit(lane_bits(penalty == least(penalty)))
                lane(actions, episode)[2 * agent] = move_x[cell]
                lane(actions, episode)[2 * agent + 1] = move_y[cell]
        _to_flag_frame(state, actions, agent)


@kernel
def _to_flag_frame(state: State, actions: Rows, agent: int) -> None:
    """Rewrites a move on the grid as a unit action along and across the way to the flag."""
    ahead_x, ahead_y, _ = flag_frame(state, agent)
    x, y = actions[2 * agent], actions[2 * agent + 1]
    along, across = _along_and_across(x, y, ahead_x, ahead_y)
    size = maximum(length(x, y), 1.0)
    actions[2 * agent] = clip(along / size, -1.0, 1.0)
    actions[2 * agent + 1] = clip(across / size, -1.0, 1.0)


@kernel
def standard(state: State, constants: Constants, _observations: Rows, actions: Rows) -> None:
    _follow_rule(state, constants, actions, STANDARD)


@kernel
def relative(state: State, constants: Constants, _observations: Rows, actions: Rows) -> None:
    _follow_rule(state, constants, actions, RELATIVE)
