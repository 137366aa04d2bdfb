"""The twin of CartPole."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

from neuroevo.kernels import Row, Rows, kernel, where
from neuroevo.scenarios.gym.twins.native import cos, sin, single
from neuroevo.scenarios.gym.twins.twin import Twin, TwinConstants, TwinState, choice

GRAVITY = 9.8
POLE_MASS = 0.1
TOTAL_MASS = POLE_MASS + 1.0
HALF_POLE = 0.5
POLE_MOMENT = POLE_MASS * HALF_POLE
FORCE = 10.0
SECONDS = 0.02
HALF_TRACK = 2.4
FAILING_ANGLE = 12 * 2 * math.pi / 360


class State(TwinState):
    seen: Annotated[Rows, 4]
    x: Row
    velocity: Row
    angle: Row
    spin: Row


class Constants(TwinConstants):
    upright_reward: float
    fallen_reward: float


@kernel
def step(state: State, constants: Constants, outputs: Rows) -> None:
    force = where(choice(outputs, 2) == 1, FORCE, -FORCE)
    sine = sin(state.angle)
    cosine = cos(state.angle)
    drive = (force + POLE_MOMENT * (state.spin * state.spin) * sine) / TOTAL_MASS
    inertia = HALF_POLE * (4 / 3 - POLE_MASS * (cosine * cosine) / TOTAL_MASS)
    spin_change = (GRAVITY * sine - cosine * drive) / inertia
    acceleration = drive - POLE_MOMENT * spin_change * cosine / TOTAL_MASS

    state.x += SECONDS * state.velocity
    state.velocity += SECONDS * acceleration
    state.angle += SECONDS * state.spin
    state.spin += SECONDS * spin_change

    fallen = (abs(state.x) > HALF_TRACK) | (abs(state.angle) > FAILING_ANGLE)
    state.done = fallen
    state.reward += where(fallen, constants.fallen_reward, constants.upright_reward)
    state.seen[0] = single(state.x)
    state.seen[1] = single(state.velocity)
    state.seen[2] = single(state.angle)
    state.seen[3] = single(state.spin)


class CartPole(Twin):
    State = State
    Constants = Constants
    step = step
    assumes = {
        "gravity": GRAVITY,
        "masspole": POLE_MASS,
        "total_mass": TOTAL_MASS,
        "length": HALF_POLE,
        "polemass_length": POLE_MOMENT,
        "force_mag": FORCE,
        "tau": SECONDS,
        "kinematics_integrator": "euler",
        "x_threshold": HALF_TRACK,
        "theta_threshold_radians": FAILING_ANGLE,
    }

    def constants(self) -> Mapping[str, Any]:
        if self.env._sutton_barto_reward:
            return {**super().constants(), "upright_reward": 0, "fallen_reward": -1}
        return {**super().constants(), "upright_reward": 1, "fallen_reward": 1}

    def fields_after_reset(self, env: Any) -> dict[str, Any]:
        return dict(zip(("x", "velocity", "angle", "spin"), env.state, strict=True))
