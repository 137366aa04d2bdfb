import numpy as np
import pytest

import neuroevo
from neuroevo.algorithms.neat_cma.algorithm import NeatCma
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
