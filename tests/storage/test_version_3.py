"""What release 1.1.0 stored must open in every later one. Never make these samples again: add new ones beside them.

The release wrote each run for four generations. actions.json has what its champion did with three sectors lit in turn.
"""

import json
import shutil

import numpy as np
import pytest

import neuroevo
from tests.support import SAMPLES, history

VERSION_3 = SAMPLES / "version-3"
ACTIONS = json.loads((VERSION_3 / "actions.json").read_text())
OBSERVATIONS = np.eye(17)[[2, 8, 12]]


@pytest.mark.parametrize("name", ACTIONS)
def test_a_champion_gives_the_actions_that_it_gave(name):
    champion = neuroevo.load(VERSION_3 / name / "champions/intercept.json")
    assert [champion(observation)[0] for observation in OBSERVATIONS] == pytest.approx(ACTIONS[name])


@pytest.mark.parametrize("name", ACTIONS)
def test_a_run_goes_on_and_says_once_if_its_algorithm_has_been_improved(name, caplog):
    shutil.copytree(VERSION_3 / name, name)
    before = history(name)
    neuroevo.resume(name, settings={"generations": 5})
    assert neuroevo.resume(name, settings={"generations": 6}).generations == 6
    assert history(name)[:3] == before[:3]  # The last row held the validation that ended the run.
    assert caplog.text.count("has been improved") == (name == "neat-cma")
