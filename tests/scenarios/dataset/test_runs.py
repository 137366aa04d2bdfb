"""Runs on tables: what they show, their scores, and going on after a move."""

import logging
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import neuroevo
from neuroevo.errors import NOTICE
from neuroevo.numerics.seeds import Split
from tests.scenarios.dataset.sheets import config, dataset, rows_of, said, sales, written
from tests.support import ROOT, SAMPLES, game, history, invoke, write_config


def test_a_run_begins_with_how_each_column_was_read_and_its_page_keeps_that(caplog):
    frame = sales().assign(**{"<b>note": [f"n{row}x" for row in range(60)]})
    frame.assign(amount=frame.amount.map("${:,.2f}".format)).to_csv("data.csv", index=False)
    with caplog.at_level(NOTICE):
        printed = invoke("run", write_config(config() | {"page": True}), "--out", "run").stdout
    reading, warning = caplog.records[:2]
    page = Path("run/report.html").read_text()
    for shown in (reading.getMessage(), page, Path("run/run.log").read_text()):
        assert all(words in shown for words in ("How data.csv was read", "cycles of a week", "nearly all its values"))
    assert (warning.levelno, "'<b>note' is unused" in warning.getMessage()) == (logging.WARNING, True)
    assert "<b>" not in page
    for shown in (printed, page):
        assert all(words in shown for words in ("balanced_accuracy", "roc_auc", "always ", "predicted yes"))


def test_regression_predicts_in_the_targets_units():
    frame = sales(300).assign(churn=lambda frame: 1000 + frame.amount / 10 + 300 * (frame.city == "Oslo"))
    frame.to_csv("data.csv", index=False)
    champion = neuroevo.run(config(generations=120, ignore="day")).champions["dataset"]
    assert np.abs(neuroevo.load(champion).predict("data.csv") - frame.churn).mean() < 50


@pytest.mark.parametrize("classes", [2, 3])
def test_the_scores_are_scikit_learns_and_idle_guesses_the_commonest_class(classes):
    frame = sales(300).assign(churn=lambda frame: np.minimum(frame.units // 4000, classes - 1))
    scenario = dataset(written(frame))
    run = neuroevo.run(config())
    champion, idle = run.scores["dataset"]
    test = frame.iloc[rows_of(scenario, Split.TEST)]
    model = neuroevo.load(run.folder)
    shares = model.predict_proba(test)

    area = metrics.roc_auc_score(test.churn, shares[:, 1] if classes == 2 else shares, multi_class="ovr")
    assert champion.metrics["roc_auc"].mean == pytest.approx(area)
    balanced = metrics.balanced_accuracy_score(test.churn, model.predict(test))
    assert champion.metrics["balanced_accuracy"].mean == pytest.approx(balanced)
    matrix = metrics.confusion_matrix(test.churn, model.predict(test))
    assert [list(row.values()) for row in champion.confusion.values()] == matrix.tolist()

    assert idle.metrics["accuracy"].mean == pytest.approx(np.mean(test.churn == classes - 1))
    assert idle.metrics["balanced_accuracy"].mean == pytest.approx(1 / classes)
    assert run.details[0].header[-1] == f"always '{classes - 1}'"


def test_balance_finds_a_rare_class_and_is_suggested():
    rng = np.random.default_rng(0)
    is_rare = rng.random(5000) < 0.02
    frame = pd.DataFrame({"a": rng.normal(size=5000) + 2 * is_rare, "churn": np.where(is_rare, "yes", "no")})
    assert "set `balance: true`" in said(dataset(written(frame)))
    recalls = []
    for balance in (False, True):
        champion = neuroevo.run(config(generations=60, balance=balance), out=f"{balance}").scores["dataset"][0]
        recalls.append(champion.confusion["yes"]["yes"] / sum(champion.confusion["yes"].values()))
    assert recalls[0] < 0.4 < 0.65 < recalls[1]
    assert next(iter(champion.metrics)) == "balanced_accuracy"


def test_a_folder_that_moved_with_its_file_goes_on_as_if_it_had_not(caplog):
    Path("project/data").mkdir(parents=True)
    sales().to_csv("project/data/sales.csv", index=False)
    whole = neuroevo.run(config("project/data/sales.csv", 6, balance=True), out="whole")
    neuroevo.run(config("project/data/sales.csv", 3, balance=True), out="project/runs/first")
    Path("project").rename("moved")

    assert neuroevo.evaluate("moved/runs/first").episodes == whole.scores["dataset"][0].episodes
    assert history(neuroevo.resume("moved/runs/first", settings={"generations": 6}).folder) == history("whole")
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_a_file_may_be_saved_anew_or_named_anew_but_not_changed():
    sales().to_csv("data.csv", index=False)
    run = neuroevo.run(config()).folder
    sales().to_csv("other.csv", index=False, sep=";", decimal=",")
    Path("data.csv").unlink()
    assert (
        neuroevo.resume(run, settings={"scenarios.dataset.params.file": "other.csv", "generations": 4}).generations == 4
    )
    sales(61).to_csv("other.csv", index=False)
    with pytest.raises(neuroevo.InputError, match=r"other\.csv has changed"):
        neuroevo.resume(run)


def round_the_other_way(monkeypatch):
    """Makes pandas parse fractions as another release might."""
    parse = pd.to_numeric

    def otherwise(*arguments, **options):
        numbers = parse(*arguments, **options)
        return numbers.mask(numbers % 1 != 0, np.nextafter(numbers, np.inf))

    monkeypatch.setattr(pd, "to_numeric", otherwise)


@pytest.mark.parametrize("version", [1, 2])
def test_a_run_goes_on_when_pandas_rounds_otherwise(version, monkeypatch):
    sales().assign(amount=lambda frame: frame.amount / 7).to_csv("data.csv", index=False)
    run = neuroevo.run(config(version=version)).folder
    round_the_other_way(monkeypatch)
    assert neuroevo.evaluate(run).episodes > 0
    assert neuroevo.resume(run, settings={"generations": 4}).generations == 4


def test_release_2s_champion_is_tested_on_its_own_rows_and_a_changed_label_is_noticed():
    shutil.copytree(SAMPLES / "version-2/table", "samples/table")
    table = Path(shutil.copy(SAMPLES / "version-2/fruit.csv", "samples"))
    champion = Path("samples/table/champions/dataset.json")
    champion.write_text(champion.read_text().replace("/tmp/samples", str(Path("gone").resolve())))
    evaluation = neuroevo.evaluate(champion)
    assert (evaluation.scenario, evaluation.episodes) == ("dataset-v1, training rows 2196d74b", 13)

    table.write_text(table.read_text().replace("apple", "pear", 3))
    with pytest.raises(neuroevo.InputError, match="was made for dataset-v1"):
        neuroevo.evaluate(champion)


def test_version_1_keeps_its_reading():
    Path("data.csv").write_text(written(sales().assign(city=["None", "NA", "01", "1"] * 15)))
    scenario = game("dataset", file="data.csv", predict="churn", version=1)
    assert scenario.observations == ["amount", "units", "city=01", "city=1", "city=none"]


def test_evolution_and_its_rivals_meet_the_same_rows():
    comparators = ["backprop", "lookup", "scripted", {"trees": {"leaves": [4], "rounds": 9}}]
    rivals = {"comparators": comparators, "seeds": 1, "generations": 60, "budget": None}
    comparison = neuroevo.compare(ROOT / "configs/wine.yaml", settings=rivals)
    assert [one.score.mean > 0.7 for one in comparison.results] == [True] * 4
    assert comparison.untaught == {"wine": ["scripted"]}
