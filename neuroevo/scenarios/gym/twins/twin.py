"""What all twins share. Gymnasium's own `reset` starts each episode, and kernels play it from there."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, ClassVar, Protocol

import numpy as np

from neuroevo.kernels import CompiledScenario, EpisodeState, Floats, Record, Row, Rows, clip, kernel, where
from neuroevo.scenarios.gym.environment import reset_seed
from neuroevo.scenarios.gym.settings import InfoMetric
from neuroevo.scenarios.gym.twins.native import single

MOST_STARTS_KEPT = 4096


class TwinState(EpisodeState):
    """A subclass adds `seen`: the observation that the latest step returned."""

    reward: Row
    """The sum so far."""


class TwinConstants(Record):
    observations: float
    """How many there are."""


@kernel
def reset(_state: TwinState, _constants: TwinConstants) -> None:
    """Does nothing, since `starting_fields` has filled in the state."""


@kernel
def observe(state: Any, constants: TwinConstants, observations: Rows) -> None:
    for row in range(int(constants.observations)):
        observations[row] = state.seen[row]


@kernel
def choice(outputs: Rows, count: int) -> Row:
    """Returns the index of the largest output, and of equal ones the first, as `values.to_action` does."""
    largest = outputs[0]
    chosen = 0.0
    for index in range(1, count):
        chosen = where(outputs[index] > largest, index, chosen)
        largest = where(outputs[index] > largest, outputs[index], largest)
    return chosen


@kernel
def stretched(output: Row, low: float, high: float) -> Row:
    """Maps an output in [-1, 1] onto the bounds of a float32 Box, as `values.to_action` does."""
    share = (output + 1) / 2
    return single(clip(low + share * single(high - low), low, high))


class Original(Protocol):
    """What a twin needs of the scenario that it stands in for."""

    name: str
    params: Any
    observations: Any
    actions: Any
    metrics: Any
    clips_actions: bool
    info: dict[str, InfoMetric]

    def reused_environment(self) -> Any: ...


class Twin(CompiledScenario):
    """A compiled game that gives the scores of a Gymnasium environment."""

    Constants: ClassVar[type] = TwinConstants
    reset = reset
    observe = observe
    assumes: ClassVar[Mapping[str, Any]] = {}
    """The attributes of the environment whose values are written into the kernels."""
    info_keys: ClassVar[tuple[str, ...]] = ()
    """The keys of `info` that it can report."""

    def __init__(self, original: Original, max_steps: int) -> None:
        # The engine tells scenarios' speeds apart by the identity of their parameters.
        super().__init__(original.params.model_copy())
        self.original = original
        self.name = original.name
        self.observations = original.observations
        self.actions = original.actions
        self.metrics = original.metrics
        self.clips_actions = original.clips_actions
        self.max_steps = max_steps

    @property
    def env(self) -> Any:
        """This thread's own environment, within none of Gymnasium's wrappers."""
        return self.original.reused_environment().unwrapped

    def obstacle(self) -> str | None:
        """Returns why it would not play as the environment does, or None if it would."""
        for name, value in self.assumes.items():
            if getattr(self.env, name) != value:
                return f"its `{name}` has been changed"
        for metric in self.original.info.values():
            if metric.key not in self.info_keys:
                return f"its twin does not report '{metric.key}'"
        return None

    def constants(self) -> Mapping[str, Any]:
        return {"observations": len(self.observations)}

    def fields_after_reset(self, env: Any) -> dict[str, Any]:
        """Returns the state of an environment that has just been reset, as fields of `State`."""
        raise NotImplementedError

    def starting_fields(self, seeds: Floats) -> Mapping[str, Floats]:
        starts = [_start(self, int(seed)) for seed in seeds]
        return {name: np.array([start[name] for start in starts], float) for name in starts[0]}


@lru_cache(MOST_STARTS_KEPT)
def _start(twin: Twin, seed: int) -> dict[str, Any]:
    """Returns an episode's first state. Every job of a generation needs the same ones, and so does every validation."""
    env = twin.env
    observation, _ = env.reset(seed=reset_seed(np.random.default_rng(seed)))
    return {"seen": observation, **twin.fields_after_reset(env)}
