"""A run on a table trains until validation stops improving, unless its config says otherwise."""

import pytest

import neuroevo
from neuroevo.config.experiment import prepare
from neuroevo.config.raw_config import read_config
from neuroevo.studies.rivals import comparator_entries
from tests.support import ROOT

WINE = {"wine": {"use": "dataset", "params": {"file": str(ROOT / "configs/wine.csv"), "predict": "cultivar"}}}


def prepared(**settings):
    return prepare(read_config({"scenarios": WINE} | settings))


def test_a_table_without_an_end_stops_by_patience():
    run = neuroevo.run({"scenarios": WINE, "algorithm": {"use": "neat-cma", "hidden": 0}, "population": 8})
    assert (run.stopped_by, run.generations > 100) == ("patience", True)


@pytest.mark.parametrize("end", [{"generations": 100}, {"budget": 10**6}, {"time_limit": 5}])
def test_an_end_of_its_own_stands_alone(end):
    assert prepared(**end).config.patience is None


def test_a_game_beside_a_table_keeps_the_usual_defaults():
    experiment = prepared(scenarios=WINE | {"xor": {}}, algorithm="neat-cma")
    assert (experiment.config.generations, experiment.config.neat.activation_default) == (100, "tanh")
    assert "trees" not in comparator_entries(experiment)
    assert "trees" in comparator_entries(prepared())


def test_the_configs_own_settings_come_first_and_a_stored_config_stays_as_it_is():
    own = prepared(algorithm={"use": "neat-cma", "hidden": 3, "least_step": None}, population=10)
    assert [own.config.algorithm[key] for key in ("hidden", "population", "starts")] == [3, 10, 1]
    assert own.config.neat.activation_default == "relu"
    assert prepare(read_config(own.data)).data == own.data
