"""Gymnasium's CartPole-v1, after Barto, Sutton and Anderson 1983."""

import math

from neuroevo.kernels import CompiledScenario, EpisodeState, Frame, Record, Row, Rows, kernel, sin_cos, uniform, where
from neuroevo.scenarios.classics import drawing

GRAVITY, CART_MASS, POLE_MASS, HALF_POLE, FORCE, SECONDS = 9.8, 1.0, 0.1, 0.5, 10.0, 0.02
HALF_TRACK, FAILING_ANGLE = 2.4, math.radians(12)


class CartpoleState(EpisodeState):
    x: Row
    velocity: Row
    angle: Row
    spin: Row


@kernel
def reset(state: CartpoleState, _constants: Record) -> None:
    state.x = 0.1 * uniform(state.seed, 0, 0) - 0.05
    state.velocity = 0.1 * uniform(state.seed, 0, 1) - 0.05
    state.angle = 0.1 * uniform(state.seed, 0, 2) - 0.05
    state.spin = 0.1 * uniform(state.seed, 0, 3) - 0.05


@kernel
def observe(state: CartpoleState, _constants: Record, observations: Rows) -> None:
    observations[0], observations[1] = state.x, state.velocity
    observations[2], observations[3] = state.angle, state.spin


@kernel
def step(state: CartpoleState, _constants: Record, actions: Rows) -> None:
    sine, cosine = sin_cos(state.angle)
    per_mass = 1 / (CART_MASS + POLE_MASS)
    force = where(actions[0] > 0, FORCE, -FORCE)
    drive = (force + POLE_MASS * HALF_POLE * state.spin * state.spin * sine) * per_mass
    inertia = HALF_POLE * (4 / 3 - POLE_MASS * per_mass * cosine * cosine)
    spin_change = (GRAVITY * sine - cosine * drive) / inertia
    state.x += SECONDS * state.velocity
    state.velocity += SECONDS * (drive - POLE_MASS * HALF_POLE * per_mass * spin_change * cosine)
    state.angle += SECONDS * state.spin
    state.spin += SECONDS * spin_change
    state.done = (abs(state.x) > HALF_TRACK) | (abs(state.angle) > FAILING_ANGLE)


class Cartpole(CompiledScenario):
    """Balance a pole on a cart, pushing left or right."""

    name = "cartpole"
    observations, actions = ("x", "velocity", "angle", "spin"), ("push",)
    metrics, bounds = ("steps",), {"steps": (1, 500)}
    max_steps = 500
    State = CartpoleState
    reset, observe, step = reset, observe, step
    draw, draw_paths = drawing.draw, drawing.draw_paths

    def poles(self, frame: Frame) -> list[tuple[float, float]]:
        return [(2 * HALF_POLE, frame.angle)]
