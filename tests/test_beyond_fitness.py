"""Archives, fronts, matches, curricula and adaptive effort."""

import re

import moocore
import numpy as np
import pytest

import neuroevo
from neuroevo.algorithms.nsga2 import by_merit, pareto_ranks
from neuroevo.engine.agent import Agent
from neuroevo.search.parts.episode_count import adapted_count, luck_in
from neuroevo.storage.run_folder import RunFolder
from tests.support import FEW, algorithm_of, history, invoke, promised, sample, tell

GRID = {"use": "map-elites", "behaviour": ["x", "y"], "cells": 16}


def statistic(run, name):
    return [row["value"] for row in RunFolder(run.folder).statistics.read() if row["name"] == name]


def resumes_exactly(config):
    whole = neuroevo.run(config | {"checkpoints": {"keep_every": 5}}, out="whole", workers=2)
    assert promised(neuroevo.resume("whole", from_generation=5, out="branch", workers=1).folder) == promised("whole")
    return whole


@pytest.mark.parametrize("algorithm", [{"use": "novelty", "behavior": ["x", "y"], "archive_size": 50}, GRID])
def test_the_hard_maze_is_solved_and_any_member_can_be_used(algorithm):
    run = neuroevo.run({"scenarios": ["maze"], "algorithm": algorithm, "target": {"solved": 1}, "budget": 250_000})
    members = neuroevo.archive(run.folder)
    assert run.stopped_by == "target"
    assert len(members) == 50 if algorithm is not GRID else len(members) == 256 * statistic(run, "coverage")[-1] > 100
    member = members[len(members) // 2]
    assert {name: neuroevo.evaluate(member.controller).metrics[name].mean for name in "xy"} == pytest.approx(
        member.values
    )
    assert "class Controller" in neuroevo.export(member.controller, out="member.py").read_text()
    assert neuroevo.replay(member.controller, out="member.png").exists()
    assert member.controller in invoke("archive", run.folder).stdout
    assert "the archive" in neuroevo.plot(run.folder, out="plot.svg").read_text()


def test_a_lucky_episode_does_not_hold_a_cell():
    search, rng = algorithm_of("map-elites", params={"behaviour": {"x": [0, 1]}, "cells": 2}), np.random.default_rng(0)
    for generation in range(60):
        search.ask()
        tell(search, rng.normal(0, 0.1, 40) + 100 * (np.arange(40) == 3) * (generation == 0), x=np.full(40, 0.2))
    assert search.archive().fitness.max() < 5


def test_novelty_archives_the_odd_one_out():
    search = algorithm_of("novelty", 25, params={"behaviour": ["x"], "neighbours": 3})
    search.ask()
    tell(search, -np.arange(25), x=np.append(np.linspace(0, 1, 24), 9))
    assert search.archive().values.tolist() == [[9]]


def test_ranks_agree_with_moocore_and_with_their_definition():
    values = np.random.default_rng(0).integers(6, size=(80, 3)).astype(float)
    ranks, dominates = pareto_ranks(values), (values[:, None] >= values).all(2) & (values[:, None] > values).any(2)
    assert ranks.tolist() == moocore.pareto_rank(-values).tolist()
    assert ranks.tolist() == [ranks[beaten_by].max(initial=-1) + 1 for beaten_by in dominates.T]
    assert by_merit(np.array([[0, 9.0], [1, 8], [1.1, 7.9], [5, 5], [9, 0], [0, 0]])).tolist() == [0, 4, 3, 2, 1, 5]


def test_a_front_trades_hits_against_links():
    entry = {"params": {"inputs": "world"}, **FEW}
    run = neuroevo.run({"scenarios": {"gunner": entry}, "algorithm": {"use": "nsga2", "objectives": ["hit", "-links"]}})
    hits = [one.values["hit"] for one in sorted(neuroevo.archive(run.folder), key=lambda one: one.values["links"])]
    assert (len(hits) > 2, hits) == (True, sorted(hits))
    assert statistic(run, "hypervolume")[-1] > statistic(run, "hypervolume")[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algorithm": {"use": "novelty", "behaviour": ["x", "z"]}}, "'z' is not a metric"),
        ({"algorithm": {"use": "nsga2", "objectives": ["fitness", "-link"]}}, "Did you mean 'links'?"),
        ({"algorithm": GRID | {"behaviour": {"x": [5, 5]}}}, "the range of 'x' is empty"),
        ({"algorithm": GRID | {"cells": 100_000}}, "too large for memory"),
        ({"scenarios.maze.opponent": "self"}, "maze has only one side"),
        ({"scenarios.maze.stages": [{"until": {"hit": 1}}, {}]}, "not 'hit'"),
    ],
)
def test_bad_input_is_named(settings, message):
    with pytest.raises(neuroevo.InputError, match=re.escape(message)):
        neuroevo.run({"scenarios": ["maze"]}, settings=settings)


