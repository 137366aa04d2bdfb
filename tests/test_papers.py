"""Sweeps' verdicts, figures, pages, tuning, tracking and notebooks."""

import shutil
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import neuroevo
from neuroevo.reporting.network_drawing import NetworkDrawing, _curve
from neuroevo.reporting.tables import TextTable, latex
from neuroevo.storage.saved_controller import read_controller
from tests.support import FEW, ROOT, history, invoke, program, promised, small, start, wait_for, write_config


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


def test_users_text_stays_text_in_latex():
    assert r"\textbackslash{}input\{x\} \& 5\% & $-$1.5 \\" in latex(
        [TextTable("t", "ab", [(r"\input{x} & 5%", "-1.5")])]
    )


@pytest.mark.parametrize("name", ["pong", "patrol", "slime"])
def test_no_link_passes_through_another_node(name):
    saved = read_controller(ROOT / "populations" / f"{name}.json")
    binding = saved.scenarios[name]
    layout = NetworkDrawing(saved.controller(name).networks(), binding.observations, binding.actions).layout
    scale = np.array([layout.columns - 1, layout.rows])
    for link, route in layout.routes.items():
        others = np.array([place for node, place in layout.places.items() if node not in link])
        curve = np.vstack([np.linspace(*pair, 5) for pair in pairwise(_curve(route, 0.3 / scale[0]))])
        assert np.abs((curve[:, None] - others) * scale / (0.05, 0.2)).max(axis=2).min() > 1


def test_a_runs_page_stands_alone_and_its_command_repeats_the_run():
    run = neuroevo.run(small("cartpole", page=True, name="<i>mine"))
    shutil.copy(run.folder / "report.html", "moved.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        page.goto(Path("moved.html").resolve().as_uri())
        assert page.eval_on_selector_all("img", "all => all.map(one => one.naturalWidth > 200)") == [True] * 3
        assert page.locator("i").count() == 0
        command = page.locator("pre").first.inner_text().split()
    invoke(*command[1:])
    assert promised(command[-1]) == promised(run.folder)


def test_tune_finds_the_better_setting_prunes_and_survives_a_kill():
    config = {"scenarios": {"gunner": FEW}, "population": 16, "generations": 20}
    config |= {"tune": {"algorithm.spread": {"low": 0.3, "high": 300}, "algorithm.power": [0.1, 100]}}
    config["algorithm"] = {"use": "mutation", "spread": 300, "power": 100}
    whole = neuroevo.tune(config, trials=40, out="whole")
    assert (whole.settings["algorithm.spread"] < 30, whole.validation > whole.trials[0]["validation"]) == (True, True)
    assert {"pruned", "complete"} == set(whole.to_frame()["state"])
    assert history(neuroevo.run(whole.config).folder)[-1]["validation"] == whole.validation

    process = start("tune", write_config(config), "--trials", 10_000, "--out", "killed")
    wait_for(lambda: list(Path("killed").glob("trials/*.json")))
    process.kill()
    process.communicate()
    assert "spread: " in invoke("tune", "config.yaml", "--trials", 40, "--out", "killed").stdout
    assert Path("killed/trials.csv").read_text() == Path("whole/trials.csv").read_text()


def test_tensorboard_has_each_generation_once_after_a_resume():
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    neuroevo.run(small("cartpole", tracking="tensorboard", checkpoints={"keep": "all"}), out="run")
    for late in sorted(Path("run/checkpoints").iterdir())[3:]:
        late.unlink()
    neuroevo.resume("run", settings={"generations": 8, "neat.weight_mutate_power": 2})
    events = EventAccumulator("run/tensorboard").Reload().Scalars("cartpole/mean")
    assert [event.step for event in events] == list(range(8))
    assert [event.value for event in events] == pytest.approx([row["mean"] for row in history("run")])


def test_a_notebook_gets_a_bar_a_table_a_picture_and_a_frame(monkeypatch):
    from IPython.core.interactiveshell import InteractiveShell

    shell, shown = InteractiveShell.instance(), []
    monkeypatch.setattr(shell, "kernel", SimpleNamespace(), raising=False)
    monkeypatch.setattr(shell.display_pub, "publish", lambda data, **_: shown.append(data["text/html"]))
    run = neuroevo.run(small("cartpole"))
    assert '<progress value="6" max="6">' in shown[-1]
    assert all(tag in run._repr_html_() for tag in ("<table>", "<img"))
    assert run.to_frame()["generation"].tolist() == list(range(6))
    assert run.scores["cartpole"][0].to_frame()["steps"].mean() == run.scores["cartpole"][0].metrics["steps"].mean
