import numpy as np
import pytest

from benchmarks.simulated_seeds import OUTCOMES, exact
from benchmarks.verdicts import share_found, share_with_winner
from neuroevo.studies import statistics
from neuroevo.studies.verdicts import verdicts, what_would_tell


def judged(first, *rivals):
    return verdicts(exact(np.array(first, float)), [exact(np.array(rival, float)) for rival in rivals])


@pytest.mark.parametrize("seeds", [3, 5, 10])
@pytest.mark.parametrize("outcome", ["normal", "skewed", "yes or no", "constant", "half stuck"])
def test_equal_methods_rarely_get_a_winner(outcome, seeds):
    alone = share_with_winner(OUTCOMES[outcome], seeds, methods=2, simulations=600)
    among_many = share_with_winner(OUTCOMES[outcome], seeds, methods=8, simulations=200)
    assert max(alone, among_many) <= 0.05


@pytest.mark.parametrize(("gap", "seeds", "rivals"), [(5, 3, 1), (12, 3, 7), (3, 5, 1), (5, 5, 7)])
def test_clear_gaps_are_found_with_few_seeds(gap, seeds, rivals):
    assert share_found(gap, seeds, rivals, simulations=100) >= 0.85


def test_three_successes_against_three_failures_take_another_seed():
    assert judged([1] * 3, [0] * 3) == [(0, 4)]
    assert judged([0.3] * 3, [0.1] * 3) == [(0, 4)]
    assert judged([1] * 4, [0] * 4) == [(1, None)]
    assert judged([0] * 5, *[[1] * 5] * 7) == [(-1, None)] * 7


def test_a_rival_with_seeds_at_both_ends_shows_that_a_clean_split_can_be_luck():
    solved, stuck = [100, 101, 102], [0, 1, 2]
    assert judged(solved, stuck, [99, 100, 103])[0] == (1, None)
    assert judged(solved, stuck, [1, 100, 103])[0] == (0, 4)


def test_the_seeds_to_tell_are_those_of_a_power_analysis():
    # Two normal samples a standard deviation apart need 18 seeds each at this level, and half of one needs 68.
    seeds = np.array([-1.0, 0, 1])
    assert [judged(seeds + gap, seeds)[0].seeds_to_tell for gap in (1, 0.5, 0.01, 0)] == [20, 70, None, None]
    assert judged([1], [0]) == [(0, None)]
    assert what_would_tell({"a": 20, "b": None}) == (
        "If the gaps are what they seem, that would take about 20 seeds for a. "
        "The gap to b seems too small for 1,000 seeds on these test episodes."
    )


def test_more_seeds_are_not_advised_where_the_episodes_hide_the_gap():
    rng = np.random.default_rng(0)
    luck = rng.normal(size=20)
    scores = [gap + shared + 0.01 * rng.normal(size=(3, 20)) for gap, shared in ((0.1, luck - luck.mean()), (0, 0))]
    first, rival = statistics.resample(scores)
    assert verdicts(first, [rival]) == [(0, None)]
