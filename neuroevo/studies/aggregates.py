"""Statistics over many tasks, after Agarwal et al. 2021 (arXiv:2108.13264).

Each function takes a method as a list with an item for each task, with its scores on the common scale. The tasks
are fixed, and only seeds and episodes count as luck.

The paper's intervals are plain percentiles of a bootstrap that redraws seeds within each task. With few seeds they
are too narrow, so the interquartile mean's are widened, and shares get Price and Bonett's interval instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from neuroevo.numerics.arrays import Floats
from neuroevo.search.evaluation import NORMAL_95, Interval
from neuroevo.studies.statistics import FEWEST_SEEDS, LEVEL, Resampled, percentile_interval, significant
from neuroevo.studies.verdicts import POWER, ROUND_NUMBERS, Verdict

MADE_UP_SUCCESSES = 2
"""Price and Bonett 2004 add this many successes and as many failures, spread over the tasks."""
EPISODE_REPLICATES = 200
"""Enough for the variance that the episodes add to a share."""
BOOTSTRAP_SHORTFALL = 1.5
"""Where the episodes alone decide a comparison, its variance is 1/4. Their bootstrap finds 1/6 on average."""


def middle_half(scores: Floats) -> Floats:
    """Sorts the last axis, and drops its lowest and highest quarters, rounded down."""
    count = scores.shape[-1]
    return np.sort(scores, axis=-1)[..., count // 4 : count - count // 4]


def _pooled_mean(tasks: Sequence[Floats]) -> Floats:
    return np.array(middle_half(np.concatenate(tasks, axis=-1)).mean(axis=-1))


def interquartile_mean(tasks: Sequence[Resampled]) -> Interval:
    """Returns the mean of the middle half of all seeds of all tasks, with a stratified bootstrap interval."""
    observed = [task.observed for task in tasks]
    estimate = float(_pooled_mean(observed))
    if min(map(len, observed)) < 2:
        return Interval.unknown(estimate)
    episodes_only = _pooled_mean([task.episodes_redrawn for task in tasks])
    both = _pooled_mean([task.both_redrawn for task in tasks])
    return percentile_interval(estimate, episodes_only + _widening(observed) * (both - episodes_only))


def _widening(tasks: Sequence[Floats]) -> float:
    """Returns the factor that widens the seeds' part of the bootstrap to Student's interval.

    A bootstrap of n seeds has (n - 1) / n of the true variance, and takes it as known. It is known the better, the
    more tasks contribute to it. What each contributes to a trimmed mean is the variance of its winsorised scores.
    """
    middle = middle_half(np.concatenate(tasks))
    seeds = np.array([len(scores) for scores in tasks])
    variances = seeds * np.array([np.clip(scores, middle[0], middle[-1]).var(ddof=1) for scores in tasks])
    fewest = seeds.min()
    degrees = fewest - 1
    if variances.any():
        degrees = 1 / np.sum((variances / variances.sum()) ** 2 / (seeds - 1))  # Welch and Satterthwaite.
    return float(stdtrit(degrees, 0.975) / NORMAL_95 * (fewest / (fewest - 1)) ** 0.5)


@dataclass(frozen=True)
class Share:
    """The mean over tasks of something between 0 and 1. Each array is [task]."""

    values: Floats
    seeds: Floats
    seed_variances: Floats
    episode_variances: Floats
    """How much each value would vary with other seeds, and with other test episodes."""

    def smoothed(self) -> tuple[float, float]:
        """Returns the centre and the standard error, after adding the made-up successes and failures.

        Without them, tasks whose few seeds all agree would count as certain.
        """
        tasks = len(self.values)
        made_up = MADE_UP_SUCCESSES / tasks
        counts = self.seeds + 2 * made_up
        centres = (self.seeds * self.values + made_up) / counts
        real_squares = self.seeds**2 * self.seed_variances + self.seeds * (self.values - centres) ** 2
        made_up_squares = made_up * (centres**2 + (1 - centres) ** 2)
        variances = (real_squares + made_up_squares) / counts**2 + BOOTSTRAP_SHORTFALL * self.episode_variances
        return float(centres.mean()), float(variances.sum() ** 0.5 / tasks)

    def interval(self) -> Interval:
        estimate = float(self.values.mean())
        if self.seeds.min() < 2:
            return Interval.unknown(estimate)
        centre, error = self.smoothed()
        return Interval(estimate, centre - NORMAL_95 * error, centre + NORMAL_95 * error).within(0.0, 1.0)

    def errors_from_even(self) -> float:
        """Returns by how many standard errors it differs from one half."""
        centre, error = self.smoothed()
        return abs(centre - 0.5) / error

    def with_seeds(self, seeds: int) -> "Share":
        """Returns what so many seeds would give, if the values stayed as they are."""
        variances = self.seed_variances * self.seeds / seeds
        return replace(self, seeds=np.full(len(self.values), float(seeds)), seed_variances=variances)


def _variance_of_mean(values: Floats) -> float:
    return float(values.var(ddof=1)) / len(values) if len(values) > 1 else 0.0


def share_reaching(tasks: Sequence[Resampled], threshold: float) -> Share:
    """Returns a point of the performance profile: the share of runs that score at least the threshold.

    The paper counts scores above it. That would show a method that solves every task as reaching 1 in none.
    """
    rows = []
    for task in tasks:
        reached = (task.observed >= threshold).astype(float)
        with_other_episodes = (task.episodes_redrawn[:EPISODE_REPLICATES] >= threshold).mean(axis=1)
        rows.append((reached.mean(), len(reached), _variance_of_mean(reached), with_other_episodes.var()))
    return Share(*np.transpose(rows))


def _wins(ours: Floats, theirs: Floats) -> Floats:
    """Returns [..., our seed, their seed]: 1 where ours is higher, 0 where theirs is, and a half for a tie."""
    return np.array((1 + np.sign(ours[..., :, None] - theirs[..., None, :])) / 2)


def improvement(first: Sequence[Resampled], second: Sequence[Resampled]) -> Share:
    """Returns the probability of improvement: that on a random task a seed of the first beats one of the second."""
    rows = []
    for ours, theirs in zip(first, second, strict=True):
        wins = _wins(ours.observed, theirs.observed)
        # DeLong's variance of the Mann-Whitney statistic.
        variance = _variance_of_mean(wins.mean(axis=0)) + _variance_of_mean(wins.mean(axis=1))
        redrawn = zip(ours.episodes_redrawn[:EPISODE_REPLICATES], theirs.episodes_redrawn, strict=False)
        with_other_episodes = [_wins(*pair).mean() for pair in redrawn]
        rows.append((wins.mean(), min(wins.shape), variance, np.var(with_other_episodes)))
    return Share(*np.transpose(rows))


def verdicts_over_tasks(improvements: Sequence[Share]) -> list[Verdict]:
    """Returns for each rival whether the probability of improvement over it is above or below one half."""
    p_values = []
    for share in improvements:
        has_enough_seeds = share.seeds.min() >= FEWEST_SEEDS
        p_values.append(2 * float(ndtr(-share.errors_from_even())) if has_enough_seeds else 1.0)
    told = significant(p_values, len(p_values))

    found = []
    for share, is_told in zip(improvements, told, strict=True):
        if is_told:
            found.append(Verdict(int(np.sign(share.values.mean() - 0.5))))
        else:
            found.append(Verdict(0, _seeds_to_tell(share, LEVEL / told.count(False))))
    return found


def _seeds_to_tell(share: Share, level: float) -> int | None:
    seeds_so_far = share.seeds.min()
    if seeds_so_far < 2:
        return None
    errors_needed = ndtri(1 - level / 2) + ndtri(POWER)
    for seeds in ROUND_NUMBERS:
        if seeds > seeds_so_far and share.with_seeds(seeds).errors_from_even() >= errors_needed:
            return seeds
    return None
