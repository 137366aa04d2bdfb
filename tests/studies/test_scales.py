from dataclasses import replace

import pytest

from neuroevo.config.experiment import prepare
from neuroevo.config.raw_config import read_config
from neuroevo.scenarios.registry import SCENARIOS
from neuroevo.search.baselines import Baselines
from neuroevo.studies.scales import scale_of
from tests.support import ROOT


def problem_of(use, **entry):
    return prepare(read_config({"scenarios": {"task": {"use": use, **entry}}})).problems[0]


def measured(problem, **scores):
    scenario = problem.scenario
    fitness = {name: score if scenario.higher_is_better else -score for name, score in scores.items()}
    return Baselines(scenario.id, scenario.headline, scenario.higher_is_better, fitness, scores)


@pytest.mark.parametrize(
    ("use", "entry", "scores", "expected"),
    [
        ("pong", {}, {"idle": 0, "follow": 0.9}, (0, 0.9)),
        ("pong", {"scale": [0, 3]}, {"idle": 0, "follow": 0.9}, (0, 3)),
        ("pong", {}, {"idle": 1, "follow": 0.9}, None),
        ("gunner", {}, {"idle": 0.3, "exact": 0.2}, (0.3, 1)),
        ("swing-up", {}, {"idle": 28}, (28, 1000)),
        ("patrol", {}, {"idle": 5, "relative": 2, "standard": 3}, (5, 2)),
        ("patrol", {"scale": [1, 6]}, {"idle": 5}, (6, 1)),
        ("patrol", {"scale": [-6, -1]}, {"idle": 5}, (6, 1)),
        ("patrol", {"scale": [-6, -1]}, {"idle": -2}, (-1, -6)),
        ("gym:Acrobot-v1", {}, {"idle": -500}, (-500, -100)),
        ("gym:Acrobot-v1", {"params": {"max_episode_steps": 200}}, {"idle": -200}, None),
        (
            "gym:CartPole-v1",
            {"wrappers": {"use": "gymnasium.wrappers:ClipReward", "max_reward": 0.1}},
            {"idle": 1},
            None,
        ),
        ("gym:Pendulum-v1", {}, {"idle": -1200}, None),
    ],
)
def test_what_counts_as_0_and_as_1(use, entry, scores, expected):
    problem = problem_of(use, **entry)
    scale = scale_of(problem, [measured(problem, **scores)], is_generalist=False)
    assert (scale and scale[:2]) == expected


def test_a_generalists_scale_is_in_fitness_so_it_counts_only_where_that_is_the_metric():
    problem = problem_of("gunner", scale=[0, 2])
    unscripted = measured(problem, idle=0.3)
    assert scale_of(problem, [measured(problem, idle=0.3, exact=0.9)], is_generalist=True)[:2] == (0.3, 0.9)
    assert scale_of(problem, [unscripted], is_generalist=True)[:2] == (0, 2)
    assert scale_of(problem, [replace(unscripted, fitness={"idle": 0.5})], is_generalist=True)[:2] == (0.3, 1)


@pytest.mark.parametrize("name", SCENARIOS.built_in)
def test_every_game_has_a_script_or_a_best_possible_score(name):
    params = {"file": str(ROOT / "configs/wine.csv"), "predict": "alcohol"} if name == "dataset" else {}
    problem = problem_of(name, params=params)
    assert problem.game.scripted or scale_of(problem, [measured(problem, idle=0.5)], is_generalist=False)
