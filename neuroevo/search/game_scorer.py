"""Scoring controllers by playing a scenario."""

import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from neuroevo.engine.engine import Outcome
from neuroevo.engine.episodes import Request
from neuroevo.engine.faults.guard import failed_in, stand_ins
from neuroevo.errors import USER_FAULTS, ScenarioError
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.numerics.moments import Moments
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.contract import Scenario
from neuroevo.search.rollout import Played, Rollout
from neuroevo.search.scorer import Scorer, request_for
from neuroevo.settings.plugins import describe

SIZES = ("nodes", "links")
Sizes = Callable[[], tuple[Ints, Ints]]
"""Gives each controller's number of nodes and of links. Few fitness functions ask, so they are counted on demand."""


class GameScorer(Scorer):
    def play(self, rollout: Rollout) -> Played:
        request = request_for(rollout)
        if rollout.episodes.split is not Split.TEST:  # What is reported is always measured in the scenario itself.
            request = replace(request, scenario=request.scenario.fastest_form(), may_use_compiled_play=True)
        outcome = _joined(self.engine.evaluate(_by_opponent(request, rollout)))
        failed = failed_in(outcome.overflowed.shape, outcome.failures)
        if failed.all():
            return Played(
                outcome.metrics, np.full(failed.shape, -np.inf), outcome.overflowed, failures=outcome.failures
            )
        if failed.any():
            finished = stand_ins(failed)
            outcome = replace(outcome, metrics={name: values[finished] for name, values in outcome.metrics.items()})
        outcome = replace(outcome, metrics=request.scenario.across_episodes(outcome.metrics))
        return Played(
            metrics=outcome.metrics,
            fitness=fitness_of(self.function, request, outcome.metrics),
            overflowed=outcome.overflowed,
            steps=outcome.steps,
            yes_or_no=outcome.yes_or_no,
            moments=outcome.moments if rollout.moments else None,
            failures=outcome.failures,
        )


def _by_opponent(request: Request, rollout: Rollout) -> list[Request]:
    if not rollout.opponents:
        return [request]
    everyone = range(len(request.controllers))
    return [
        replace(request.part(everyone, share), scenario=request.scenario.against(opponent))
        for opponent, share in zip(rollout.opponents, rollout.shares(), strict=True)
    ]


def _joined(outcomes: Sequence[Outcome]) -> Outcome:
    """The outcomes of the same controllers on different episodes, as one."""
    first = outcomes[0]
    if len(outcomes) == 1:
        return first
    failures = []
    earlier_episodes = 0
    for one in outcomes:
        failures += [failure.shifted(0, earlier_episodes) for failure in one.failures]
        earlier_episodes += one.overflowed.shape[1]
    return replace(
        first,
        metrics={name: np.hstack([one.metrics[name] for one in outcomes]) for name in first.metrics},
        overflowed=np.hstack([one.overflowed for one in outcomes]),
        steps=sum(one.steps for one in outcomes),
        moments=reduce(Moments.merged, [one.moments for one in outcomes]),
        failures=sorted(failures),
    )


class Metrics(dict[str, Any]):
    """What a fitness function is given. It can look up `nodes` and `links` too.

    They are not among its items, where they would change the result of a function that sums those.
    """

    def __init__(self, metrics: Any, size: Callable[[int], Any]) -> None:
        """`size` takes an index into SIZES."""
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
    is_number = type(value) is float or isinstance(value, numbers.Real | np.bool_)  # The first test is far quicker.
    if not (is_number and (math.isfinite(value) or value == -math.inf)):
        raise ValueError(f"the fitness is {value!r}. It must be a finite number, or -inf to cull the genome.")
    return float(value)


def fitness_of(function: Callable[..., Any] | None, request: Request, metrics: dict[str, Floats]) -> Floats:
    """The fitness as [controller, episode], by the user's function or else by the scenario's own."""
    sizes = cache(request.controllers.sizes)
    if takes_arrays(function, request):
        return _all_at_once(request, metrics, sizes)
    return _episode_by_episode(function or request.scenario.fitness, request, metrics, sizes)


def takes_arrays(function: Callable[..., Any] | None, request: Request) -> bool:
    """Whether the fitness of many episodes can be had in one call."""
    is_headline = getattr(request.scenario.fitness, "__func__", None) is Scenario.fitness
    return not function and (request.compiled or is_headline)


def _all_at_once(request: Request, metrics: dict[str, Floats], sizes: Sizes) -> Floats:
    shape = metrics[request.scenario.headline].shape
    name = request.scenario.name

    def size(which: int) -> Floats:
        return np.broadcast_to(sizes()[which][:, None], shape).astype(float)

    try:
        fitness = np.asarray(request.scenario.fitness(Metrics(metrics, size)), float)
    except USER_FAULTS as error:
        raise ScenarioError(f"{name}: fitness, given arrays, raised {describe(error)}") from error
    if fitness.shape != shape:
        raise ScenarioError(f"{name}: fitness must have the metrics' shape, not {fitness.shape}.")
    is_allowed = fitness < np.inf
    if not is_allowed.all():
        controller, episode = np.argwhere(~is_allowed)[0]
        raise request.fault(controller, episode, f"the fitness is {fitness[controller, episode]}, which is not finite.")
    return fitness


def _episode_by_episode(
    function: Callable[[Metrics], Any], request: Request, metrics: dict[str, Floats], sizes: Sizes
) -> Floats:
    def size_of(controller: int, which: int) -> int:
        return int(sizes()[which][controller])

    fitness = np.empty(metrics[request.scenario.headline].shape)
    for controller in range(len(fitness)):
        size = partial(size_of, controller)
        columns = [values[controller].tolist() for values in metrics.values()]
        for episode, row in enumerate(zip(*columns, strict=True)):
            try:
                value = function(Metrics(zip(metrics, row, strict=True), size))
            except USER_FAULTS as error:
                raise request.fault(controller, episode, f"the fitness function raised {describe(error)}") from error
            try:
                fitness[controller, episode] = checked_fitness(value)
            except ValueError as error:
                raise request.fault(controller, episode, str(error)) from None
    return fitness
