"""From outcomes to fitness, and from validation to a champion. NEAT and its rivals share these rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from neuroevo.engine.engine import Outcome
from neuroevo.engine.episodes import Request
from neuroevo.numerics.arrays import Bools, Floats
from neuroevo.training.baselines import Baselines
from neuroevo.training.config import Config
from neuroevo.training.experiment import GENERALIST, scale_needed
from neuroevo.training.problem import Problem


@dataclass(frozen=True)
class Standing:
    """One controller's means. `fitness` and `headline` have an item per scenario."""

    overall: float
    fitness: list[float]
    headline: list[float]
    valid: bool


@dataclass(frozen=True, eq=False)
class Scores:
    """Means per controller. `fitness` and `headline` are [scenario, controller]."""

    overall: Floats
    fitness: Floats
    headline: Floats
    valid: Bools

    def standing(self, index: int) -> Standing:
        fitness, headline = self.fitness[:, index].tolist(), self.headline[:, index].tolist()
        return Standing(float(self.overall[index]), fitness, headline, bool(self.valid[index]))


class Judge:
    def __init__(self, config: Config, problems: Sequence[Problem], baselines: Mapping[str, Baselines]) -> None:
        self._config, self._problems = config, problems
        if config.mode == GENERALIST:
            self._low, self._high = np.transpose([_scale(problem, baselines[problem.label]) for problem in problems])

    def score(self, requests: Sequence[Request], outcomes: Sequence[Outcome]) -> Scores:
        """A controller whose outputs overflowed gets the worst fitness among the others."""
        played = list(zip(self._problems, requests, outcomes, strict=True))
        fitness = np.array([problem.fitness(request, outcome).mean(axis=1) for problem, request, outcome in played])
        headline = np.array([outcome.metrics[problem.scenario.headline].mean(axis=1) for problem, _, outcome in played])
        valid = ~np.any([outcome.overflowed.any(axis=1) for outcome in outcomes], axis=0)
        overall = self._combined(fitness)
        for row in (*fitness, overall):
            row[~valid] = (row[valid] if valid.any() else row).min()
        return Scores(overall, fitness, headline, valid)

    def _combined(self, fitness: Floats) -> Floats:
        if self._config.mode != GENERALIST:
            return np.array(fitness[0])
        scaled = (fitness - self._low[:, None]) / (self._high - self._low)[:, None]
        if self._config.combine == "worst":
            return np.array(scaled.min(axis=0))
        weights = [problem.settings.weight for problem in self._problems]
        return np.array(sum(weight * row for weight, row in zip(weights, scaled, strict=True)) / sum(weights))

    def on_target(
        self, overall: Floats | float, fitness: Sequence[float] | Floats, headline: Sequence[float] | Floats
    ) -> Bools:
        """For one controller's means, or for arrays of them. False where there is no target."""
        shared, generalist = self._config.target, self._config.mode == GENERALIST
        met = [np.greater_equal(overall, shared)] if generalist and isinstance(shared, float) else []
        for index, problem in enumerate(self._problems):
            target = problem.settings.target
            if target is None and not (generalist and isinstance(shared, float)):
                target = shared
            if isinstance(target, dict):
                reaches = np.greater_equal if problem.scenario.higher_is_better else np.less_equal
                met.append(reaches(headline[index], target[problem.scenario.headline]))
            elif target is not None:
                met.append(np.greater_equal(fitness[index], target))
        return np.array(np.all(met, axis=0) if met else np.zeros(np.shape(overall), bool))

    def candidates(self, scores: Scores) -> list[int]:
        """Who gets validated: the fittest, but any that are on target first."""
        on_target = self.on_target(scores.overall, scores.fitness, scores.headline)
        ranking = np.lexsort((scores.overall, on_target, scores.valid))[::-1]
        return list(ranking[: self._config.candidates].tolist())

    def merit(self, standing: Standing) -> tuple[bool, bool, float]:
        """A challenger becomes the champion if this is greater."""
        return standing.valid, self.reached(standing), standing.overall

    def reached(self, standing: Standing) -> bool:
        return standing.valid and bool(self.on_target(standing.overall, standing.fitness, standing.headline))


def _scale(problem: Problem, baselines: Baselines) -> tuple[float, float]:
    scale = problem.settings.scale or baselines.fitness_scale
    if scale is None:
        raise scale_needed(problem, "has no scripted controller that beats idle", "the config")
    return scale
