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

REPLICATES = 2000
FALSE_WINNERS = 0.05
"""The accepted chance of naming any winner that is none."""
FEWEST_SEEDS = 3
"""With fewer seeds, no winner is named."""
FEWEST_SEEDS_TO_PERMUTE = 5
"""With fewer seeds, the permutation test gives little protection."""
STRICTER_WITH_FEW_SEEDS = 3
ENOUGH_SEEDS = 10
"""With fewer, a failure that strikes one seed in five is often missed, and the intervals are then too narrow."""
_UNLIMITED_DEGREES_OF_FREEDOM = 1e9


@dataclass(frozen=True, eq=False)
class Resampled:
    """One method's mean score per seed, as observed and in each bootstrap replicate."""

    observed: Floats
    """[seed]"""
    episodes_redrawn: Floats
    """[replicate, seed], with the episodes drawn anew."""
    both_redrawn: Floats
    """[replicate, seed], with the episodes and the seeds drawn anew."""

    def rescaled(self, low: float, high: float) -> "Resampled":
        """Returns the scores on a scale where `low` is 0 and `high` is 1."""
        return Resampled(
            observed=(self.observed - low) / (high - low),
            episodes_redrawn=(self.episodes_redrawn - low) / (high - low),
            both_redrawn=(self.both_redrawn - low) / (high - low),
        )


def resample(methods: Sequence[Floats], scenario: str = "", names: Sequence[str] = ()) -> list[Resampled]:
    """Bootstraps each method's scores.

    The draws depend on the names alone, so a method's interval is the same whoever its rivals are.
    """
    means = _means_with_episodes_redrawn(np.concatenate(methods), scenario)
    boundaries = np.cumsum([len(scores) for scores in methods])[:-1]
    means_by_method = np.split(means, boundaries, axis=1)
    if not names:
        names = [str(index) for index in range(len(methods))]

    results = []
    for scores, episodes_redrawn, name in zip(methods, means_by_method, names, strict=True):
        rng = np.random.default_rng(derive_seed("seeds", scenario, name))
        seeds = rng.integers(len(scores), size=episodes_redrawn.shape)
        both_redrawn = np.take_along_axis(episodes_redrawn, seeds, axis=1)
        results.append(Resampled(scores.mean(axis=1), episodes_redrawn, both_redrawn))
    return results


def _means_with_episodes_redrawn(scores: Floats, scenario: str) -> Floats:
    """Returns [replicate, seed]. Within a replicate, all seeds share one draw of the episodes."""
    episodes = scores.shape[1]
    rng = np.random.default_rng(derive_seed("episodes", scenario))
    means = []
    for _ in range(REPLICATES):
        times_drawn = np.bincount(rng.integers(episodes, size=episodes), minlength=episodes)
        means.append((scores * times_drawn).mean(axis=1))
    return np.array(means)


def _widening(seeds: int) -> float:
    """Returns the factor that widens the seeds' part of a bootstrap, too narrow with few, to Student's interval."""
    if seeds <= 1:
        return 1.0
    return float(stdtrit(seeds - 1, 0.975) / NORMAL_95 * (seeds / (seeds - 1)) ** 0.5)


def _replicates(parts: Sequence[Resampled], statistic: Callable[..., Floats]) -> tuple[float, Floats]:
    """Returns a statistic of the observed scores, and its value in each replicate, with the seeds' part widened."""
    estimate = float(statistic(np.concatenate([part.observed for part in parts]), axis=-1))
    episodes_only = statistic(np.hstack([part.episodes_redrawn for part in parts]), axis=-1)
    both = statistic(np.hstack([part.both_redrawn for part in parts]), axis=-1)
    seeds = len(parts[0].observed)
    return estimate, episodes_only + _widening(seeds) * (both - episodes_only)


def _interval(estimate: float, replicates: Floats) -> Interval:
    low, high = np.quantile(replicates, [0.025, 0.975]).tolist()
    return Interval(estimate, min(low, estimate), max(high, estimate))


def mean(method: Resampled) -> Interval:
    return _over_seeds([method], np.mean)


def _over_seeds(parts: Sequence[Resampled], statistic: Callable[..., Floats]) -> Interval:
    """Returns a statistic with its interval. One seed says nothing of how a method varies, so it gets no interval."""
    interval = _interval(*_replicates(parts, statistic))
    return interval if len(parts[0].observed) > 1 else Interval.unknown(interval.mean)


def interquartile_mean(scenarios: Sequence[Resampled]) -> Interval:
    """Returns the interquartile mean of all seeds of all scenarios. Seeds are redrawn within each scenario."""
    return _over_seeds(scenarios, lambda values, axis: trim_mean(values, 0.25, axis=axis))


