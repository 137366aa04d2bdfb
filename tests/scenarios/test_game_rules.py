import json
import math

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from benchmarks import plain_games
from neuroevo.algorithms.neat_python.conversion import to_genes
from neuroevo.engine.agent import Agent
from neuroevo.engine.batch import Batch
from neuroevo.engine.recording import record
from neuroevo.engine.scripts import Script
from neuroevo.networks.kinds.registry import spelled_in_neat
from neuroevo.networks.layered import layered, parameter_count
from neuroevo.networks.network import Networks
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.compiler import compiled
from neuroevo.scenarios.gunner.rules import meeting_time
from neuroevo.scenarios.herding import article_rows
from neuroevo.scenarios.registry import SCENARIOS
from tests.support import SAMPLES, game, mutated_genome, play, seeds_of


def linear(scenario, weights):
    network = layered([len(scenario.observations), len(scenario.actions)], np.array([weights], float))
    return network, Agent(network, scenario.observations, scenario.actions)


@pytest.mark.parametrize(("name", "weights"), [("pong", [0, 0, 3, 0, 0, 9, 0]), ("cartpole", [0, 0, 3, 0.2, 0])])
def test_kernels_play_the_same_episodes_as_plain_python(name, weights):
    scenario = game(name)
    network, agent = linear(scenario, weights)
    ours = play(scenario, network, 12)
    for episode, seed in enumerate(seeds_of(scenario, 12)):
        assert {metric: ours[metric][episode] for metric in scenario.metrics} == plain_games.GAMES[name](agent, seed)


@pytest.mark.parametrize("course", [1, 3])
def test_herding_follows_plain_python_until_rounding_parts_them(course):
    scenario, seen = game("herding", course=course), []
    network, agent = linear(scenario, [0.1, 0, 0, 0.1, 0.3, 0, 0, 0.6, 0, 0, -0.7, 0])
    (seed,) = seeds_of(scenario, 1)
    plain_games.herding(lambda observation: seen.append(observation) or agent(observation), seed, course, 150)
    ours = [frame.observations[0] for frame in record(scenario, network, seed)[:150]]
    assert np.array(ours) == pytest.approx(np.array(seen), abs=1e-6)


def test_patrol_agrees_with_plain_python_on_average():
    scenario = game("patrol")
    theirs = [plain_games.patrol(lambda _: (1, 0), seed) for seed in range(120)]
    for metric, ours in play(scenario, Script("straight"), 2000).items():
        if metric in theirs[0]:
            assert np.mean([one[metric] for one in theirs]) == pytest.approx(ours.mean(), abs=3 * ours.std() / 120**0.5)


