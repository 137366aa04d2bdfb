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

GRAVITY = 9.82
CART_MASS = 0.5
POLE_MASS = 0.5
POLE = 0.6
"""The pole's length."""
FRICTION = 0.1
FORCE = 10.0
SECONDS = 0.01
"""The length of a step."""
HALF_TRACK = 2.4
FASTEST_START = 10.0
EASY_NOISE = 0.2
MAX_STEPS = 1000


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
    """How far one of the four values starts from hanging at rest."""
    share = uniform(state.seed, 0, index)
    if constants.hard:
        return hard_range * (2 * share - 1)
    # A normal number, by Box and Muller's method.
    _, cosine = sin_cos(2 * math.pi * uniform(state.seed, 1, index))
    return EASY_NOISE * sqrt(-2 * log(1 - share)) * cosine


@kernel
def reset(state: SwingUpState, constants: SwingUpConstants) -> None:
    state.x = _start(state, constants, 0, HALF_TRACK)
    state.velocity = _start(state, constants, 1, FASTEST_START)
    state.angle = math.pi + _start(state, constants, 2, math.pi / 2)
    state.spin = _start(state, constants, 3, FASTEST_START)
    state.sine, state.cosine = sin_cos(state.angle)


@kernel
def observe(state: SwingUpState, _constants: SwingUpConstants, observations: Rows) -> None:
    observations[0] = state.x
    observations[1] = state.velocity
    observations[2] = state.cosine
    observations[3] = state.sine
    observations[4] = state.spin


@kernel
def step(state: SwingUpState, _constants: SwingUpConstants, actions: Rows) -> None:
    sine = state.sine
    cosine = state.cosine
    mass = CART_MASS + POLE_MASS
    push = FORCE * actions[0] - FRICTION * state.velocity
    whirl = POLE_MASS * POLE * state.spin * state.spin * sine
    per_inertia = 1 / (4 * mass - 3 * POLE_MASS * cosine * cosine)

    state.x += SECONDS * state.velocity
    state.angle += SECONDS * state.spin
    state.velocity += SECONDS * (4 * push - 2 * whirl + 3 * POLE_MASS * GRAVITY * sine * cosine) * per_inertia
    state.spin += SECONDS / POLE * ((6 * push - 3 * whirl) * cosine + 6 * mass * GRAVITY * sine) * per_inertia
    state.sine, state.cosine = sin_cos(state.angle)

    uprightness = (state.cosine + 1) / 2
    _, centredness = sin_cos(math.pi / (2 * HALF_TRACK) * state.x)
    state.reward += uprightness * centredness
    state.done = abs(state.x) > HALF_TRACK


class SwingUp(CompiledScenario):
    """Swing a hanging pole up on a cart, and hold it there."""

    class Params(Settings):
        start: Literal["hard", "easy"] = "hard"
        """`hard` starts anywhere and at speed, so that many starts cannot be saved. `easy` hangs at rest."""

    name = "swing-up"
    observations = ("x", "velocity", "cosine", "sine", "spin")
    actions = ("force",)
    metrics = ("reward", "steps")
    bounds = {"reward": (-math.inf, MAX_STEPS), "steps": (1, MAX_STEPS)}
    default_episodes = EpisodeCounts(4, 500, 10_000)
    max_steps = MAX_STEPS
    State = SwingUpState
    Constants = SwingUpConstants
    reset = reset
    observe = observe
    step = step
    draw = drawing.draw
    draw_paths = drawing.draw_paths
    steps_per_second = 100

    def constants(self) -> Mapping[str, Any]:
        return {"hard": self.params.start == "hard"}

    def poles(self, frame: Frame) -> list[tuple[float, float]]:
        return [(POLE, frame.angle)]
