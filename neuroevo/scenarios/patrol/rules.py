"""Patrol's rules and scripted controllers."""

import math

from neuroevo.kernels import (
    LANES,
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
BLUE_CORNER, BLUE_SPREAD, RED_FREE_CORNER = 180.0, 10.0, 160.0
ARRIVAL_DISTANCE, REMOVED = 2.0, -1e6
FIRST_DISTANCE = math.sqrt(2) * (BLUE_CORNER + BLUE_SPREAD - FLAG)
OBSERVATIONS = 7


@kernel
def reset(state: State, constants: Constants) -> None:
    for agent in range(int(constants.blue + constants.red)):
        corner, spread = (BLUE_CORNER, BLUE_SPREAD) if agent < constants.blue else (0.0, GRID)
        waiting, attempt = state.steps == 0, 0
        while any_lane(waiting):
            x = corner + floor(spread * uniform(state.seed, 0, 2 * (attempt * 64 + agent)))
            y = corner + floor(spread * uniform(state.seed, 0, 2 * (attempt * 64 + agent) + 1))
            state.x[agent], state.y[agent] = (
                where(waiting, x, state.x[agent]),
                where(waiting, y, state.y[agent]),
            )
            refused = minimum(x, y) >= (GRID if agent < constants.blue else RED_FREE_CORNER)
            for other in range(agent):
                refused |= (x == state.x[other]) & (y == state.y[other])
            waiting &= refused
            attempt += 1
    state.nearest_to_flag = FIRST_DISTANCE
    state.casualties = constants.blue


@kernel
def observe(state: State, constants: Constants, observations: Rows) -> None:
    for agent in range(int(constants.blue)):
        _observe_agent(state, constants, agent, skip(observations, agent * OBSERVATIONS))


@kernel
def _observe_agent(state: State, constants: Constants, agent: int, observations: Rows) -> None:
    """A removed agent observes zeros."""
    seen = near_x = near_y = sum_x = sum_y = 0.0
    nearest = seen + math.inf
    for red in range(int(constants.blue), int(constants.blue + constants.red)):
        x, y = state.x[red] - state.x[agent], state.y[red] - state.y[agent]
        squared = x * x + y * y
        visible = squared <= constants.sensor_range * constants.sensor_range
        if any_lane(visible):
            strength = where(visible, 1 / sqrt(squared) - 0.5 / constants.sensor_range, 0.0)
            nearer = visible & (squared < nearest)
            near_x, near_y = where(nearer, x * strength, near_x), where(nearer, y * strength, near_y)
            nearest = where(nearer, squared, nearest)
            sum_x, sum_y, seen = sum_x + x * strength, sum_y + y * strength, seen + visible
    ahead_x, ahead_y, distance = flag_frame(state, agent)
    observations[0] = where(state.x[agent] >= 0, distance * (1 / GRID), 0.0)
    observations[1] = (state.x[agent] - state.y[agent]) * (1 / 141.4)
    observations[2], observations[3] = (
        near_x * ahead_x + near_y * ahead_y,
        near_y * ahead_x - near_x * ahead_y,
    )
    observations[4], observations[5] = sum_x * ahead_x + sum_y * ahead_y, sum_y * ahead_x - sum_x * ahead_y
    observations[6] = seen * (1 / 5)


@kernel
def step(state: State, constants: Constants, actions: Rows) -> None:
    move_all(state, constants, actions)
    state.blue_rule = 0.0
    for red in range(int(constants.blue), int(constants.blue + constants.red)):
        _shoot(state, constants, red)
    _score(state, constants)


@kernel
def _shoot(state: State, constants: Constants, red: int) -> None:
    fires = chance(state, red, SHOT_DRAW) < constants.hit_chance
    if not any_lane(fires):
        return
    nearest, victim = math.inf, 0.0
    for agent in range(int(constants.blue)):
        x, y = state.x[agent] - state.x[red], state.y[agent] - state.y[red]
        squared = x * x + y * y
        nearest, victim = minimum(nearest, squared), where(squared < nearest, agent, victim)
    hits = fires & (nearest <= RED_REACH**2)
    if any_lane(hits):
        state.losses += hits
        for agent in range(int(constants.blue)):
            state.x[agent] = where(hits & (victim == agent), REMOVED, state.x[agent])
            state.y[agent] = where(hits & (victim == agent), REMOVED, state.y[agent])


@kernel
def _score(state: State, constants: Constants) -> None:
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
        actions[2 * agent], actions[2 * agent + 1] = 1.0, 0.0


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
        ahead_x, ahead_y, _ = flag_frame(state, agent)
        x, y = actions[2 * agent], actions[2 * agent + 1]
        size = maximum(length(x, y), 1.0)
        actions[2 * agent] = clip((x * ahead_x + y * ahead_y) / size, -1.0, 1.0)
        actions[2 * agent + 1] = clip((y * ahead_x - x * ahead_y) / size, -1.0, 1.0)


@kernel
def standard(state: State, constants: Constants, _observations: Rows, actions: Rows) -> None:
    _follow_rule(state, constants, actions, STANDARD)


@kernel
def relative(state: State, constants: Constants, _observations: Rows, actions: Rows) -> None:
    _follow_rule(state, constants, actions, RELATIVE)
