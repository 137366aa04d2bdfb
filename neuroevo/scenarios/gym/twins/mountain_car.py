"""The twins of MountainCar and MountainCarContinuous."""

from collections.abc import Mapping
from typing import Annotated, Any

from neuroevo.kernels import Row, Rows, clip, kernel, where
from neuroevo.scenarios.gym.twins.native import cos, single
from neuroevo.scenarios.gym.twins.twin import Twin, TwinConstants, TwinState, choice, stretched

LEFT_END = -1.2
RIGHT_END = 0.6
MOST_SPEED = 0.07
GRAVITY = 0.0025
DISCRETE_FORCE = 0.001
CONTINUOUS_FORCE = 0.0015
PRIZE = 100.0
FUEL_COST = 0.1
TRACK = {"min_position": LEFT_END, "max_position": RIGHT_END, "max_speed": MOST_SPEED}


class State(TwinState):
    seen: Annotated[Rows, 2]
    position: Row
    velocity: Row


class Constants(TwinConstants):
    goal_position: float
    goal_velocity: float


@kernel
def discrete_step(state: State, constants: Constants, outputs: Rows) -> None:
    push = choice(outputs, 3) - 1
    acceleration = push * DISCRETE_FORCE - cos(3 * state.position) * GRAVITY
    velocity = clip(state.velocity + acceleration, -MOST_SPEED, MOST_SPEED)
    state.position = clip(state.position + velocity, LEFT_END, RIGHT_END)
    state.velocity = where((state.position == LEFT_END) & (velocity < 0), 0.0, velocity)

    state.done = (state.position >= constants.goal_position) & (state.velocity >= constants.goal_velocity)
    state.reward -= 1
    state.seen[0] = single(state.position)
    state.seen[1] = single(state.velocity)


@kernel
def _rounded(state: State, x: Row) -> Row:
    """Rounds as the continuous car's state does, which is float64 after `reset` and float32 after a step."""
    return where(state.steps == 1, x, single(x))


@kernel
def continuous_step(state: State, constants: Constants, outputs: Rows) -> None:
    push = stretched(outputs[0], -1.0, 1.0)
    pull = single(GRAVITY * cos(_rounded(state, 3 * state.position)))
    acceleration = single(single(push * single(CONTINUOUS_FORCE)) - pull)
    velocity = _rounded(state, clip(state.velocity + acceleration, -MOST_SPEED, MOST_SPEED))
    position = _rounded(state, clip(state.position + velocity, LEFT_END, RIGHT_END))
    velocity = where((position == _rounded(state, LEFT_END)) & (velocity < 0), 0.0, velocity)

    is_there = position >= _rounded(state, constants.goal_position)
    arrived = is_there & (velocity >= _rounded(state, constants.goal_velocity))
    state.done = arrived
    state.reward += where(arrived, PRIZE, 0.0) - push * push * FUEL_COST
    state.position = single(position)
    state.velocity = single(velocity)
    state.seen[0] = state.position
    state.seen[1] = state.velocity


class _Car(Twin):
    State = State
    Constants = Constants

    def constants(self) -> Mapping[str, Any]:
        env = self.env
        return {**super().constants(), "goal_position": env.goal_position, "goal_velocity": env.goal_velocity}

    def fields_after_reset(self, env: Any) -> dict[str, Any]:
        position, velocity = env.state
        return {"position": position, "velocity": velocity}


class MountainCar(_Car):
    step = discrete_step
    assumes = TRACK | {"force": DISCRETE_FORCE, "gravity": GRAVITY}


class ContinuousMountainCar(_Car):
    step = continuous_step
    assumes = TRACK | {"power": CONTINUOUS_FORCE, "min_action": -1, "max_action": 1}
