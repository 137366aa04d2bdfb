"""A sweep's points, each with its interval and its comparison with the best one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from neuroevo.config.dotted import labels_of
from neuroevo.search.evaluation import Interval, mean_interval
from neuroevo.search.problem import Problem
from neuroevo.studies import statistics
from neuroevo.studies.summary import success_of
from neuroevo.studies.trial import Trial
from neuroevo.studies.verdicts import CANNOT_TELL, verdicts

BEST = "best on validation"
WORSE = "worse"
BETTER = "better"


@dataclass(frozen=True)
class Arm:
    """One point of a sweep on one scenario, over all its seeds.

    Attributes:
        values: The swept keys' values.
        label: The values that differ between the points, as in `crossover=false`.
        scenario: The scenario's label.
        metric: The headline metric's name.
        score: That metric's mean on the test episodes, with its 95% interval.
        per_seed: Each seed's score.
        verdict: How this point compares with the one that validated best: `worse`, `better` or `cannot tell`. Points
            that play different games, and controllers that need no training, have none.
        episodes: The mean number of episodes that a seed played.
        successes: How many seeds reached the config's `target`, if it has one.
        episodes_to_target: The episodes of all seeds, failed ones included, divided by the successes.
        curves: For each seed, pairs of the episodes used and the headline metric on validation.
        seeds_to_tell: With `cannot tell`, roughly how many seeds would tell, if the gap is what it seems. None if
            1,000 would not.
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
    seeds_to_tell: int | None = None


class _Standing(NamedTuple):
    """How a point compares with the best one."""

    verdict: str = ""
    seeds_to_tell: int | None = None


class Tried(NamedTuple):
    """One point's trials on one scenario, with a trial for each seed."""

    values: Mapping[str, Any]
    problem: Problem
    trials: list[Trial]

    @property
    def is_trained(self) -> bool:
        return bool(self.trials[0].curve)


def arms_of(tried: Sequence[Tried]) -> list[Arm]:
    """Returns an arm for each entry, in order. Only entries that played the same game are compared."""
    labels = labels_of([point.values for point in tried])
    indices_by_game: dict[str, list[int]] = {}
    for index, point in enumerate(tried):
        indices_by_game.setdefault(_game_key(point), []).append(index)

    arms: dict[int, Arm] = {}
    for indices in indices_by_game.values():
        game_arms = _on_one_game([tried[index] for index in indices], [labels[index] for index in indices])
        arms.update(zip(indices, game_arms, strict=True))
    return [arms[index] for index in range(len(tried))]


def _game_key(point: Tried) -> str:
    """Returns a text that is the same for points that were tested on the same episodes of the same game."""
    problem = point.problem
    episodes = len(point.trials[0].test[problem.scenario.headline])
    return repr((problem.label, problem.scenario.id, problem.settings.params, episodes))


def _on_one_game(tried: Sequence[Tried], labels: Sequence[str]) -> list[Arm]:
    problem = tried[0].problem
    scenario = problem.scenario
    scores = [np.array([trial.test[scenario.headline] for trial in point.trials]) for point in tried]
    scores = statistics.with_culled_as_worst(scores)
    resampled = statistics.resample(scores, problem.label, labels)
    standings = _standings(tried, resampled, sign=1 if scenario.higher_is_better else -1)

    arms = []
    for index, point in enumerate(tried):
        # A controller that needs no training has no seeds, so its interval is over the episodes alone.
        score = statistics.mean(resampled[index]) if point.is_trained else mean_interval(scores[index][0])
        successes, episodes_to_target = success_of(point.trials)
        standing = standings.get(index, _Standing())
        arm = Arm(
            values=dict(point.values),
            label=labels[index],
            scenario=problem.label,
            metric=scenario.headline,
            score=score.within(*scenario.limits(scenario.headline)),
            per_seed=resampled[index].observed.tolist(),
            verdict=standing.verdict,
            episodes=float(np.mean([trial.episodes for trial in point.trials])),
            successes=successes,
            episodes_to_target=episodes_to_target,
            curves=[trial.curve for trial in point.trials if trial.curve],
            seeds_to_tell=standing.seeds_to_tell,
        )
        arms.append(arm)
    return arms


def _merit(trials: Sequence[Trial], sign: int) -> list[float]:
    """Returns the key by which the best point is chosen: the mean score on validation, and then fewer episodes."""
    per_seed = [(sign * trial.curve[-1][1], -trial.episodes) for trial in trials]
    return list(np.mean(per_seed, axis=0).tolist())


def _standings(tried: Sequence[Tried], resampled: Sequence[statistics.Resampled], sign: int) -> dict[int, _Standing]:
    """Compares each trained point with the one that validated best. `sign` is -1 if lower scores are better."""
    trained = [index for index, point in enumerate(tried) if point.is_trained]
    if len(trained) < 2:
        return {}
    best = max(trained, key=lambda index: _merit(tried[index].trials, sign))
    others = [index for index in trained if index != best]

    # The best was picked from these same seeds, so the correction is for every pair that might have been tested.
    pairs = len(trained) * (len(trained) - 1) // 2
    found = verdicts(resampled[best], [resampled[index] for index in others], tests=pairs)
    words = {1: WORSE, 0: CANNOT_TELL, -1: BETTER}
    standings = {best: _Standing(BEST)}
    for index, verdict in zip(others, found, strict=True):
        standings[index] = _Standing(words[sign * verdict.higher], verdict.seeds_to_tell)
    return standings
