"""PettingZoo's parallel environments."""

import csv
import runpy
from pathlib import Path

import numpy as np
import pytest
from mpe2 import simple_spread_v3
from PIL import Image

import neuroevo
from tests.scenarios.gym.support import OWN, config_of, metrics_with, scenario_of
from tests.support import promised

SPREAD = "pettingzoo:mpe2.simple_spread_v3"
RELAY = f"pettingzoo:{OWN}"
FIVE_STEPS = {"max_episode_steps": 5}


def total_reward(env, controller, seed, steps):
    observations, infos = env.reset(seed=seed)
    controller.reset()
    total = 0
    for _ in range(steps):
        actions = controller.act({agent: observations[agent] for agent in env.agents}, infos)
        observations, rewards, _, _, infos = env.step(actions)
        total += sum(np.sum(reward, dtype=float) for reward in rewards.values())
    return total


@pytest.mark.parametrize("use", [SPREAD, RELAY], ids=["spread", "relay"])
def test_a_champion_and_its_export_get_the_rewards_of_evaluate(use):
    params = {"max_cycles": 5, "N": 2, "continuous_actions": True} if use == SPREAD else FIVE_STEPS
    config = config_of(use, params=params, normalise=True) | {"neat": {"feed_forward": False}}
    run = neuroevo.run(config | {"checkpoints": {"keep": "all"}}, out="run", workers=1)
    assert promised(neuroevo.resume("run", from_generation=0, out="branch", workers=2).folder) == promised("run")

    champion = run.champions["env"]
    neuroevo.evaluate(champion, scenario=None if use == SPREAD else use, episodes=2, csv="episodes.csv", workers=1)
    exported = runpy.run_path(neuroevo.export(champion, out="exported.py"))["Controller"]()
    env = simple_spread_v3.parallel_env(**params) if use == SPREAD else runpy.run_path(OWN)["Relay"]()
    for row in csv.DictReader(Path("episodes.csv").read_text().splitlines()):
        for controller in (neuroevo.load(champion), exported):
            assert total_reward(env, controller, int(row["reset_seed"]), 5) == pytest.approx(float(row["reward"]))
    if use == RELAY:
        with pytest.raises(neuroevo.InputError, match="outside code"):
            neuroevo.evaluate(champion)


def test_unlike_agents_share_a_network_and_their_metrics():
    info = {take: {"key": "size", "take": take} for take in ("last", "sum", "min")}
    scenario = scenario_of(f"{RELAY}:Relay", params=FIVE_STEPS, info=info)
    assert (len(scenario.observations), len(scenario.actions)) == (3 + 2, 3)
    assert metrics_with(scenario, 0, 1, 2) == {"reward": 503, "steps": 5, "last": 7.5, "sum": 35, "min": 1}


def test_only_an_environment_without_max_cycles_gets_the_default_limit():
    assert dict(scenario_of(RELAY).params) == {"max_episode_steps": 1000}
    assert dict(scenario_of(SPREAD).params) == {}


@pytest.mark.filterwarnings("ignore:The old environment creation API")
@pytest.mark.parametrize(
    ("use", "params", "message"),
    [
        ("pettingzoo:mpe2.simple_spread_v1", {}, "Did you mean 'simple_spread_v3'"),
        ("pettingzoo:classic/tictactoe-v3", {}, "its agents take turns"),
        (f"{SPREAD}:env", {}, r"must make a pettingzoo\.ParallelEnv"),
        ("pettingzoo:", {}, "name the environment's module"),
        (SPREAD, {"agents": 2}, "could not be built.*agents"),
        (SPREAD, {"max_episode_steps": 0}, "1 or more"),
    ],
)
def test_mistakes_are_named(use, params, message):
    with pytest.raises(neuroevo.InputError, match=message):
        scenario_of(use, params=params)


def test_it_passes_the_checks_and_a_replay_shows_its_own_picture():
    params = {"max_cycles": 2}
    assert not any(finding.problem for finding in neuroevo.check(RELAY, params=FIVE_STEPS))
    picture = np.array(Image.open(neuroevo.replay("scripted:idle", scenario=SPREAD, params=params, out="a.png")))
    red, _, blue = picture[:, :, :3].astype(int).transpose(2, 0, 1)
    assert (blue - red > 100).mean() > 0.001  # Its agents are blue discs.
