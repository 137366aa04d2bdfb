"""PPO in studies, on each kind of scenario."""

import json
import runpy
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import neuroevo
from neuroevo.compat.practice import TaskPractice
from neuroevo.config.raw_config import read_config
from neuroevo.scenarios.slime import Slime
from neuroevo.studies.compare import plan_from_config
from tests.scenarios.gym.support import DOORS, OWN

HERE = Path(__file__)
FEW = {"episodes": 1, "validation_episodes": 4, "test_episodes": 8}


class Pointing(neuroevo.PythonScenario):
    """Two agents each point at a target three times. The score is told only at the end."""

    agents = 2
    observations = ["target"]
    actions = ["point"]
    metrics = ["closeness"]

    class Params(neuroevo.Settings):
        sign: float = 1
        failure_rate: float = 0

    def play(self, act, rng):
        if rng.random() < self.params.failure_rate:
            raise RuntimeError("the rig is stuck")
        targets = rng.uniform(-0.8, 0.8, (3, 2))
        misses = [
            act([1000 + 50 * row[agent]], agent)[0] - self.params.sign * row[agent]
            for row in targets
            for agent in (0, 1)
        ]
        return {"closeness": 1 - np.abs(misses).mean()}


POINTING = f"{HERE}:Pointing"


def steps_per_reward(metrics):
    """It divides by zero before the first reward, and culls the episodes that are short."""
    return -np.inf if metrics["steps"] < 12 else metrics["steps"] ** 2 / metrics["reward"]


def eval_genome(genome, config):
    return 0


def config_of(use, budget, ppo=None, entry=None, **settings):
    """The config's own algorithm stops at once, and leaves the time to its rival."""
    return {
        "scenarios": {"game": {"use": use} | FEW | (entry or {})},
        "algorithm": {"use": "cmaes", "population": 4},
        "generations": 1,
        "seeds": 1,
        "budget": budget,
        "comparators": {"ppo": {"layers": [8], "epochs": 3} | (ppo or {})},
        "page": False,
    } | settings


def trained(config, out="study", workers=1):
    with mock.patch("neuroevo.reporting.sweep.write_sweep"):  # Its figure takes longer than these runs.
        (row,) = neuroevo.sweep(config, vary={"controller": ["ppo"]}, out=out, workers=workers).rows
    return row


@pytest.fixture
def batches(monkeypatch):
    """Each batch's experience and rewards."""
    seen = []
    play = TaskPractice.play

    def watched(*arguments):
        seen.append(play(*arguments))
        return seen[-1]

    monkeypatch.setattr(TaskPractice, "play", watched)
    return seen


@pytest.fixture(scope="module")
def cartpole(tmp_path_factory):
    config = config_of("cartpole", {"steps": 40_000}, {"layers": [16], "epochs": 5})
    return trained(config, tmp_path_factory.mktemp("cartpole"))


def test_it_learns_to_balance_and_is_saved_as_it_was_validated(cartpole):
    assert cartpole.metrics["steps"] > 200  # Doing nothing lasts about 10.
    assert neuroevo.evaluate(cartpole.controller, episodes=8).metrics["steps"].mean == cartpole.metrics["steps"]
    exported = runpy.run_path(neuroevo.export(cartpole.controller, out="exported.py"))["Controller"]()
    observation = [0.1, -0.2, 0.05, 0.3]
    assert exported(observation) == pytest.approx(neuroevo.load(cartpole.controller)(observation))


@pytest.mark.parametrize(
    "algorithm", [{"use": "neat-cma"}, {"use": "cmaes", "spread": 0.01}, {"use": "pgpe", "radius": 0.1}], ids=str
)
def test_its_file_warm_starts_evolution(cartpole, algorithm):
    config = {"scenarios": {"cartpole": FEW}, "generations": 1, "population": 4, "page": False}
    run = neuroevo.run(config | {"algorithm": algorithm, "warm_start": [cartpole.controller]})
    assert run.scores["cartpole"][0].metrics["steps"].mean > 200


@pytest.mark.parametrize("unit", ["steps", "episodes"])
def test_it_spends_its_budget_and_no_more_and_repeats_exactly(unit, batches):
    amount = {"steps": 12_000, "episodes": 600}[unit]
    config = config_of("gunner", {unit: amount})
    first = Path(trained(config, "first").controller)
    spent = json.loads(first.with_suffix(".result.json").read_text())["trial"][unit]
    assert 0.9 * amount < spent <= amount
    assert spent > sum(getattr(experience, unit) for experience, _ in batches) > 0.7 * amount
    assert first.read_bytes() == Path(trained(config, "second").controller).read_bytes()


def test_a_batch_beyond_the_budget_and_a_setting_without_effect_are_named(caplog):
    row = trained(config_of("cartpole", {"steps": 500}, {"batch": 2000, "levels": 2, "deviation": 0.1}))
    trial = json.loads(Path(row.controller).with_suffix(".result.json").read_text())["trial"]
    assert "times the budget" in trial["remark"]
    assert "`deviation` has no effect on cartpole" in caplog.text


