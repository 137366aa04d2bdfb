"""Each method's result over all the scenarios that have a common scale."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import derive_seed
from neuroevo.search.evaluation import Interval
from neuroevo.settings.budget import Unit
from neuroevo.studies import aggregates
from neuroevo.studies.scales import Scale
from neuroevo.studies.statistics import Resampled
from neuroevo.studies.trial import Trial
from neuroevo.studies.verdicts import Verdict

CURVE_UNITS: tuple[Unit, ...] = ("steps", "seconds")
CURVE_POINTS_PER_DECADE = 10
CURVE_REPLICATES = 500
THRESHOLDS_PER_UNIT = 40
FURTHEST_THRESHOLDS = (-1, 3)


class ProfilePoint(NamedTuple):
    threshold: float
    share: Interval
    """The share of runs whose test score on the common scale is at least the threshold."""


class CurvePoint(NamedTuple):
    spent: float
    score: Interval
    """The interquartile mean on validation of the best controllers found by then."""
    running: float
    """The share of runs that spent at least so much. The others count with their last score."""


@dataclass(frozen=True)
class Overall:
    """One method over all the scenarios that have a common scale.

    Attributes:
        method: The method's label.
        interquartile_mean: The mean of the middle half of all its seeds on that scale, with its 95% interval.
        chance_neat_wins: The mean over the scenarios of `MethodResult.chance_neat_wins`.
        probability_of_improvement: `chance_neat_wins` with its 95% interval.
        winner: The config's algorithm if that probability is above a half, this method if below, or `cannot tell`.
        seeds_to_tell: With `cannot tell`, roughly how many seeds would tell.
        scenarios: The scenarios that these figures are over.
        profile: The performance profile: for each `threshold`, the `share` of runs that score at least so much.
        curves: For `steps` and for `seconds`: at each amount `spent`, the interquartile mean `score` on validation.
    """

    method: str
    interquartile_mean: Interval
    chance_neat_wins: float | None
    probability_of_improvement: Interval | None = None
    winner: str | None = None
    seeds_to_tell: int | None = None
    scenarios: list[str] = field(default_factory=list)
    profile: list[ProfilePoint] = field(default_factory=list, repr=False)
    # Seconds differ from one run of a comparison to the next.
    curves: dict[str, list[CurvePoint]] = field(default_factory=dict, repr=False, compare=False)


class ScaledTrials(NamedTuple):
    """One method's trials on one scenario."""

    trials: Sequence[Trial]
    scale: Scale
    scores: Resampled
    """Their test scores, on that scale."""


ByScenario = Mapping[str, ScaledTrials]


def overall_results(methods: Mapping[str, ByScenario]) -> list[Overall]:
    """Summarises each method that has every scenario that the first has. Other tasks would give other figures."""
    if not methods:
        return []
    first = next(iter(methods))
    scenarios = list(methods[first])
    complete = {method: list(own.values()) for method, own in methods.items() if list(own) == scenarios}
    scores = {method: [task.scores for task in tasks] for method, tasks in complete.items()}

    improvements = {rival: aggregates.improvement(scores[first], scores[rival]) for rival in scores if rival != first}
    verdicts = dict(zip(improvements, aggregates.verdicts_over_tasks(list(improvements.values())), strict=True))
    thresholds = _thresholds(np.concatenate([task.observed for tasks in scores.values() for task in tasks]))
    amounts = {unit: _amounts(list(complete.values()), unit) for unit in CURVE_UNITS}

    results = []
    for method, tasks in complete.items():
        probability = improvements[method].interval() if method != first else None
        verdict = verdicts.get(method, Verdict(0))
        result = Overall(
            method=method,
            interquartile_mean=aggregates.interquartile_mean(scores[method]),
            chance_neat_wins=probability.mean if probability else None,
            probability_of_improvement=probability,
            winner=verdict.winner(first, method) if method != first else None,
            seeds_to_tell=verdict.seeds_to_tell,
            scenarios=scenarios,
            profile=[
                ProfilePoint(one, aggregates.share_reaching(scores[method], one).interval()) for one in thresholds
            ],
            curves={unit: _curve(method, tasks, unit, amounts[unit]) for unit in CURVE_UNITS if _has(tasks, unit)},
        )
        results.append(result)
    return results


def _thresholds(scores: Floats) -> list[float]:
    """Returns thresholds from 0 to 1, and further on either side if there are scores there."""
    lowest, highest = np.clip([min(scores.min(), 0), max(scores.max(), 1)], *FURTHEST_THRESHOLDS)
    steps = range(math.floor(lowest * THRESHOLDS_PER_UNIT), math.floor(highest * THRESHOLDS_PER_UNIT) + 2)
    return [step / THRESHOLDS_PER_UNIT for step in steps]


def _has(tasks: Sequence[ScaledTrials], unit: Unit) -> bool:
    """Whether every trial has recorded its curve in this unit."""
    return all(trial.curve_against(unit) for task in tasks for trial in task.trials)


def _amounts(methods: Sequence[Sequence[ScaledTrials]], unit: Unit) -> list[float]:
    """Returns where all the curves are read: evenly on a logarithmic axis, and where the longest trial ends."""
    curves = [trial.curve_against(unit) for tasks in methods for task in tasks for trial in task.trials]
    spent = [float(amount) for curve in curves for amount, _ in curve if amount > 0]
    if not spent:
        return []
    first, last = (math.ceil(CURVE_POINTS_PER_DECADE * math.log10(end)) for end in (min(spent), max(spent)))
    return [*(10 ** (step / CURVE_POINTS_PER_DECADE) for step in range(first, last)), max(spent)]


def _curve(method: str, tasks: Sequence[ScaledTrials], unit: Unit, amounts: Sequence[float]) -> list[CurvePoint]:
    rng = np.random.default_rng(derive_seed("curves", method))
    by_task = [np.array([_read(trial, task.scale, unit, amounts) for trial in task.trials]).T for task in tasks]
    draws = [rng.integers(len(task.trials), size=(CURVE_REPLICATES, len(task.trials))) for task in tasks]
    totals = np.array([trial.curve_against(unit)[-1][0] for task in tasks for trial in task.trials])

    points = []
    for amount, *scores in zip(amounts, *by_task, strict=True):
        # Only the mean of the validation episodes is kept, so they cannot be redrawn.
        resampled = [Resampled(seeds, seeds[None], seeds[drawn]) for seeds, drawn in zip(scores, draws, strict=True)]
        points.append(CurvePoint(amount, aggregates.interquartile_mean(resampled), float(np.mean(totals >= amount))))
    return points


def _read(trial: Trial, scale: Scale, unit: Unit, amounts: Sequence[float]) -> Floats:
    """Returns a trial's score on the common scale at each amount. It is 0 until there is a controller with a score."""
    spent, headlines = np.transpose(trial.curve_against(unit))
    scores = scale.of(headlines)
    known = np.array([0, *np.where(np.isfinite(scores), scores, 0)])
    return known[np.searchsorted(spent, amounts, side="right")]
