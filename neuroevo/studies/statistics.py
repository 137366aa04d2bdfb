"""Intervals over seeds and paired episodes, after Agarwal et al. 2021.

Scores are [seed, episode]. Every method met the same episodes, so all are resampled with the same draw
of episodes, and each with its own draw of seeds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit
from scipy.stats import trim_mean

from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import derive_seed
from neuroevo.search.evaluation import NORMAL_95, Interval

REPLICATES, FALSE_WINNERS, FEWEST_SEEDS = 2000, 0.05, 3
ENOUGH_SEEDS = 10
"""With fewer, a failure that strikes one seed in five is often missed, and the intervals are then too narrow."""


@dataclass(frozen=True, eq=False)
class Resampled:
    """One method's mean per seed: as observed, then as [replicate, seed] with episodes redrawn, then with seeds too."""

    observed: Floats
    episodes_redrawn: Floats
    both_redrawn: Floats

    def rescaled(self, low: float, high: float) -> "Resampled":
        return Resampled(
            *((values - low) / (high - low) for values in (self.observed, self.episodes_redrawn, self.both_redrawn))
        )


def resample(methods: Sequence[Floats], scenario: str = "", names: Sequence[str] = ()) -> list[Resampled]:
    """The draws depend on the names alone, so a method's interval is the same whoever its rivals are."""
    stacked, episodes = np.concatenate(methods), methods[0].shape[1]
    rng = np.random.default_rng(derive_seed("episodes", scenario))
    draws = (np.bincount(rng.integers(episodes, size=episodes), minlength=episodes) for _ in range(REPLICATES))
    means = np.array([(stacked * counts).mean(axis=1) for counts in draws])
    redrawn, results = np.split(means, np.cumsum([len(scores) for scores in methods])[:-1], axis=1), []
    for scores, part, name in zip(methods, redrawn, names or map(str, range(len(methods))), strict=True):
        seeds = np.random.default_rng(derive_seed("seeds", scenario, name)).integers(len(scores), size=part.shape)
        results.append(Resampled(scores.mean(axis=1), part, np.take_along_axis(part, seeds, axis=1)))
    return results


def _widening(seeds: int) -> float:
    """A bootstrap over a few seeds is too narrow. This brings its seed part up to Student's interval."""
    return float(stdtrit(seeds - 1, 0.975) / NORMAL_95 * (seeds / (seeds - 1)) ** 0.5) if seeds > 1 else 1.0


def _replicates(parts: Sequence[Resampled], statistic: Callable[..., Floats]) -> tuple[float, Floats]:
    estimate = float(statistic(np.concatenate([part.observed for part in parts]), axis=-1))
    episodes_only = statistic(np.hstack([part.episodes_redrawn for part in parts]), axis=-1)
    both = statistic(np.hstack([part.both_redrawn for part in parts]), axis=-1)
    return estimate, episodes_only + _widening(len(parts[0].observed)) * (both - episodes_only)


def _interval(estimate: float, replicates: Floats) -> Interval:
    low, high = np.quantile(replicates, [0.025, 0.975]).tolist()
    return Interval(estimate, min(low, estimate), max(high, estimate))


def mean(method: Resampled) -> Interval:
    return _over_seeds([method], np.mean)


def _over_seeds(parts: Sequence[Resampled], statistic: Callable[..., Floats]) -> Interval:
    """One seed says nothing of how a method varies."""
    interval = _interval(*_replicates(parts, statistic))
    return interval if len(parts[0].observed) > 1 else Interval.unknown(interval.mean)


def interquartile_mean(scenarios: Sequence[Resampled]) -> Interval:
    """Of all seeds of all scenarios, with seeds redrawn within each scenario."""
    return _over_seeds(scenarios, lambda values, axis: trim_mean(values, 0.25, axis=axis))


def chance_higher(first: Floats, second: Floats) -> float:
    """That a seed of the first scores above a seed of the second. A tie counts half."""
    return float(np.mean((1 + np.sign(first[:, None] - second)) / 2))


def p_value(first: Resampled, second: Resampled) -> float:
    """For equal means. It is 1 below three seeds.

    It is the larger of two tests. Welch's counts the luck of the episodes too, but trusts the seeds' spread, which
    misleads when all of one method's seeds happen to be stuck. A permutation test of the seeds holds whatever their
    distribution. Where seeds are too few for that ever to be small, the seeds' ranges must not overlap.
    """
    ours, theirs = first.observed, second.observed
    gap = abs(float(ours.mean() - theirs.mean()))
    if min(len(ours), len(theirs)) < FEWEST_SEEDS or gap <= 1e-12 * abs(float(ours.mean())):
        return 1.0
    parts = np.array([one.var(ddof=1) / len(one) for one in (ours, theirs)])
    luck = float(np.var(first.episodes_redrawn.mean(axis=1) - second.episodes_redrawn.mean(axis=1)))
    total, doubt = parts.sum() + luck, np.sum(parts**2 / [len(ours) - 1, len(theirs) - 1])
    welch = 2 * float(stdtr(total**2 / doubt if doubt else 1e9, -gap / total**0.5)) if total else 0.0
    return welch if welch > FALSE_WINNERS else max(welch, _permuted(ours, theirs))


def _permuted(ours: Floats, theirs: Floats) -> float:
    """The share of ways to deal out the seeds that give a wider gap than the observed one."""
    pooled, rng = np.concatenate([ours, theirs]), np.random.default_rng(0)
    dealt = rng.permuted(np.tile(pooled, (REPLICATES, 1)), axis=1)
    gaps = np.abs(dealt[:, : len(ours)].mean(axis=1) - dealt[:, len(ours) :].mean(axis=1))
    return float(np.mean(gaps > abs(ours.mean() - theirs.mean()) * (1 + 1e-9)))


def winners(first: Resampled, rivals: Sequence[Resampled], tests: int = 0) -> list[int]:
    """For each rival: 1 if the first is higher, -1 if the rival is, and 0 if the data cannot tell.

    Holm's correction keeps the chance of any false winner at 5%, among the rivals or among more `tests`. Below five
    seeds the permutation test gives little protection, so the level is three times as strict.
    """
    chances, found = [p_value(first, rival) for rival in rivals], [0] * len(rivals)
    for rank, index in enumerate(np.argsort(chances, kind="stable")):
        is_few = min(len(first.observed), len(rivals[index].observed)) < 5
        if chances[index] * (max(tests, len(rivals)) - rank) > FALSE_WINNERS / (1 + 2 * is_few):
            break
        found[index] = int(np.sign(first.observed.mean() - rivals[index].observed.mean()))
    return found


def caution(seeds: int) -> str:
    if seeds < FEWEST_SEEDS:
        return f"With {seeds} seed{'s' * (seeds > 1)} no winner is named. That takes at least {FEWEST_SEEDS}."
    if seeds < ENOUGH_SEEDS:
        return (
            f"{seeds} seeds are too few to show a failure that strikes now and then. For a paper, use {ENOUGH_SEEDS}."
        )
    return ""


def cost_of_success(costs: Sequence[float], successes: int) -> float | None:
    """The expected running time of Auger and Hansen 2005: what all runs spent, failed ones too, per success."""
    return sum(costs) / successes if successes else None


def with_culled_as_worst(scores: Sequence[Floats]) -> list[Floats]:
    """An episode in which a fitness function culled the controller counts as the worst of all the others."""
    worst = min(one[np.isfinite(one)].min(initial=np.inf) for one in scores)
    return [np.where(np.isfinite(one), one, worst if np.isfinite(worst) else 0) for one in scores]
