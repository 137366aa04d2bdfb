import numpy as np
import pytest
from scipy import stats

import neuroevo
from neuroevo.search.evaluation import mean_interval
from neuroevo.studies import statistics
from tests.support import sample, small


@pytest.fixture
def rng(monkeypatch):
    monkeypatch.setattr(statistics, "REPLICATES", 400)
    return np.random.default_rng(0)


def scores(rng, seeds=5, episodes=40, between_seeds=1.0):
    return between_seeds * rng.normal(size=(seeds, 1)) + rng.normal(size=(seeds, episodes))


def test_intervals_of_one_controller_are_students_and_wilsons():
    values = np.array([1.0, 2, 4, 7])
    assert mean_interval(values)[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert mean_interval(np.array([1.0] * 19 + [0]), yes_or_no=True)[1:] == pytest.approx(
        stats.binomtest(19, 20).proportion_ci(method="wilson")
    )


def test_with_identical_seeds_the_interval_is_that_of_the_episodes(rng):
    episodes = rng.normal(3, 2, 900)
    interval = statistics.mean(*statistics.resample([np.tile(episodes, (4, 1))]))
    assert interval.high - interval.low == pytest.approx(2 * 1.96 * episodes.std() / 30, rel=0.12)


@pytest.mark.parametrize("seeds", [3, 8])
def test_intervals_cover_the_truth(rng, seeds):
    pairs = [statistics.resample([scores(rng, seeds), scores(rng, seeds)], str(n)) for n in range(150)]
    intervals = [statistics.mean(one) for pair in pairs for one in pair]
    assert 0.92 <= np.mean([interval.low <= 0 <= interval.high for interval in intervals]) <= 0.99


def test_pairing_finds_a_small_gap_that_the_episodes_would_drown(rng):
    episodes = rng.normal(0, 10, 200)
    better, worse = statistics.resample([episodes + 0.1 * scores(rng, episodes=200) + gap for gap in (0.5, 0)])
    assert statistics.mean(better).low < statistics.mean(worse).high
    assert statistics.winners(better, [worse]) + statistics.winners(worse, [better]) == [1, -1]


def test_no_winner_against_itself_or_below_three_seeds(rng):
    same = scores(rng)
    for count, gap, expected in ((5, 0, 0), (2, 500, 0), (3, 500, 1)):
        first, second = statistics.resample([same[:count] + gap, same[:count]])
        assert statistics.winners(first, [second]) == [expected]


def test_failed_runs_count_towards_the_cost_of_a_success():
    assert (statistics.cost_of_success([10, 20, 90], 2), statistics.cost_of_success([90], 0)) == (60, None)


def test_a_tie_counts_half_in_the_chance_of_winning():
    assert statistics.chance_higher(np.array([1, 3.0]), np.array([1, 2.0])) == 2.5 / 4


def test_one_episode_has_no_interval_and_zeros_are_not_taken_for_a_yes_or_no():
    assert neuroevo.evaluate("scripted:follow", scenario="pong", episodes=1).metrics["steps"][1:] == (-np.inf, np.inf)
    zeros = neuroevo.evaluate("scripted:idle", scenario=sample("Sparse"), episodes=2, workers=1).metrics["closeness"]
    assert zeros.high != pytest.approx(stats.binomtest(0, 2).proportion_ci(method="wilson").high)


@pytest.mark.usefixtures("without_report")
def test_a_methods_interval_does_not_depend_on_its_rivals():
    # So few seeds and episodes give an interval that reaches past every score seen.
    config = small(generations=2, population=6, seeds=2, scenarios={sample("Guess"): {"test_episodes": 2}})
    first, second = (
        neuroevo.compare(config | {"comparators": rivals}, out="out").results[0].score
        for rivals in (["constant"], ["random", "constant"])
    )
    assert first == second
    assert first.low < first.mean < 0 < first.high


def test_with_episodes_that_never_vary_the_interval_is_students():
    seeds = np.array([1.0, 2, 3, 4, 5])
    interval = statistics.mean(*statistics.resample([np.tile(seeds[:, None], 10)]))
    assert interval[1:] == pytest.approx(stats.ttest_1samp(seeds, 0).confidence_interval(), abs=0.1)
    assert statistics._widening(3) == pytest.approx(4.303 / 1.96 * 1.5**0.5, rel=1e-3)
