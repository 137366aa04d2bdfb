"""Turns trials into the figures and verdicts of a comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from neuroevo.search.evaluation import Interval
from neuroevo.search.problem import Problem
from neuroevo.studies import statistics
from neuroevo.studies.overall import Overall, ScaledTrials, overall_results
from neuroevo.studies.scales import Scale
from neuroevo.studies.statistics import Resampled
from neuroevo.studies.trial import Trial
from neuroevo.studies.verdicts import Verdict, verdicts


@dataclass(frozen=True)
class ScenarioTrials:
    """One scenario's trials, by method and then by seed. The first method is the one that the rest face."""

    problem: Problem
    scale: Scale | None
    """The scores that count as 0 and as 1 on the common scale, if the scenario has one."""
    trials: dict[str, list[Trial]]
    untaught: list[str]
    """Methods that need a teacher, where there is none."""
    refused: dict[str, str] = field(default_factory=dict)
    """Methods that cannot play this scenario, each with its reason."""

    def median_trial(self, method: str) -> Trial:
        """Returns the trial of the median seed by validation, so that a report shows a typical controller."""
        ranked = sorted(self.trials[method], key=lambda trial: trial.curve[-1][1])
        return ranked[len(ranked) // 2]


@dataclass(frozen=True)
class MethodResult:
    """One method on one scenario. Costs are means over the seeds.

    Attributes:
        scenario: The scenario's label.
        method: The method's label.
        metric: The headline metric's name.
        score: That metric's mean on the test episodes, with its 95% interval.
        common_scale: The score on the scenario's common scale, if it has one.
        chance_neat_wins: The share of pairs of seeds in which the config's algorithm does better than this method.
        winner: The better of those two, or `cannot tell`. None in that algorithm's own row.
        episodes: The episodes played to make a controller.
        seconds: The time spent on making it.
        parameters: How many numbers a controller learned.
        remark: What the method reports about its controller, if anything.
        per_seed: Each seed's score.
        controllers: Each seed's saved controller.
        successes: How many seeds reached the config's `target`, if it has one.
        episodes_to_target: The episodes of all seeds, failed ones included, divided by the successes.
        seeds_to_tell: With `cannot tell`, roughly how many seeds would tell, if the gap is what it seems. None if
            1,000 would not.
        steps: The steps of its `episodes`.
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
    seeds_to_tell: int | None = None
    steps: float = 0.0


def success_of(trials: Sequence[Trial]) -> tuple[int | None, float | None]:
    """Returns how many trials reached the target, and the episodes per success. Both are None without a target.

    A run stops at its target, so its episodes are the cost of getting there.
    """
    if any(trial.on_target is None for trial in trials):
        return None, None
    successes = sum(bool(trial.on_target) for trial in trials)
    return successes, statistics.cost_of_success([trial.episodes for trial in trials], successes)


def summarise(by_scenario: Sequence[ScenarioTrials]) -> tuple[list[MethodResult], list[Overall]]:
    """Returns each method's result on each scenario, and each method's result over all of them."""
    results = []
    scaled: dict[str, dict[str, ScaledTrials]] = {}
    for tried in by_scenario:
        resampled = _resample(tried)
        first, *rivals = resampled.values()
        found = [Verdict(0), *verdicts(first, rivals)]
        for method, verdict in zip(resampled, found, strict=True):
            results.append(_result(tried, method, resampled, verdict))
            if tried.scale:
                scores = resampled[method].rescaled(tried.scale.zero, tried.scale.one)
                own = scaled.setdefault(method, {})
                own[tried.problem.label] = ScaledTrials(tried.trials[method], tried.scale, scores)
    return results, overall_results(scaled)


def _resample(tried: ScenarioTrials) -> dict[str, Resampled]:
    """Bootstraps each method's headline metric."""
    headline = tried.problem.scenario.headline
    methods = list(tried.trials)
    scores = [np.array([trial.test[headline] for trial in trials]) for trials in tried.trials.values()]
    scores = statistics.with_culled_as_worst(scores)
    return dict(zip(methods, statistics.resample(scores, tried.problem.label, methods), strict=True))


def _result(tried: ScenarioTrials, method: str, resampled: Mapping[str, Resampled], verdict: Verdict) -> MethodResult:
    """Builds one method's result. `verdict` is that of the first method against it."""
    scenario = tried.problem.scenario
    trials = tried.trials[method]
    score = statistics.mean(resampled[method]).within(*scenario.limits(scenario.headline))

    common_scale = None
    if tried.scale:
        common_scale = tried.scale.of(score.mean)

    first = next(iter(resampled))
    chance_first_wins = None
    winner = None
    if method != first:
        sign = 1 if scenario.higher_is_better else -1
        chance_first_wins = statistics.chance_higher(
            sign * resampled[first].observed, sign * resampled[method].observed
        )
        winner = verdict.winner(first, method, scenario.higher_is_better)

    successes, episodes_to_target = success_of(trials)
    return MethodResult(
        scenario=tried.problem.label,
        method=method,
        metric=scenario.headline,
        score=score,
        common_scale=common_scale,
        chance_neat_wins=chance_first_wins,
        winner=winner,
        episodes=float(np.mean([trial.episodes for trial in trials])),
        steps=float(np.mean([trial.steps for trial in trials])),
        seconds=float(np.mean([trial.seconds for trial in trials])),
        parameters=float(np.mean([trial.parameters for trial in trials])),
        remark=_remark(tried, method),
        per_seed=resampled[method].observed.tolist(),
        controllers=[trial.controller for trial in trials],
        successes=successes,
        episodes_to_target=episodes_to_target,
        seeds_to_tell=verdict.seeds_to_tell,
    )


def _remark(tried: ScenarioTrials, method: str) -> str:
    remarks = []
    if own_remark := tried.median_trial(method).remark:
        remarks.append(own_remark)
    if any(trial.privileged for trial in tried.trials[method]):
        remarks.append("privileged")
    return ", ".join(remarks)
