"""How the engine splits a request into jobs."""

import numpy as np

from neuroevo.engine.engine import Engine
from neuroevo.engine.episodes import Request
from neuroevo.engine.settings import EngineSettings
from neuroevo.networks.layered import layered, parameter_count
from neuroevo.numerics.arrays import LANES
from tests.support import game, seeds_of


def test_a_few_episodes_of_each_network_go_in_jobs_that_fill_the_lanes(monkeypatch):
    scenario = game("pong")
    sizes = [len(scenario.observations), len(scenario.actions)]
    request = Request(scenario, layered(sizes, np.zeros((36, parameter_count(sizes)))), seeds_of(scenario, 2))

    job_sizes = []
    part = Request.part

    def noted_part(self, controllers, episodes):
        job_sizes.append(len(controllers) * len(episodes))
        return part(self, controllers, episodes)

    monkeypatch.setattr(Request, "part", noted_part)
    with Engine(EngineSettings(workers=2)) as engine:
        engine.evaluate([request])
    assert sum(job_sizes) == 36 * 2
    assert len(job_sizes) >= 2
    assert min(job_sizes) >= LANES
