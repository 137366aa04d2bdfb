"""Patrol's state and constants, and how an agent rates the cells around it.

Here a row holds the eight neighbours of one agent's cell, not eight episodes: agents move in a different
order in each episode. The agent's own cell always has penalty 0.
"""

import math
from typing import Annotated

from neuroevo.kernels import (
    EpisodeState,
    Numbers,
    Record,
    Row,
    Rows,
    exp,
    kernel,
    lane_numbers,
    length,
    log,
    maximum,
    sqrt,
    where,
)

GRID = 200.0
FLAG = 10.0
"""The flag's x, and its y."""
RED_SIGHT = 20.0
RED_REACH = 10.0
WEIGHT = 10.0
"""In Blue's rules, the pull of the flag and the push of Red are both this strong."""
MAX_AGENTS = 60
OWN_CELL = 8
MIDDLE = 4.0
"""The own cell's place among the three by three, in reading order."""
# The two rules by which an agent can rate cells.
STANDARD = 1.0
RELATIVE = 2.0


class State(EpisodeState):
    x: Annotated[Rows, MAX_AGENTS]
    y: Annotated[Rows, MAX_AGENTS]
    """Blue agents, then Red. A removed Blue lies far outside the grid."""
    seen_x: Annotated[Rows, MAX_AGENTS]
    seen_y: Annotated[Rows, MAX_AGENTS]
    """Where everyone stood at the start of the step."""
    turn: Annotated[Rows, MAX_AGENTS]
    """A random number for each agent. The lowest moves first."""
    hunting: Annotated[Rows, MAX_AGENTS]
    queue: Annotated[Rows, MAX_AGENTS]
    """The agents that have a turn, in its order."""
    blue_rule: Row
    """Set for one step by a privileged controller: Blue then follows that rule instead of the actions."""
    nearest_to_flag: Row
    progress: Row
    casualties: Row
    losses: Row
    arrived: Row


class Constants(Record):
    blue: float
    red: float
    sensor_range: float
    friend_weight: float
    red_aimless: float
    red_rule: float
    hit_chance: float
    alpha: float
    r: float


@kernel
def move_to(cell: Row) -> tuple[Row, Row]:
    """The move in x and y that leads to a cell. Cells 0 to 7 are the neighbours in reading order; then OWN_CELL."""
    place = where(cell == OWN_CELL, MIDDLE, cell + (cell >= MIDDLE))
    row = (place >= 3) + (place >= 6)
    return place - 3 * row - 1, row - 1


@kernel
def neighbours() -> tuple[Row, Row]:
    """The moves to the eight neighbours, one in each lane."""
    return move_to(lane_numbers())


@kernel
def direction_penalty(x: float, y: float) -> Row:
    """A penalty that is least for the neighbour most nearly along (x, y)."""
    move_x, move_y = neighbours()
    is_diagonal = move_x * move_y != 0
    return -(move_x * x + move_y * y) * where(is_diagonal, math.sqrt(0.5), 1.0)


@kernel
def _approach(constants: Constants, rule: float, x: float, y: float) -> Row:
    """Each move's penalty for taking the agent away from something at (x, y) from it.

    The standard rule takes the change of distance. The relative one takes its share of the distance, to the power r.
    """
    move_x, move_y = neighbours()
    before = length(x, y)
    change = length(x - move_x, y - move_y) - before
    if rule == STANDARD:
        return change
    if before == 0:
        return change * 0
    size = abs(change) / before
    if constants.r == 0.5:  # The default, for which a root is much faster.
        size = sqrt(size)
    else:
        power = exp(constants.r * log(maximum(size, 1e-300)))
        size = where(size > 0, power, 0.0)
    return where(change < 0, -size, size)


@kernel
def kind_penalty(
    xs: Numbers, ys: Numbers, constants: Constants, rule: float, agent: int, members: range, sight: float
) -> Row:
    """The penalty, at weight 1, for those of `members` that an agent sees."""
    total = 0.0
    seen = 0
    for member in members:
        x, y = xs[member] - xs[agent], ys[member] - ys[agent]
        if member != agent and x * x + y * y <= sight * sight:
            total += _approach(constants, rule, x, y)
            seen += 1
    if seen <= 1:
        return total
    if rule == STANDARD or constants.alpha == 1:
        return total / seen
    return total / exp(constants.alpha * log(seen))


@kernel
def blue_penalty(one: Numbers, constants: Constants, rule: float, agent: int) -> Row:
    """A Blue's penalty for each neighbour, under a scripted rule. `one` is the state of a single episode.

    Blue's rules are controllers, so they see the start of the step. Red sees the moment of its turn.
    """
    blues = range(int(constants.blue))
    reds = range(int(constants.blue), int(constants.blue + constants.red))
    xs, ys = one.seen_x, one.seen_y
    sight = constants.sensor_range
    penalty = WEIGHT * _approach(constants, rule, FLAG - xs[agent], FLAG - ys[agent])
    penalty -= WEIGHT * kind_penalty(xs, ys, constants, rule, agent, reds, sight)
    if constants.friend_weight:
        penalty += constants.friend_weight * kind_penalty(xs, ys, constants, rule, agent, blues, sight)
    return penalty
