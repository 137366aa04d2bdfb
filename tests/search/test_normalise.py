import json
import runpy

import pytest

import neuroevo
from tests.support import FEW


def test_normalising_a_compiled_game_uses_its_training_observations():
    run = neuroevo.run({"scenarios": {"swing-up": FEW | {"normalise": True}}, "population": 20, "generations": 12})
    champion = run.champions["swing-up"]
    _, deviations = json.loads(champion.read_text())["scenarios"]["swing-up"]["normalisation"]
    assert deviations[2] < 1 < 3 < deviations[4]  # A cosine, and a spin of up to 10.
    assert neuroevo.evaluate(champion, episodes=32).metrics == run.scores["swing-up"][0].metrics
    row, exported = [0.1, -2, 0.6, 0.8, 4], runpy.run_path(str(neuroevo.export(champion, out="a.py")))["Controller"]()
    assert neuroevo.load(champion)(row) == pytest.approx(exported(row), abs=1e-9)
