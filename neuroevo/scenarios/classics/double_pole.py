"""Two poles on a cart, as in Stanley and Miikkulainen 2002. The masses and friction are Wieland's (1991)."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np

from neuroevo.kernels import (
    LANES,
    CompiledScenario,
    EpisodeCounts,
    EpisodeState,
    Floats,
    Frame,
    Record,
    Row,
    Rows,
    Settings,
    Split,
    added,
    any_lane,
    floor,
    kernel,
    lane,
    maximum,
    sin_cos,
    where,
)
from neuroevo.scenarios.classics import drawing

GRAVITY = 9.8
CART_MASS = 1.0
HINGE_FRICTION = 0.000002
FORCE = 10.0
LONG_MASS = 0.1
LONG_HALF = 0.5
SHORT_MASS = 0.01
SHORT_HALF = 0.05
"""Half the pole's length, as LONG_HALF is."""
HALF_TRACK = 2.4
FAILING_ANGLE = math.radians(36)
VELOCITY_SCALE = 2.0
MAX_STEPS = 100_000

SUBSTEPS = 2
SUBSTEP_SECONDS = 0.01
RUNGE_KUTTA = ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1.0), (1 / 6, 0.0))
"""The four slopes of Runge-Kutta 4: each one's weight, and how far ahead it places the next probe."""

# `fitness: damping` is the test of Gruau, Whitley and Pyeatt 1996.
DAMPING_STEPS = 1000
SWAY_STEPS = 100
LEAST_SWAY = 0.01
"""One of the 625 starts is at rest, where a network without biases would get an infinite fitness."""
STARTS = 625
STARTS_TO_SOLVE = 200
START_RANGES = (2.16, 1.35, math.radians(3.6), math.radians(8.6))
"""The starts' limits of position, velocity, and the long pole's angle and spin."""
# The test's episodes have small numbers for seeds: first the long run, and then the starts.
LONG_RUN = 1
FIRST_START = 2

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
    lasted: Row
    starts: Row
    damping: Row
    last_step: Row
    sway: Annotated[Rows, SWAY_STEPS]
    """The latest steps' distances from rest, in a ring."""


class DoublePoleConstants(Record):
    velocities: float
    start_angle: float
    damping: float


@kernel
def _start_value(start: Row, digit: int) -> Row:
    """One of a start's four values. That digit of its number, in base 5, picks 0.05, 0.25, 0.5, 0.75 or 0.95."""
    level = floor(start / 5**digit) % 5 - 2
    return START_RANGES[digit] * where(abs(level) == 2, 0.45, 0.5) * level


@kernel
def reset(state: DoublePoleState, constants: DoublePoleConstants) -> None:
    state.long_angle = constants.start_angle
    state.last_step = MAX_STEPS
    if constants.damping:
        start = state.seed - FIRST_START
        is_start = (start >= 0) & (start < STARTS)
        state.x = where(is_start, _start_value(start, 0), 0.0)
        state.velocity = where(is_start, _start_value(start, 1), 0.0)
        state.long_angle = where(is_start, _start_value(start, 2), state.long_angle)
        state.long_spin = where(is_start, _start_value(start, 3), 0.0)
        state.last_step = where(state.seed == LONG_RUN, MAX_STEPS, DAMPING_STEPS)


@kernel
def observe(state: DoublePoleState, constants: DoublePoleConstants, observations: Rows) -> None:
    observations[0] = state.x / HALF_TRACK
    observations[1] = state.long_angle / FAILING_ANGLE
    observations[2] = state.short_angle / FAILING_ANGLE
    if constants.velocities:
        observations[3] = state.velocity / VELOCITY_SCALE
        observations[4] = state.long_spin / VELOCITY_SCALE
        observations[5] = state.short_spin / VELOCITY_SCALE


@kernel
def _pole(angle: Row, spin: Row, mass: float, half: float) -> tuple[Row, Row, Row, Row]:
    """A pole's force on the cart, its effective mass, and the two terms of its own acceleration."""
    sine, cosine = sin_cos(angle)
    toppling = GRAVITY * sine - HINGE_FRICTION / (mass * half) * spin
    force = mass * half * spin * spin * sine - 0.75 * mass * cosine * toppling
    effective_mass = mass * (1 - 0.75 * cosine * cosine)
    fall = 0.75 / half * toppling
    lever = 0.75 / half * cosine
    return force, effective_mass, fall, lever


@kernel
def _rates(motion: Motion, force: Row) -> Motion:
    """How fast each part of the motion changes."""
    _, long_angle, short_angle, velocity, long_spin, short_spin = motion
    long_force, long_mass, long_fall, long_lever = _pole(long_angle, long_spin, LONG_MASS, LONG_HALF)
    short_force, short_mass, short_fall, short_lever = _pole(short_angle, short_spin, SHORT_MASS, SHORT_HALF)
    acceleration = (force + long_force + short_force) / (CART_MASS + long_mass + short_mass)
    long_spin_change = long_fall - long_lever * acceleration
    short_spin_change = short_fall - short_lever * acceleration
    return velocity, long_spin, short_spin, acceleration, long_spin_change, short_spin_change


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
def _substep(start: Motion, force: Row) -> Motion:
    motion = probe = start
    for weight, reach in RUNGE_KUTTA:
        rates = _rates(probe, force)
        motion = _advance(motion, rates, weight * SUBSTEP_SECONDS)
        probe = _advance(start, rates, reach * SUBSTEP_SECONDS)
    return motion


