"""XOR, as in Stanley and Miikkulainen 2002. An episode shows the four patterns in turn."""

from collections.abc import Mapping
from typing import Any

from neuroevo.kernels import CompiledScenario, EpisodeCounts, EpisodeState, Record, Row, Rows, kernel

PATTERNS = 4


class XorState(EpisodeState):
    correct: Row
    solved: Row
    error: Row


@kernel
def reset(_state: XorState, _constants: Record) -> None:
    pass


@kernel
def observe(state: XorState, _constants: Record, observations: Rows) -> None:
    """The two observations are the binary digits of the number of steps so far."""
    observations[0] = state.steps >= 2
    observations[1] = (state.steps == 1) | (state.steps == 3)


@kernel
def step(state: XorState, _constants: Record, actions: Rows) -> None:
    answer = (actions[0] + 1) / 2
    # `steps` has been raised since `observe`, so these are the patterns 01 and 10.
    expected = (state.steps == 2) | (state.steps == 3)
    error = abs(answer - expected)
    state.error += error
    state.correct += error < 0.5
    state.solved = state.correct == PATTERNS


class Xor(CompiledScenario):
    """Compute exclusive or, which needs a hidden node."""

    name = "xor"
    observations = ("a", "b")
    actions = ("answer",)
    metrics = ("solved", "error")
    yes_or_no = ("solved",)
    default_episodes = EpisodeCounts(1, 1, 1)
    max_steps = PATTERNS
    fixed_length = True
    State = XorState
    reset = reset
    observe = observe
    step = step

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        return (PATTERNS - metrics["error"]) ** 2
