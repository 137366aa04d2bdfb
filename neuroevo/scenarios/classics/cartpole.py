"""Gymnasium's CartPole-v1, after Barto, Sutton and Anderson 1983."""

import math

from neuroevo.kernels import CompiledScenario, EpisodeState, Frame, Record, Row, Rows, kernel, sin_cos, uniform, where
from neuroevo.scenarios.classics import drawing

GRAVITY = 9.8
CART_MASS = 1.0
POLE_MASS = 0.1
HALF_POLE = 0.5
FORCE = 10.0
SECONDS = 0.02
"""The length of a step."""
HALF_TRACK = 2.4
FAILING_ANGLE = math.radians(12)
START_RANGE = 0.1
MAX_STEPS = 500


class CartpoleState(EpisodeState):
    x: Row
    velocity: Row
    angle: Row
    spin: Row


@kernel
def _near_zero(state: CartpoleState, draw: int) -> Row:
    return START_RANGE * uniform(state.seed, 0, draw) - START_RANGE / 2


@kernel
def reset(state: CartpoleState, _constants: Record) -> None:
    state.x = _near_zero(state, 0)
    state.velocity = _near_zero(state, 1)
    state.angle = _near_zero(state, 2)
    state.spin = _near_zero(state, 3)


@kernel
def observe(state: CartpoleState, _constants: Record, observations: Rows) -> None:
    observations[0] = state.x
    observations[1] = state.velocity
    observations[2] = state.angle
    observations[3] = state.spin


@kernel
def step(state: CartpoleState, _constants: Record, actions: Rows) -> None:
    sine, cosine = sin_cos(state.angle)
    per_mass = 1 / (CART_MASS + POLE_MASS)
    force = where(actions[0] > 0, FORCE, -FORCE)
    drive = (force + POLE_MASS * HALF_POLE * state.spin * state.spin * sine) * per_mass
    inertia = HALF_POLE * (4 / 3 - POLE_MASS * per_mass * cosine * cosine)
    spin_change = (GRAVITY * sine - cosine * drive) / inertia
    acceleration = drive - POLE_MASS * HALF_POLE * per_mass * spin_change * cosine

    state.x += SECONDS * state.velocity
    state.velocity += SECONDS * acceleration
    state.angle += SECONDS * state.spin
    state.spin += SECONDS * spin_change
    state.done = (abs(state.x) > HALF_TRACK) | (abs(state.angle) > FAILING_ANGLE)


class Cartpole(CompiledScenario):
    """Balance a pole on a cart, pushing left or right."""

    name = "cartpole"
    observations = ("x", "velocity", "angle", "spin")
    actions = ("push",)
    metrics = ("steps",)
    bounds = {"steps": (1, MAX_STEPS)}
    max_steps = MAX_STEPS
    State = CartpoleState
    reset = reset
    observe = observe
    step = step
    draw = drawing.draw
    draw_paths = drawing.draw_paths

    def poles(self, frame: Frame) -> list[tuple[float, float]]:
        return [(2 * HALF_POLE, frame.angle)]
