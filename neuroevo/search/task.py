"""From controllers to scores. Every algorithm and comparator is scored, and has its episodes counted, here."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeAlias

import numpy as np

from neuroevo.algorithms.contract import Scores
from neuroevo.engine.engine import Engine
from neuroevo.errors import InputError
from neuroevo.networks.controller import Controller
from neuroevo.networks.network import Networks
from neuroevo.networks.wiring import Normalisation, Wiring
from neuroevo.numerics.arrays import Bools, Floats, Ints
from neuroevo.numerics.seeds import Split
from neuroevo.search.objective import Objective
from neuroevo.search.parts.episode_count import adapted_count, episodes_for, luck_in
from neuroevo.search.parts.normaliser import normalisation_of
from neuroevo.search.problem import Problem

_STATE = ("episodes", "steps", "stages", "counts", "moments")
Names: TypeAlias = Sequence[int | str] | Ints
"""For messages: each controller's genome number or name."""


@dataclass(frozen=True, eq=False)
class Played:
    """Some controllers on one scenario. Each array is [controller, episode]."""

    metrics: dict[str, Floats]
    fitness: Floats
    """-inf where the fitness function culls the controller."""
    overflowed: Bools
    steps: int = 0
    yes_or_no: Sequence[str] = ()
    edited: Networks | None = None
    built_as: Sequence[str | None] = ()
    """From a user's function: the networks as it left them, if it changed any, and what it built of each."""
    moments: Floats | None = None


@dataclass(frozen=True)
class Score:
    """One controller's means. `fitness` and `headline` have an item per scenario."""

    overall: float
    fitness: list[float]
    headline: list[float]
    valid: bool


@dataclass(frozen=True, eq=False)
class Results:
    """Finite means per controller. `fitness` and `headline` are [scenario, controller].

    A controller that was culled, or whose outputs overflowed, is not valid and has the worst means among the others.
    """

    controllers: Controller
    """As they were scored."""
    overall: Floats
    fitness: Floats
    headline: Floats
    valid: Bools
    culled: Bools
    on_target: Bools
    metrics: dict[str, Floats] = field(repr=False)
    built_as: Sequence[str | None] = ()
    wirings: Sequence[Wiring] = ()
    """How networks met each scenario."""
    luck: float = 0.0

    def score(self, index: int) -> Score:
        fitness, headline = self.fitness[:, index].tolist(), self.headline[:, index].tolist()
        return Score(float(self.overall[index]), fitness, headline, bool(self.valid[index]))

    def scores(self) -> Scores:
        """An algorithm's own copy, in which the culled rank below everyone else."""
        margin = np.maximum(np.abs(self.overall), 1) * 1e-9
        fitness = np.where(self.culled, np.maximum(self.overall, np.finfo(float).min + margin) - margin, self.overall)
        metrics = {name: values.copy() for name, values in self.metrics.items()}
        return Scores(fitness, metrics, self.valid.copy(), self.luck)


