"""One step of any of MuJoCo's locomotion tasks. MuJoCo does the physics, and constants say what the task makes of it.

All of a thread's lanes share one mjData. A lane keeps only what MuJoCo carries from step to step, and lends it to that.
"""

import math
from typing import Annotated

from neuroevo.kernels import LANES, Numbers, Row, Rows, clip, kernel, lane, skip
from neuroevo.numerics.compiler import subroutine
from neuroevo.numerics.records import as_numbers, scratch_rows
from neuroevo.scenarios.gym.twins.native import call_c, numbers_at, single
from neuroevo.scenarios.gym.twins.twin import TwinConstants, TwinState, stretched

# Room for the largest, which is the humanoid.
MOST_OBSERVATIONS = 350
MOST_CARRIED = 72
MOST_LIMITS = 32
MOST_MOTORS = 17
MOST_BODIES = 14

INFO_KEYS = (
    "x_position",
    "y_position",
    "z_distance_from_origin",
    "distance_from_origin",
    "x_velocity",
    "y_velocity",
    "reward_forward",
    "reward_survive",
    "reward_ctrl",
    "reward_contact",
)
TAKES = ("last", "sum", "mean", "min", "max")
LAST, SUM, MEAN, MIN, MAX = range(len(TAKES))
PARTIAL_SUMS = 8
"""numpy adds up an array of 8 to 128 numbers in so many interleaved sums."""


class State(TwinState):
    x: Row
    y: Row
    """Of the point whose speed is rewarded."""
    carried: Annotated[Rows, MOST_CARRIED]
    info: Annotated[Rows, len(INFO_KEYS) * len(TAKES)]
    """[key, take]"""
    seen: Annotated[Rows, MOST_OBSERVATIONS]


class Constants(TwinConstants):
    # Addresses: of MuJoCo's functions, of its model and data, and of arrays within the data.
    mj_step: float
    mj_rne_post_constraint: float
    model: float
    data: float
    positions: float
    controls: float
    contact_forces: float
    body_positions: float

    frames: float
    """MuJoCo's steps in one of the task's."""
    seconds: float
    carried: float
    carried_at: Annotated[Numbers, MOST_CARRIED]
    motors: float
    least_control: Annotated[Numbers, MOST_MOTORS]
    most_control: Annotated[Numbers, MOST_MOTORS]

    # Each observation is the number at an address, clipped.
    seen_at: Annotated[Numbers, MOST_OBSERVATIONS]
    least_seen: Annotated[Numbers, MOST_OBSERVATIONS]
    most_seen: Annotated[Numbers, MOST_OBSERVATIONS]

    # The robot is healthy while the number at each of these addresses lies strictly between its limits.
    limits: float
    limited_at: Annotated[Numbers, MOST_LIMITS]
    lower_limits: Annotated[Numbers, MOST_LIMITS]
    upper_limits: Annotated[Numbers, MOST_LIMITS]
    ends_when_unhealthy: float
    healthy_reward: float

    # The rewarded point is a weighted mean of `bodies` positions.
    bodies: float
    body_weights: Annotated[Numbers, MOST_BODIES]
    total_weight: float
    forward_weight: float
    first_height: float

    control_weight: float
    has_single_controls: float
    """Whether their cost is worked out in float32."""
    contacts: float
    """How many contact forces cost something. With none, they are not computed."""
    contact_weight: float
    least_force: float
    most_force: float
    least_contact_cost: float
    most_contact_cost: float


@kernel
def step(states: Rows, constants: Constants, outputs: Rows) -> None:
    for position in range(LANES):
        state = lane(states, position)
        if not state.done:
            _simulate(state, constants, lane(outputs, position))
            _observe(state, constants)
            _reward(state, constants)


@kernel
def _simulate(state: State, constants: Constants, outputs: Numbers) -> None:
    for index in range(int(constants.carried)):
        numbers_at(constants.carried_at[index])[0] = state.carried[index]
    controls = numbers_at(constants.controls)
    for motor in range(int(constants.motors)):
        controls[motor] = stretched(outputs[motor], constants.least_control[motor], constants.most_control[motor])

    for _ in range(int(constants.frames)):
        call_c(constants.mj_step, constants.model, constants.data)
    if constants.contacts:
        call_c(constants.mj_rne_post_constraint, constants.model, constants.data)

    for index in range(int(constants.carried)):
        state.carried[index] = numbers_at(constants.carried_at[index])[0]


