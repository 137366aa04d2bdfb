"""A sweep's points, each with its interval and its comparison with the best one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neuroevo.config.changes import labels_of
from neuroevo.search.evaluation import Interval, mean_interval
from neuroevo.search.problem import Problem
from neuroevo.studies import statistics
from neuroevo.studies.summary import CANNOT_TELL, success_of
from neuroevo.studies.trial import Trial

BEST, WORSE, BETTER = "best on validation", "worse", "better"


@dataclass(frozen=True)
class Arm:
    """One point of a sweep on one scenario, over all its seeds.

    Attributes:
        values: The swept keys' values.
        label: Those that differ between the points, as in `crossover=false`.
        scenario: Its label.
        metric: The headline metric's name.
        score: That metric's mean on the test episodes, with its 95% interval.
        per_seed: Each seed's score.
        verdict: Against the point that validated best: `worse`, `better` or `cannot tell`. Points that play different
            games, and controllers that need no training, have none.
        episodes: The mean that a seed played.
        successes: How many seeds reached the config's `target`, if it has one.
        episodes_to_target: What all seeds played, failed ones included, per success.
        curves: For each seed, pairs of the episodes used and the headline metric on validation.
    """

    values: dict[str, Any]
    label: str
    scenario: str
    metric: str
    score: Interval
    per_seed: list[float]
    verdict: str
    episodes: float
    successes: int | None
    episodes_to_target: float | None
    curves: list[list[tuple[int, float]]] = field(repr=False)


Tried = tuple[Mapping[str, Any], Problem, list[Trial]]


def arms_of(tried: Sequence[Tried]) -> list[Arm]:
    labels, games = labels_of([values for values, _, _ in tried]), dict[str, list[int]]()
    for index, (_, problem, trials) in enumerate(tried):
        episodes = len(trials[0].test[problem.scenario.headline])
        games.setdefault(repr((problem.label, problem.scenario.id, problem.settings.params, episodes)), []).append(
            index
        )
    arms: dict[int, Arm] = {}
    for indices in games.values():
        arms |= zip(
            indices, _on_one_game([tried[one] for one in indices], [labels[one] for one in indices]), strict=True
        )
    return [arms[index] for index in range(len(tried))]


def _on_one_game(tried: Sequence[Tried], labels: Sequence[str]) -> list[Arm]:
    scenario, label = tried[0][1].scenario, tried[0][1].label
    scores = [np.array([trial.test[scenario.headline] for trial in trials]) for _, _, trials in tried]
    scores = statistics.with_culled_as_worst(scores)
    resampled, arms = statistics.resample(scores, label, labels), []
    verdicts = _verdicts([trials for _, _, trials in tried], resampled, 1 if scenario.higher_is_better else -1)
    for index, (values, _, trials) in enumerate(tried):
        score = statistics.mean(resampled[index]) if trials[0].curve else mean_interval(scores[index][0])
        result = score.within(*scenario.limits(scenario.headline)), resampled[index].observed.tolist()
        used, success = float(np.mean([trial.episodes for trial in trials])), success_of(trials)
        curves = [trial.curve for trial in trials if trial.curve]
        arms.append(
            Arm(
                dict(values),
                labels[index],
                label,
                scenario.headline,
                *result,
                verdicts.get(index, ""),
                used,
                *success,
                curves,
            )
        )
    return arms


def _verdicts(trials: Sequence[list[Trial]], resampled: Sequence[statistics.Resampled], sign: int) -> dict[int, str]:
    """The best was picked from these seeds, so the correction is for every pair that might have been tested."""
    others = [index for index, seeds in enumerate(trials) if seeds[0].curve]
    if len(others) < 2:
        return {}
    pairs = len(others) * (len(others) - 1) // 2
    merits = {
        index: np.mean([(sign * one.curve[-1][1], -one.episodes) for one in trials[index]], axis=0) for index in others
    }
    best = max(others, key=lambda index: merits[index].tolist())
    others.remove(best)
    higher = statistics.winners(resampled[best], [resampled[index] for index in others], pairs)
    words = {1: WORSE, 0: CANNOT_TELL, -1: BETTER}
    return {best: BEST} | {index: words[sign * one] for index, one in zip(others, higher, strict=True)}
