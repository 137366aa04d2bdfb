"""From trials to the figures and verdicts of a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from neuroevo.search.evaluation import Interval
from neuroevo.search.problem import Problem
from neuroevo.studies import statistics
from neuroevo.studies.statistics import Resampled
from neuroevo.studies.trial import Trial

CANNOT_TELL = "cannot tell"


@dataclass(frozen=True)
class ScenarioTrials:
    """One scenario's trials, by method and then by seed. The first method is the one that the rest face."""

    problem: Problem
    scale: tuple[float, float] | None
    trials: dict[str, list[Trial]]
    untaught: list[str]
    """Methods that need a teacher, where there is none."""

    def median_trial(self, method: str) -> Trial:
        """The seed in the middle by validation, so that a report shows a typical controller."""
        ranked = sorted(self.trials[method], key=lambda trial: trial.curve[-1][1])
        return ranked[len(ranked) // 2]


@dataclass(frozen=True)
class MethodResult:
    """One method on one scenario. Costs are means over the seeds.

    Attributes:
        scenario: Its label.
        method: Its label.
        metric: The headline metric's name.
        score: That metric's mean on the test episodes, with its 95% interval.
        common_scale: The score, where idle is 0 and the best script 1.
        chance_neat_wins: The share of pairs of seeds in which the config's algorithm does better than this method.
        winner: The better of those two, or `cannot tell`. None in that algorithm's own row.
        episodes: Played to make a controller.
        seconds: Spent on that.
        parameters: The numbers that a controller learned.
        remark: The method's own.
        per_seed: Each seed's score.
        controllers: Each seed's saved controller.
        successes: How many seeds reached the config's `target`, if it has one.
        episodes_to_target: What all seeds played, failed ones included, per success.
    """

    scenario: str
    method: str
    metric: str
    score: Interval
    common_scale: float | None
    chance_neat_wins: float | None
    winner: str | None
    episodes: float
    seconds: float
    parameters: float
    remark: str
    per_seed: list[float] = field(repr=False)
    controllers: list[str] = field(repr=False)
    successes: int | None = None
    episodes_to_target: float | None = None


def success_of(trials: Sequence[Trial]) -> tuple[int | None, float | None]:
    """A run stops at its target, so its episodes are the cost of getting there."""
    if any(trial.on_target is None for trial in trials):
        return None, None
    successes = sum(bool(trial.on_target) for trial in trials)
    return successes, statistics.cost_of_success([trial.episodes for trial in trials], successes)


@dataclass(frozen=True)
class Overall:
    """One method over all the scenarios that have a common scale.

    Attributes:
        method: Its label.
        interquartile_mean: Of all its seeds on that scale.
        chance_neat_wins: The mean over the scenarios.
    """

    method: str
    interquartile_mean: Interval
    chance_neat_wins: float | None


def summarise(by_scenario: Sequence[ScenarioTrials]) -> tuple[list[MethodResult], list[Overall]]:
    results = []
    scaled: dict[str, list[Resampled]] = {}
    for tried in by_scenario:
        headline = tried.problem.scenario.headline
        scores = [np.array([trial.test[headline] for trial in trials]) for trials in tried.trials.values()]
        scores = statistics.with_culled_as_worst(scores)
        resampled = dict(
            zip(tried.trials, statistics.resample(scores, tried.problem.label, list(tried.trials)), strict=True)
        )
        first, *rivals = resampled.values()
        higher = zip(tried.trials, [0, *statistics.winners(first, rivals)], strict=True)
        results += [_result(tried, method, resampled, sign) for method, sign in higher]
        if tried.scale:
            for method, one in resampled.items():
                scaled.setdefault(method, []).append(one.rescaled(*tried.scale))
    return results, _overall(scaled)


def _result(tried: ScenarioTrials, method: str, resampled: Mapping[str, Resampled], higher: int) -> MethodResult:
    scenario, trials, first = tried.problem.scenario, tried.trials[method], next(iter(resampled))
    ours, theirs = (resampled[name].rescaled(0, 1 if scenario.higher_is_better else -1) for name in (first, method))
    score, scale = statistics.mean(resampled[method]).within(*scenario.limits(scenario.headline)), tried.scale
    privileged = ["privileged"] if any(trial.privileged for trial in trials) else []
    return MethodResult(
        scenario=tried.problem.label,
        method=method,
        metric=scenario.headline,
        score=score,
        common_scale=(score.mean - scale[0]) / (scale[1] - scale[0]) if scale else None,
        chance_neat_wins=None if method == first else statistics.chance_higher(ours.observed, theirs.observed),
        winner=None
        if method == first
        else {1: first, -1: method, 0: CANNOT_TELL}[higher if scenario.higher_is_better else -higher],
        episodes=float(np.mean([trial.episodes for trial in trials])),
        seconds=float(np.mean([trial.seconds for trial in trials])),
        parameters=float(np.mean([trial.parameters for trial in trials])),
        remark=", ".join(filter(None, [tried.median_trial(method).remark, *privileged])),
        per_seed=resampled[method].observed.tolist(),
        controllers=[trial.controller for trial in trials],
        successes=success_of(trials)[0],
        episodes_to_target=success_of(trials)[1],
    )


def _overall(scaled: Mapping[str, list[Resampled]]) -> list[Overall]:
    first = next(iter(scaled.values()), [])
    return [
        Overall(
            method,
            statistics.interquartile_mean(parts),
            None
            if parts is first
            else float(
                np.mean([statistics.chance_higher(a.observed, b.observed) for a, b in zip(first, parts, strict=True)])
            ),
        )
        for method, parts in scaled.items()
        if len(parts) == len(first)
    ]
