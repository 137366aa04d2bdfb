"""Unbounded actions, wrappers' arguments, missing time limits and random maps."""

import json
import re
import runpy

import numpy as np
import pytest
from gymnasium import spaces

import neuroevo
from neuroevo.scenarios.gym.spaces import space_data
from neuroevo.scenarios.gym.values import to_action
from tests.scenarios.gym.support import COUNTER, OWN, config_of, metrics_with, scenario_of
from tests.support import promised


def test_an_output_without_bounds_is_the_action():
    box = spaces.Box(np.float32([-np.inf, 5, -np.inf, 0]), np.float32([np.inf, np.inf, 5, 10]))
    space = json.loads(json.dumps(space_data(box, is_action=True), allow_nan=False))
    assert to_action(space, iter([30.0, 30.0, 30.0, 30.0])).tolist() == [30, 36, 5, 10]
    assert to_action(space, iter([-2.0, -2.0, -2.0, 0.0])).tolist() == [-2, 5, 2, 5]
    assert np.isfinite(to_action(space, iter([1e300] * 4))).all()
    whole = space_data(spaces.Box(-np.inf, np.inf, (2,), np.int8), is_action=True)
    assert to_action(whole, iter([-2.6, 1e9])).tolist() == [-3, 127]


@pytest.mark.parametrize("algorithm", ["neat", "neat-cma"])
def test_evolution_takes_unbounded_actions_beyond_1(algorithm):
    config = config_of(COUNTER, params={"low": -np.inf, "high": np.inf}) | {"algorithm": algorithm, "generations": 6}
    run = neuroevo.run(config | {"checkpoints": {"keep": "all"}}, out="run", workers=1)
    action = run.scores["env"][0].metrics["reward"].mean / 4
    assert action > 1
    champion = run.champions["env"]
    exported = runpy.run_path(neuroevo.export(champion, out="exported.py"))["Controller"]()
    for controller in (neuroevo.load(champion), exported):
        assert controller.act(np.ones(1)) == pytest.approx([action])
    assert neuroevo.evaluate(champion, scenario=COUNTER, episodes=3, workers=1).metrics == run.scores["env"][0].metrics
    assert promised(neuroevo.resume("run", from_generation=3, out="branch", workers=1).folder) == promised("run")


def test_clip_action_keeps_the_bounds_that_it_clips_to():
    wrappers = ["gymnasium.wrappers:ClipAction", "gymnasium.wrappers:FlattenObservation"]
    scenario = scenario_of(COUNTER, params={"low": 0, "high": 10}, wrappers=wrappers)
    assert metrics_with(scenario, 0.5)["reward"] == 4 * 7.5


@pytest.mark.parametrize(
    ("wrapper", "inputs"),
    [
        ({"use": "gymnasium.wrappers:ReshapeObservation", "shape": [3, 1]}, 3),
        ({"use": "gymnasium.wrappers:RescaleAction", "min_action": [0], "max_action": [1]}, 3),
        ({"use": f"{OWN}:Shaped", "shape": [2, 4]}, 8),
    ],
)
def test_a_wrapper_gets_the_tuple_or_array_that_it_needs(wrapper, inputs):
    scenario = scenario_of("gym:Pendulum-v1", params={"max_episode_steps": 2}, wrappers=[wrapper])
    assert len(scenario.observations) == inputs
    assert metrics_with(scenario, 0)["steps"] == 2


def test_an_environment_without_a_limit_gets_a_stated_one(caplog):
    run = neuroevo.run(config_of("gym:Blackjack-v1"), workers=1)
    assert "cut off after 1000 steps" in caplog.text
    assert "max_episode_steps: 1000" in (run.folder / "config.yaml").read_text()
    assert neuroevo.resume(run.folder, settings={"generations": 4}, workers=1).generations == 4
    assert metrics_with(scenario_of("gym:CliffWalking"), 1, 0, 0, 0)["steps"] == 1000
    with pytest.raises(neuroevo.InputError, match="may never end"):
        scenario_of("gym:Blackjack-v1", params={"max_episode_steps": -1})


def test_a_random_lake_is_said_to_be_unrepeatable_with_a_map_that_mends_it(caplog):
    scenario_of("gym:FrozenLake-v1", params={"map_name": None})
    rows = re.search(r"not repeatable.*desc: \[(.*)\]", caplog.text)[1].split(", ")
    caplog.clear()
    assert len(scenario_of("gym:FrozenLake-v1", params={"map_name": None, "desc": rows}).observations) == 64
    scenario_of("gym:FrozenLake-v1")
    assert not caplog.text


def test_infinite_arguments_survive_being_stored():
    params = {"healthy_z_range": [0.7, np.inf], "max_episode_steps": 3}
    wrappers = [{"use": "gymnasium.wrappers:ClipReward", "min_reward": -np.inf, "max_reward": 0.5}]
    run = neuroevo.run(config_of("gym:Hopper-v5", params=params, wrappers=wrappers), workers=1)
    assert neuroevo.evaluate(run.champions["env"], episodes=3, workers=1).metrics == run.scores["env"][0].metrics
    assert neuroevo.resume(run.folder, settings={"generations": 4}, workers=1).generations == 4
