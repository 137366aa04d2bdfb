"""A rival trains on the same terms as the main algorithm."""

import json

import numpy as np
import pytest

import neuroevo
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.raw_config import read_config
from neuroevo.studies.rivals import load_rivals
from tests.search import witnesses
from tests.support import FEW, history

pytestmark = pytest.mark.usefixtures("without_report")


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"population": 12},
        {"neat": {"feed_forward": False}},
        {"scenarios": {"intercept": FEW | {"episodes": "auto"}}},
    ],
    ids=str,
)
def test_the_same_settings_give_the_same_champion_as_algorithm_and_as_rival(settings):
    config = {"scenarios": {"intercept": FEW}, "budget": 3000, "seeds": 1, "page": False} | settings
    cmaes = {"use": "cmaes", "layers": [2]}
    main = neuroevo.run(config | {"algorithm": cmaes})
    comparison = neuroevo.compare(config | {"algorithm": "random", "comparators": {"cmaes": cmaes}})

    (rival,) = comparison.folder.glob("trials/*-cmaes-*[0-9a-f].json")
    assert json.loads(rival.read_text())["network"] == json.loads(main.champions["intercept"].read_text())["network"]
    assert comparison.results[1].episodes == history(main.folder)[-1]["episodes"]


def test_under_hyperneat_a_rival_has_the_usual_defaults_and_the_users_own_settings():
    config = {"scenarios": ["intercept"], "comparators": {"other": {"use": "neat-python"}}, "neat": {"elitism": 3}}

    def rivals_section(**settings):
        raw = read_config(config | settings)
        experiment = prepare_to_run(raw)
        return load_rivals(raw, experiment, experiment.problems[0])["other"].spec.neat

    assert rivals_section(encoding="hyperneat") == rivals_section()


class Persistent(neuroevo.Comparator):
    """Its networks answer less and less. It submits only at its end."""

    levels = []

    def train(self, task):
        for generation in range(7):
            witnesses.diary = witnesses.Diary(generation=0, in_training=True)
            networks = neuroevo.layered([1, 1], np.full((4, 2), np.arctanh(witnesses.answer_of(generation))))
            task.fitness(networks)
            self.levels.append(min(witnesses.diary.met_in_training[0]))
        task.submit(networks)


def test_a_comparator_goes_through_the_stages():
    stages = [
        {"params": {"level": 1}, "until": {"generation": 2}},
        {"params": {"level": 2}, "until": {"result": 0.45}},
        {"params": {"level": 3}},
    ]
    config = {
        "scenarios": {"game": {"use": f"{witnesses.__name__}:Levels", "stages": stages, **FEW}},
        "comparators": [f"{__name__}:Persistent"],
        "algorithm": "random",
        "population": 4,
        "budget": 1000,
        "seeds": 1,
        "engine": witnesses.IN_THIS_PROCESS,
    }
    neuroevo.compare(config)
    assert Persistent.levels == [1, 1, 2, 2, 2, 3, 3]