@kernel
def step(state: DoublePoleState, constants: DoublePoleConstants, actions: Rows) -> None:
    motion = state.x, state.long_angle, state.short_angle, state.velocity, state.long_spin, state.short_spin
    for _ in range(SUBSTEPS):
        motion = _substep(motion, FORCE * actions[0])
    state.x, state.long_angle, state.short_angle, state.velocity, state.long_spin, state.short_spin = motion

    fallen = (abs(state.long_angle) > FAILING_ANGLE) | (abs(state.short_angle) > FAILING_ANGLE)
    failed = fallen | (abs(state.x) > HALF_TRACK)
    state.done = failed
    state.solved = ~failed & (state.steps >= MAX_STEPS)
    if constants.damping:
        _measure_damping(state, failed)


@kernel
def _measure_damping(state: DoublePoleState, failed: Row) -> None:
    """The damping fitness is a tenth for lasting, and nine tenths for little sway in the last 100 steps."""
    sway = abs(state.x) + abs(state.velocity) + abs(state.long_angle) + abs(state.long_spin)
    for episode in range(LANES):
        lane(state, episode).sway[int(state.steps[episode]) % SWAY_STEPS] = sway[episode]

    ending = failed | (state.steps >= state.last_step)
    state.done = ending
    state.lasted = ending & ~failed
    if any_lane(ending):
        total: Row = 0.0
        for index in range(SWAY_STEPS):
            total += state.sway[index]
        steadiness = where(state.steps >= SWAY_STEPS, 0.75 / maximum(total, LEAST_SWAY), 0.0)
        state.damping = 0.1 * state.steps / state.last_step + 0.9 * steadiness


class DoublePole(CompiledScenario):
    """Balance two poles of different lengths on one cart."""

    class Params(Settings):
        velocities: bool = True
        """Without the velocities, the task calls for a recurrent network."""
        start_angle: float = added(1.0, ge=-36, le=36)
        """The long pole's, in degrees. Stanley's code, and most published counts, start from 4.0107 (0.07 rad)."""
        fitness: Literal["steps", "damping"] = added("steps")
        """`damping` trains on 1,000 steps and rewards coming to rest. `solved` then means lasting 100,000 steps,
        and 1,000 steps from 200 of 625 `starts`."""

    name = "double-pole"
    actions = ("force",)
    metrics = ["steps", "solved"]
    yes_or_no = ["solved"]
    bounds = {"steps": (1, MAX_STEPS), "solved": (0, 1)}
    default_episodes = EpisodeCounts(1, 1, 1)
    max_steps = MAX_STEPS
    State = DoublePoleState
    Constants = DoublePoleConstants
    reset = reset
    observe = observe
    step = step
    draw = drawing.draw
    draw_paths = drawing.draw_paths

    def __init__(self, params: Settings | None = None) -> None:
        super().__init__(params)
        self.observations = ("x", "long_angle", "short_angle")
        if self.params.velocities:
            self.observations = (*self.observations, "velocity", "long_spin", "short_spin")
        self._damping = self.params.fitness == "damping"
        if self._damping:
            self.metrics = ["solved", "starts", "damping", "steps"]
            self.yes_or_no = []
            self.shaping = ("lasted",)
            self.default_episodes = EpisodeCounts(1, 1 + STARTS, 1 + STARTS)

    def constants(self) -> Mapping[str, Any]:
        return dict(self.params) | {"start_angle": math.radians(self.params.start_angle), "damping": self._damping}

    def seeds(self, split: Split, count: int, seed: int = 0, generation: int = 0) -> Floats:
        if self._damping and split is not Split.TRAIN:
            return LONG_RUN + np.arange(count, dtype=float)
        return super().seeds(split, count, seed, generation)

    def most_episodes(self, split: Split) -> float:
        return 1 + STARTS if self._damping else math.inf

    def across_episodes(self, metrics: dict[str, Floats]) -> dict[str, Floats]:
        """Judges the damping test as a whole, and gives every episode that verdict."""
        if not self._damping:
            return metrics
        lasted = metrics["lasted"]
        starts_lasted = lasted[:, 1:].sum(axis=1, keepdims=True)
        starts = starts_lasted + 0 * lasted  # Spreads the count over the episodes.
        long_run_solved = metrics["solved"][:, :1]
        return metrics | {"starts": starts, "solved": np.where(starts >= STARTS_TO_SOLVE, long_run_solved, 0.0)}

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        return metrics["damping" if self._damping else "steps"]

    def poles(self, frame: Frame) -> list[tuple[float, float]]:
        return [(2 * LONG_HALF, frame.long_angle), (2 * SHORT_HALF, frame.short_angle)]
