"""Scoring controllers by playing a scenario."""

import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from neuroevo.engine.engine import Outcome
from neuroevo.engine.episodes import Request
from neuroevo.errors import USER_FAULTS, ScenarioError
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import Split
from neuroevo.search.problem import Problem
from neuroevo.search.task import Evaluator, Names, Played
from neuroevo.settings.plugins import describe

SIZES = ("nodes", "links")


class GameEvaluator(Evaluator):
    def play(
        self, problem: Problem, controllers: Controller, names: Names, split: Split, generation: int = 0
    ) -> Played:
        return self.played(problem, [problem.request(controllers, names, split, generation)], split)

    def played(self, problem: Problem, requests: Sequence[Request], split: Split) -> Played:
        """Requests for the same controllers, whose episodes are joined."""
        moments = problem.settings.normalise and split is Split.TRAIN
        first, *rest = outcomes = self.engine.evaluate([replace(request, moments=moments) for request in requests])
        metrics = {
            name: np.hstack([one.metrics[name] for one in outcomes]) if rest else values
            for name, values in first.metrics.items()
        }
        overflowed = np.hstack([one.overflowed for one in outcomes])
        joined = replace(first, metrics=problem.game.across_episodes(metrics), overflowed=overflowed)
        return Played(
            joined.metrics,
            fitness_of(problem, requests[0], joined),
            overflowed,
            sum(one.steps for one in outcomes),
            first.yes_or_no,
            moments=np.sum([one.moments for one in outcomes], axis=0) if moments else None,
        )


class Metrics(dict[str, Any]):
    """What a fitness function is given. It can look up `nodes` and `links` too.

    They are not among its items, where they would change the result of a function that sums those.
    """

    def __init__(self, metrics: Any, size: Callable[[int], Any]) -> None:
        super().__init__(metrics)
        self._size = size

    def __missing__(self, name: str) -> Any:
        if name not in SIZES:
            raise KeyError(name)
        return self._size(SIZES.index(name))

    def __contains__(self, name: object) -> bool:
        return name in SIZES or super().__contains__(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


def checked_fitness(value: Any) -> float:
    if not (isinstance(value, numbers.Real | np.bool_) and (math.isfinite(value) or value == -math.inf)):
        raise ValueError(f"the fitness is {value!r}. It must be a finite number, or -inf to cull the genome.")
    return float(value)


def fitness_of(problem: Problem, request: Request, outcome: Outcome) -> Floats:
    """[controller, episode]"""
    sizes, shape, name = cache(request.controllers.sizes), outcome.overflowed.shape, problem.scenario.name
    if problem.function or not request.compiled:
        return _episode_by_episode(problem.function or problem.game.fitness, request, outcome, sizes)
    metrics = Metrics(outcome.metrics, lambda which: np.broadcast_to(sizes()[which][:, None], shape).astype(float))
    try:
        fitness = np.asarray(problem.game.fitness(metrics), float)
    except USER_FAULTS as error:
        raise ScenarioError(f"{name}: fitness, given arrays, raised {describe(error)}") from error
    if fitness.shape != shape:
        raise ScenarioError(f"{name}: fitness must have the metrics' shape, not {fitness.shape}.")
    for controller, episode in np.argwhere(~(fitness < np.inf))[:1]:
        raise request.fault(controller, episode, f"the fitness is {fitness[controller, episode]}, which is not finite.")
    return fitness


def _episode_by_episode(
    function: Callable[[Metrics], Any], request: Request, outcome: Outcome, sizes: Callable[[], Any]
) -> Floats:
    fitness = np.empty(outcome.overflowed.shape)
    for controller in range(len(fitness)):

        def size(which: int, controller: int = controller) -> int:
            return int(sizes()[which][controller])

        rows = zip(*(values[controller].tolist() for values in outcome.metrics.values()), strict=True)
        for episode, row in enumerate(rows):
            try:
                value = function(Metrics(zip(outcome.metrics, row, strict=True), size))
            except USER_FAULTS as error:
                raise request.fault(controller, episode, f"the fitness function raised {describe(error)}") from error
            try:
                fitness[controller, episode] = checked_fitness(value)
            except ValueError as error:
                raise request.fault(controller, episode, str(error)) from None
    return fitness
