"""What every algorithm must do. A user's own is held to the same."""

import re
import signal
from pathlib import Path

import numpy as np
import pytest

import neuroevo
from neuroevo.algorithms.contract import ALGORITHMS
from tests.support import (
    FEW,
    ROOT,
    history,
    promised,
    sample,
    small,
    start,
    wait_for,
    write_config,
)

OWN = f"{ROOT / 'examples/own_algorithm.py'}:CrossEntropy"
NEEDS = {
    "novelty": {"behaviour": ["steps"], "fitness_share": 0.7},
    "map-elites": {"behaviour": {"steps": [0, 500]}, "cells": 8},
    "cma-mae": {"behaviour": {"steps": [0, 500]}, "cells": 8},
}
EVERY = [{"use": name, **NEEDS.get(name, {})} for name in (*ALGORITHMS.built_in, OWN)]
every_algorithm = pytest.mark.parametrize("algorithm", EVERY, ids=lambda entry: entry["use"].rpartition(":")[2])


def cartpole(algorithm, **settings):
    return {"scenarios": {"cartpole": dict(FEW)}, "population": 20, "algorithm": algorithm} | settings


@every_algorithm
def test_it_improves_within_its_budget(algorithm, with_final_plot):
    result = neuroevo.run(cartpole(algorithm, budget=6000))
    rows = history(result.folder)
    assert (result.stopped_by, result.plot.exists()) == ("budget", True)
    assert 5000 < rows[-1]["episodes"] <= 6000
    assert result.scores["cartpole"][0].metrics["steps"].mean > 5 * rows[0]["mean"]
    if algorithm["use"] != "random":  # It finds better ones, and breeds from none.
        assert np.mean([row["mean"] for row in rows[-10:]]) > 3 * rows[0]["mean"]


@every_algorithm
def test_kills_branches_and_back_ends_change_no_byte(algorithm, cluster):
    config = cartpole(algorithm, generations=12, checkpoints={"keep_every": 4})
    config["scenarios"]["cartpole"]["fitness"] = sample("waits_if_asked")
    whole = promised(neuroevo.run(config, out="threads", workers=2).folder)
    for name, engine in (("processes", {"backend": "processes"}), ("dask", {"address": cluster.address})):
        assert promised(neuroevo.run(config | {"engine": engine}, out=name).folder) == whole
    assert promised(neuroevo.resume("threads", from_generation=4, out="branch").folder) == whole

    Path("wait").touch()
    process = start("run", write_config(config), "--out", "killed")
    wait_for(Path("waiting").exists)
    process.kill()
    process.communicate()
    Path("wait").unlink()
    assert (process.returncode, history("killed")[-1]["generation"] < 11) == (-signal.SIGKILL, True)
    assert promised(neuroevo.resume("killed").folder) == whole


@every_algorithm
def test_it_works_through_search_and_is_saved_exactly(algorithm):
    rows = np.random.default_rng(0).normal(size=(9, 2))

    def advance(search, generations):
        for _ in range(generations):
            outputs = search.ask().activate(rows)[:, :, 0]
            search.tell(-np.abs(outputs - np.tanh(rows[:, 0])).mean(axis=1), {"steps": 250 + 250 * outputs[:, 0]})
        return search

    search = advance(neuroevo.Search(2, 1, algorithm, population=20), 1)
    first = search.best_fitness
    advance(search, 5).ask()
    loaded = neuroevo.Search.load(
        search.save("search.npz"), **{"algorithm": algorithm} if algorithm["use"] == OWN else {}
    )
    assert advance(loaded, 25).ask().activate(rows).tolist() == advance(search, 25).ask().activate(rows).tolist()
    assert search.best_fitness > first
    assert -np.mean([abs(search.best(row)[0] - np.tanh(row[0])) for row in rows]) == pytest.approx(search.best_fitness)


@pytest.mark.parametrize("name", ["cmaes", "mutation", "neat", "neat-cma"])
def test_generalists_warm_starts_and_single_precision(name):
    config = small(mode="generalist", algorithm=name, fixed_episodes=True, precision="single")
    earlier = neuroevo.run(config, out="earlier")
    later = neuroevo.run(config | {"warm_start": "earlier", "generations": 1}, out="later")
    assert history(later.folder)[0]["overall_best"] > history(earlier.folder)[0]["overall_best"]
    champion = earlier.champions["generalist"]
    assert '"precision": "single"' in champion.read_text()
    assert neuroevo.evaluate(champion, scenario="pong", episodes=32).metrics == earlier.scores["pong"][0].metrics


def test_any_algorithms_are_compared_under_one_budget_without_neat(without_report):
    config = cartpole("cmaes", budget=1500, comparators=["mutation", OWN, "neat"], seeds=1)
    results = neuroevo.compare(config).results
    assert [one.method for one in results] == ["cmaes", "mutation", "CrossEntropy", "neat"]
    assert all(1300 < one.episodes <= 1500 for one in results)
    rows = neuroevo.sweep(config, vary={"algorithm": ["random", "mutation"]}, settings={"comparators": []}).rows
    assert [1300 < row.episodes <= 1500 for row in rows] == [True, True]


@pytest.mark.parametrize(
    ("algorithm", "message"),
    [
        ("cmeas", "unknown algorithm 'cmeas'. Did you mean 'cmaes'?"),
        ({"use": "cmaes", "rate": 1}, "algorithm.rate: unknown key"),
        ({"use": "neat", "elitism": 1}, "Put it under `neat`"),
        (sample("Guess"), "must be a subclass of neuroevo.Algorithm"),
    ],
)
def test_a_wrong_algorithm_or_setting_is_named(algorithm, message):
    with pytest.raises(neuroevo.InputError, match=re.escape(message)):
        neuroevo.run(cartpole(algorithm))


def test_resuming_with_another_algorithm_is_refused(finished):
    with pytest.raises(neuroevo.InputError, match=r"from neat to cmaes.*warm_start"):
        neuroevo.resume(finished.folder, out="other", settings={"algorithm": "cmaes"})


def test_an_algorithm_that_holds_what_no_checkpoint_can_is_told_so():
    with pytest.raises(neuroevo.InputError, match="`generator` holds a Random"):
        neuroevo.run(small("xor", algorithm=sample("Unstorable")))
