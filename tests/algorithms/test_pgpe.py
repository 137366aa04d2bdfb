"""PGPE with ClipUp."""

from itertools import pairwise

import numpy as np
import pytest

import neuroevo
from tests.support import algorithm_of, tell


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
