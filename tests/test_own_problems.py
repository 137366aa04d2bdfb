"""Gymnasium's own values, normalised observations, CTRNNs and HyperNEAT."""

import csv
import json
import runpy
import subprocess
import sys
from pathlib import Path

import gymnasium
import neat
import numpy as np
import pytest
from gymnasium import spaces
from PIL import Image

import neuroevo
from neuroevo.scenarios.gym.spaces import space_data
from neuroevo.scenarios.gym.values import to_action, to_inputs
from tests.support import FEW, game, history, promised, skip_without_box2d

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


def test_a_replay_shows_the_environments_own_picture(monkeypatch):
    skip_without_box2d()
    monkeypatch.delenv("DISPLAY", raising=False)
    picture = np.array(Image.open(neuroevo.replay("scripted:idle", scenario="gym:LunarLander-v3", out="a.png")))
    assert (picture[:, :, :3].max(axis=2) == 0).mean() > 0.2  # Its sky is black.


def test_a_missing_engine_names_the_install_command():
    code = "import sys, neuroevo; sys.modules['Box2D'] = None; neuroevo.check('gym:LunarLander-v3')"
    assert (
        'pip install "gymnasium[box2d]"'
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


def test_normalising_a_compiled_game_uses_its_training_observations():
    run = neuroevo.run({"scenarios": {"swing-up": FEW | {"normalise": True}}, "population": 20, "generations": 12})
    champion = run.champions["swing-up"]
    _, deviations = json.loads(champion.read_text())["scenarios"]["swing-up"]["normalisation"]
    assert deviations[2] < 1 < 3 < deviations[4]  # A cosine, and a spin of up to 10.
    assert neuroevo.evaluate(champion, episodes=32).metrics == run.scores["swing-up"][0].metrics
    row, exported = [0.1, -2, 0.6, 0.8, 4], runpy.run_path(str(neuroevo.export(champion, out="a.py")))["Controller"]()
    assert neuroevo.load(champion)(row) == pytest.approx(exported(row), abs=1e-9)


def test_a_ctrnn_agrees_with_neat_pythons_when_loaded_and_exported():
    config = {"scenarios": {"cartpole": FEW}, "population": 20, "generations": 8}
    champion = neuroevo.run(config | {"neat": {"time_step": 0.02, "node_add_prob": 0.5}}).champions["cartpole"]
    genome, neat_config = neuroevo.load_genome(champion)
    theirs, ours = neat.ctrnn.CTRNN.create(genome, neat_config), neuroevo.load(champion)
    exported = runpy.run_path(str(neuroevo.export(champion, out="a.py")))["Controller"]()
    assert all(node.time_constant != 1 for node in genome.nodes.values())
    for row in np.random.default_rng(0).normal(0, 0.3, (30, 4)).tolist():
        expected = theirs.advance(row, 0.02, 0.02)
        assert (ours(row), exported(row)) == (pytest.approx(expected, abs=1e-9),) * 2


def test_hyperneat_finds_the_larger_box_at_a_resolution_that_it_never_saw():
    run = neuroevo.run("boxes", settings={"target": {"error": 0.6}})
    champion = run.champions["boxes"]
    assert history(run.folder)[0]["headline"] > run.scores["boxes"][0].metrics["error"].high < 1
    assert neuroevo.evaluate(champion, params={"resolution": 33}, episodes=100).metrics["error"].mean < 1.2
    assert "into layer 1" in neuroevo.export(champion, out="pattern.svg").read_text()


def test_hyperneat_runs_on_herdings_sectors_and_exports_truly():
    entry = {"params": {"inputs": "sectors"}, "episodes": 2, "validation_episodes": 2, "test_episodes": 2}
    config = {"scenarios": {"herding": entry}, "encoding": "hyperneat", "population": 6, "generations": 2}
    champion, row = neuroevo.run(config).champions["herding"], np.random.default_rng(0).random(64) / 20
    exported = runpy.run_path(str(neuroevo.export(champion, out="a.py")))["Controller"]()
    assert len(game("herding", inputs="sectors").substrate()[0]) == 64
    assert neuroevo.load(champion)(row) == pytest.approx(exported(row), abs=1e-9)