def chance_higher(first: Floats, second: Floats) -> float:
    """Returns the chance that a seed of the first scores above a seed of the second. A tie counts half."""
    return float(np.mean((1 + np.sign(first[:, None] - second)) / 2))


def p_value(first: Resampled, second: Resampled) -> float:
    """Returns the p-value for the hypothesis that two methods have equal means. It is 1 below three seeds.

    It is the larger of two tests. Welch's counts the luck of the episodes too, but trusts the seeds' spread, which
    misleads when all of one method's seeds happen to be stuck. A permutation test of the seeds holds whatever their
    distribution. Where seeds are too few for that ever to be small, the seeds' ranges must not overlap.
    """
    ours = first.observed
    theirs = second.observed
    gap = abs(float(ours.mean() - theirs.mean()))
    is_only_rounding = gap <= 1e-12 * abs(float(ours.mean()))
    if min(len(ours), len(theirs)) < FEWEST_SEEDS or is_only_rounding:
        return 1.0
    welch = _welch(first, second, gap)
    if welch > FALSE_WINNERS:
        return welch
    return max(welch, _permuted(ours, theirs))


def _welch(first: Resampled, second: Resampled, gap: float) -> float:
    """Returns the two-sided p-value of Welch's test for a gap, with the episodes' variance added to the seeds'."""
    ours = first.observed
    theirs = second.observed
    seed_variances = np.array([scores.var(ddof=1) / len(scores) for scores in (ours, theirs)])
    episode_variance = float(np.var(first.episodes_redrawn.mean(axis=1) - second.episodes_redrawn.mean(axis=1)))
    variance = seed_variances.sum() + episode_variance
    if not variance:
        return 0.0

    # The Welch-Satterthwaite equation.
    denominator = np.sum(seed_variances**2 / [len(ours) - 1, len(theirs) - 1])
    degrees_of_freedom = variance**2 / denominator if denominator else _UNLIMITED_DEGREES_OF_FREEDOM
    return 2 * float(stdtr(degrees_of_freedom, -gap / variance**0.5))


def _permuted(ours: Floats, theirs: Floats) -> float:
    """Returns the share of random ways to divide the seeds between two methods that give a wider gap than observed."""
    pooled = np.concatenate([ours, theirs])
    rng = np.random.default_rng(0)
    shuffled = rng.permuted(np.tile(pooled, (REPLICATES, 1)), axis=1)
    gaps = np.abs(shuffled[:, : len(ours)].mean(axis=1) - shuffled[:, len(ours) :].mean(axis=1))
    observed_gap = abs(ours.mean() - theirs.mean())
    # The margin keeps rounding from making an equal gap look wider.
    return float(np.mean(gaps > observed_gap * (1 + 1e-9)))


def winners(first: Resampled, rivals: Sequence[Resampled], tests: int = 0) -> list[int]:
    """Returns for each rival 1 if the first is higher, -1 if the rival is, and 0 if the data cannot tell.

    Holm's correction keeps the chance of any false winner at 5%, among the rivals or among more `tests`. Below five
    seeds the permutation test gives little protection, so the level is three times as strict.
    """
    p_values = [p_value(first, rival) for rival in rivals]
    tests = max(tests, len(rivals))
    outcomes = [0] * len(rivals)
    for rank, index in enumerate(np.argsort(p_values, kind="stable")):
        rival = rivals[index]
        level = FALSE_WINNERS
        if min(len(first.observed), len(rival.observed)) < FEWEST_SEEDS_TO_PERMUTE:
            level /= STRICTER_WITH_FEW_SEEDS
        if p_values[index] * (tests - rank) > level:
            break
        outcomes[index] = int(np.sign(first.observed.mean() - rival.observed.mean()))
    return outcomes


def caution(seeds: int) -> str:
    """Returns a warning for a report that rests on too few seeds, or "" if they are enough."""
    if seeds < FEWEST_SEEDS:
        noun = "seeds" if seeds > 1 else "seed"
        return f"With {seeds} {noun} no winner is named. That takes at least {FEWEST_SEEDS}."
    if seeds < ENOUGH_SEEDS:
        return (
            f"{seeds} seeds are too few to show a failure that strikes now and then. For a paper, use {ENOUGH_SEEDS}."
        )
    return ""


def cost_of_success(costs: Sequence[float], successes: int) -> float | None:
    """Returns the expected running time of Auger and Hansen 2005: what all runs spent, failed ones too, per success."""
    return sum(costs) / successes if successes else None


def with_culled_as_worst(scores: Sequence[Floats]) -> list[Floats]:
    """Gives each episode in which a fitness function culled the controller the worst score of all the others."""
    worst = min(method[np.isfinite(method)].min(initial=np.inf) for method in scores)
    if not np.isfinite(worst):
        worst = 0
    return [np.where(np.isfinite(method), method, worst) for method in scores]
