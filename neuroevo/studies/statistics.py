"""Intervals over seeds and paired episodes, after Agarwal et al. 2021.

Scores are [seed, episode]. Every method met the same episodes, so all are resampled with the same draw
of episodes, and each with its own draw of seeds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from scipy.special import stdtr, stdtrit

from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.numerics.seeds import derive_seed
from neuroevo.search.evaluation import NORMAL_95, Interval

REPLICATES = 2000
LEVEL = 0.04
"""The tests' level. They are not exact, so it takes this margin to keep false winners below 5%."""
FEWEST_SEEDS = 3
"""With fewer seeds, no winner is named."""
FEWEST_SEEDS_TO_PERMUTE = 5
"""With fewer seeds, the permutation test gives little protection."""
STRICTER_WITH_FEW_SEEDS = 2
MOST_DIVISIONS = 5000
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
    return float(stdtrit(seeds - 1, 0.975) / NORMAL_95 * (seeds / (seeds - 1)) ** 0.5)


def mean(method: Resampled) -> Interval:
    """Returns the mean with its interval. One seed says nothing of how a method varies, so it gets no interval."""
    estimate = float(method.observed.mean())
    seeds = len(method.observed)
    if seeds < 2:
        return Interval.unknown(estimate)
    episodes_only = method.episodes_redrawn.mean(axis=1)
    replicates = episodes_only + _widening(seeds) * (method.both_redrawn.mean(axis=1) - episodes_only)
    return percentile_interval(estimate, replicates)


def percentile_interval(estimate: float, replicates: Floats) -> Interval:
    low, high = np.quantile(replicates, [0.025, 0.975]).tolist()
    return Interval(estimate, min(low, estimate), max(high, estimate))


def chance_higher(first: Floats, second: Floats) -> float:
    """Returns the chance that a seed of the first scores above a seed of the second. A tie counts half."""
    return float(np.mean((1 + np.sign(first[:, None] - second)) / 2))


def p_value(first: Resampled, second: Resampled) -> float:
    """Returns the p-value for the hypothesis that two methods are equal. It is 1 below three seeds.

    It is the larger of two tests. Welch's counts the luck of the episodes too, but trusts the seeds' spread, which
    misleads when all of one method's seeds happen to be stuck. A permutation test of the seeds holds whatever their
    distribution. Where seeds are too few for that ever to be small, the seeds' ranges must not overlap.
    """
    seeds = np.array([len(first.observed), len(second.observed)])
    gap = gap_between(first, second)
    if seeds.min() < FEWEST_SEEDS or not gap:
        return 1.0

    seed_variances = np.array([method.observed.var(ddof=1) for method in (first, second)]) / seeds
    variance = seed_variances.sum() + episode_variance(first, second)
    if is_negligible(variance, gap):
        return chance_of_clean_split(*seeds) * strictness(seeds.min())

    degrees = degrees_of_freedom(variance, seed_variances, seeds)
    welch = 2 * float(stdtr(degrees, -gap / variance**0.5)) * strictness(seeds.min())
    if welch > LEVEL:
        return min(welch, 1.0)
    return max(welch, _permuted(first.observed, second.observed))


def gap_between(first: Resampled, second: Resampled) -> float:
    """Returns the distance between two methods' means, or 0 if only rounding separates them."""
    ours = float(first.observed.mean())
    gap = abs(ours - float(second.observed.mean()))
    return gap if gap > 1e-12 * abs(ours) else 0.0


def episode_variance(first: Resampled, second: Resampled) -> float:
    """Returns how much the gap between two methods varies with the draw of test episodes."""
    return float(np.var(first.episodes_redrawn.mean(axis=1) - second.episodes_redrawn.mean(axis=1)))


def is_negligible(variance: float, gap: float) -> bool:
    """Whether a variance is no more than rounding leaves of scores that are all alike."""
    return bool(variance**0.5 <= 1e-9 * gap)


