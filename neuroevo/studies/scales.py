"""The common scale on which a comparison pools its scenarios: which headline score counts as 0, and which as 1."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple, TypeVar

from neuroevo.engine.scripts import IDLE
from neuroevo.numerics.arrays import Floats
from neuroevo.search.baselines import Baselines
from neuroevo.search.problem import Problem

Score = TypeVar("Score", float, Floats)


class Scale(NamedTuple):
    zero: float
    one: float
    """The better of the two, so the lower one if lower is better."""
    origin: str = "as given"

    def of(self, score: Score) -> Score:
        return (score - self.zero) / (self.one - self.zero)


def scale_of(problem: Problem, baselines: Sequence[Baselines], is_generalist: bool) -> Scale | None:
    """Returns a scenario's scale, or None if it has none. `baselines` are those that each seed's run measured.

    A `scale` in the config comes first. A generalist's is in fitness, so it counts only where no script gives one,
    and only if the fitness is the headline metric.
    """
    given = _given(problem, baselines)
    if not is_generalist:
        return given or _to_best_script(baselines) or _to_goal(problem, baselines)
    if not all(map(_has_headline_as_fitness, baselines)):
        given = None
    return _to_best_script(baselines) or given or _to_goal(problem, baselines)


def _given(problem: Problem, baselines: Sequence[Baselines]) -> Scale | None:
    """Where lower is better, `scale` may hold the metric's own range, or that range negated, as fitness has it."""
    if not problem.settings.scale:
        return None
    low, high = problem.settings.scale
    if problem.scenario.higher_is_better:
        return Scale(low, high)
    has_negative_scores = any(score < 0 for one in baselines for score in one.scores.values())
    is_own_range = (low + high < 0) == has_negative_scores
    return Scale(high, low) if is_own_range else Scale(-low, -high)


def _has_headline_as_fitness(baselines: Baselines) -> bool:
    sign = 1 if baselines.higher_is_better else -1
    return all(math.isclose(sign * baselines.scores[name], fitness) for name, fitness in baselines.fitness.items())


def _to_best_script(baselines: Sequence[Baselines]) -> Scale | None:
    scales = [one.headline_scale for one in baselines if one.headline_scale]
    if not scales:
        return None
    zeros, ones = zip(*scales, strict=True)
    return Scale(fmean(zeros), fmean(ones), "idle to the best script")


def _to_goal(problem: Problem, baselines: Sequence[Baselines]) -> Scale | None:
    """From `idle` to the reward at which Gymnasium calls the task solved, or else to the best possible score."""
    idle_scores = [one.scores[IDLE] for one in baselines if IDLE in one.scores]
    if not idle_scores:
        return None
    idle = fmean(idle_scores)
    scenario = problem.scenario
    lowest, highest = scenario.limits(scenario.headline)
    scale = Scale(idle, highest if scenario.higher_is_better else lowest, "idle to the best possible")
    threshold = getattr(scenario, "reward_threshold", None)
    if threshold is not None:
        scale = Scale(idle, threshold, "idle to Gymnasium's threshold")
    beats_idle = scale.one > idle if scenario.higher_is_better else scale.one < idle
    return scale if beats_idle and math.isfinite(scale.one) else None
