import numpy as np
import pytest
from scipy import stats

from benchmarks.aggregates import share_with_overall_winner, shares_covered
from benchmarks.simulated_seeds import OUTCOMES, bootstrapped, exact
from neuroevo.studies import aggregates, statistics


def method(scores):
    rng = np.random.default_rng(0)
    return [bootstrapped(rng, task) for task in scores]


@pytest.mark.parametrize(("tasks", "seeds", "their_seeds"), [(8, 3, 3), (3, 5, 7), (5, 10, 2)])
def test_the_estimates_are_those_of_a_plain_reference(tasks, seeds, their_seeds):
    rng = np.random.default_rng(seeds)
    ours = rng.normal(0.5, 0.4, (tasks, seeds)).round(1)  # Rounding makes ties.
    theirs = rng.normal(0.4, 0.4, (tasks, their_seeds)).round(1)
    chance = np.mean(stats.mannwhitneyu(ours, theirs, axis=1).statistic) / (seeds * their_seeds)

    assert aggregates.interquartile_mean(method(ours)).mean == pytest.approx(stats.trim_mean(ours, 0.25, axis=None))
    assert aggregates.share_reaching(method(ours), 0.5).interval().mean == pytest.approx(np.mean(ours >= 0.5))
    assert aggregates.improvement(method(ours), method(theirs)).interval().mean == pytest.approx(chance)


def test_with_many_seeds_the_intervals_are_those_of_the_papers_bootstrap():
    rng = np.random.default_rng(0)
    ours, theirs = rng.normal(np.linspace(0, 1, 4)[:, None], 0.3, (2, 4, 40))

    def redrawn(scores):
        return np.stack([rng.choice(task, (1000, 40)) for task in scores], axis=1)

    plain = [
        stats.trim_mean(redrawn(ours).reshape(1000, -1), 0.25, axis=1),
        (redrawn(ours) >= 0.5).mean(axis=(1, 2)),
        (redrawn(ours)[..., None] > redrawn(theirs)[..., None, :]).mean(axis=(1, 2, 3)),
    ]
    intervals = [
        aggregates.interquartile_mean(method(ours)),
        aggregates.share_reaching(method(ours), 0.5).interval(),
        aggregates.improvement(method(ours), method(theirs)).interval(),
    ]
    for interval, replicates in zip(intervals, plain, strict=True):
        assert interval[1:] == pytest.approx(np.quantile(replicates, [0.025, 0.975]), abs=0.012)


def test_with_three_seeds_the_intervals_hold_the_truth_where_plain_ones_do_not():
    covered = shares_covered(OUTCOMES["normal"], seeds=3, tasks=8, simulations=200)
    assert min(covered[name] for name in ("interquartile mean", "profile", "improvement")) >= 0.93
    assert max(covered[name] for name in ("interquartile mean, plain", "profile, plain")) < 0.9


def test_a_winner_over_all_tasks_is_rare_among_equals_and_usual_otherwise():
    assert share_with_overall_winner(OUTCOMES["normal"], seeds=3, tasks=8, rivals=1, simulations=200) <= 0.05
    assert share_with_overall_winner(OUTCOMES["normal"], seeds=3, tasks=8, rivals=1, gap=1.5, simulations=30) >= 0.9


def test_few_seeds_that_all_agree_are_not_certain():
    solved = [exact(np.ones(3))]
    failed = [exact(np.zeros(3))]
    share = aggregates.improvement(solved, failed)
    assert share.interval().low < 0.6
    ((higher, seeds_to_tell),) = aggregates.verdicts_over_tasks([share])
    assert higher == 0
    assert aggregates.verdicts_over_tasks([share.with_seeds(seeds_to_tell)]) == [(1, None)]


def test_the_luck_of_the_episodes_rarely_separates_two_equal_scripts():
    rng = np.random.default_rng(0)

    def script():
        score = np.full(5, rng.normal())
        return statistics.Resampled(score, score + rng.normal(size=(20, 1)), None)

    shares = [aggregates.improvement([script() for _ in range(8)], [script() for _ in range(8)]) for _ in range(100)]
    assert np.mean([aggregates.verdicts_over_tasks([share])[0].higher != 0 for share in shares]) <= 0.05
