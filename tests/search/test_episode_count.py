import numpy as np
import pytest

import neuroevo
from neuroevo.algorithms.neat_cma.algorithm import NeatCma
from neuroevo.numerics.luck import luck_of_one
from neuroevo.search.parts.episode_count import adapted_count, luck_in
from tests.support import FEW, resumes_exactly, small


def test_auto_episodes_rise_with_luck_and_fall_without():
    luck = np.random.default_rng(0).normal(size=(200, 8))
    assert adapted_count(8, luck_in(luck + np.arange(200)[:, None]), 1e9) < 8 < adapted_count(8, luck_in(luck), 1e9)
    assert luck_in(np.arange(200)[:, None] + 50.0 * np.arange(8)) == pytest.approx(0)  # A hard episode is no luck.
    resumes_exactly({"scenarios": {"intercept": FEW | {"episodes": "auto"}}, "population": 20, "generations": 10})


@pytest.mark.parametrize(("episodes", "measured"), [("auto", True), (8, False)])
def test_an_algorithm_is_told_the_luck_that_auto_episodes_measure(monkeypatch, episodes, measured):
    told, original = [], NeatCma.tell
    monkeypatch.setattr(NeatCma, "tell", lambda self, scores: (told.append(scores.luck), original(self, scores)))
    neuroevo.run(small(algorithm="neat-cma", scenarios={"intercept": FEW | {"episodes": episodes}}))
    assert (0 < max(told) <= 1) == measured


def test_luck_is_measured_now_and_then_where_a_budget_allows_only_one_episode(monkeypatch):
    told, original = [], NeatCma.tell
    monkeypatch.setattr(NeatCma, "tell", lambda self, scores: (told.append(scores), original(self, scores)))
    neuroevo.run({"algorithm": "neat-cma", "scenarios": {"pong": {"test_episodes": 2}}, "budget": 2000}, workers=1)
    assert [scores.episodes for scores in told[10:21]] == [2] + [1] * 9 + [2]
    assert 0 < told[10].luck == told[19].luck


def test_the_luck_of_one_episode_follows_from_that_of_several():
    rng = np.random.default_rng(0)
    fitness = rng.normal(size=(20_000, 1)) + 2 * rng.normal(size=(20_000, 4))
    assert luck_of_one(luck_in(fitness), episodes=4) == pytest.approx(4 / (4 + 1), abs=0.02)
