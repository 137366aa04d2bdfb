"""Small decisions that, made the wrong way, would still give a plausible run."""

import numpy as np
import pytest
from scipy import stats

import neuroevo
from neuroevo.algorithms.contract import Scores
from neuroevo.algorithms.neat_cma.algorithm import NeatCma
from neuroevo.algorithms.neat_cma.starts import Starts
from neuroevo.storage.run_folder import RunFolder
from neuroevo.studies import statistics
from tests.support import FEW, algorithm_of, history, promised, small, tell

pytestmark = pytest.mark.usefixtures("without_final_plot")


def test_the_search_goes_on_with_its_best_start():
    starts = Starts(left=2)
    for fitness in (1, 3, 2):
        starts.note(np.full(4, fitness))
        chosen = starts.end({"fitness": fitness}, patience=1)
    assert chosen == {"fitness": 3}


@pytest.mark.parametrize(("luck", "held"), [(0.9, True), (0.1, False)])
def test_steps_are_held_up_under_much_luck_and_then_let_go(luck, held):
    search, steps = algorithm_of("neat-cma", inputs=1, outputs=1, params={"hidden": 0}), []
    for _ in range(40):
        genes = search.ask()
        fitness = -(genes.links["weight"] ** 2) - genes.nodes["bias"] ** 2
        search.tell(Scores(fitness, {}, np.ones(len(fitness), bool), luck))
        steps.append(search.statistics()["step_size"])
    assert (min(steps[:20]) > 0.079, steps[-1] < 0.02) == (held, True)


@pytest.mark.parametrize(("episodes", "measured"), [("auto", True), (8, False)])
def test_an_algorithm_is_told_the_luck_that_auto_episodes_measure(monkeypatch, episodes, measured):
    told, original = [], NeatCma.tell
    monkeypatch.setattr(NeatCma, "tell", lambda self, scores: (told.append(scores.luck), original(self, scores)))
    neuroevo.run(small(algorithm="neat-cma", scenarios={"intercept": FEW | {"episodes": episodes}}))
    assert (0 < max(told) <= 1) == measured


def test_nsga2_breeds_more_from_better_ranks_and_copies_the_better_parent():
    search = algorithm_of("nsga2", 400, params={"objectives": ["fitness", "x"]})
    search.ask()
    first = search.genealogy().keys
    tell(search, np.arange(400), x=np.arange(400.0))
    search.ask()
    fitter, other = np.searchsorted(first, search.genealogy().parents[200:]).T
    assert ((fitter >= other).all(), np.mean([fitter, other]) > 320) == (True, True)


def test_a_cell_goes_to_its_fittest():
    search = algorithm_of("map-elites", params={"behaviour": {"x": [0, 1]}, "cells": 2})
    search.ask()
    tell(search, np.arange(40), x=np.tile([0.2, 0.8], 20))
    assert sorted(search.archive().fitness) == [38, 39]


def test_of_equals_the_earlier_stays_champion():
    search = neuroevo.Search(2, 1, "random", population=5)
    outputs = []
    for _ in range(3):
        search.ask()
        search.tell(np.ones(5))
        outputs.append(search.best([0.1, 0.2])[0])
    assert len(set(outputs)) == 1


def test_test_episodes_decide_nothing_and_validation_episodes_only_the_champion():
    def run(name, **changes):
        return neuroevo.run(small(scenarios={"cartpole": FEW | {"normalise": True} | changes}), out=name).folder

    first, more_tests, more_checks = run("a"), run("b", test_episodes=7), run("c", validation_episodes=5)
    assert promised(first) == promised(more_tests)
    assert [row["mean"] for row in history(first)] == [row["mean"] for row in history(more_checks)]


@pytest.mark.parametrize("budget", [700, 900, 1100])
def test_the_last_validation_is_within_the_budget(budget):
    config = small(scenarios={"cartpole": FEW | {"validation_episodes": 200}}, candidates=1, generations=99)
    assert budget - 280 < history(neuroevo.run(config | {"budget": budget}).folder)[-1]["episodes"] <= budget


@pytest.mark.parametrize(("distance", "stopped_by"), [(1000, "target"), (0.001, "generations")])
def test_where_lower_is_better_a_target_is_a_ceiling(distance, stopped_by):
    config = small(scenarios=["boxes"], encoding="hyperneat", generations=2, target={"error": distance})
    assert neuroevo.run(config).stopped_by == stopped_by


def test_with_episodes_that_never_vary_the_interval_is_students():
    seeds = np.array([1.0, 2, 3, 4, 5])
    interval = statistics.mean(*statistics.resample([np.tile(seeds[:, None], 10)]))
    assert interval[1:] == pytest.approx(stats.ttest_1samp(seeds, 0).confidence_interval(), abs=0.1)
    assert statistics._widening(3) == pytest.approx(4.303 / 1.96 * 1.5**0.5, rel=1e-3)


def test_the_rows_before_a_generation_leave_it_out(finished):
    assert {row[0] for row in RunFolder(finished.folder).history.rows_before(2)} == {"0", "1"}
