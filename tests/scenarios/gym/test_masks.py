"""Action masks."""

import runpy
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import neuroevo
from neuroevo.scenarios.gym.spaces import space_data
from neuroevo.scenarios.gym.values import to_action
from tests.scenarios.gym.support import COUNTER, DOORS, config_of, metrics_with, scenario_of
from tests.support import SAMPLES

TAXI = "gym:Taxi"


@pytest.mark.parametrize("place", ["info", "observation", "method"])
def test_only_allowed_actions_are_played(place):
    params = {"mask_in": place}
    assert metrics_with(scenario_of(DOORS, params=params), 9, 3, 2, 1)["reward"] == 10
    assert metrics_with(scenario_of(DOORS, params=params, action_mask=False), 9, 3, 2, 1)["reward"] < 10


def test_masks_reach_the_parts_of_a_space():
    pair = spaces.MultiDiscrete([2, 3], start=[0, 5])
    space = space_data(spaces.Dict(a=spaces.Tuple([spaces.Discrete(3), spaces.Box(0, 1)]), b=pair), is_action=True)
    outputs = [3, 1, 2, 0, 9, 8, 1, 3, 2]
    for pairs_mask in ([0, 1, 1, 0, 1], (np.array([0, 1]), np.array([1, 0, 1]))):
        action = to_action(space, iter(outputs), {"a": ([0, 1, 1], None), "b": pairs_mask})
        assert (action["a"][0], action["b"].tolist()) == (2, [1, 7])


def test_a_mask_that_allows_nothing_leaves_the_choice_free():
    assert to_action(space_data(spaces.Discrete(3), is_action=True), iter([1, 3, 2]), [0, 0, 0]) == 1


def test_a_mask_that_cannot_be_obeyed_is_named(caplog):
    assert not scenario_of(DOORS, params={"mask_in": "misfit"}).obeys_action_masks
    assert "3 flags for 4 choices, so it is not used" in caplog.text
    scenario_of(DOORS, params={"mask_in": "nowhere"}, action_mask=True)
    assert "gave no action_mask on reset" in caplog.text
    with pytest.raises(neuroevo.InputError, match="`action_mask` is for Discrete"):
        scenario_of(COUNTER, action_mask=True)


def test_a_champion_and_its_export_obey_taxis_masks():
    run = neuroevo.run(config_of(TAXI, params={"max_episode_steps": 20}), workers=1)
    champion = run.champions["env"]
    assert run.scores["env"][0].metrics["reward"].mean == -20  # An illegal action would cost 10.
    assert neuroevo.evaluate(champion, episodes=3, workers=1).metrics == run.scores["env"][0].metrics

    exported = runpy.run_path(neuroevo.export(champion, out="exported.py"))["Controller"]()
    loaded = neuroevo.load(champion)
    env = gymnasium.make(max(name for name in gymnasium.registry if name.startswith("Taxi")))
    for seed in range(20):
        observation, info = env.reset(seed=seed)
        assert info["action_mask"][loaded.act(observation, info)]
        assert exported.act(observation, info) == loaded.act(observation, info)
    for controller in (loaded, exported):
        with pytest.warns(UserWarning, match=r"Call act\(observation, info\)"):
            controller.act(observation)


def test_a_run_from_before_masks_goes_on_without_them(caplog):
    old = shutil.copytree(SAMPLES / "version-2-taxi", Path("old"))
    champion = neuroevo.load(old)
    action = champion.act(0)
    assert champion.act(0, {"action_mask": np.arange(6) != action}) == action
    neuroevo.resume(old, settings={"generations": 3}, workers=1)
    assert "goes on with `action_mask: false`" in caplog.text
    neuroevo.resume(old, settings={"generations": 4}, workers=1)

    assert "action_mask: false" in (old / "config.yaml").read_text()
    again = neuroevo.resume(SAMPLES / "version-2-taxi", from_generation=0, out="again", settings={"generations": 2})
    assert "action_mask: false" in (again.folder / "config.yaml").read_text()
