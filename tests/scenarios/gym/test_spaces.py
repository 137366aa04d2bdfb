"""Gymnasium's observations and actions, as a network and an export see them."""

import csv
import json
import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import neuroevo
from neuroevo.scenarios.gym.spaces import space_data
from neuroevo.scenarios.gym.values import to_action, to_inputs
from tests.support import promised, skip_without_box2d

ACTIONS = [
    spaces.Discrete(3, start=-1),
    spaces.MultiDiscrete([[2, 3], [4, 2]], start=[[1, 1], [0, -5]]),
    spaces.MultiBinary((2, 2)),
    spaces.Box(-2, 7, (2, 2)),
]
ACTIONS += [spaces.Tuple(ACTIONS), spaces.Dict({"b": spaces.Tuple(ACTIONS[:2]), "a": ACTIONS[3]})]
STACKED = {"use": "gymnasium.wrappers:FrameStackObservation", "stack_size": 2}
PLAIN_LOOP = """
import sys

sys.modules["neuroevo"] = None
import gymnasium
from exported import WRAPPERS, Controller

controller = Controller()
for seed in sys.argv[2:]:
    env = gymnasium.make(sys.argv[1], max_episode_steps=60)
    env = gymnasium.wrappers.FrameStackObservation(env, WRAPPERS[0]["stack_size"])
    (observation, _), total, over = env.reset(seed=int(seed)), 0, False
    controller.reset()
    while not over:
        observation, reward, *ends, _ = env.step(controller.act(observation))
        total, over = total + reward, any(ends)
    print(total)
"""


@pytest.mark.parametrize(
    "space", [*ACTIONS, spaces.Text(5), spaces.OneOf(ACTIONS[:3])], ids=lambda one: type(one).__name__
)
def test_observations_are_flattened_as_gymnasium_does(space):
    space.seed(0)
    data = json.loads(json.dumps(space_data(space, False), sort_keys=True))
    for value in (space.sample() for _ in range(5)):
        assert to_inputs(data, value) == spaces.flatten(space, value).tolist()


@pytest.mark.parametrize("space", ACTIONS, ids=lambda one: type(one).__name__)
def test_actions_lie_in_their_space_and_vary(space):
    rows = np.random.default_rng(0).normal(0, 2, (30, spaces.flatdim(space))).tolist()
    actions = [to_action(space_data(space, True), iter(row)) for row in rows]
    assert all(map(space.contains, actions))
    assert np.ptp([spaces.flatten(space, one) for one in actions], axis=0).min() > 0


@pytest.mark.parametrize("name", ["Pendulum-v1", "LunarLander-v3", "Hopper-v5"])
def test_an_export_gets_the_rewards_of_evaluate_in_a_plain_loop(name):
    if name == "LunarLander-v3":
        skip_without_box2d()
    entry = {"use": f"gym:{name}", "normalize": True, "wrappers": [STACKED], "params": {"max_episode_steps": 60}}
    entry |= {"episodes": 1, "validation_episodes": 2, "test_episodes": 2}
    config = {"scenarios": {"env": entry}, "population": 8, "generations": 4, "neat": {"feed_forward": False}}
    champion = neuroevo.run(config | {"checkpoints": {"keep": "all"}}, out="run", workers=2).champions["env"]
    assert promised(neuroevo.resume("run", from_generation=1, out="branch", workers=1).folder) == promised("run")

    neuroevo.evaluate(champion, episodes=3, csv="episodes.csv", workers=1)
    rows = list(csv.DictReader(Path("episodes.csv").read_text().splitlines()))
    neuroevo.export(champion, out="exported.py")
    printed = subprocess.check_output([sys.executable, "-c", PLAIN_LOOP, name, *(row["reset_seed"] for row in rows)])
    assert list(map(float, printed.split())) == pytest.approx([float(row["reward"]) for row in rows])
    observation, _ = gymnasium.wrappers.FrameStackObservation(gymnasium.make(name), 2).reset(seed=1)
    assert neuroevo.load(champion).act(observation) == pytest.approx(
        runpy.run_path("exported.py")["Controller"]().act(observation)
    )
