"""Moving every agent once, in random order, with one agent to a cell."""

import math

from neuroevo.kernels import (
    LANES,
    Mask,
    Numbers,
    Row,
    Rows,
    floor,
    kernel,
    lane,
    lane_bits,
    least,
    length,
    lowest_bit,
    maximum,
    minimum,
    uniform,
    where,
)
from neuroevo.scenarios.patrol.grid import (
    FLAG,
    GRID,
    OWN_CELL,
    RED_SIGHT,
    Constants,
    State,
    blue_penalty,
    direction_penalty,
    kind_penalty,
    move_to,
    neighbours,
)

LEAST_ACTION, TIE = 0.1, 1e-9
ORDER_DRAW, AIMLESS_DRAW, CELL_DRAW, SHOT_DRAW = range(4)
NO_TURN, LONGEST_MOVE = 2.0, 1.5


@kernel
def chance(state: State, agent: int, purpose: int) -> Row:
    return uniform(state.seed, state.steps, 4 * agent + purpose)


@kernel
def remember_positions(state: State, constants: Constants) -> None:
    for agent in range(int(constants.blue + constants.red)):
        state.seen_x[agent], state.seen_y[agent] = state.x[agent], state.y[agent]


@kernel
def move_all(state: State, constants: Constants, actions: Rows) -> None:
    """Most Reds wander alone, where order cannot matter, and move in all lanes at once. The rest queue."""
    blue, agents = int(constants.blue), int(constants.blue + constants.red)
    remember_positions(state, constants)
    for agent in range(blue):
        state.turn[agent] = where(state.x[agent] >= 0, chance(state, agent, ORDER_DRAW), NO_TURN)
        _to_grid_frame(state, actions, agent)
    for red in range(blue, agents):
        alone = _look_around(state, constants, red)
        state.turn[red] = where(alone, NO_TURN, chance(state, red, ORDER_DRAW))
        move_x, move_y = move_to(floor(9 * chance(state, red, CELL_DRAW)))
        state.x[red] += where(alone, move_x, 0.0)
        state.y[red] += where(alone, move_y, 0.0)
    waiting = _form_queues(state, agents)
    for place in range(int(-least(-waiting))):
        # Episodes are the inner loop, so that the processor overlaps their independent moves.
        for episode in range(LANES):
            if place < waiting[episode]:
                one = lane(state, episode)
                _take_turn(one, constants, lane(actions, episode), int(one.queue[place]))


@kernel
def flag_frame(state: State, agent: int) -> tuple[Row, Row, Row]:
    """The unit vector from an agent to the flag, and the distance."""
    x, y = FLAG - state.x[agent], FLAG - state.y[agent]
    distance = length(x, y)
    inverse = 1 / maximum(distance, 1.0)
    return x * inverse, y * inverse, distance


@kernel
def _to_grid_frame(state: State, actions: Rows, agent: int) -> None:
    ahead_x, ahead_y, _ = flag_frame(state, agent)
    along, across = actions[2 * agent], actions[2 * agent + 1]
    moving = along * along + across * across >= LEAST_ACTION**2
    actions[2 * agent] = where(moving, along * ahead_x - across * ahead_y, 0.0)
    actions[2 * agent + 1] = where(moving, along * ahead_y + across * ahead_x, 0.0)


@kernel
def _look_around(state: State, constants: Constants, red: int) -> Mask:
    """Decides whether a Red would hunt, and returns whether it instead wanders with all nine cells free."""
    blue, agents = int(constants.blue), int(constants.blue + constants.red)
    to_blue, to_red = _nearest_squared(state, red, range(blue)), _nearest_squared(state, red, range(blue, agents))
    may_see_blue = to_blue <= (RED_SIGHT + LONGEST_MOVE) ** 2
    state.hunting[red] = may_see_blue & (chance(state, red, AIMLESS_DRAW) >= constants.red_aimless)
    x, y = state.seen_x[red], state.seen_y[red]
    inside = (minimum(x, y) > 0) & (maximum(x, y) < GRID - 1)
    return inside & (state.hunting[red] == 0) & (minimum(to_blue, to_red) > (2 * LONGEST_MOVE) ** 2)


@kernel
def _nearest_squared(state: State, agent: int, others: range) -> Row:
    nearest: Row = math.inf
    for other in others:
        if other != agent:
            x, y = state.seen_x[other] - state.seen_x[agent], state.seen_y[other] - state.seen_y[agent]
            nearest = minimum(nearest, x * x + y * y)
    return nearest


@kernel
def _form_queues(state: State, agents: int) -> Row:
    """Lists each episode's agents by turn, and returns how many of them have one."""
    waiting = 0.0
    for agent in range(agents):
        turn = state.turn[agent]
        queued = lane_bits((turn < NO_TURN) & (state.done == 0))
        if not queued:
            continue
        place: Row = 0.0
        for other in range(agent):
            place = where(state.turn[other] <= turn, place + 1, place)
        for other in range(agent + 1, agents):
            place = where(state.turn[other] < turn, place + 1, place)
        for episode in range(LANES):
            lane(state, episode).queue[int(place[episode])] = agent
        waiting += (turn < NO_TURN) & (state.done == 0)
    return waiting


@kernel
def _take_turn(one: Numbers, constants: Constants, actions: Numbers, agent: int) -> None:
    if agent >= constants.blue:
        penalty: Row = 0.0
        if one.hunting[agent]:
            penalty = kind_penalty(
                one.x, one.y, constants, constants.red_rule, agent, range(int(constants.blue)), RED_SIGHT
            )
    elif one.blue_rule:
        penalty = blue_penalty(one, constants, one.blue_rule, agent)
    elif actions[2 * agent] or actions[2 * agent + 1]:
        penalty = direction_penalty(actions[2 * agent], actions[2 * agent + 1])
    else:
        return
    move_x, move_y = neighbours()
    x, y = one.x[agent] + move_x, one.y[agent] + move_y
    free = (minimum(x, y) >= 0) & (maximum(x, y) < GRID)
    for other in range(int(constants.blue + constants.red)):
        free &= (x != one.x[other]) | (y != one.y[other])
    cell = _best_cell(one, agent, where(free, penalty, math.inf))
    if cell != OWN_CELL:
        one.x[agent], one.y[agent] = x[cell], y[cell]


@kernel
def _best_cell(one: Numbers, agent: int, penalty: Row) -> int:
    best = min(least(penalty), 0.0)
    tied = lane_bits(penalty <= best + TIE) | (best >= -TIE) << OWN_CELL
    if tied & (tied - 1):
        count = 0
        for cell in range(OWN_CELL + 1):
            count += tied >> cell & 1
        for _ in range(int(count * chance(one, agent, CELL_DRAW))):
            tied &= tied - 1
    return int(lowest_bit(tied))
