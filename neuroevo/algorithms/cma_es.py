"""CMA-ES (Hansen and Ostermeier 2001), through the `cmaes` package."""

import math
from collections.abc import Mapping
from copy import deepcopy
from typing import Annotated, Any, Literal

import numpy as np

from neuroevo.algorithms.contract import Scores, Setup
from neuroevo.algorithms.weight_search import PopulationSetting, Spread, WeightSearch
from neuroevo.numerics.arrays import Floats
from neuroevo.settings.markers import IN_STATE, FromConfig
from neuroevo.settings.model import Settings, added

MOST_FOR_FULL_COVARIANCE = 400
"""Beyond so many weights, a full matrix costs more time than the episodes do, and is learnt too slowly to pay."""
_UNUSED = ("_ESigma", "_rng")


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
        fits = self.dimensions <= MOST_FOR_FULL_COVARIANCE
        return self.params.covariance == "full" or (self.params.covariance == "auto" and fits) or self.dimensions == 1

    def memory(self) -> float:
        return super().memory() + self._is_full * 8.0 * self.dimensions**2 * (2 * self.population + 12)

    def start(self) -> None:
        self._restart(self._first_population())
        self._injected = None if self.given is None else self.given[0]

    def _restart(self, population: int) -> None:
        from cmaes import CMA, SepCMA

        mean = np.zeros(self.dimensions) if self.given is None else self.given[0].copy()
        kind, seed = CMA if self._is_full else SepCMA, int(self.rng.integers(2**32))
        self._strategy = kind(mean, self.params.spread, seed=seed, population_size=population)
        self._strategy._funhist_values[:] = 0  # It starts as whatever memory held, which would reach the checkpoint.
        self.population = population

    def ask(self) -> Floats:
        self._asked = np.array([self._strategy.ask() for _ in range(self.population)])
        if self._injected is not None:  # So that a warm start begins no lower than its source.
            self._asked[0], self._injected = self._injected, None
        return self._asked

    def tell(self, scores: Scores) -> None:
        self._strategy.tell(list(zip(self._asked, -scores.fitness, strict=True)))
        if self._strategy.should_stop():
            self._restart(2 * self.population)

    def favourite(self) -> Floats:
        return np.array([self._strategy._mean])

    def statistics(self) -> Mapping[str, float]:
        return {"step_size": float(self._strategy._sigma), "population": self.population}

    def state(self) -> dict[str, Any]:
        """Field by field, since pickling a strategy drops its generator."""
        fields = {name: value for name, value in vars(self._strategy).items() if name not in _UNUSED}
        generator = self._strategy._rng.get_state(legacy=False)
        return {"given": self.given, "template": self.template, "strategy": deepcopy(fields), "generator": generator}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore({key: state[key] for key in ("given", "template")})
        self._restart(state["strategy"]["_popsize"])
        vars(self._strategy).update(state["strategy"])
        self._strategy._rng.set_state(state["generator"])