def trajectory(name):
    scenario = game(name)
    count = parameter_count([len(scenario.observations), len(scenario.actions)])
    frames = record(scenario, linear(scenario, np.cos(np.arange(count)))[0], 2026.0)[:60]
    return scenario.id, [
        value for frame in frames[:: max(1, len(frames) // 4)] for value in frame.observations[0].tolist()
    ]


@pytest.mark.parametrize("name", [name for name in SCENARIOS.built_in if name != "dataset"])
def test_a_change_that_moves_a_trajectory_needs_a_new_version(name):
    version, observations = trajectory(name)
    assert observations == pytest.approx(json.loads((SAMPLES / "trajectories.json").read_text())[version], abs=1e-9)


def test_refilled_and_moved_lanes_keep_each_agents_memory():
    scenario = game("patrol", blue=3)
    network = Networks(
        to_genes([mutated_genome(5, True, 7, 2)[0]]), Wiring.direct(7, 2), spelled_in_neat(recurrent=True)
    )
    batch = Batch(scenario, seeds_of(scenario, 75), network)
    while batch.live.any():
        batch.observe(), batch.decide(), batch.step()
    assert len(set(batch.field("steps"))) > 10
    assert play(scenario, network, 75)["progress"].tolist() == batch.field("progress").tolist()


@pytest.mark.parametrize("course", [1, 2, 3])
def test_no_sheep_ever_crosses_a_fence_or_leaves_the_pen(course):
    scenario = game("herding", course=course)
    frames = record(scenario, Script("behind"), seeds_of(scenario, 1)[0])
    at = np.array([frame.x + 1j * frame.y for frame in frames])

    def side(origin, towards, point):
        return np.sign(((point - origin) * np.conj(towards - origin)).imag)

    for a, b in ((complex(*start), complex(*end)) for start, end in scenario.course.segments()):
        straddles = side(a, b, at[:-1]) * side(a, b, at[1:]) < 0
        assert not (straddles & (side(at[:-1], at[1:], a) * side(at[:-1], at[1:], b) < 0)).any()
    moves = np.abs(np.diff(at, axis=0))
    assert 0.69 < moves.max() <= 0.7 + 1e-9
    assert not moves[np.array([frame.free for frame in frames[:-1]]) == 0].any()


def test_herdings_sectors_hold_the_flock_and_feelers_feel_fences():
    frame = record(game("herding", inputs="sectors", feelers=4), Script("idle"), 1.0)[0]
    angles = np.angle(frame.x - 10 + 1j * (frame.y - 10))
    assert frame.observations[0, :63] == pytest.approx(
        np.bincount(np.rint(angles * 63 / math.tau).astype(int), minlength=63) / 20
    )
    assert frame.observations[0, 65] == pytest.approx(1 - (frame.centre_x - 2) / frame.ahead_y / 60)


def test_the_articles_herding_rows_are_what_its_dog_does():
    observations, actions = article_rows()
    assert len(observations) == 219_960
    frame = record(game("herding", inputs="article"), Script("behind"), 1.0)[200]
    assert actions[np.abs(observations - frame.observations).sum(axis=1).argmin()] == pytest.approx(
        frame.actions[0], abs=0.002
    )


@pytest.mark.parametrize("script", ["straight", "relative"])
def test_patrol_agents_keep_to_cells_of_their_own_and_move_one_at_most(script):
    scenario = game("patrol", blue=20, red=40, hit_chance=0.02)
    frames = record(scenario, Script(script), 7.0)
    cells = np.array([np.stack([frame.x, frame.y], axis=1) for frame in frames])
    present = cells[:, :, 0] >= 0
    for step, frame in enumerate(frames):
        assert len(np.unique(cells[step][present[step]], axis=0)) == 60 - frame.losses
    assert cells[present].max() <= 199
    assert np.abs(np.diff(cells, axis=0))[present[1:]].max() == 1
    assert frames[-1].losses > 0


def test_hiding_cannot_win_patrol():
    metrics = play(game("patrol", red=0), Script("idle"), 4)
    assert (set(metrics["losses"]), set(metrics["casualties"])) == ({0}, {10})


@compiled
def solve(x, y, vx, vy, speed, head_start):
    return meeting_time(x, y, vx, vy, speed, head_start)


@pytest.mark.parametrize(
    ("vy", "time"), [(0, 0.2), (10, 5 / 24), (249, 50), (250, 0), (300, 0), (-250, 0.1), (-750, 0.05)]
)
def test_the_solvers_cases(vy, time):
    assert solve(0.0, 50.0, 0.0, float(vy), 250.0, 0.0) == pytest.approx(time)


@given(
    st.floats(50, 500), st.floats(-500, 500), st.floats(-300, 300), st.floats(-300, 300), st.sampled_from([0.0, 40.0])
)
def test_the_shot_meets_the_ship_at_the_solvers_time_and_no_sooner(x, y, vx, vy, head_start):
    time = solve(x, y, vx, vy, 170.0, head_start)
    earlier = np.linspace(0, time or 100, 50)[:-1]
    assert (np.hypot(x + vx * earlier, y + vy * earlier) > head_start + 170 * earlier).all()
    if time:
        assert math.hypot(x + vx * time, y + vy * time) == pytest.approx(head_start + 170 * time)


def test_a_shot_can_hit_across_the_edge_of_the_field():
    scenario = game("gunner", inputs="world", shots=1)
    batch = Batch(scenario, np.array([1.0]), Script("idle"))
    for field, value in {"ship_x": 500, "ship_y": 0, "ship_vx": 0, "ship_vy": 0}.items():
        batch._rows(field)[:] = value
    batch.step(np.array([-1.0, 0.0]))
    assert batch.field("hit") == 1


def test_pongs_article_fitness_and_frozen_inputs():
    scenario = game("pong", fitness="article", weights={"lost": -3}, inputs="leaky", opponent_inputs="frozen")
    metrics = play(scenario, Script("idle"), 64)
    expected = (
        0.5 * metrics["returns"]
        + 0.1 * (metrics["steps"] + metrics["aligned_steps"])
        - 3
        - 20 * (metrics["steps"] >= 240)
    )
    assert scenario.fitness(metrics) == pytest.approx(expected + metrics["won"])
    assert not np.array([frame.observations[0, 5:] for frame in record(scenario, Script("follow"), 1.0)]).any()
    assert record(game("pong", inputs="leaky"), Script("follow"), 1.0)[20].observations[0, 5:].all()


def test_intercept_can_fix_its_wind_and_aim_its_launch():
    scenario = game("intercept", wind=3, wind_direction=0, wander=0, gusty=False, launch="aimed")
    first, second = record(scenario, Script("idle"), 1.0)[:2]
    assert first.heading == pytest.approx(math.atan2(first.target_x - 128, first.target_y - 6))
    assert second.x == pytest.approx(128 + math.sin(first.heading) + 3)
    assert not first.observations.any()


def test_cartpole_is_gymnasiums_step_for_step():
    scenario, rng, env = game("cartpole"), np.random.default_rng(0), gymnasium.make("CartPole-v1").unwrapped
    for seed in seeds_of(scenario, 30):
        batch = Batch(scenario, np.array([seed]), Script("idle"))
        env.reset()
        while batch.live[0]:
            env.state = batch.observe()[0, 0]  # A falling pole would magnify the last bit of a sine.
            right = int(env.state[2] + 0.3 * env.state[3] + rng.normal(0, 0.2) > 0)
            batch.step(np.array([right - 0.5]))
            assert (env.step(right)[2] or batch.field("steps")[0] == 500) != batch.live[0]
            assert batch.observe()[0, 0] == pytest.approx(env.state, abs=1e-14)
    assert scenario.max_steps == gymnasium.spec("CartPole-v1").max_episode_steps


def test_double_pole_obeys_lagranges_equations():
    masses, halves = np.array([0.1, 0.01]), np.array([0.5, 0.05])

    def rates(_, state):
        angles, spins, coupling = state[1:3], state[4:], masses * halves * np.cos(state[1:3])
        inertia = np.diag([1 + masses.sum(), *(4 / 3 * masses * halves**2)])
        inertia[0, 1:] = inertia[1:, 0] = coupling
        forces = [
            1 + masses * halves * np.sin(angles) @ spins**2,
            *(masses * halves * 9.8 * np.sin(angles) - 2e-6 * spins),
        ]
        return [*state[3:], *np.linalg.solve(inertia, forces)]

    batch = Batch(game("double-pole"), np.array([1.0]), Script("idle"))
    for _ in range(8):
        batch.step(np.array([0.1]))
    ours = [batch.field(name)[0] for name in ("x", "long_angle", "short_angle", "velocity", "long_spin", "short_spin")]
    assert ours == pytest.approx(
        solve_ivp(rates, (0, 0.16), [0, math.radians(1), 0, 0, 0, 0], rtol=1e-10, atol=1e-12).y[:, -1], rel=1e-4
    )


def test_xor_needs_all_four_patterns():
    scenario = game("xor")
    exact = layered([2, 2, 1], np.array([[40.0, 40, 40, 40, 40, -40, -20, -60, -40]]))
    assert (play(scenario, exact, 1)["solved"], scenario.fitness(play(scenario, exact, 1))) == (1, pytest.approx(16))
    either = play(scenario, linear(scenario, [80, 80, -40])[0], 1)
    assert (either["solved"], scenario.fitness(either)) == (0, pytest.approx(9))