def test_it_stops_at_the_target_and_on_a_budget_of_seconds():
    assert trained(config_of("cartpole", 1500, target={"steps": 5})).episodes < 300
    assert trained(config_of("cartpole", {"seconds": 0.05})).episodes > 0


def test_a_plain_game_is_learnt_from_its_final_score_through_its_stages_whatever_the_workers():
    stages = [{"params": {"sign": -1}, "until": {"generation": 1}}, {"params": {"sign": 1}}]
    config = config_of(POINTING, {"steps": 6000}, {"rate": 0.02}, {"stages": stages, "normalise": True})
    row = trained(config)
    assert row.metrics["closeness"] > 0.8  # Pointing straight ahead gets 0.6.
    short = config | {"budget": {"steps": 1000}}
    alone = Path(trained(short, "alone").controller).read_bytes()
    assert Path(trained(short, "shared", workers=2).controller).read_bytes() == alone


def test_episodes_that_fail_are_left_out_under_a_guard(batches):
    entry = {"params": {"failure_rate": 0.2}, "on_error": "cull"}
    trained(config_of(POINTING, 20, {"batch": 180}, entry))
    experience, _ = batches[0]
    assert experience.episodes > experience.steps / 6 >= 30


def test_it_never_chooses_what_a_mask_forbids(batches):
    trained(config_of(DOORS, {"steps": 600}))
    experience, rewards = batches[0]
    assert not experience.allowed.all()
    assert not experience.draws[~experience.allowed].any()
    assert (rewards == 1).all()


@pytest.mark.parametrize(
    ("use", "entry"),
    [
        ("gym:CartPole-v1", {}),
        (
            "gym:Pendulum-v1",
            {"params": {"max_episode_steps": 20}, "wrappers": [{"use": "gymnasium.wrappers:ClipAction"}]},
        ),
        (f"pettingzoo:{OWN}", {"params": {"max_episode_steps": 5}}),
        ("pettingzoo:mpe2.simple_speaker_listener_v4", {"params": {"max_cycles": 5}}),
    ],
    ids=["twin", "box", "unlike agents", "unlike choices"],
)
def test_an_environments_rewards_are_its_own(use, entry, batches):
    trained(config_of(use, {"steps": 100}, {"batch": 100 if "v1" not in use else 300}, entry))
    experience, rewards = batches[0]
    so_far = experience.measures[0, :-1]
    assert experience.ended.any()
    assert (so_far + rewards)[experience.ended] == pytest.approx(experience.final_measures[0])
    assert (so_far + rewards)[~experience.ended] == pytest.approx(experience.measures[0, 1:][~experience.ended])


def test_a_fitness_that_culls_or_has_no_value_yet_still_gives_rewards(batches):
    trained(config_of("gym:CartPole-v1", {"steps": 100}, {"batch": 1000}, {"fitness": f"{HERE}:steps_per_reward"}))
    experience, rewards = batches[0]
    is_culled = experience.final_measures[-1] < 12
    assert is_culled.any()
    assert (rewards[experience.ended][is_culled] < 0).all()
    assert (rewards[experience.ended][experience.final_measures[-1] > 12] == 1).all()


def test_in_self_play_it_meets_only_networks(batches, monkeypatch):
    opponents = []
    against = Slime.against
    monkeypatch.setattr(Slime, "against", lambda game, opponent: opponents.append(opponent) or against(game, opponent))
    trained(config_of("slime", {"steps": 12_000}, {"batch": 1024, "levels": None}, {"opponent": "self"}))
    learnt = [one for one in opponents if not isinstance(one, str) and one.sizes()[0][0] == 8 + 3]
    assert len(learnt) >= len(batches) > 1


@pytest.mark.parametrize(
    ("entry", "ppo", "message"),
    [
        ({"use": "dataset", "params": {"file": "rows.csv", "predict": "y"}}, {}, "is answered in one step"),
        (
            {"use": "eval-genome", "fitness": f"{HERE}:eval_genome", "params": {"num_inputs": 1, "num_outputs": 1}},
            {},
            "is a fitness function",
        ),
        ({"use": DOORS}, {"levels": 3}, "`levels` divides actions"),
    ],
    ids=["table", "function", "levels"],
)
def test_what_it_cannot_do_is_refused_before_any_work(entry, ppo, message):
    Path("rows.csv").write_text("x,y\n" + "".join(f"{row},{row / 7}\n" for row in range(40)))
    config = config_of("", 10_000, ppo) | {"scenarios": {"game": entry}}
    with pytest.raises(neuroevo.InputError, match=f"comparators.ppo.*{message}"):
        neuroevo.compare(config, out="study")
    assert not Path("study").exists()


def test_it_says_that_its_network_has_no_memory(caplog):
    plan_from_config(read_config(config_of("cartpole", 30, network="recurrent")))
    assert "ppo trains a feed-forward network" in caplog.text
