"""Intervals over seeds and paired episodes, after Agarwal et al. 2021.

Scores are [seed, episode]. Every method met the same episodes, so all are resampled with the same draw
of episodes, and each with its own draw of seeds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit
from scipy.stats import trim_mean

from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import derive_seed
from neuroevo.training.scoring import NORMAL_95, Interval

REPLICATES = 2000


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


def difference(first: Resampled, second: Resampled) -> Interval:
    (ours, our_replicates), (theirs, their_replicates) = (
        _replicates([first], np.mean),
        _replicates([second], np.mean),
    )
    return _interval(ours - theirs, our_replicates - their_replicates)


def interquartile_mean(scenarios: Sequence[Resampled]) -> Interval:
    """Of all seeds of all scenarios, with seeds redrawn within each scenario."""
    return _over_seeds(scenarios, lambda values, axis: trim_mean(values, 0.25, axis=axis))


def chance_higher(first: Floats, second: Floats) -> float:
    """That a seed of the first scores above a seed of the second. A tie counts half."""
    return float(np.mean((1 + np.sign(first[:, None] - second)) / 2))


def winner(first: Resampled, second: Resampled) -> int:
    """1 if the first is higher, -1 if the second is, and 0 if the data cannot tell. One seed never can."""
    if min(len(first.observed), len(second.observed)) < 2:
        return 0
    gap, rounding = difference(first, second), 1e-12 * abs(float(first.observed.mean()))
    return int(gap.low > rounding) - int(gap.high < -rounding)
