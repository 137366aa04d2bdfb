"""Who is better or, where the data cannot tell, how many seeds would. Comparisons and sweeps both ask here."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from neuroevo.studies import statistics
from neuroevo.studies.statistics import FEWEST_SEEDS, LEVEL, Resampled

CANNOT_TELL = "cannot tell"
POWER = 0.8
"""The chance of a verdict with as many seeds as are advised."""
MOST_SEEDS = 1000
ROUND_NUMBERS = (*range(FEWEST_SEEDS, 11), 12, 15, 20, 25, 30, 40, 50, 70, 100, 150, 200, 300, 500, 700, MOST_SEEDS)


class Verdict(NamedTuple):
    """The first method against one rival."""

    higher: int
    """1 if the first scores higher, -1 if the rival does, and 0 if the data cannot tell."""
    seeds_to_tell: int | None = None
    """If they cannot, roughly how many seeds of each would. None if `MOST_SEEDS` would not, or there is only one."""

    def winner(self, first: str, rival: str, higher_is_better: bool = True) -> str:
        if not self.higher:
            return CANNOT_TELL
        return first if (self.higher > 0) == higher_is_better else rival


def verdicts(first: Resampled, rivals: Sequence[Resampled], tests: int = 0) -> list[Verdict]:
    """Returns a verdict for each rival. `tests` is how many pairs to correct for, if that is more than the rivals."""
    outcomes = statistics.winners(first, rivals, tests)
    open_tests = max(tests, len(rivals)) - int(np.count_nonzero(outcomes))
    found = []
    for rival, outcome in zip(rivals, outcomes, strict=True):
        seeds = None if outcome else _seeds_to_tell(first, rival, rivals, LEVEL / open_tests)
        found.append(Verdict(outcome, seeds))
    return found


def _seeds_to_tell(first: Resampled, rival: Resampled, rivals: Sequence[Resampled], level: float) -> int | None:
    """Returns the least round number of seeds with which Welch's test would probably find the observed gap."""
    pair = (first, rival)
    counts = np.array([len(method.observed) for method in pair])
    gap = statistics.gap_between(first, rival)
    if counts.min() < 2 or not gap:
        return None

    # More seeds average out each seed's own luck with the episodes, but not the luck that all seeds share.
    between_seeds = np.array([method.observed.var(ddof=1) for method in pair])
    own_luck = np.array([method.episodes_redrawn.var(axis=1, ddof=1).mean() for method in pair]) - between_seeds
    own_luck = np.maximum(own_luck, 0)
    shared_luck = max(statistics.episode_variance(first, rival) - float(np.sum(own_luck / counts)), 0)
    is_hit_or_miss = statistics.is_hit_or_miss(first, rival, rivals)

    for seeds in ROUND_NUMBERS:
        if seeds <= counts.min():
            continue
        strict_level = level / statistics.strictness(seeds)
        clean_split = statistics.chance_of_clean_split(seeds, seeds)
        variance = shared_luck + float(np.sum(between_seeds + own_luck)) / seeds
        if statistics.is_negligible(variance, gap):
            if clean_split <= strict_level:
                return seeds
        elif clean_split <= level or not is_hit_or_miss:
            degrees = statistics.degrees_of_freedom(variance, between_seeds / seeds, seeds)
            errors_needed = stdtrit(degrees, 1 - strict_level / 2) + stdtrit(degrees, POWER)
            if gap >= errors_needed * variance**0.5:
                return seeds
    return None


def what_would_tell(seeds_by_rival: Mapping[str, int | None]) -> str:
    """Returns a sentence or two on the rivals without a verdict, from each one's `seeds_to_tell`."""
    within_reach = [f"{seeds:,} seeds for {rival}" for rival, seeds in seeds_by_rival.items() if seeds]
    out_of_reach = [rival for rival, seeds in seeds_by_rival.items() if not seeds]
    sentences = []
    if within_reach:
        sentences.append(f"If the gaps are what they seem, that would take about {', '.join(within_reach)}.")
    if out_of_reach:
        rivals = ", ".join(out_of_reach)
        sentences.append(f"The gap to {rivals} seems too small for {MOST_SEEDS:,} seeds on these test episodes.")
    return " ".join(sentences)
