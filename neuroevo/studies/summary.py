"""From trials to the figures and verdicts of a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from neuroevo.studies import statistics
from neuroevo.studies.statistics import Resampled
from neuroevo.studies.trial import Trial
from neuroevo.training.problem import Problem
from neuroevo.training.scoring import Interval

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
    """One method on one scenario. Costs are means over the seeds."""

    scenario: str
    method: str
    metric: str
    score: Interval
    common_scale: float | None
    chance_neat_wins: float | None
    winner: str | None
    """The better of the config's algorithm and this method, or `cannot tell`. None in that algorithm's own row."""
    episodes: float
    seconds: float
    parameters: float
    remark: str
    per_seed: list[float] = field(repr=False)
    controllers: list[str] = field(repr=False)


@dataclass(frozen=True)
class Overall:
    """One method over all the scenarios that have a common scale."""

    method: str
    interquartile_mean: Interval
    chance_neat_wins: float | None


def summarise(by_scenario: Sequence[ScenarioTrials]) -> tuple[list[MethodResult], list[Overall]]:
    results = []
    scaled: dict[str, list[Resampled]] = {}
    for tried in by_scenario:
        headline = tried.problem.scenario.headline
        scores = [np.array([trial.test[headline] for trial in trials]) for trials in tried.trials.values()]
        # An episode in which a fitness function culled the controller counts as the worst of all the others.
        worst = min(one[np.isfinite(one)].min(initial=np.inf) for one in scores)
        scores = [np.where(np.isfinite(one), one, worst if np.isfinite(worst) else 0) for one in scores]
        resampled = dict(
            zip(tried.trials, statistics.resample(scores, tried.problem.label, list(tried.trials)), strict=True)
        )
        results += [_result(tried, method, resampled) for method in tried.trials]
        if tried.scale:
            for method, one in resampled.items():
                scaled.setdefault(method, []).append(one.rescaled(*tried.scale))
    return results, _overall(scaled)


def _result(tried: ScenarioTrials, method: str, resampled: Mapping[str, Resampled]) -> MethodResult:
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
        winner=None if method == first else {1: first, -1: method, 0: CANNOT_TELL}[statistics.winner(ours, theirs)],
        episodes=float(np.mean([trial.episodes for trial in trials])),
        seconds=float(np.mean([trial.seconds for trial in trials])),
        parameters=float(np.mean([trial.parameters for trial in trials])),
        remark=", ".join(filter(None, [tried.median_trial(method).remark, *privileged])),
        per_seed=resampled[method].observed.tolist(),
        controllers=[trial.controller for trial in trials],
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
