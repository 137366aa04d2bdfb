import csv
from pathlib import Path

import pytest

import neuroevo
from tests.support import FEW, invoke, small, start, wait_for, write_config


def test_a_sweep_of_a_fixed_controller_is_tidy():
    grid = [
        "scenarios.intercept.params.sectors=3,5,9,17",
        "scenarios.intercept.params.max_wind=0,4,8,12",
        "controller=scripted:table",
    ]
    invoke(
        "sweep",
        write_config(small("intercept")),
        *(word for text in grid for word in ("--vary", text)),
        "--out",
        "swept",
    )
    rows = list(csv.DictReader(Path("swept/sweep.csv").read_text().splitlines()))
    expected = neuroevo.evaluate(
        "scripted:table", scenario="intercept", episodes=32, params={"sectors": 3, "max_wind": 12}
    )
    assert (len(rows), float(rows[3]["hit"])) == (16, expected.metrics["hit"].mean)
    assert Path("swept/sweep.png").exists()


def test_a_killed_sweep_continues_without_redoing_finished_work():
    config = write_config(
        small("pong", generations=25, seeds=2, sweep={"controller": ["neat", "random"], "neat.elitism": [0, 3]})
    )
    process = start("sweep", config, "--out", "cut")
    wait_for(lambda: len(list(Path("cut/trials").glob("*/history.csv"))) >= 3)
    process.kill()
    process.communicate()
    done = {
        file: file.stat().st_mtime_ns
        for marker in Path("cut/trials").glob("*/.finished")
        for file in marker.parent.rglob("*")
    }
    continued, whole = neuroevo.sweep(config, out="cut"), neuroevo.sweep(config, out="whole")
    assert done
    assert done == {file: file.stat().st_mtime_ns for file in done}
    assert [(row.values, row.seed, row.metrics) for row in continued.rows] == [
        (row.values, row.seed, row.metrics) for row in whole.rows
    ]
    assert neuroevo.sweep(config, out="cut").rows == continued.rows


def test_one_sweep_gives_verdicts_success_rates_a_figure_and_a_table():
    config = {"scenarios": {"cartpole": FEW}, "population": 20, "generations": 15, "target": {"steps": 400}}
    sweep = neuroevo.sweep(config, vary={"neat.crossover": [False], "neat.weight_max_value": [30, 0]}, seeds=5)
    good, bad = sweep.arms
    assert [(arm.label, arm.verdict, arm.successes) for arm in sweep.arms] == [
        ("weight_max_value=30", "best on validation", 5),
        ("weight_max_value=0", "worse", 1),
    ]
    assert (good.episodes_to_target, bad.episodes_to_target) == pytest.approx((good.episodes, 5 * bad.episodes))
    assert r"weight\_max\_value & steps {[}95\%{]} & on target" in (sweep.folder / "sweep.tex").read_text()
    assert sweep.to_frame().groupby("neat.weight_max_value")["steps"].mean()[30] == pytest.approx(good.score.mean)
    assert "<img" in sweep._repr_html_()
    runs = sorted(path.parent for path in sweep.folder.glob("trials/*/config.yaml"))
    labels = neuroevo.plot(runs, out="plot.svg", x="steps").read_text()
    assert ("weight_max_value=0.0 (5 seeds)" in labels, "<!-- steps -->" in labels) == (True, True)
