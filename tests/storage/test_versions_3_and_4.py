"""What releases 1.1.0 and 1.2.0 stored must open in every later one. Never make these samples again: add new ones.

The release wrote each run for four generations. actions.json has what its champion did with three sectors lit in turn.
"""

import json
import shutil

import numpy as np
import pytest

import neuroevo
from tests.support import SAMPLES, history

RUNS = [
    "version-3/cmaes",
    "version-3/neat",
    "version-3/neat-cma",
    "version-4/neat-cma",
    "version-4/pgpe",
]
OBSERVATIONS = np.eye(17)[[2, 8, 12]]


@pytest.mark.parametrize("run", RUNS)
def test_a_champion_gives_the_actions_that_it_gave(run):
    folder = SAMPLES / run
    actions = json.loads((folder.parent / "actions.json").read_text())
    champion = neuroevo.load(folder / "champions/intercept.json")
    assert [champion(observation)[0] for observation in OBSERVATIONS] == pytest.approx(actions[folder.name])


@pytest.mark.parametrize("run", RUNS)
def test_a_run_goes_on_and_says_once_if_its_algorithm_has_been_improved(run, caplog):
    shutil.copytree(SAMPLES / run, "run")
    before = history("run")
    neuroevo.resume("run", settings={"generations": 5})
    assert neuroevo.resume("run", settings={"generations": 6}).generations == 6
    assert history("run")[:3] == before[:3]  # The last row held the validation that ended the run.
    assert caplog.text.count("has been improved") == run.endswith("neat-cma")
