import runpy

import numpy as np
import pytest

import neuroevo
from tests.support import game, history


def test_hyperneat_finds_the_larger_box_at_a_resolution_that_it_never_saw():
    run = neuroevo.run("boxes", settings={"target": {"error": 0.6}})
    champion = run.champions["boxes"]
    assert history(run.folder)[0]["headline"] > run.scores["boxes"][0].metrics["error"].high < 1
    assert neuroevo.evaluate(champion, params={"resolution": 33}, episodes=100).metrics["error"].mean < 1.2
    assert "into layer 1" in neuroevo.export(champion, out="pattern.svg").read_text()


def test_hyperneat_runs_on_herdings_sectors_and_exports_truly():
    entry = {"params": {"inputs": "sectors"}, "episodes": 2, "validation_episodes": 2, "test_episodes": 2}
    config = {"scenarios": {"herding": entry}, "encoding": "hyperneat", "population": 6, "generations": 2}
    champion, row = neuroevo.run(config).champions["herding"], np.random.default_rng(0).random(64) / 20
    exported = runpy.run_path(str(neuroevo.export(champion, out="a.py")))["Controller"]()
    assert len(game("herding", inputs="sectors").substrate()[0]) == 64
    assert neuroevo.load(champion)(row) == pytest.approx(exported(row), abs=1e-9)
