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
    without_lowest_bit,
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

LEAST_ACTION = 0.1
"""A Blue whose action is shorter stays where it is."""
TIE = 1e-9
"""Penalties that differ by no more are equal."""
DRAWS_PER_AGENT = 4
ORDER_DRAW, AIMLESS_DRAW, CELL_DRAW, SHOT_DRAW = range(DRAWS_PER_AGENT)
NO_TURN = 2.0
"""The turn of an agent that does not queue. Real turns lie below 1."""
LONGEST_MOVE = 1.5
"""A little more than a cell's diagonal."""
CELLS = OWN_CELL + 1


@kernel
def chance(state: State, agent: int, purpose: int) -> Row:
    """An agent's random number in this step, for one of the four purposes."""
    return uniform(state.seed, state.steps, DRAWS_PER_AGENT * agent + purpose)


@kernel
def remember_positions(state: State, constants: Constants) -> None:
    for agent in range(int(constants.blue + constants.red)):
        state.seen_x[agent] = state.x[agent]
        state.seen_y[agent] = state.y[agent]


@kernel
def move_all(state: State, constants: Constants, actions: Rows) -> None:
    """Moves every agent. Most Reds wander alone, where order cannot matter, and move in all lanes at once.

    The other agents queue, and take their turns one by one.
    """
    blue = int(constants.blue)
    agents = int(constants.blue + constants.red)
    remember_positions(state, constants)
    for agent in range(blue):
        on_grid = state.x[agent] >= 0
        state.turn[agent] = where(on_grid, chance(state, agent, ORDER_DRAW), NO_TURN)
        _to_grid_frame(state, actions, agent)

    for red in range(blue, agents):
        alone = _look_around(state, constants, red)
        state.turn[red] = where(alone, NO_TURN, chance(state, red, ORDER_DRAW))
        move_x, move_y = move_to(floor(CELLS * chance(state, red, CELL_DRAW)))
        state.x[red] += where(alone, move_x, 0.0)
        state.y[red] += where(alone, move_y, 0.0)

    waiting = _form_queues(state, agents)
    longest_queue = int(-least(-waiting))
    for place in range(longest_queue):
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
    """Rewrites a Blue's actions from along and across the way to the flag into the grid's x and y."""
    ahead_x, ahead_y, _ = flag_frame(state, agent)
    along = actions[2 * agent]
    across = actions[2 * agent + 1]
    moving = along * along + across * across >= LEAST_ACTION**2
    actions[2 * agent] = where(moving, along * ahead_x - across * ahead_y, 0.0)
    actions[2 * agent + 1] = where(moving, along * ahead_y + across * ahead_x, 0.0)


@kernel
def _look_around(state: State, constants: Constants, red: int) -> Mask:
    """Decides whether a Red would hunt, and returns whether it instead wanders with all nine cells free."""
    blue = int(constants.blue)
    agents = int(constants.blue + constants.red)
    to_blue = _nearest_squared(state, red, range(blue))
    to_red = _nearest_squared(state, red, range(blue, agents))
    may_see_blue = to_blue <= (RED_SIGHT + LONGEST_MOVE) ** 2
    state.hunting[red] = may_see_blue & (chance(state, red, AIMLESS_DRAW) >= constants.red_aimless)

    x, y = state.seen_x[red], state.seen_y[red]
    off_the_edge = (minimum(x, y) > 0) & (maximum(x, y) < GRID - 1)
    has_room = minimum(to_blue, to_red) > (2 * LONGEST_MOVE) ** 2
    return off_the_edge & (state.hunting[red] == 0) & has_room


@kernel
def _nearest_squared(state: State, agent: int, others: range) -> Row:
    """The squared distance from an agent to the nearest of `others`, at the start of the step."""
    nearest: Row = math.inf
    for other in others:
        if other != agent:
            x = state.seen_x[other] - state.seen_x[agent]
            y = state.seen_y[other] - state.seen_y[agent]
            nearest = minimum(nearest, x * x + y * y)
    return nearest


@kernel
def _form_queues(state: State, agents: int) -> Row:
    """Lists each episode's agents by turn, and returns how many of them have one."""
    waiting = 0.0
    for agent in range(agents):
        turn = state.turn[agent]
        queued = (turn < NO_TURN) & (state.done == 0)
        if not lane_bits(queued):
            continue

        # Its place is the number of agents with an earlier turn. Of equal turns, the lower agent's is earlier.
        place: Row = 0.0
        for other in range(agent):
            place = where(state.turn[other] <= turn, place + 1, place)
        for other in range(agent + 1, agents):
            place = where(state.turn[other] < turn, place + 1, place)
        for episode in range(LANES):
            lane(state, episode).queue[int(place[episode])] = agent
        waiting += queued
    return waiting


@kernel
def _take_turn(one: Numbers, constants: Constants, actions: Numbers, agent: int) -> None:
    """Moves an agent of one episode to the free cell with the least penalty."""
    if agent >= constants.blue:
        penalty: Row = 0.0  # A Red that does not hunt likes all cells equally.
        if one.hunting[agent]:
            blues = range(int(constants.blue))
            penalty = kind_penalty(one.x, one.y, constants, constants.red_rule, agent, blues, RED_SIGHT)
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
    """The cell with the least penalty, or a random one of those that tie. The own cell's penalty is 0."""
    best = min(least(penalty), 0.0)
    tied = lane_bits(penalty <= best + TIE)  # A bit for each cell.
    if best >= -TIE:
        tied |= 1 << OWN_CELL
    if without_lowest_bit(tied):
        count = 0
        for cell in range(CELLS):
            count += (tied >> cell) & 1
        passed_over = int(count * chance(one, agent, CELL_DRAW))
        for _ in range(passed_over):
            tied = without_lowest_bit(tied)
    return int(lowest_bit(tied))
