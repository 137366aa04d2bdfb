"""The twin of Pendulum."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

from neuroevo.kernels import Row, Rows, clip, kernel
from neuroevo.scenarios.gym.twins.native import cos, sin, single, single_squared, squared
from neuroevo.scenarios.gym.twins.twin import Twin, TwinConstants, TwinState, stretched

MOST_SPIN = 8.0
MOST_TORQUE = 2.0
SECONDS = 0.05
SPIN_PER_TORQUE = 3.0
"""One over the inertia of a rod, of unit mass and length, about its end."""
SPIN_COST = 0.1
TORQUE_COST = 0.001


class State(TwinState):
    seen: Annotated[Rows, 3]
    angle: Row
    sine: Row
    """Of the angle. It is kept, since a step needs the one that the step before took for its observation."""
    spin: Row


class Constants(TwinConstants):
    gravity: float


@kernel
def step(state: State, constants: Constants, outputs: Rows) -> None:
    torque = stretched(outputs[0], -MOST_TORQUE, MOST_TORQUE)
    from_upright = (state.angle + math.pi) % (2 * math.pi) - math.pi
    effort = single(single(TORQUE_COST) * single_squared(torque))
    state.reward -= squared(from_upright) + SPIN_COST * squared(state.spin) + effort

    spin_change = 3 * constants.gravity / 2 * state.sine + single(SPIN_PER_TORQUE * torque)
    state.spin = clip(state.spin + spin_change * SECONDS, -MOST_SPIN, MOST_SPIN)
    state.angle += state.spin * SECONDS
    state.sine = sin(state.angle)

    state.seen[0] = single(cos(state.angle))
    state.seen[1] = single(state.sine)
    state.seen[2] = single(state.spin)


class Pendulum(Twin):
    State = State
    Constants = Constants
    step = step
    assumes = {"max_speed": MOST_SPIN, "max_torque": MOST_TORQUE, "dt": SECONDS, "m": 1, "l": 1}

    def constants(self) -> Mapping[str, Any]:
        return {**super().constants(), "gravity": self.env.g}

    def fields_after_reset(self, env: Any) -> dict[str, Any]:
        angle, spin = env.state
        return {"angle": angle, "sine": math.sin(angle), "spin": spin}
