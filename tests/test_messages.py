import logging
from pathlib import Path

import pytest

import neuroevo
from neuroevo.messages import about, each_warning_once

GAME = """
import logging, warnings
import neuroevo

class Grumbler(neuroevo.PythonScenario):
    observations, actions, metrics = ["x"], ["y"], ["score"]

    def play(self, act, rng):
        logging.getLogger("neuroevo.grumbler").warning("It creaks.")
        warnings.warn("It squeaks.")
        return {"score": act([1])[0]}
"""


@pytest.mark.filterwarnings("always")
@pytest.mark.parametrize("where", [{}, {"on_error": "cull"}], ids=["workers", "sandboxes"])
def test_a_study_shows_each_warning_once_and_every_runs_log_has_it(where, caplog, recwarn, without_report):
    Path("grumbler.py").write_text(GAME)
    scenario = {"use": "grumbler.py:Grumbler", "episodes": 1, "validation_episodes": 2, "test_episodes": 2} | where
    config = {"generations": 2, "population": 4, "comparators": ["random"], "scenarios": {"game": scenario}}
    folder = neuroevo.compare(config, seeds=2, workers=2).folder
    assert caplog.text.count("It creaks.") == 1
    assert [str(one.message) for one in recwarn].count("It squeaks.") == 1
    assert ["It creaks." in log.read_text() for log in folder.glob("trials/*/run.log")] == [True, True]


def test_other_messages_pass_and_the_next_call_warns_again(caplog):
    @each_warning_once()
    def call():
        for attempt in range(2):
            logging.getLogger("neuroevo.lake").warning("map %d", attempt, extra=about("lake"))
            logging.getLogger("neuroevo.table").warning("column %d", attempt)
            logging.getLogger("theirs").warning("theirs")

    call()
    call()
    assert caplog.messages == ["map 0", "column 0", "theirs", "column 1", "theirs"] * 2