def degrees_of_freedom(variance: float, seed_variances: Floats, seeds: Ints | int) -> float:
    """The Welch-Satterthwaite equation. `seed_variances` are the two methods' parts of the gap's whole `variance`."""
    denominator = float(np.sum((seed_variances / variance) ** 2 / (seeds - 1)))
    return 1 / max(denominator, 1 / _UNLIMITED_DEGREES_OF_FREEDOM)


def strictness(seeds: int) -> float:
    """Returns the factor by which a p-value is raised where seeds are too few for the permutation test to check it."""
    return STRICTER_WITH_FEW_SEEDS if seeds < FEWEST_SEEDS_TO_PERMUTE else 1


@cache
def chance_of_clean_split(ours: int, theirs: int) -> float:
    """Returns the chance that all seeds of one method succeed and all of an equal one fail: 1 in 32 with three each.

    It takes the rate of success that makes this likeliest, as Barnard's exact test does.
    """
    succeeds = np.linspace(0, 1, 201)
    fails = 1 - succeeds
    return float(np.max(succeeds**ours * fails**theirs + fails**ours * succeeds**theirs))


def _permuted(ours: Floats, theirs: Floats) -> float:
    """Returns the share of ways to divide the seeds between two methods that give a wider gap than observed.

    An equal gap counts half, unless there is no wider one: the test has then said all that so few seeds let it.
    """
    pooled = np.concatenate([ours, theirs])
    pooled = pooled - pooled.mean()
    # About a common mean of 0, the gap is proportional to either method's sum.
    gaps = np.abs(pooled[_divisions(len(ours), len(theirs))].sum(axis=1))
    observed = abs(pooled[: len(ours)].sum())
    equal = np.isclose(gaps, observed, rtol=1e-9, atol=0)
    wider = (gaps > observed) & ~equal
    if not wider.any():
        return 0.0
    return float(wider.mean() + equal.mean() / 2)


@cache
def _divisions(ours: int, theirs: int) -> Ints:
    """Returns [division, seed]: which of the pooled seeds go to the first method. If there are too many, a sample."""
    seeds = np.arange(ours + theirs)
    if math.comb(len(seeds), ours) <= MOST_DIVISIONS:
        return np.array(list(combinations(seeds, ours)))
    shuffled = np.random.default_rng(0).permuted(np.tile(seeds, (MOST_DIVISIONS, 1)), axis=1)
    return shuffled[:, :ours]


def is_hit_or_miss(first: Resampled, second: Resampled, methods: Sequence[Resampled]) -> bool:
    """Whether any method has seeds at both ends of the gap between two, which shows that luck alone can cross it."""
    low, high = sorted([first.observed.mean(), second.observed.mean()])
    margin = (high - low) / 4
    return any(one.observed.min() <= low + margin and one.observed.max() >= high - margin for one in methods)


def winners(first: Resampled, rivals: Sequence[Resampled], tests: int = 0) -> list[int]:
    """Returns for each rival 1 if the first is higher, -1 if the rival is, and 0 if the data cannot tell.

    Holm's correction keeps the chance of any false winner below 5%, among the rivals or among more `tests`.
    """
    p_values = []
    for rival in rivals:
        p = p_value(first, rival)
        if p <= LEVEL and is_hit_or_miss(first, rival, rivals):
            # However alike each method's seeds are, they may all have been lucky or unlucky.
            p = max(p, chance_of_clean_split(len(first.observed), len(rival.observed)))
        p_values.append(p)

    told = significant(p_values, max(tests, len(rivals)))
    signs = [int(np.sign(first.observed.mean() - rival.observed.mean())) for rival in rivals]
    return [sign if is_told else 0 for sign, is_told in zip(signs, told, strict=True)]


def significant(p_values: Sequence[float], tests: int) -> list[bool]:
    """Returns which p-values pass with Holm's correction for so many tests."""
    passes = [False] * len(p_values)
    for rank, index in enumerate(np.argsort(p_values, kind="stable")):
        if p_values[index] * (tests - rank) > LEVEL:
            break
        passes[index] = True
    return passes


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
