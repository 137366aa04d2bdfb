"""Comparisons and sweeps by QD score and coverage."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import neuroevo
from neuroevo.algorithms.cells import Cells
from neuroevo.config.experiment import prepare
from neuroevo.config.raw_config import read_config
from neuroevo.reporting.archive_tables import archive_tables
from neuroevo.studies.archive_summary import Entrant, summarise_archives
from neuroevo.studies.archive_trial import ArchiveTrial, ScoredMembers
from neuroevo.studies.trial import Trial
from tests.support import FEW

HALVES = Cells(["x"], [(0.0, 1.0)], side=2, count=2)
QUARTERS = Cells(["x"], [(0.0, 1.0)], side=4, count=4)
GRID = {"behaviour": {"steps": [0, 500]}, "cells": 10}


def entrant(method, training, fresh=None, cells=HALVES, **entry):
    """Members are pairs of a behaviour and a fitness. Five seeds differ a little in their fitness."""

    def scored(members, seed):
        return ScoredMembers([fitness + seed / 100 for _, fitness in members], [[x] for x, _ in members])

    archives = [ArchiveTrial(cells, scored(training, seed), scored(fresh or training, seed), 8) for seed in range(5)]
    (problem,) = prepare(read_config({"scenarios": {"xor": entry}})).problems
    return Entrant(method, problem, [Trial("", {}, 0, False, archive=archive) for archive in archives])


def test_luck_is_taken_back_and_all_count_from_one_offset():
    lucky = entrant("lucky", training=[(0.1, 9), (0.9, 9)], fresh=[(0.2, -2), (0.3, 1)])
    steady = entrant("steady", training=[(0.1, 3), (0.9, 3)])
    first, second = summarise_archives([lucky, steady])
    assert (first.offset, second.offset) == (-2, -2)
    assert (first.training_qd_score, first.training_coverage) == (pytest.approx(22.04), 1)
    assert (first.qd_score.mean, first.coverage.mean) == (pytest.approx(3.02), 0.5)
    assert second.qd_score.mean == pytest.approx(10.04)
    assert [(one.qd_verdict, one.coverage_verdict) for one in (first, second)] == [("reference",) * 2, ("better",) * 2]
    # A sweep chooses by training, and never by the test episodes.
    assert [one.qd_verdict for one in summarise_archives([steady, lucky], against_best=True)] == ["better", "reference"]


def test_a_scale_fixes_the_offset():
    (result,) = summarise_archives([entrant("one", [(0.1, -5), (0.9, 3)], scale=[1, 10])])
    assert (result.offset, result.qd_score.mean) == (1, pytest.approx(2.02))


def test_more_cells_earn_nothing_and_other_behaviours_are_kept_apart():
    fine = entrant("fine", [(0.1, 1), (0.3, 2), (0.6, 2), (0.9, 1)], cells=QUARTERS)
    coarse = entrant("coarse", [(0.3, 2), (0.6, 2)])
    other = entrant("other", [(0.3, 50)], cells=replace(HALVES, names=["y"]))
    results = summarise_archives([fine, other, coarse])
    assert [(one.method, one.group, one.cells) for one in results] == [
        ("fine", 0, 2),
        ("coarse", 0, 2),
        ("other", 1, 2),
    ]
    assert results[0].per_seed == results[1].per_seed
    names = [[row[0] for row in table.rows] for table in archive_tables(results)]
    assert names == [["fine (other cells)", "coarse"], ["other"]]


@pytest.fixture
def without_pictures(monkeypatch):
    monkeypatch.setattr("neuroevo.reporting.comparison._exhibits", lambda *_: {})
    monkeypatch.setattr("neuroevo.reporting.comparison._save_figure", lambda *_: b"")
    monkeypatch.setattr("neuroevo.reporting.sweep.save", lambda *_, **__: None)


def test_a_comparison_plays_every_member_again_and_reports_it(without_pictures):
    config = {
        "scenarios": {"cartpole": FEW | {"episodes": 1, "test_episodes": 6, "normalise": True}},
        "algorithm": {"use": "cma-mae", **GRID},
        "comparators": {"map-elites": GRID, "random": {}},
        "population": 20,
        "budget": 300,
        "seeds": 1,
    }
    comparison = neuroevo.compare(config)
    ours, theirs = comparison.archives
    assert (ours.method, theirs.method, ours.episodes) == ("cma-mae", "map-elites", 6)

    (run,) = comparison.folder.glob("trials/*-run-*")
    members = neuroevo.archive(run)
    steps = np.array([neuroevo.evaluate(one.controller, episodes=6).metrics["steps"].mean for one in members])
    fittest = pd.Series(steps).groupby(np.minimum(steps // 50, 9)).max()
    assert (ours.qd_score.mean, ours.coverage.mean) == pytest.approx((fittest.sum(), len(fittest) / 10))
    assert ours.training_qd_score == pytest.approx(sum(one.fitness for one in members))
    assert ours.training_qd_score != pytest.approx(ours.qd_score.mean)

    assert "archives of 10 cells over steps" in (comparison.folder / "report.html").read_text()
    assert pd.read_csv(comparison.folder / "archives.csv")["qd_score"][1] == pytest.approx(theirs.qd_score.mean)

    # Release 1.1 kept no archives in its trials.
    for file in comparison.folder.glob("trials/*.result.json"):
        stored = json.loads(file.read_text())
        stored["trial"].pop("archive", None)
        file.write_text(json.dumps(stored))
    assert neuroevo.compare(config).archives == comparison.archives


@pytest.mark.parametrize("more", [{}, {"encoding": "hyperneat"}], ids=["direct", "hyperneat"])
def test_a_sweep_compares_its_points_archives(more, without_pictures):
    algorithm = {"use": "cma-mae", "behaviour": {"x": [0, 200], "y": [0, 200]}, "cells": 4}
    config = {"scenarios": ["maze"], "algorithm": algorithm, "population": 20, "budget": 100, "seeds": 1} | more
    sweep = neuroevo.sweep(config, vary={"algorithm.use": ["cma-mae", "map-elites"]})
    assert [one.method for one in sweep.archives] == ["cma-mae", "map-elites"]
    # The maze has no noise, so fresh episodes change nothing.
    assert all(0 < one.qd_score.mean == pytest.approx(one.training_qd_score) for one in sweep.archives)
    assert "QD score" in (sweep.folder / "sweep.tex").read_text()
