"""Two poles on a cart, as in Stanley and Miikkulainen 2002. The masses and friction are Wieland's (1991)."""

import math
from typing import TypeAlias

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
    sin_cos,
)
from neuroevo.scenarios.classics import drawing

GRAVITY, CART_MASS, HINGE_FRICTION, FORCE = 9.8, 1.0, 0.000002, 10.0
LONG_MASS, LONG_HALF, SHORT_MASS, SHORT_HALF = 0.1, 0.5, 0.01, 0.05
SUBSTEP, SUBSTEPS, MAX_STEPS = 0.01, 2, 100_000
HALF_TRACK, FAILING_ANGLE = 2.4, math.radians(36)
VELOCITY_SCALE = 2.0

Motion: TypeAlias = tuple[Row, Row, Row, Row, Row, Row]
"""The cart's position, the two angles, and then the rates of those three."""


class DoublePoleState(EpisodeState):
    x: Row
    long_angle: Row
    short_angle: Row
    velocity: Row
    long_spin: Row
    short_spin: Row
    solved: Row


class DoublePoleConstants(Record):
    velocities: float


@kernel
def reset(state: DoublePoleState, _constants: DoublePoleConstants) -> None:
    state.long_angle = math.radians(1)


@kernel
def observe(state: DoublePoleState, constants: DoublePoleConstants, observations: Rows) -> None:
    observations[0] = state.x / HALF_TRACK
    observations[1], observations[2] = state.long_angle / FAILING_ANGLE, state.short_angle / FAILING_ANGLE
    if constants.velocities:
        observations[3] = state.velocity / VELOCITY_SCALE
        observations[4], observations[5] = state.long_spin / VELOCITY_SCALE, state.short_spin / VELOCITY_SCALE


@kernel
def _pole(angle: Row, spin: Row, mass: float, half: float) -> tuple[Row, Row, Row, Row]:
    """A pole's force on the cart, its effective mass, and the two terms of its own acceleration."""
    sine, cosine = sin_cos(angle)
    toppling = GRAVITY * sine - HINGE_FRICTION / (mass * half) * spin
    force = mass * half * spin * spin * sine - 0.75 * mass * cosine * toppling
    return force, mass * (1 - 0.75 * cosine * cosine), 0.75 / half * toppling, 0.75 / half * cosine


@kernel
def _rates(motion: Motion, force: Row) -> Motion:
    _, long_angle, short_angle, velocity, long_spin, short_spin = motion
    long_force, long_mass, long_fall, long_lever = _pole(long_angle, long_spin, LONG_MASS, LONG_HALF)
    short_force, short_mass, short_fall, short_lever = _pole(short_angle, short_spin, SHORT_MASS, SHORT_HALF)
    push = (force + long_force + short_force) / (CART_MASS + long_mass + short_mass)
    return (
        velocity,
        long_spin,
        short_spin,
        push,
        long_fall - long_lever * push,
        short_fall - short_lever * push,
    )


@kernel
def _advance(start: Motion, rates: Motion, time: float) -> Motion:
    return (
        start[0] + time * rates[0],
        start[1] + time * rates[1],
        start[2] + time * rates[2],
        start[3] + time * rates[3],
        start[4] + time * rates[4],
        start[5] + time * rates[5],
    )


@kernel
def step(state: DoublePoleState, _constants: DoublePoleConstants, actions: Rows) -> None:
    motion = state.x, state.long_angle, state.short_angle, state.velocity, state.long_spin, state.short_spin
    for _ in range(SUBSTEPS):
        start = probe = motion
        # Runge-Kutta 4: each slope's weight, and how far ahead it places the next probe.
        for weight, reach in ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1.0), (1 / 6, 0.0)):
            rates = _rates(probe, FORCE * actions[0])
            motion, probe = _advance(motion, rates, weight * SUBSTEP), _advance(start, rates, reach * SUBSTEP)
    state.x, state.long_angle, state.short_angle, state.velocity, state.long_spin, state.short_spin = motion
    fallen = (abs(state.long_angle) > FAILING_ANGLE) | (abs(state.short_angle) > FAILING_ANGLE)
    failed = fallen | (abs(state.x) > HALF_TRACK)
    state.done = failed
    state.solved = ~failed & (state.steps >= MAX_STEPS)


class DoublePole(CompiledScenario):
    """Balance two poles of different lengths on one cart."""

    class Params(Settings):
        velocities: bool = True
        """Without the velocities, the task calls for a recurrent network."""

    name = "double-pole"
    actions = ("force",)
    metrics, yes_or_no = ("steps", "solved"), ("solved",)
    default_episodes = EpisodeCounts(1, 1, 1)
    max_steps = MAX_STEPS
    State, Constants = DoublePoleState, DoublePoleConstants
    reset, observe, step = reset, observe, step
    draw, draw_paths = drawing.draw, drawing.draw_paths

    def __init__(self, params: Settings | None = None) -> None:
        super().__init__(params)
        rates = ("velocity", "long_spin", "short_spin") if self.params.velocities else ()
        self.observations = ("x", "long_angle", "short_angle", *rates)

    def poles(self, frame: Frame) -> list[tuple[float, float]]:
        return [(2 * LONG_HALF, frame.long_angle), (2 * SHORT_HALF, frame.short_angle)]
