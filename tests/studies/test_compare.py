import csv
import json
import re

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import neuroevo
from neuroevo.config.named import problem_named
from neuroevo.studies.summary import ScenarioTrials, summarise
from neuroevo.studies.trial import Trial
from tests.support import (
    FEW,
    program,
    sample,
    small,
)

NAMES = ["<b>bold</b>", "=1+1", "$x^{$"]
QUICK = {"episodes": 8, "rows": 300}


def by_method(comparison):
    return {result.method: result for result in comparison.results}


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    rivals = {
        "scripted": {},
        "constant": {},
        "random": {},
        "lookup": {"episodes": 2000},
        "backprop": {"layers": [], "episodes": 2000},
    }
    rivals |= {NAMES[0]: {"use": "mutation"}, NAMES[1]: {"use": "cmaes"}, NAMES[2]: {"use": sample("OneShot")}}
    rivals |= {"boiled": {"use": "lookup", "teacher": "neat", "episodes": 50, "rounds": 1}}
    config = small(name="<i>name</i>", scenarios={"intercept": FEW | {"test_episodes": 1000}}, comparators=rivals)
    return neuroevo.compare(config, seeds=3, out=tmp_path_factory.mktemp("compared"))


def test_searches_get_neats_budget_and_teachers_are_counted(compared):
    results = by_method(compared)
    for method in ("constant", "random", *NAMES[:2]):
        assert 0.75 * results["neat"].episodes < results[method].episodes <= results["neat"].episodes
    assert results["lookup"].episodes == 2000 + 16
    assert results["boiled"].episodes == pytest.approx(results["neat"].episodes + 2 * (50 + 16))


def test_on_intercept_lookup_is_its_teacher_and_backprop_fits_the_rows(compared):
    results = by_method(compared)
    assert results["lookup"].per_seed == results["scripted"].per_seed
    assert "17 rows, exact" in results["lookup"].remark
    table, network = (neuroevo.load(results[method].controllers[0]) for method in ("lookup", "backprop"))
    for row in np.eye(17) * (np.arange(17) != 8):
        assert network(row) == pytest.approx(table(row), abs=0.001)
    assert results["scripted"].chance_neat_wins == 0
    assert "3 seeds are too few" in compared.verdict("intercept")


@pytest.mark.parametrize(("scenario", "winner"), [("intercept", "rival"), ("patrol", "ours")])
def test_the_winner_is_the_better_one_whichever_way_the_metric_points(scenario, winner):
    problem = problem_named(scenario, None)
    trials = {
        name: [
            Trial("", {problem.scenario.headline: [level + seed / 100] * 2}, 0, False, curve=[(1, 0)])
            for seed in range(5)
        ]
        for name, level in (("ours", 0), ("rival", 0.9))
    }
    assert summarise([ScenarioTrials(problem, None, trials, [])])[0][1].winner == winner


def test_every_methods_controller_is_saved_as_data(compared):
    for result in compared.results:
        assert neuroevo.evaluate(result.controllers[1], episodes=1000).metrics["hit"].mean == result.per_seed[1]
    results = by_method(compared)
    assert neuroevo.replay(
        [results[method].controllers[0] for method in ("lookup", "scripted", "constant")], out="a.png", network=True
    ).exists()
    printed = neuroevo.export(results["lookup"].controllers[0], out="table.csv").read_text().splitlines()
    assert (len(printed), printed[0].endswith("right_8,turn")) == (18, True)


def test_names_stay_text_in_csv_and_json(compared):
    rows = list(csv.DictReader((compared.folder / "results.csv").read_text().splitlines()))
    assert {"<b>bold</b>", "'=1+1", "$x^{$"} <= {row["method"] for row in rows}
    assert set(NAMES) <= {
        one["method"] for one in json.loads((compared.folder / "results.json").read_text())["results"]
    }


def test_the_report_reads_in_a_real_browser(compared):
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
        page, requests = playwright.chromium.launch(executable_path=program("chromium"), args=flags).new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((compared.folder / "report.html").as_uri())
        assert page.inner_text("h1").startswith("<i>name</i>")
        assert set(NAMES) <= set(page.locator("td:first-child").all_inner_texts())
        assert page.locator("b, i").count() == 0
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 300)") == [True] * 3
        assert len([url for url in requests if not url.startswith("data:")]) == 1
        for width in (1280, 400):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_every_method_works_on_many_agents_and_plain_python_or_says_that_it_lacks_a_teacher():
    rivals = {name: QUICK | {"rounds": 1} for name in ("lookup", "backprop")} | dict.fromkeys(
        ["scripted", "constant", "cmaes"]
    )
    rivals["backprop"] |= {"epochs": 20}
    config = small(
        "patrol",
        sample("Guess"),
        sample("Unscripted"),
        generations=2,
        population=8,
        comparators=rivals,
        engine={"backend": "threads"},
    )
    result = neuroevo.compare(config, seeds=1)
    assert result.untaught == {"patrol": [], "Guess": [], "Unscripted": ["lookup", "backprop", "scripted"]}
    assert "needs a teacher" in (result.folder / "report.html").read_text()
    scores = {(one.scenario, one.method): one for one in result.results}
    assert scores["Guess", "backprop"].score.mean > -0.02
    assert "privileged" in scores["patrol", "scripted"].remark
    assert {one.winner for one in result.results} == {None, "cannot tell"}
    assert len(result.overall) == 6


@pytest.mark.usefixtures("without_report")
def test_finished_runs_are_compared_only_on_the_same_game():
    runs = [
        neuroevo.run(small("intercept", comparators=["random"]), seed=seed, out=f"seed{seed}").folder for seed in (1, 2)
    ]
    neat, itself, rival = neuroevo.compare(runs + runs).results
    assert (itself.per_seed, itself.winner, itself.chance_neat_wins, rival.method) == (
        neat.per_seed,
        "cannot tell",
        0.5,
        "random",
    )
    neuroevo.run(small("intercept"), out="calm", settings={"scenarios.intercept.params.max_wind": 0})
    with pytest.raises(neuroevo.InputError, match=r"cannot be compared: intercept.max_wind is 12"):
        neuroevo.compare([*runs, "calm"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"comparators": ["cmaes", "bakprop"]}, "Did you mean 'backprop'?"),
        ({"comparators": {"lookup": {"teacher": "scripted:folow"}}}, "Did you mean 'follow'?"),
        ({"comparators": {"lookup": {"teacher": "nobody"}}}, "unknown teacher 'nobody'"),
        ({"comparators": {"backprop": {"layer": [3]}}}, "comparators.backprop.layer: unknown key"),
        ({"sweep": {"neat.elitsm": [1, 2]}}, "Did you mean 'elitism'?"),
        ({"sweep": {"neat.elitism": [1, -2]}}, "not -2"),
        ({"sweep": {"controller": ["neat", "cmae"]}}, "Did you mean 'cmaes'?"),
    ],
)
def test_mistakes_are_refused_before_any_work(settings, message, tmp_path):
    with pytest.raises(neuroevo.InputError, match=re.escape(message)):
        (neuroevo.sweep if "sweep" in settings else neuroevo.compare)(small("pong", **settings))
    assert not list(tmp_path.iterdir())


def test_a_rivals_networks_of_the_wrong_shape_are_refused():
    config = small("intercept", generations=1, seeds=1, comparators=[sample("Misfit")])
    with pytest.raises(neuroevo.InputError, match="needs 17 inputs and 1 outputs"):
        neuroevo.compare(config)
