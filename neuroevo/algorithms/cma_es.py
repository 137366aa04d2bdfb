"""CMA-ES (Hansen and Ostermeier 2001), through the `cmaes` package."""

import math
from collections.abc import Mapping
from copy import deepcopy
from importlib.metadata import version
from typing import Annotated, Any, Literal

import numpy as np

from neuroevo.algorithms.contract import Scores, Setup
from neuroevo.algorithms.weight_search import PopulationSetting, Spread, WeightSearch
from neuroevo.errors import NeuroevoError
from neuroevo.numerics.arrays import Floats
from neuroevo.settings.markers import IN_STATE, FromConfig
from neuroevo.settings.model import Settings, added

MOST_FOR_FULL_COVARIANCE = 400
"""Beyond so many weights, a full matrix costs more time than the episodes do, and is learnt too slowly to pay."""
MOST_GROWTH = 16
MOST_GROWN_POPULATION = 512
"""Restarts grow the population up to the lower of these two limits. On a plateau they would never stop."""
LEARNT = ("_g", "_mean", "_sigma", "_C", "_B", "_D", "_p_sigma", "_pc", "_funhist_values")
"""The package has no public state. These attributes of its strategies change, and all others follow from the size.
A diagonal strategy has no `_B`."""


class CmaEs(WeightSearch):
    """Its mean is the first that is validated, and it restarts with twice the population if it converges."""

    class Params(WeightSearch.Params):
        population: Annotated[PopulationSetting, IN_STATE, FromConfig()] = None
        """Networks per generation. By default the config's `population`, or else Hansen's rule: 4 + 3 ln(weights)."""
        spread: Annotated[Spread, IN_STATE] = 1.0
        """The standard deviation of the first weights."""
        covariance: Annotated[Literal["auto", "full", "diagonal"], IN_STATE] = added("auto")
        """`auto` is `full` up to 400 weights. Beyond, it is `diagonal` (Ros and Hansen 2008), whose cost is linear."""

    def __init__(self, params: Settings, setup: Setup) -> None:
        super().__init__(params, setup)
        self.population = self._first_population()

    def _first_population(self) -> int:
        return int(self.params.population or 4 + math.floor(3 * math.log(self.dimensions)))

    @property
    def _is_full(self) -> bool:
        if self.dimensions == 1:
            return True
        if self.params.covariance == "auto":
            return self.dimensions <= MOST_FOR_FULL_COVARIANCE
        return bool(self.params.covariance == "full")

    def memory(self) -> float:
        matrices = 2 * self.population + 12 if self._is_full else 0
        return super().memory() + matrices * 8.0 * self.dimensions**2

    def start(self) -> None:
        self._restart(self._first_population())
        self._injected = None if self.given is None else self.given[0]

    def _restart(self, population: int) -> None:
        from cmaes import CMA, SepCMA

        mean = self.within_bounds(np.zeros(self.dimensions)) if self.given is None else self.given[0].copy()
        kind = CMA if self._is_full else SepCMA
        self._strategy = kind(mean, self.params.spread, seed=int(self.rng.integers(2**32)), population_size=population)
        self._strategy._funhist_values[:] = 0  # It starts as whatever memory held, which would reach the checkpoint.
        self.population = population

    def ask(self) -> Floats:
        self._asked = self.within_bounds(np.array([self._strategy.ask() for _ in range(self.population)]))
        if self._injected is not None:  # So that a warm start begins no lower than its source.
            self._asked[0] = self._injected
            self._injected = None
        return self._asked

    def tell(self, scores: Scores) -> None:
        constants = deepcopy(self._constants()) if self._strategy.generation == 0 else {}
        self._strategy.tell(list(zip(self._asked, -scores.fitness, strict=True)))
        self._refuse_unknown_state(constants)
        if self._strategy.should_stop():
            limit = min(MOST_GROWTH * self._first_population(), MOST_GROWN_POPULATION)
            self._restart(max(min(2 * self.population, limit), self._first_population()))

    def _constants(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self._strategy).items() if name not in (*LEARNT, "_rng")}

    def _refuse_unknown_state(self, before: Mapping[str, Any]) -> None:
        """A release of the package that learns more than LEARNT holds would resume differently, without any error."""
        if not before:
            return
        for name, value in self._constants().items():
            if name not in before or not np.array_equal(value, before[name]):
                raise NeuroevoError(
                    f"cmaes {version('cmaes')} keeps state in `{name}`, which our checkpoints do not hold. "
                    "Install cmaes 0.13."
                )

    def favourite(self) -> Floats:
        return self.within_bounds(np.array([self._strategy._mean]))

    def statistics(self) -> Mapping[str, float]:
        return {"step_size": float(self._strategy._sigma), "population": self.population}

    def state(self) -> dict[str, Any]:
        learnt = {name: deepcopy(value) for name, value in vars(self._strategy).items() if name in LEARNT}
        return {
            "given": self.given,
            "template": self.template,
            "strategy": learnt | {"_popsize": self.population},
            "generator": self._strategy._rng.get_state(legacy=False),
        }

    def restore(self, state: dict[str, Any]) -> None:
        super().restore({key: state[key] for key in ("given", "template")})
        self._injected = None
        self._restart(state["strategy"]["_popsize"])
        for name in state["strategy"].keys() & LEARNT:
            if not hasattr(self._strategy, name):
                raise NeuroevoError(f"cmaes {version('cmaes')} has no `{name}` to restore. Install cmaes 0.13.")
            setattr(self._strategy, name, deepcopy(state["strategy"][name]))
        self._strategy._rng.set_state(state["generator"])
