"""Twins play as Gymnasium does, and stand back where they might not."""

import itertools
import logging
from dataclasses import replace

import gymnasium
import mujoco
import numpy as np
import pytest
from gymnasium.envs.classic_control import AcrobotEnv, PendulumEnv

import neuroevo
from neuroevo.engine.batch import Batch
from neuroevo.engine.episodes import Request
from neuroevo.engine.scripts import Script
from neuroevo.networks.layered import parameter_count
from neuroevo.scenarios.gym.scenario import GymScenario
from neuroevo.scenarios.gym.settings import InfoMetric
from neuroevo.scenarios.gym.twins import physics
from neuroevo.scenarios.gym.twins.locomotion_rules import TAKES
from neuroevo.scenarios.gym.twins.twin import Twin
from neuroevo.scenarios.gym.values import to_action
from neuroevo.scenarios.registry import load_scenario
from tests.support import game, history, promised, seeds_of

SHORT = {"max_episode_steps": 40}
ROBOTS = ["Hopper-v5", "Walker2d-v5", "HalfCheetah-v5", "Swimmer-v5", "Ant-v5", "Humanoid-v5"]
WITH_POSITIONS = {"exclude_current_positions_from_observation": False, "forward_reward_weight": 3}
TOUGH = {"terminate_when_unhealthy": False, "healthy_reward": 0.5, "max_episode_steps": 120}


def at_random(_observation, rng, count):
    return rng.uniform(-1.5, 1.5, count)


def with_the_motion(observation, rng, count):
    """Pumps energy in, so that the cars reach the wall and the goal, and the pendulums their top speed."""
    push = np.sign(observation[-1]) + rng.uniform(-0.3, 0.3)
    return np.array([-push, 0, push] if count == 3 else [push])


CASES = [
    ("CartPole-v1", {}, at_random),
    ("CartPole-v0", {"sutton_barto_reward": True}, at_random),
    ("Acrobot-v1", {"max_episode_steps": 60}, at_random),
    ("Acrobot-v1", {"max_episode_steps": 120}, with_the_motion),
    ("MountainCar-v0", SHORT, at_random),
    ("MountainCar-v0", {"goal_velocity": 0.02}, with_the_motion),
    ("MountainCarContinuous-v0", SHORT, at_random),
    ("MountainCarContinuous-v0", {"goal_velocity": 0.05, "max_episode_steps": 300}, with_the_motion),
    ("Pendulum-v1", {"max_episode_steps": 60}, at_random),
    ("Pendulum-v1", {"g": 3.7, "max_episode_steps": 80}, with_the_motion),
    *((name, SHORT, at_random) for name in ROBOTS),
    ("Hopper-v5", TOUGH | WITH_POSITIONS | {"healthy_state_range": [-3, 3], "frame_skip": 7}, at_random),
    ("Walker2d-v5", TOUGH | {"healthy_angle_range": [-0.1, 2], "reset_noise_scale": 0.1}, at_random),
    ("HalfCheetah-v5", SHORT | WITH_POSITIONS | {"ctrl_cost_weight": 0.3, "reset_noise_scale": 2}, at_random),
    ("Swimmer-v5", SHORT | WITH_POSITIONS, at_random),
    ("Ant-v5", SHORT | {"include_cfrc_ext_in_observation": False, "healthy_z_range": [0.5, 0.9]}, at_random),
    ("Ant-v5", SHORT | WITH_POSITIONS | {"contact_force_range": [-3, 9], "main_body": 2}, at_random),
    ("Humanoid-v5", SHORT | {"include_cvel_in_observation": False, "contact_cost_range": [0.01, 0.1]}, at_random),
]


