"""The published benchmarks, against their referees and their published figures."""

import math
from pathlib import Path

import numpy as np
import pytest

import neuroevo
from neuroevo.engine.batch import Batch
from neuroevo.engine.scripts import Script
from neuroevo.numerics.seeds import Split
from tests.support import game, play, seeds_of


def test_idle_swings_up_as_the_separate_model_does():
    assert play(game("swing-up"), Script("idle"), 20_000)["reward"].mean() == pytest.approx(28, abs=2)


def test_swing_up_follows_its_equations():
    batch, rng = (
        Batch(scenario := game("swing-up", start="easy"), seeds_of(scenario, 1), Script("idle")),
        np.random.default_rng(0),
    )
    x, v, c, s, w = batch.observe()[0, 0]
    angle, total = math.atan2(s, c), 0
    for action in rng.uniform(-1, 1, 200):
        s, c, push = math.sin(angle), math.cos(angle), 10 * action - 0.1 * v
        divisor = 4 - 1.5 * c * c
        x, angle = x + 0.01 * v, angle + 0.01 * w
        v, w = (
            v + 0.01 * (4 * push - 0.6 * w * w * s + 14.73 * s * c) / divisor,
            w + 0.01 * (6 * push * c - 0.9 * w * w * s * c + 58.92 * s) / (0.6 * divisor),
        )
        total += (math.cos(angle) + 1) / 2 * math.cos(math.pi * x / 4.8)
        batch.step(np.array([action]))
    assert batch.observe()[0, 0] == pytest.approx([x, v, math.cos(angle), math.sin(angle), w])
    assert batch.field("reward")[0] == pytest.approx(total)


def test_damping_is_tested_from_625_different_starts():
    scenario = game("double-pole", fitness="damping", velocities=False, start_angle=4)
    batch = Batch(scenario, scenario.seeds(Split.TEST, 626), Script("idle"))
    starts = np.transpose([batch.field(name) for name in ("x", "velocity", "long_angle", "long_spin")])
    assert starts[0] == pytest.approx([0, 0, math.radians(4), 0])
    assert len(np.unique(starts[1:], axis=0)) == 625
    assert np.unique(starts[1:, 0]) == pytest.approx(4.32 * np.array([0.05, 0.25, 0.5, 0.75, 0.95]) - 2.16)


def test_the_start_that_is_at_rest_does_not_drown_the_others():
    params = {"fitness": "damping", "velocities": False}
    assert neuroevo.evaluate("scripted:idle", scenario="double-pole", params=params).metrics["damping"].mean < 1


def test_slime_agrees_with_the_original_package_at_every_step():
    original = pytest.importorskip("slimevolleygym")
    scenario, env, rng = game("slime"), original.SlimeVolleyEnv(), np.random.default_rng(0)
    batch, rival, points = Batch(scenario, seeds_of(scenario, 1), Script("idle")), original.BaselinePolicy(), 0
    observation, done = env.reset(), False
    while not done:
        if env.game.delayScreen.life == original.slimevolley.INIT_DELAY_FRAMES:  # A serve, which each draws itself.
            env.game.ball.vx, env.game.ball.vy = batch.field("ball_vx")[0], batch.field("ball_vy")[0]
        elif batch.field("steps")[0]:
            assert batch.observe()[0, 0] == pytest.approx(observation, abs=1e-7)
        action = rival.predict(batch.observe()[0, 0]) if rng.random() < 0.8 else rng.integers(2, size=3)
        observation, reward, done, _ = env.step(action)
        batch.step(np.array(action, float))
        points += abs(reward)
    assert (batch.live[0], batch.field("won")[0] + batch.field("lost")[0]) == (False, points)
    assert points >= 2


def test_the_maze_has_walls_that_are_seen_and_stop_the_robot():
    Path("room.yaml").write_text("border: [[0, 0], [200, 100]]\nstart: [20, 50]\ngoal: [150, 50]\nwalls: []")
    open_room = game("maze", map="room.yaml")
    walled = game("maze", map={**open_room.params.model_dump(mode="json")["map"], "walls": [[[100, 0], [100, 100]]]})
    ends = []
    for scenario in (open_room, walled):
        batch = Batch(scenario, seeds_of(scenario, 1), Script("idle"))
        seen = batch.observe()[0, 0]
        while batch.live[0]:
            batch.step(np.array([0, 1.0]))
        ends.append((batch.field("solved")[0], round(batch.field("x")[0] / 5) * 5))
    assert seen == pytest.approx([0.5, 0.5 * 2**0.5, 0.8, 0.5 * 2**0.5, 0.5, 0.2, 1, 0, 0, 0])
    assert ends == [(1, 150), (0, 90)]


@pytest.mark.parametrize(
    ("name", "params"),
    [*((name, {}) for name in ("swing-up", "maze", "slime", "pong-duel", "boxes")), ("herding", {"inputs": "rear"})],
)
def test_each_keeps_the_contract_and_is_drawn(name, params):
    assert [finding.problem for finding in neuroevo.check(name, params=params)] == [None] * 5
    assert neuroevo.replay("scripted:idle", scenario=name, params=params, out="a.png").stat().st_size > 2000
