"""The rules of `association`. A trial has two steps: the guess, and then the feedback."""

from typing import Annotated

from neuroevo.kernels import EpisodeState, Record, Row, Rows, floor, kernel, uniform, where

MOST_CUES = 32
FIRST_TRIAL_MOMENT = 2
"""The random stream's moments 0 and 1 hold the answers of the two halves, and each later one a trial's cue."""


class Constants(Record):
    cues: float
    trials: float


class State(EpisodeState):
    cue: Row
    answer: Row
    guess: Row
    right_guesses: Row
    right: Row
    remembered: Annotated[Rows, MOST_CUES]
    """The scripted controller's memory: each cue's last answer, or 0 before the first."""


@kernel
def _begin_trial(state: State, constants: Constants, trial: Row) -> None:
    state.cue = floor(constants.cues * uniform(state.seed, FIRST_TRIAL_MOMENT + trial, 0))
    half = where(2 * trial >= constants.trials, 1.0, 0.0)
    state.answer = where(uniform(state.seed, half, state.cue) < 0.5, -1.0, 1.0)


@kernel
def _is_odd(steps: Row) -> Row:
    return 2 * floor(steps / 2) != steps


@kernel
def reset(state: State, constants: Constants) -> None:
    _begin_trial(state, constants, state.steps)


@kernel
def observe(state: State, constants: Constants, observations: Rows) -> None:
    cues = int(constants.cues)
    for cue in range(cues):
        observations[cue] = state.cue == cue
    observations[cues] = where(_is_odd(state.steps), state.answer, 0.0)


@kernel
def step(state: State, constants: Constants, actions: Rows) -> None:
    is_guess = _is_odd(state.steps)  # `steps` has been raised since `observe`.
    state.guess = where(is_guess, where(actions[0] >= 0, 1.0, -1.0), state.guess)
    state.right_guesses += is_guess & (state.guess == state.answer)
    state.right = state.right_guesses / constants.trials
    _begin_trial(state, constants, floor(state.steps / 2))


@kernel
def remember(state: State, constants: Constants, observations: Rows, actions: Rows) -> None:
    """Guesses the cue's last answer, and at first +1. No controller can do better."""
    cues = int(constants.cues)
    feedback = observations[cues]
    actions[0] = 0.0
    for cue in range(cues):
        is_shown = observations[cue] != 0
        state.remembered[cue] = where(is_shown & (feedback != 0), feedback, state.remembered[cue])
        actions[0] = where(is_shown, state.remembered[cue], actions[0])
