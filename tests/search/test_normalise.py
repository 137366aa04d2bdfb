import json
import runpy

import numpy as np
import pytest

import neuroevo
from neuroevo.engine.engine import Engine
from neuroevo.engine.episodes import Request
from neuroevo.engine.recording import record
from tests.support import FEW, game, seeds_of, small


def test_normalising_a_compiled_game_uses_its_training_observations():
    run = neuroevo.run({"scenarios": {"swing-up": FEW | {"normalise": True}}, "population": 20, "generations": 12})
    champion = run.champions["swing-up"]
    _, deviations = json.loads(champion.read_text())["scenarios"]["swing-up"]["normalisation"]
    assert deviations[2] < 1 < 3 < deviations[4]  # A cosine, and a spin of up to 10.
    assert neuroevo.evaluate(champion, episodes=32).metrics == run.scores["swing-up"][0].metrics
    row, exported = [0.1, -2, 0.6, 0.8, 4], runpy.run_path(str(neuroevo.export(champion, out="a.py")))["Controller"]()
    assert neuroevo.load(champion)(row) == pytest.approx(exported(row), abs=1e-9)


class Altimeter(neuroevo.PythonScenario):
    """One reading is far from 0 and varies a little, and the other never varies."""

    name = "altimeter"
    observations = ("height", "constant")
    actions = ("lift",)
    metrics = ("lift",)
    headline = "lift"

    class Params(neuroevo.Settings):
        offset: float = 0

    def play(self, act, rng):
        lifts = [act([self.params.offset + rng.normal(0, 10), 0.1])[0] for _ in range(20)]
        return {"lift": sum(lifts)}

    def fitness(self, metrics):
        return metrics["lift"]


@pytest.mark.parametrize("offset", [0, 1e7, -1e12])
def test_an_offset_does_not_hide_an_observations_spread(offset):
    entry = FEW | {"use": f"{__name__}:Altimeter", "normalise": True, "params": {"offset": offset}, "episodes": 20}
    run = neuroevo.run(small(scenarios={"altimeter": entry}, generations=1, population=4), workers=1)
    binding = json.loads(run.champions["altimeter"].read_text())["scenarios"]["altimeter"]
    means, deviations = binding["normalisation"]
    assert means == [pytest.approx(offset, abs=2), 0.1]
    assert deviations == [pytest.approx(10, rel=0.15), 1]


def test_compiled_games_measure_what_their_replays_observe():
    scenario = game("cartpole")
    network = neuroevo.layered([4, 1], np.random.default_rng(0).normal(size=(1, 5)))
    seeds = seeds_of(scenario, 11)
    with Engine() as engine:
        (outcome,) = engine.evaluate([Request(scenario, network, seeds, moments=True)])
    observed = []
    for seed in seeds:
        observed += [frame.observations[0] for frame in record(scenario, network, seed)][:-1]
    assert outcome.moments.samples == len(observed)
    assert outcome.moments.mean == pytest.approx(np.mean(observed, axis=0))
    assert outcome.moments.variance == pytest.approx(np.var(observed, axis=0))