@pytest.mark.filterwarnings("ignore:.*out of date")
@pytest.mark.parametrize(("name", "params", "policy"), CASES)
def test_a_twin_follows_gymnasium_step_for_step(name, params, policy):
    scenario = game(f"gym:{name}", **params)
    twin = scenario.fastest_form()
    assert isinstance(twin, Twin)
    seeds = seeds_of(scenario, 2)
    batch = Batch(twin, seeds, Script())
    envs = [gymnasium.make(name, **params) for _ in seeds]
    reset_seeds = scenario.episode_columns(seeds)["reset_seed"]
    observations = np.array([env.reset(seed=seed)[0] for env, seed in zip(envs, reset_seeds, strict=True)])
    action_space = scenario.interface()["spaces"]["action"]
    totals = np.zeros(len(seeds))
    live = np.ones(len(seeds), bool)
    rng = np.random.default_rng(0)

    while live.any():
        outputs = np.array([policy(seen, rng, len(scenario.actions)) for seen in observations])
        batch.step(outputs)
        for index in np.flatnonzero(live):
            action = to_action(action_space, iter(outputs[index].tolist()))
            observations[index], reward, terminated, truncated, _ = envs[index].step(action)
            totals[index] += float(reward)
            live[index] = not (terminated or truncated)
        np.testing.assert_allclose(batch.observe()[:, 0], observations, rtol=1e-6, atol=1e-7)
        np.testing.assert_allclose(batch.field("reward"), totals, rtol=1e-7, atol=1e-7)
        assert batch.live.tolist() == live.tolist()


def random_networks(scenario, count):
    """Their outputs go far beyond [-1, 1], where clipping would spoil a choice."""
    sizes = [len(scenario.observations), len(scenario.actions)]
    weights = np.random.default_rng(1).normal(0, 3, (count, parameter_count(sizes)))
    return neuroevo.layered(sizes, weights, linear_output=True).networks()


