"""How sheep move."""

import math

from neuroevo.kernels import (
    Mask,
    Row,
    any_lane,
    atan2,
    kernel,
    length,
    lowest_bit,
    maximum,
    multiply_add,
    where,
    without_lowest_bit,
)
from neuroevo.scenarios.herding.fences import fences_of, from_fence, groups_in_box, passes
from neuroevo.scenarios.herding.field import SHEEP, TINY, Constants, State

FEAR_DISTANCE = 140.0
"""A sheep's fear of the dog, which lies between 0 and 1, is a half at this distance."""
FEAR_SOFTNESS = 20.0
PERSONAL_SPACE = 6.0
ALIGNMENT_RANGE = 50.0
FENCE_SPACE = 9.0
FENCE_PUSH = 2.5
GATHERING = 0.01
"""The share of the way to the other sheep's centre that cohesion pulls by."""

# The strengths of the forces on a calm sheep, and the share by which full fear changes each.
COHESION = 0.5
COHESION_LOST = 0.7
SEPARATION = 0.3
SEPARATION_LOST = 0.9
ALIGNMENT = 0.1 / 8
ALIGNMENT_GAINED = 0.4
ESCAPE = 3 * 10**2
"""The push away from the dog is this, over the distance squared."""

TOP_SPEED = 0.7
LEAST_SPEED = 0.1
"""A sheep that would be slower stands still."""
LOOK_AHEAD = 3.0
"""A sheep does not move if this many such moves would take it through a fence."""


@kernel
def move_flock(state: State, constants: Constants) -> None:
    """Moves each sheep in turn, so each meets the new positions of those before it."""
    sum_x = state.centre_x * state.flock
    sum_y = state.centre_y * state.flock
    for sheep in range(SHEEP):
        free = state.free[sheep] != 0
        if not any_lane(free):
            continue

        x, y = state.x[sheep], state.y[sheep]
        others = maximum(state.flock - 1, 1.0)
        gather_x = where(state.flock > 1, (sum_x - state.flock * x) * (GATHERING / others), 0.0)
        gather_y = where(state.flock > 1, (sum_y - state.flock * y) * (GATHERING / others), 0.0)
        push_x, push_y, blocking = _fence_push(constants, x, y, free)
        vx, vy = _new_velocity(state, sheep, gather_x, gather_y, push_x, push_y)

        moves = passes(constants, blocking, x, y, LOOK_AHEAD * vx, LOOK_AHEAD * vy, free)
        state.vx[sheep] = where(free, vx, 0.0)
        state.vy[sheep] = where(free, vy, 0.0)
        move_x, move_y = where(moves, vx, 0.0), where(moves, vy, 0.0)
        state.x[sheep], state.y[sheep] = x + move_x, y + move_y
        sum_x += move_x
        sum_y += move_y


@kernel
def _fence_push(constants: Constants, x: Row, y: Row, free: Mask) -> tuple[Row, Row, int]:
    """The push from fences, and the groups of fences that are near enough to block a move."""
    push_x = push_y = 0.0
    blocking = 0
    reach = LOOK_AHEAD * TOP_SPEED + 0.01
    groups = groups_in_box(constants, x - FENCE_SPACE, y - FENCE_SPACE, x + FENCE_SPACE, y + FENCE_SPACE, free)
    while groups:
        group = lowest_bit(groups)
        groups = without_lowest_bit(groups)
        for fence in fences_of(constants, group):
            along, across = from_fence(constants, fence, x, y)
            beyond_end = abs(along - constants.fence_length[fence] / 2) - constants.fence_length[fence] / 2
            push = where((abs(across) < FENCE_SPACE) & (beyond_end <= 0), across, 0.0)
            push_x = multiply_add(push, -constants.fence_along_y[fence], push_x)
            push_y = multiply_add(push, constants.fence_along_x[fence], push_y)
            may_block = any_lane(free & (abs(across) < reach) & (beyond_end < reach))
            blocking |= int(may_block) << group
    return FENCE_PUSH * push_x, FENCE_PUSH * push_y, blocking


@kernel
def _neighbours(state: State, sheep: int) -> tuple[Row, Row, Row, Row]:
    """The push from sheep that are too near, and the mean velocity of those in range."""
    x, y = state.x[sheep], state.y[sheep]
    push_x = push_y = 0.0
    # The loop counts the sheep itself, which is cheaper than skipping it. So these start without its share.
    count = -1.0
    flow_x, flow_y = -state.vx[sheep], -state.vy[sheep]
    for other in range(SHEEP):
        gap_x, gap_y = x - state.x[other], y - state.y[other]
        squared = multiply_add(gap_x, gap_x, gap_y * gap_y)
        free: Mask = state.free[other] != 0
        crowding = free & (squared < PERSONAL_SPACE**2)
        in_range = free & (squared < ALIGNMENT_RANGE**2)
        push_x = where(crowding, push_x + gap_x, push_x)
        push_y = where(crowding, push_y + gap_y, push_y)
        flow_x = where(in_range, flow_x + state.vx[other], flow_x)
        flow_y = where(in_range, flow_y + state.vy[other], flow_y)
        count = where(in_range, count + 1, count)
    share = 1 / maximum(count, 1.0)
    return push_x, push_y, flow_x * share, flow_y * share


@kernel
def _new_velocity(
    state: State, sheep: int, gather_x: Row, gather_y: Row, fence_x: Row, fence_y: Row
) -> tuple[Row, Row]:
    """A sheep's velocity after the pull of the flock, and the pushes of its neighbours, the fences and the dog."""
    away_x = state.x[sheep] - state.dog_x
    away_y = state.y[sheep] - state.dog_y
    true_distance = maximum(length(away_x, away_y), TINY)
    distance = maximum(true_distance, 1.0)
    fear = 0.5 + atan2(FEAR_DISTANCE - distance, FEAR_SOFTNESS) * (1 / math.pi)

    cohesion = COHESION * (1 - COHESION_LOST * fear)
    separation = SEPARATION * (1 - SEPARATION_LOST * fear)
    alignment = ALIGNMENT * (1 + ALIGNMENT_GAINED * fear)
    escape = ESCAPE / (distance * distance * true_distance)

    push_x, push_y, flow_x, flow_y = _neighbours(state, sheep)
    vx, vy = state.vx[sheep], state.vy[sheep]
    vx += cohesion * gather_x + separation * (push_x + fence_x) + alignment * (flow_x - vx) + escape * away_x
    vy += cohesion * gather_y + separation * (push_y + fence_y) + alignment * (flow_y - vy) + escape * away_y

    speed = length(vx, vy)
    scale = where(speed < LEAST_SPEED, 0.0, TOP_SPEED / maximum(speed, TOP_SPEED))
    return vx * scale, vy * scale
