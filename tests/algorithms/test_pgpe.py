"""PGPE with ClipUp."""

from itertools import pairwise

import numpy as np
import pytest

import neuroevo
from tests.support import algorithm_of, resumes_exactly, small, statistic, tell


def reference_step(centre, deviations, velocity, pairs, max_speed):
    """One generation as Toklu et al. 2020 write it. Each pair is (solution, its fitness, its mirror's fitness)."""
    ordered = sorted(fitness for _, *both in pairs for fitness in both)

    def rank(fitness):
        return np.mean([place for place, one in enumerate(ordered) if one == fitness]) / (len(ordered) - 1) - 0.5

    baseline = np.mean([rank(fitness) for fitness in ordered])
    for_centre = 0
    for_deviations = 0
    for solution, plus, minus in pairs:
        offset = solution - centre
        for_centre += (rank(plus) - rank(minus)) * offset / (2 * len(pairs))
        advantage = (rank(plus) + rank(minus)) / 2 - baseline
        for_deviations += advantage * (offset**2 - deviations**2) / deviations / len(pairs)
    velocity = 0.9 * velocity + max_speed / 2 * for_centre / np.linalg.norm(for_centre)
    velocity *= min(1, max_speed / np.linalg.norm(velocity))
    return centre + velocity, np.clip(deviations + 5 * for_deviations, 0.8 * deviations, 1.2 * deviations), velocity


@pytest.mark.parametrize("population", [10, 11])
def test_it_follows_the_papers_equations(population):
    search = algorithm_of("pgpe", params={"population": population, "max_speed": 0.1, "deviation_rate": 5})
    state = np.zeros(8), np.full(8, 1.5 / np.sqrt(8)), np.zeros(8)
    for _ in range(15):
        asked = search.ask()
        assert asked[:5] + asked[5:10] == pytest.approx(np.tile(2 * state[0], (5, 1)))
        fitness = np.round(-((asked - 1) ** 2).sum(axis=1))  # Rounding makes ties.
        tell(search, fitness)
        state = reference_step(*state, list(zip(asked[:5], fitness[:5], fitness[5:10], strict=True)), max_speed=0.1)
        assert search.favourite()[0] == pytest.approx(state[0])
        assert search.deviations == pytest.approx(state[1])
    assert len(asked) == population


def test_its_defaults_descend_a_sphere_of_a_thousand_weights():
    search = neuroevo.Search(dimensions=1000, algorithm="pgpe")
    goal = np.random.default_rng(0).normal(size=1000)
    for _ in range(300):
        search.tell(-((search.ask().weights - goal) ** 2).sum(axis=1))
    assert np.linalg.norm(search.ask().weights.mean(axis=0) - goal) < 0.15 * np.linalg.norm(goal)


def distance_after_a_budget(**params):
    goal = np.random.default_rng(0).normal(size=20)
    search = neuroevo.Search(dimensions=20, algorithm={"use": "pgpe", "max_speed": 0.3, **params}, budget=9600)
    while search.progress < 1:
        search.tell(-np.abs(search.ask().weights - goal).sum(axis=1))
    return np.linalg.norm(search.ask().weights.mean(axis=0) - goal)


def test_a_low_last_speed_settles_on_the_optimum_that_a_constant_speed_circles():
    assert distance_after_a_budget(last_speed=0.003) < 0.1 * distance_after_a_budget()


@pytest.mark.parametrize("rate", [None, 0.1])
def test_the_top_speed_and_the_push_fall_by_equal_factors_over_the_budget(rate):
    """On a slope, full momentum reaches the top speed. Without momentum, the speed is that of one push."""
    speeds = {}
    for momentum in (0.99, 0):
        params = {"population": 100, "max_speed": 0.4, "last_speed": 0.004, "rate": rate, "momentum": momentum}
        search = neuroevo.Search(dimensions=2, algorithm={"use": "pgpe", **params}, budget=2000)
        centres = [search.ask().weights.mean(axis=0)]
        while search.progress < 1:
            search.tell(search.ask().weights[:, 0])
            centres.append(search.ask().weights.mean(axis=0))
        speeds[momentum] = np.linalg.norm(np.diff(centres, axis=0), axis=1)
    halfway_and_last = [9, 19]
    assert speeds[0.99][halfway_and_last] == pytest.approx([0.04, 0.004])
    assert speeds[0][halfway_and_last] == pytest.approx((rate or 0.2) * np.array([0.1, 0.01]))


def test_a_run_slows_down_and_resumes_exactly():
    algorithm = {"use": "pgpe", "max_speed": 0.3, "last_speed": 0.003}
    run = resumes_exactly(small("intercept", algorithm=algorithm, generations=100, budget=2000))
    speeds = statistic(run, "speed")
    assert speeds[0] > 0.1
    assert speeds[-1] < 0.005


def test_equal_scores_move_nothing():
    search = algorithm_of("pgpe")
    deviations = search.deviations
    tell(search, np.ones(len(search.ask())))
    assert not search.favourite().any()
    assert (search.deviations == deviations).all()


@pytest.mark.parametrize("activation", ["tanh", "relu"])
def test_hidden_layers_start_with_weights_that_suit_their_inputs(activation):
    search = algorithm_of("pgpe", inputs=16, outputs=2, params={"layers": [64, 64], "activation": activation})
    ends = np.cumsum([before * after for before, after in pairwise([16, 64, 64])])
    first, second, outputs_and_biases = np.split(search.favourite()[0], ends)
    assert [first.std(), second.std()] == pytest.approx([1 / 4, 1 / 8], rel=0.1)
    assert not outputs_and_biases.any()
