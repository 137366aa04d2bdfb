"""Cart-pole swing-up, after Gaier and Ha 2019 and EvoJAX."""

import math
from collections.abc import Mapping
from typing import Any, Literal

from neuroevo.kernels import (
    CompiledScenario,
    EpisodeCounts,
    EpisodeState,
    Frame,
    Record,
    Row,
    Rows,
    Settings,
    kernel,
    log,
    sin_cos,
    sqrt,
    uniform,
)
from neuroevo.scenarios.classics import drawing

GRAVITY, CART_MASS, POLE_MASS, POLE, FRICTION, FORCE, SECONDS = 9.82, 0.5, 0.5, 0.6, 0.1, 10.0, 0.01
HALF_TRACK, FASTEST_START, EASY_NOISE, MAX_STEPS = 2.4, 10.0, 0.2, 1000


class SwingUpState(EpisodeState):
    x: Row
    velocity: Row
    angle: Row
    spin: Row
    sine: Row
    cosine: Row
    reward: Row


class SwingUpConstants(Record):
    hard: float


@kernel
def _start(state: SwingUpState, constants: SwingUpConstants, index: int, hard_range: float) -> Row:
    share = uniform(state.seed, 0, index)
    if constants.hard:
        return hard_range * (2 * share - 1)
    # A normal number, by Box and Muller's method.
    return EASY_NOISE * sqrt(-2 * log(1 - share)) * sin_cos(2 * math.pi * uniform(state.seed, 1, index))[1]


@kernel
def reset(state: SwingUpState, constants: SwingUpConstants) -> None:
    state.x, state.velocity = _start(state, constants, 0, HALF_TRACK), _start(state, constants, 1, FASTEST_START)
    state.angle = math.pi + _start(state, constants, 2, math.pi / 2)
    state.spin = _start(state, constants, 3, FASTEST_START)
    state.sine, state.cosine = sin_cos(state.angle)


@kernel
def observe(state: SwingUpState, _constants: SwingUpConstants, observations: Rows) -> None:
    observations[0], observations[1] = state.x, state.velocity
    observations[2], observations[3], observations[4] = state.cosine, state.sine, state.spin


@kernel
def step(state: SwingUpState, _constants: SwingUpConstants, actions: Rows) -> None:
    sine, cosine, mass = state.sine, state.cosine, CART_MASS + POLE_MASS
    push, whirl = FORCE * actions[0] - FRICTION * state.velocity, POLE_MASS * POLE * state.spin * state.spin * sine
    per_inertia = 1 / (4 * mass - 3 * POLE_MASS * cosine * cosine)
    state.x += SECONDS * state.velocity
    state.angle += SECONDS * state.spin
    state.velocity += SECONDS * (4 * push - 2 * whirl + 3 * POLE_MASS * GRAVITY * sine * cosine) * per_inertia
    state.spin += SECONDS / POLE * ((6 * push - 3 * whirl) * cosine + 6 * mass * GRAVITY * sine) * per_inertia
    state.sine, state.cosine = sin_cos(state.angle)
    state.reward += (state.cosine + 1) / 2 * sin_cos(math.pi / (2 * HALF_TRACK) * state.x)[1]
    state.done = abs(state.x) > HALF_TRACK


class SwingUp(CompiledScenario):
    """Swing a hanging pole up on a cart, and hold it there."""

    class Params(Settings):
        start: Literal["hard", "easy"] = "hard"
        """`hard` starts anywhere and at speed, so that many starts cannot be saved. `easy` hangs at rest."""

    name = "swing-up"
    observations, actions = ("x", "velocity", "cosine", "sine", "spin"), ("force",)
    metrics, bounds = ("reward", "steps"), {"steps": (1, MAX_STEPS)}
    default_episodes = EpisodeCounts(4, 500, 10_000)
    max_steps = MAX_STEPS
    State, Constants = SwingUpState, SwingUpConstants
    reset, observe, step = reset, observe, step
    draw, draw_paths = drawing.draw, drawing.draw_paths
    steps_per_second = 100

    def constants(self) -> Mapping[str, Any]:
        return {"hard": self.params.start == "hard"}

    def poles(self, frame: Frame) -> list[tuple[float, float]]:
        return [(POLE, frame.angle)]
