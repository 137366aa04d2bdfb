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

GRID, FLAG = 200.0, 10.0
RED_SIGHT, RED_REACH = 20.0, 10.0
WEIGHT = 10.0
MAX_AGENTS, OWN_CELL = 60, 8
STANDARD, RELATIVE = 1.0, 2.0


class State(EpisodeState):
    x: Annotated[Rows, MAX_AGENTS]
    y: Annotated[Rows, MAX_AGENTS]
    """Blue agents, then Red. A removed Blue lies far outside the grid."""
    seen_x: Annotated[Rows, MAX_AGENTS]
    seen_y: Annotated[Rows, MAX_AGENTS]
    """Where everyone stood at the start of the step."""
    turn: Annotated[Rows, MAX_AGENTS]
    hunting: Annotated[Rows, MAX_AGENTS]
    queue: Annotated[Rows, MAX_AGENTS]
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
    """Cells 0 to 7 are the neighbours in reading order, and then comes OWN_CELL."""
    place = where(cell == OWN_CELL, 4.0, cell + (cell >= 4))
    row = (place >= 3) + (place >= 6)
    return place - 3 * row - 1, row - 1


@kernel
def neighbours() -> tuple[Row, Row]:
    return move_to(lane_numbers())


@kernel
def direction_penalty(x: float, y: float) -> Row:
    """Least for the neighbour most nearly along (x, y)."""
    move_x, move_y = neighbours()
    return -(move_x * x + move_y * y) * where(move_x * move_y != 0, math.sqrt(0.5), 1.0)


@kernel
def _approach(constants: Constants, rule: float, x: float, y: float) -> Row:
    """One member's term, for a member at (x, y) from the agent."""
    move_x, move_y = neighbours()
    before = length(x, y)
    change = length(x - move_x, y - move_y) - before
    if rule == STANDARD:
        return change
    if before == 0:
        return change * 0
    size = abs(change) / before
    size = sqrt(size) if constants.r == 0.5 else (size > 0) * exp(constants.r * log(maximum(size, 1e-300)))
    return where(change < 0, -size, size)


@kernel
def kind_penalty(
    xs: Numbers, ys: Numbers, constants: Constants, rule: float, agent: int, members: range, sight: float
) -> Row:
    """The penalty, at weight 1, for those of `members` that an agent sees."""
    total, seen = 0.0, 0
    for member in members:
        x, y = xs[member] - xs[agent], ys[member] - ys[agent]
        if member != agent and x * x + y * y <= sight * sight:
            total += _approach(constants, rule, x, y)
            seen += 1
    if seen <= 1:
        return total
    return total / (seen if rule == STANDARD or constants.alpha == 1 else exp(constants.alpha * log(seen)))


@kernel
def blue_penalty(one: Numbers, constants: Constants, rule: float, agent: int) -> Row:
    """Blue's rules are controllers, so they see the start of the step. Red sees the moment of its turn."""
    blue, agents, sight = int(constants.blue), int(constants.blue + constants.red), constants.sensor_range
    penalty = WEIGHT * _approach(constants, rule, FLAG - one.seen_x[agent], FLAG - one.seen_y[agent])
    penalty -= WEIGHT * kind_penalty(one.seen_x, one.seen_y, constants, rule, agent, range(blue, agents), sight)
    if constants.friend_weight:
        penalty += constants.friend_weight * kind_penalty(
            one.seen_x, one.seen_y, constants, rule, agent, range(blue), sight
        )
    return penalty
