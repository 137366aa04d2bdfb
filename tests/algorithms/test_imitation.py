import numpy as np
import pytest

from neuroevo.algorithms.imitation.lookup import fill_table
from neuroevo.engine.agent import Agent


def test_a_table_is_quantised_to_its_size_and_takes_the_nearest_row():
    observations = np.random.default_rng(0).random((5000, 2))
    observations = observations[observations.sum(axis=1) < 1]
    table, remark = fill_table(observations, observations[:, :1], size=200)
    assert 150 < len(table.cells) <= 200
    assert "levels" in remark
    agent = Agent(table, "xy", "a")
    assert [agent(point)[0] for point in ([0.2, 0.3], [0.6, 0.1], [5, 0.2])] == pytest.approx(
        [0.2, 0.6, 0.85], abs=0.15
    )
