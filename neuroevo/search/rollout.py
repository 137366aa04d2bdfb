"""What is about to be played in one scenario, and what came of it. A task's parts see and change these."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from neuroevo.engine.faults.guard import Failure, Guard, failed_in
from neuroevo.numerics.arrays import Bools, Floats, Ints
from neuroevo.numerics.moments import Moments
from neuroevo.numerics.seeds import Split

# A config's schema imports the parts, and so this module. It must not load the compiler.
if TYPE_CHECKING:
    from neuroevo.networks.controller import Controller
    from neuroevo.networks.network import Networks
    from neuroevo.scenarios.contract import Signature

Names: TypeAlias = Sequence[int | str] | Ints
"""For messages: each controller's genome number or name."""
_AGAINST_OVERFLOW = 2.0**-600


@dataclass(frozen=True, eq=False)
class Episodes:
    """Some of a scenario's episodes."""

    scenario: Signature
    split: Split
    wanted: int
    """How many, if the scenario has so many."""
    seed: int
    generation: int = 0
    is_fixed: bool = False
    """Whether every generation trains on the same ones."""

    @property
    def count(self) -> int:
        return int(min(self.wanted, self.scenario.most_episodes(self.split)))

    @property
    def is_training(self) -> bool:
        return self.split is Split.TRAIN

    @property
    def name(self) -> str:
        """What a message calls one of them."""
        if self.is_training:
            return f"generation {self.generation}, training episode"
        return f"{self.split.name.lower()} episode"

    def seeds(self) -> Floats:
        draw = 0 if self.is_fixed else self.generation
        return self.scenario.seeds(self.split, self.count, self.seed, draw)


@dataclass(frozen=True, eq=False)
class Rollout:
    """Every one of some controllers on every one of some episodes."""

    episodes: Episodes
    controllers: Controller
    names: Names
    opponents: Sequence[Controller] = ()
    """In a match, these share the episodes out between them, in place of the scenario's own opponent."""
    moments: bool = False
    """Whether to measure the observations' moments."""
    guard: Guard | None = None
    """What to do about an episode that fails. Without one, it raises."""
    affordable: float | None = None
    """About how many episodes each controller can have, if the budget is to pay for the generations that the algorithm
    wants. It is None without either."""

    def shares(self) -> list[range]:
        """The episodes that are played against each of the opponents."""
        groups = np.array_split(np.arange(self.episodes.count), len(self.opponents))
        return [range(group[0], group[-1] + 1) for group in groups]


@dataclass(frozen=True, eq=False)
class Played:
    """The outcome of a rollout. Each array is [controller, episode]."""

    metrics: dict[str, Floats]
    fitness: Floats
    """It is -inf where the fitness function culls the controller."""
    overflowed: Bools
    steps: int = 0
    yes_or_no: Sequence[str] = ()
    """The metrics that are known to be always 0 or 1."""
    edited: Networks | None = None
    """The networks as a user's fitness function left them, if it changed any."""
    built_as: Sequence[str | None] = ()
    """The kind of network that a user's fitness function made of each genome."""
    moments: Moments | None = None
    luck: float = 0.0
    """The share of the variance between the controllers that is due to the episodes, where a part measures it."""
    failures: Sequence[Failure] = ()

    @property
    def failed(self) -> Bools:
        """The episodes that have no result. Their metrics and fitness only stand in for one."""
        return failed_in(self.fitness.shape, self.failures)


def finite_mean(values: Floats, axis: int | None = None, statistic: Callable[..., Any] = np.mean) -> Any:
    """A mean or standard deviation that does not overflow, since people also cull with -1e308."""
    with np.errstate(over="ignore", invalid="ignore"):
        result = statistic(values, axis=axis)
        if np.isfinite(result).all():
            return result
        scaled_down = statistic(values * _AGAINST_OVERFLOW, axis=axis)
        return np.where(np.isfinite(result), result, scaled_down / _AGAINST_OVERFLOW)