def assert_same_measures(scenario, networks, episodes=2):
    request = Request(scenario, networks, seeds_of(scenario, episodes), range(len(networks)))
    twin = scenario.fastest_form()
    assert isinstance(twin, Twin)
    measures = len(scenario.measures)
    expected = request()[:, :, :measures]
    np.testing.assert_allclose(replace(request, scenario=twin)()[:, :, :measures], expected, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize("name", ROBOTS)
def test_a_twin_reports_info_as_gymnasium_does(name):
    keys = game(f"gym:{name}").fastest_form().info_keys
    info = {f"{key}_{take}": InfoMetric(key=key, take=take) for key in keys for take in TAKES}
    scenario = load_scenario(f"gym:{name}", {"max_episode_steps": 12}, name, info=info)
    assert_same_measures(scenario, random_networks(scenario, 2))


def test_lanes_that_are_refilled_and_moved_keep_their_own_physics():
    scenario = game("gym:Hopper-v5")
    assert_same_measures(scenario, random_networks(scenario, 20), episodes=3)


def test_choices_are_made_before_clipping():
    scenario = game("gym:Acrobot-v1", **SHORT)
    networks = random_networks(scenario, 4)
    request = Request(scenario, networks, seeds_of(scenario, 2), range(4), moments=True)
    sums = 2 * len(scenario.observations)
    twins = replace(request, scenario=scenario.fastest_form())()
    np.testing.assert_allclose(twins[:, :, -sums:], request()[:, :, -sums:], rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("name", ["Hopper-v5", "Walker2d-v5", "HalfCheetah-v5", "Ant-v5"])
def test_a_model_with_listed_pairs_moves_the_same_in_any_posture(name):
    env = gymnasium.make(name).unwrapped
    listed, _ = physics.simulation(env)
    assert listed.npair > 0
    rng = np.random.default_rng(0)
    for _ in range(30):
        posture = env.init_qpos + rng.uniform(-1.5, 1.5, env.model.nq)
        ends = []
        for model in (env.model, listed):
            data = mujoco.MjData(model)
            data.qpos[:] = posture
            mujoco.mj_step(model, data, 3)
            ends.append(data.qvel.copy())
        np.testing.assert_array_equal(*ends)


def test_mujocos_timers_are_off_unless_they_are_the_users():
    def time_spent():
        model, data = physics.simulation(env)
        mujoco.mj_resetData(model, data)
        mujoco.mj_step(model, data)
        return data.timer[mujoco.mjtTimer.mjTIMER_STEP].duration

    env = gymnasium.make("Hopper-v5").unwrapped
    assert time_spent() == 0
    ticks = itertools.count()
    mujoco.set_mjcb_time(lambda: float(next(ticks)))
    try:
        assert time_spent() > 0
    finally:
        mujoco.set_mjcb_time(None)


def obstacle(caplog, scenario):
    with caplog.at_level(logging.INFO, "neuroevo"):
        assert scenario.fastest_form() is scenario
    return caplog.text


def test_wrappers_rule_a_twin_out(caplog):
    wrappers = [{"use": "gymnasium.wrappers:ClipReward", "min_reward": -1}]
    assert "it has wrappers" in obstacle(caplog, load_scenario("gym:Pendulum-v1", {}, "", wrappers=wrappers))


@pytest.mark.parametrize(
    ("name", "params"),
    [("Hopper-v5", {"xml_file": "walker2d.xml"}), ("Ant-v5", {"main_body": "torso"}), ("Pendulum-v1", {"g": [9]})],
)
def test_an_unknown_parameter_rules_a_twin_out(caplog, name, params):
    assert f"does not know this `{next(iter(params))}`" in obstacle(caplog, game(f"gym:{name}", **params))


@pytest.mark.parametrize(("library", "name"), [(gymnasium, "Pendulum-v1"), (np, "Pendulum-v1"), (mujoco, "Hopper-v5")])
def test_an_unknown_version_rules_a_twin_out(caplog, monkeypatch, library, name):
    scenario = game(f"gym:{name}")
    monkeypatch.setattr(library, "__version__", "1.99.0")
    assert "1.99.0" in obstacle(caplog, scenario)


def test_a_patched_class_rules_a_twin_out(caplog, monkeypatch):
    monkeypatch.setattr(AcrobotEnv, "book_or_nips", "nips")
    assert "`book_or_nips` has been changed" in obstacle(caplog, game("gym:Acrobot-v1"))
    monkeypatch.setattr(PendulumEnv, "_get_obs", lambda self: np.zeros(3, np.float32))
    assert "`_get_obs` has been replaced" in obstacle(caplog, game("gym:Pendulum-v1"))


@pytest.mark.filterwarnings("ignore:.*out of date")
def test_other_versions_and_subclasses_have_no_twin(monkeypatch):
    subclass = type("PendulumEnv", (PendulumEnv,), {})
    spec = gymnasium.envs.registration.EnvSpec("Mine-v0", subclass, max_episode_steps=5)
    monkeypatch.setitem(gymnasium.registry, "Mine-v0", spec)
    for scenario in (game("gym:Mine-v0"), game("gym:Hopper-v4")):
        assert scenario.fastest_form() is scenario


def hopper(**settings):
    entry = {
        "use": "gym:Hopper-v5",
        "params": {"max_episode_steps": 25},
        "normalise": True,
        "info": {"x": "x_position"},
        "stages": [{"params": {"healthy_reward": 0}, "until": {"generation": 2}}, {}],
        "episodes": 2,
        "validation_episodes": 2,
        "test_episodes": 3,
    }
    return {"scenarios": {"hopper": entry}, "population": 8, "generations": 4, "page": False} | settings


def test_only_test_episodes_are_played_in_gymnasium(monkeypatch):
    played = []
    play = GymScenario.play
    monkeypatch.setattr(GymScenario, "play", lambda *arguments: played.append(1) or play(*arguments))
    result = neuroevo.run(hopper(), workers=1)
    assert len(played) == 3 * len(result.scores["hopper"])


@pytest.mark.parametrize("network", [{}, {"precision": "single", "neat": {"feed_forward": False}}])
def test_a_run_has_the_same_scores_without_its_twin(monkeypatch, network):
    with_twin = history(neuroevo.run(hopper(**network), out="with", workers=1).folder)
    monkeypatch.setattr(GymScenario, "fastest_form", lambda self: self)
    without = history(neuroevo.run(hopper(**network), out="without", workers=1).folder)
    for ours, theirs in zip(with_twin, without, strict=True):
        assert ours == pytest.approx(theirs)


def test_a_twin_gives_the_same_bytes_on_threads_and_after_a_resume_on_processes():
    neuroevo.run(hopper(checkpoints={"keep": "all"}), out="whole", workers=3)
    settings = {"engine.backend": "processes"}
    branch = neuroevo.resume("whole", from_generation=1, out="branch", workers=2, settings=settings)
    assert promised(branch.folder) == promised("whole")


def test_a_twin_gives_the_same_scores_under_a_guard():
    guarded = {"scenarios.hopper.on_error": "cull", "scenarios.hopper.episode_timeout": 60}
    runs = [neuroevo.run(hopper(), out=str(len(keys)), workers=1, settings=keys) for keys in ({}, guarded)]
    assert history(runs[0].folder) == history(runs[1].folder)


def test_a_twin_gives_the_same_bytes_on_dask(cluster):
    neuroevo.run(hopper(), out="here", workers=1)
    neuroevo.run(hopper(engine={"address": cluster.address}), out="there")
    assert promised("there") == promised("here")
