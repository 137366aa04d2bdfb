"""Gymnasium's environments get the values that were meant, and ours keep its conventions."""

import subprocess
import sys
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from PIL import Image

import neuroevo
import neuroevo.gym
from neuroevo.engine.agent import Player
from tests.support import game, history, skip_without_box2d, small, write_config

ONCE = {"episodes": 1, "validation_episodes": 2, "test_episodes": 2}
MINE = """
import gymnasium

class Mine(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, float(action), True, False, {}
"""
REGISTER = "gymnasium.register('Mine-v0', Mine, max_episode_steps=5)"


class Echo(gymnasium.Env):
    observation_space, seen = spaces.Box(0, 1), []

    def __init__(self, space, flag=True, size=1.0, word="a", other=None):
        self.action_space = space
        self.seen.append({"flag": flag, "word": word, "other": other})

    def reset(self, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.seen.append(action)
        return np.zeros(1, np.float32), 0, True, False, {}


@pytest.fixture
def echo():
    def make(space, **params):
        gymnasium.register("Echo-v0", Echo, max_episode_steps=1, kwargs={"space": space})
        return game("gym:Echo-v0", **params)

    yield make
    del gymnasium.registry["Echo-v0"]


def action_for(scenario, outputs):
    network = neuroevo.layered([1, len(outputs)], np.array([[0] * len(outputs) + outputs], float), linear_output=True)
    scenario.play(Player(scenario, network), np.random.default_rng(0))
    return Echo.seen[-1]


def test_words_arrive_as_what_they_mean(echo):
    echo(spaces.Discrete(2), flag="no", word="no", other="None")
    assert Echo.seen[-1] == {"flag": False, "word": "no", "other": None}
    with pytest.raises(neuroevo.InputError, match="size must be a number, not '0,5'"):
        game("gym:Echo-v0", size="0,5")


@pytest.mark.parametrize("dtype", [np.int64, np.uint8, np.int8])
def test_whole_numbers_get_equal_bins(echo, dtype):
    scenario = echo(spaces.Box(0, 3, (1,), dtype))
    assert [action_for(scenario, [x])[0] for x in (-1, -0.51, -0.49, -0.01, 0.01, 0.49, 0.51, 1)] == sorted(
        [*range(4)] * 2
    )


@pytest.mark.parametrize("dtype", [np.int64, np.int8, np.float32, np.float64])
def test_the_widest_bounds_are_reached_and_kept(echo, dtype):
    limits = np.iinfo(dtype) if np.issubdtype(dtype, np.integer) else np.finfo(dtype)
    scenario = echo(spaces.Box(limits.min, limits.max, (1,), dtype))
    assert [action_for(scenario, [x])[0] for x in (-1, 0, 1)] == [limits.min, 0, limits.max]


def test_the_largest_output_is_played_however_large(echo):
    assert action_for(echo(spaces.Discrete(3, start=5)), [2, 3, 9]) == 7


def test_a_module_is_found_beside_the_config():
    Path("folder").mkdir()
    Path("folder/myenv.py").write_text(MINE + REGISTER)
    config = write_config(small(scenarios={"gym:myenv:Mine-v0": ONCE}, generations=1), "folder/config.yaml")
    assert neuroevo.run(config).scores["Mine-v0"][0].metrics["reward"].mean == 1


def test_an_id_from_under_the_guard_reaches_workers_that_are_not_forked():
    call = f"neuroevo.run({small(scenarios={'gym:Mine-v0': ONCE}, generations=1)}, workers=2)"
    lines = ["import multiprocessing, neuroevo", "multiprocessing.set_start_method('forkserver')", REGISTER, call]
    Path("script.py").write_text(MINE + "\n    ".join(["if __name__ == '__main__':", *lines]))
    assert subprocess.run([sys.executable, "script.py"]).returncode == 0


@pytest.mark.parametrize(
    ("name", "ending"), [("Xor", (True, False)), ("Gunner", (True, False)), ("Herding", (False, True))]
)
def test_our_games_tell_their_own_end_from_a_time_limit(name, ending):
    env, ended = gymnasium.make(f"neuroevo/{name}-v1"), (False, False)
    env.reset(seed=1)
    for _ in range(env.spec.max_episode_steps):
        if any(ended := env.step(np.zeros(env.action_space.shape))[2:4]):
            break
    assert ended == ending


@pytest.mark.parametrize(
    ("name", "shape"), [("Acrobot-v1", (6, 3)), ("Pendulum-v1", (3, 1)), ("FrozenLake-v1", (16, 4))]
)
def test_gymnasium_environments_evolve(name, shape):
    entry = {"episodes": 1, "validation_episodes": 2, "test_episodes": 2, "params": {"max_episode_steps": 30}}
    result = neuroevo.run(small(scenarios={f"gym:{name}": entry}, generations=2, population=6))
    controller = neuroevo.load(result.champions[name])
    assert (len(controller.observations), len(controller.actions)) == shape
    assert neuroevo.evaluate(result.champions[name], episodes=2).metrics == result.scores[name][0].metrics


@pytest.mark.parametrize("name", ["Pong", "Intercept", "Gunner", "Herding", "Xor", "Cartpole", "DoublePole"])
def test_our_games_pass_gymnasiums_checker(name):
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(f"neuroevo/{name}-v1").unwrapped)


def test_an_environments_rewards_add_up_to_the_fitness():
    env, rewards, ended = gymnasium.make("neuroevo/Pong-v1"), [], False
    observation, _ = env.reset(seed=3)
    while not ended:
        observation, reward, terminated, truncated, metrics = env.step(np.sign(observation[5:]))
        rewards, ended = [*rewards, reward], terminated or truncated
    assert sum(rewards) == 5 * metrics["won"] + 0.5 * metrics["returns"] - 0.5 * metrics["lost"] > 0


def test_a_stages_wrappers_shape_its_training_alone():
    Path("shaping.py").write_text(
        "import gymnasium\n\nclass Flat(gymnasium.RewardWrapper):\n    def reward(self, reward):\n        return 0.0\n"
    )
    stages = [{"wrappers": "shaping.py:Flat", "until": {"generation": 2}}, {}]
    config = {"generations": 3, "population": 8, "scenarios": {"gym:CartPole-v1": ONCE | {"stages": stages}}}
    folder = neuroevo.run(config, workers=1).folder
    assert [(row["best"] > 0, row["validation"] > 0) for row in history(folder)] == [(0, 1), (0, 1), (1, 1)]
    assert "shaping.py" in next(folder.glob("*/code.json")).read_text()
    stages[1]["wrappers"] = "shaping.py:Flat"
    with pytest.raises(neuroevo.InputError, match="the last stage is the task itself"):
        neuroevo.run(config)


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