def test_self_play_never_meets_the_script_and_resumes_exactly(monkeypatch):
    entry = {"opponent": "self", "episodes": 8, "validation_episodes": 48, "test_episodes": 64}
    run = resumes_exactly({"scenarios": {"pong-duel": entry}, "population": 24, "generations": 16})
    champion = run.champions["pong-duel"]
    against = {
        one: neuroevo.evaluate(champion, episodes=64, opponent=one).metrics["score"]
        for one in ("self", "scripted:idle")
    }
    assert against["scripted:idle"].low > against["self"].high
    assert "who beats whom" in neuroevo.plot("whole", out="plot.svg").read_text()
    monkeypatch.setattr("neuroevo.scenarios.pong.duel.PongDuel.scripted", {})
    assert promised(neuroevo.run("whole/config.yaml", out="unscripted").folder) == promised("whole")


def test_a_match_in_plain_python_seats_two_controllers():
    def margin(player, opponent):
        result = neuroevo.evaluate(
            f"scripted:{player}", scenario=sample("Auction"), opponent=f"scripted:{opponent}", workers=1
        )
        return result.metrics["margin"].mean

    assert (margin("high", "idle"), margin("idle", "high"), margin("high", "high")) == (1, -1, 0)


def test_stages_change_the_training_and_validation_uses_the_last():
    stages = [
        {"params": {"max_wind": 0}, "until": {"hit": 0.5}},
        {"params": {"max_wind": 4}, "until": {"generation": 9}},
        {},
    ]
    config = {"scenarios": {"intercept": FEW | {"stages": stages}}, "population": 30, "generations": 12}
    run = resumes_exactly(config)
    reached = statistic(run, "stage")
    assert (reached == sorted(reached), reached[7], reached[8]) == (True, 2, 3)
    assert neuroevo.evaluate(run.champions["intercept"], episodes=32).metrics == run.scores["intercept"][0].metrics
    assert "a new stage begins" in neuroevo.plot("whole", out="plot.svg").read_text()


def test_auto_episodes_rise_with_luck_and_fall_without():
    luck = np.random.default_rng(0).normal(size=(200, 8))
    assert adapted_count(8, luck_in(luck + np.arange(200)[:, None]), 1e9) < 8 < adapted_count(8, luck_in(luck), 1e9)
    assert luck_in(np.arange(200)[:, None] + 50.0 * np.arange(8)) == pytest.approx(0)  # A hard episode is no luck.
    resumes_exactly({"scenarios": {"intercept": FEW | {"episodes": "auto"}}, "population": 20, "generations": 10})


@pytest.mark.parametrize("recurrent", [False, True])
def test_neat_cma_grows_without_changing_behaviour(recurrent):
    rows, search = np.random.default_rng(0).normal(size=(5, 3)), algorithm_of("neat-cma", feed_forward=not recurrent)
    for _ in range(20):
        tell(search, search.ask().links["weight"].reshape(search.population, -1).sum(axis=1))

    def outputs():
        agent = Agent(search.encoding.decode(search.favourite()), "abc", "xy")
        return [agent(row) for row in rows]

    before, size = outputs(), len(search.strategy.mean)
    search._grow(3)
    assert (outputs() == before, len(search.strategy.mean) >= size + 18) == (True, True)


def test_neat_cma_finds_the_hidden_nodes_that_a_task_needs_and_drops_useless_inputs():
    rows, search = np.random.default_rng(0).uniform(-1, 1, (200, 6)), neuroevo.Search(6, 1, "neat-cma")
    for _ in range(900):
        search.tell(-np.mean((search.ask().activate(rows)[:, :, 0] - rows[:, 0] * rows[:, 1]) ** 2, axis=1))
    assert search.best_fitness > -0.01 > -np.var(rows[:, 0] * rows[:, 1])
    genome, _ = neuroevo.load_genome(search.save_best("best.json"))
    used = [sum(source == -1 - index for source, _ in genome.connections) for index in range(6)]
    assert min(used[:2]) > np.mean(used[2:])


def test_neat_cma_resumes_exactly_across_changes_of_topology():
    config = {"scenarios": {"cartpole": FEW}, "algorithm": {"use": "neat-cma", "population": 8}, "generations": 90}
    links = [row["links"] for row in history(resumes_exactly(config).folder)]
    assert len(set(links)) > 1


def test_neat_adapts_its_steps_unless_the_config_sets_them():
    config = {"scenarios": {"gunner": FEW}, "generations": 25}
    assert statistic(neuroevo.run(config, out="free"), "step_size")[-1] < 0.8
    assert statistic(neuroevo.run(config | {"neat": {"weight_mutate_power": 0.3}}, out="set"), "step_size") == []