class Evaluator(ABC):
    repeatable: ClassVar[bool] = True
    """Otherwise a generation can be scored only once, as a whole, so there is no validation and no test."""
    knows_its_metrics: ClassVar[bool] = True
    contenders = 1.0
    """For `episodes: auto`: the share of a generation whose order matters."""

    def __init__(self, objective: Objective, engine: Engine, wirings: Sequence[Wiring] = ()) -> None:
        """`wirings` connect a generalist to each of its games."""
        self.objective, self.problems, self.engine, self.wirings = objective, objective.problems, engine, wirings
        self.episodes, self.steps = [0] * len(self.problems), [0] * len(self.problems)
        self.stages, self._generation = [0] * len(self.problems), 0
        self.counts = [float(problem.episodes(Split.TRAIN)) for problem in self.problems]
        self.moments = [
            np.zeros(1 + 2 * len(one.scenario.observations) * one.settings.normalise) for one in self.problems
        ]

    @abstractmethod
    def play(
        self, problem: Problem, controllers: Controller, names: Names, split: Split, generation: int = 0
    ) -> Played:
        """Scores every episode, and counts none."""

    def cost(self, split: Split) -> int:
        """The episodes that evaluating one controller takes."""
        problems = map(self.in_training, range(len(self.problems))) if split is Split.TRAIN else self.problems
        return sum(problem.episodes(split) for problem in problems) * (self.repeatable or split is Split.TRAIN)

    def in_training(self, index: int) -> Problem:
        """A problem at its present stage, and with its present number of episodes."""
        problem = self.problems[index]
        if problem.stages:
            problem = replace(problem, scenario=problem.stages[self.stages[index]])
        if problem.is_auto:
            problem = replace(problem, training_episodes=episodes_for(self.counts[index], self._generation))
        return problem

    def normalisation(self, index: int) -> Normalisation | None:
        return normalisation_of(self.moments[index]) if self.problems[index].settings.normalise else None

    def wired(self, controllers: Controller, index: int) -> Controller:
        """For one scenario. Networks that have statistics of their own keep them."""
        own = getattr(controllers, "wiring", None)
        wiring = self.wirings[index] if self.wirings else own
        if wiring and not wiring.normalisation and (normalisation := self.normalisation(index)):
            wiring = replace(wiring, normalisation=normalisation)
        return controllers if wiring is own else replace(controllers, wiring=wiring)  # type: ignore[type-var]

    def meets_new_opponents(self, candidate: Controller, generation: int) -> bool:
        """Is shown the best candidate before a validation. Returns whether earlier scores have become stale."""
        return False

    def statistics(self) -> dict[str, float]:
        figures: dict[str, float] = {}
        for index, problem in enumerate(self.problems):
            prefix = f"{problem.label}." * bool(self.objective.combine)
            figures |= {f"{prefix}stage": self.stages[index] + 1} if problem.stages else {}
            figures |= {f"{prefix}episodes": self.counts[index]} if problem.is_auto else {}
        return figures

    def evaluate(self, controllers: Controller, names: Names, split: Split, generation: int = 0) -> Results:
        played, luck, wired = [], 0.0, [self.wired(controllers, index) for index in range(len(self.problems))]
        for index, problem in enumerate(self.problems):
            _refuse_misfit(wired[index], problem)
            problem = self.in_training(index) if split is Split.TRAIN else problem
            played.append(self.play(problem, wired[index], names, split, generation))
            self.count(index, played[-1])
            if split is Split.TRAIN:
                luck = max(luck, self._learn_from(index, played[-1]))
        self._generation += split is Split.TRAIN
        wirings = [one.wiring for one in wired if hasattr(one, "wiring")]
        return replace(self._results(played[0].edited or controllers, played), wirings=wirings, luck=luck)

    def count(self, index: int, played: Played) -> None:
        self.episodes[index] += played.fitness.size
        self.steps[index] += played.steps

    def _learn_from(self, index: int, played: Played) -> float:
        """Returns the share of luck, where that is measured."""
        luck = luck_in(played.fitness, self.contenders) if self.problems[index].is_auto else None
        if luck is not None:
            self.counts[index] = adapted_count(self.counts[index], luck, self.episodes[index] / len(played.fitness))
        if played.moments is not None:
            self.moments[index] = self.moments[index] + played.moments
        return luck or 0.0

    def _results(self, controllers: Controller, played: Sequence[Played]) -> Results:
        metrics = dict(zip(("nodes", "links"), (size.astype(float) for size in controllers.sizes()), strict=True))
        headlines = []
        for problem, one in zip(self.problems, played, strict=True):
            means = {name: finite_mean(values, axis=1) for name, values in one.metrics.items()}
            headlines.append(means[problem.scenario.headline])
            prefix = f"{problem.label}." * bool(self.objective.combine)
            metrics |= {prefix + name: values for name, values in means.items()}
        fitness, headline = np.array([finite_mean(one.fitness, axis=1) for one in played]), np.array(headlines)
        with np.errstate(over="ignore"):
            overall = self.objective.combined(fitness)
        culled = ~np.isfinite(overall)
        valid = ~culled & ~np.any([one.overflowed.any(axis=1) for one in played], axis=0)
        for row in (*fitness, overall) if not valid.all() else ():
            row[~valid] = _worst(row[valid] if valid.any() else row)
        for row in (*headline, *metrics.values()) if culled.any() else ():
            row[~np.isfinite(row)] = _worst(row)
        on_target = self.objective.on_target(overall, fitness, headline)
        return Results(controllers, overall, fitness, headline, valid, culled, on_target, metrics, played[0].built_as)

    def state(self) -> dict[str, Any]:
        return {name: list(getattr(self, name)) for name in _STATE} | {"generation": self._generation}

    def restore(self, state: dict[str, Any]) -> None:
        """A checkpoint of version 1 has only the episodes and steps."""
        vars(self).update({name: list(state[name]) for name in _STATE if name in state})
        self._generation = state.get("generation", 0)


def evaluator_of(problems: Sequence[Problem], engine: Engine) -> Evaluator:
    """With no target."""
    return problems[0].evaluator_type(Objective(problems), engine)


def _refuse_misfit(controllers: Controller, problem: Problem) -> None:
    """Kernels check no bounds."""
    wiring, needed = (
        getattr(controllers, "wiring", None),
        (len(problem.scenario.observations), len(problem.scenario.actions)),
    )
    if wiring and (wiring.observations, len(wiring.outputs)) != needed:
        raise InputError(
            f"{problem.label} needs {needed[0]} inputs and {needed[1]} outputs, "
            f"and these networks have {wiring.observations} and {len(wiring.outputs)}."
        )
    if not len(controllers):
        raise InputError(f"There are no networks to score on {problem.label}.")


def _worst(values: Floats) -> float:
    return float(min(values[np.isfinite(values)], default=0.0))


def finite_mean(values: Floats, axis: int | None = None, statistic: Callable[..., Any] = np.mean) -> Any:
    """A mean or standard deviation that does not overflow, since people also cull with -1e308."""
    with np.errstate(over="ignore", invalid="ignore"):
        result = statistic(values, axis=axis)
        if np.isfinite(result).all():
            return result
        return np.where(np.isfinite(result), result, statistic(values * 2.0**-600, axis=axis) * 2.0**600)
