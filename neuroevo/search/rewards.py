"""The reward of a step: the change in its episode's fitness. For a Gymnasium environment, that is its own reward."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from neuroevo.engine.episodes import Request
from neuroevo.engine.exploring.experience import Experience
from neuroevo.errors import USER_FAULTS
from neuroevo.numerics.arrays import Floats
from neuroevo.search.game_scorer import Metrics, fitness_of, takes_arrays

CULLING = -1e30
"""People cull with -inf, and also with the likes of -1e308."""


class Rewards:
    """An episode's rewards add up to its fitness, less that of its first state.

    A fitness function is written for finished episodes. Where it has no value for an unfinished one, as when it divides
    by shots that have not been fired or when a plain Python game has not told its metrics yet, that counts as 0.
    """

    def __init__(self, function: Callable[..., Any] | None) -> None:
        """`function` is the user's own fitness function, if there is one."""
        self._function = function
        self._lowest = 0.0
        self._highest = 0.0

    def of(self, experience: Experience, request: Request) -> Floats:
        """Returns the rewards as [time, seat]. The request names the scenario and the network that played."""
        measures = experience.measures[:-1]
        so_far = self._unfinished(measures.reshape(len(measures), -1), request).reshape(measures.shape[1:])
        after = so_far[1:].copy()
        if experience.ended.any():
            after[experience.ended] = self._finished(experience.final_measures[:-1], request)
        return np.asarray(after - so_far[:-1])

    def _finished(self, measures: Floats, request: Request) -> Floats:
        """An episode that is culled counts as lower than any other so far, by the range of them all."""
        metrics = dict(zip(request.scenario.measures, measures[:, None], strict=True))
        (fitness,) = fitness_of(self._function, request, metrics)
        is_culled = fitness < CULLING
        self._lowest = fitness.min(where=~is_culled, initial=self._lowest)
        self._highest = fitness.max(where=~is_culled, initial=self._highest)
        spread = self._highest - self._lowest or 1
        return np.asarray(np.where(is_culled, self._lowest - spread, fitness))

    def _unfinished(self, measures: Floats, request: Request) -> Floats:
        scenario = request.scenario
        fitness = np.zeros(measures.shape[1])
        if takes_arrays(self._function, request):
            metrics = dict(zip(scenario.measures, measures[:, None], strict=True))
            sizes = request.controllers.sizes
            with np.errstate(all="ignore"):
                fitness[:] = scenario.fitness(Metrics(metrics, lambda which: np.full(fitness.shape, sizes()[which][0])))
        else:
            is_told = ~np.isnan(measures).all(axis=0)
            fitness[is_told] = self._one_by_one(measures[:, is_told].T.tolist(), request)
        return np.where(np.abs(fitness) < -CULLING, fitness, 0)

    def _one_by_one(self, rows: Sequence[Sequence[float]], request: Request) -> list[float]:
        function = self._function or request.scenario.fitness
        sizes = [int(counts[0]) for counts in request.controllers.sizes()]
        fitness = []
        with np.errstate(all="ignore"):
            for row in rows:
                value = math.nan
                with suppress(*USER_FAULTS):
                    value = float(
                        function(Metrics(zip(request.scenario.measures, row, strict=True), sizes.__getitem__))
                    )
                fitness.append(value)
        return fitness