@kernel
def _observe(state: State, constants: Constants) -> None:
    for index in range(int(constants.observations)):
        value = numbers_at(constants.seen_at[index])[0]
        state.seen[index] = clip(value, constants.least_seen[index], constants.most_seen[index])


@kernel
def _reward(state: State, constants: Constants) -> None:
    x = _rewarded_coordinate(constants, 0)
    y = _rewarded_coordinate(constants, 1)
    x_velocity = (x - state.x) / constants.seconds
    y_velocity = (y - state.y) / constants.seconds
    state.x = x
    state.y = y

    is_healthy = _is_healthy(constants)
    forward = constants.forward_weight * x_velocity
    survival = constants.healthy_reward if is_healthy else 0.0
    control_cost = _control_cost(constants)
    contact_cost = _contact_cost(constants)
    state.reward += (forward + survival) - (control_cost + contact_cost)
    state.done = constants.ends_when_unhealthy != 0 and not is_healthy

    positions = numbers_at(constants.positions)
    distance = math.sqrt(positions[0] * positions[0] + positions[1] * positions[1])
    rise = positions[1] - constants.first_height
    # In the order of INFO_KEYS.
    places = (positions[0], positions[1], rise, distance, x_velocity, y_velocity)
    rewards = (forward, survival, -control_cost, -contact_cost)
    for key, value in enumerate(places + rewards):
        _take(skip(state.info, key * len(TAKES)), value, state.steps)


@kernel
def _take(taken: Numbers, value: float, steps: float) -> None:
    taken[LAST] = value
    taken[SUM] += value
    taken[MEAN] = taken[SUM] / steps
    if steps == 1 or value < taken[MIN]:
        taken[MIN] = value
    if steps == 1 or value > taken[MAX]:
        taken[MAX] = value


@kernel
def _rewarded_coordinate(constants: Constants, axis: int) -> float:
    positions = numbers_at(constants.body_positions)
    total = 0.0
    for body in range(int(constants.bodies)):
        total += constants.body_weights[body] * positions[3 * body + axis]
    return total / constants.total_weight


@kernel
def _is_healthy(constants: Constants) -> bool:
    for index in range(int(constants.limits)):
        value = numbers_at(constants.limited_at[index])[0]
        if not constants.lower_limits[index] < value < constants.upper_limits[index]:
            return False
    return True


@kernel
def _control_cost(constants: Constants) -> float:
    is_single = constants.has_single_controls != 0
    total = _sum_of_squares(numbers_at(constants.controls), int(constants.motors), -math.inf, math.inf, is_single)
    return _rounded(_rounded(constants.control_weight, is_single) * total, is_single)


@kernel
def _contact_cost(constants: Constants) -> float:
    forces = numbers_at(constants.contact_forces)
    total = _sum_of_squares(forces, int(constants.contacts), constants.least_force, constants.most_force, False)
    return float(clip(constants.contact_weight * total, constants.least_contact_cost, constants.most_contact_cost))


@kernel
def _rounded(x: float, is_single: bool) -> float:
    return float(single(x)) if is_single else x


@subroutine
def _sum_of_squares(values: Numbers, count: int, low: float, high: float, is_single: bool) -> float:
    """Returns the sum of up to 128 clipped values' squares, added in numpy's order."""
    sums = as_numbers(scratch_rows(1))
    for index in range(PARTIAL_SUMS):
        sums[index] = 0.0
    interleaved = count - count % PARTIAL_SUMS
    for index in range(interleaved):
        square = _clipped_square(values[index], low, high, is_single)
        sums[index % PARTIAL_SUMS] = _rounded(sums[index % PARTIAL_SUMS] + square, is_single)

    # The partial sums are added in pairs, and then the pairs in pairs.
    for remaining in (4, 2, 1):
        for index in range(remaining):
            sums[index] = _rounded(sums[2 * index] + sums[2 * index + 1], is_single)

    total: float = sums[0]
    for index in range(interleaved, count):
        total = _rounded(total + _clipped_square(values[index], low, high, is_single), is_single)
    return total


@kernel
def _clipped_square(value: float, low: float, high: float, is_single: bool) -> float:
    clipped = clip(value, low, high)
    return _rounded(clipped * clipped, is_single)
