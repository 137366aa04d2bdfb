"""The scenario `dataset`, and `predict`."""

import csv
import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import neuroevo
from neuroevo.numerics.seeds import Split
from tests.support import ROOT, game, invoke


def table(rows=300):
    rng = np.random.default_rng(0)
    size, colour = rng.normal(50, 10, rows).round(2), rng.choice(["red", "green", "=blue"], rows)
    frame = pd.DataFrame({"Size": size, "Colour": colour, "Noise": rng.normal(size=rows).round(2)})
    frame["Kind"] = np.where(size + 30 * (colour == "red") > 62, "=big", "small")
    frame["Price"] = (1000 + 20 * size + 300 * (colour == "green")).round(2)
    frame.loc[::17, "Noise"] = np.nan
    return frame


def config(predict="Kind", ignore="Price", **settings):
    entry = {"params": {"file": "data.csv", "predict": predict, "ignore": ignore}}
    return {"scenarios": {"dataset": entry}, "algorithm": "neat-cma", "generations": 80} | settings


def dataset(text, **params):
    Path("data.csv").write_bytes(text.encode())
    return game("dataset", **{"file": "data.csv", "predict": "Kind", "ignore": "Price"} | params)


def test_the_splits_never_mix_are_stratified_and_scale_by_the_training_rows():
    scenario = dataset(table().to_csv(index=False))
    rows = [scenario.seeds(split, 1000).astype(int) for split in Split]
    assert sorted(np.concatenate(rows)) == list(range(300))
    assert np.ptp([scenario.rows.targets[one].mean() for one in rows]) < 0.04
    assert scenario.rows.inputs[rows[0], 0].mean() == pytest.approx(0, abs=1e-12)
    assert abs(scenario.rows.inputs[:, 0].mean()) > 1e-6


def test_a_file_as_people_save_it_gives_the_same_rows():
    clean = table().to_csv(index=False)
    expected = dataset(clean).id
    for text in (
        "\ufeff" + clean.replace("\n", "\r\n"),
        table().to_csv(index=False, sep="\t"),
        table().to_csv(index=False, sep=";", decimal=","),
        table().to_csv(na_rep="NA"),
        "\n" + clean.replace("\n", "\n,,,,\n\n", 5),
    ):
        assert dataset(text, predict="KIND ").id == expected
    accented = clean.replace("red", "dor\u00e9")
    assert dataset(accented.replace("\u00e9", "e\u0301", 20)).id == dataset(accented).id != expected


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "My measurements\n" + text, "starts with a title"),
        (lambda text: text.replace(".", ","), "decimal commas"),
        (lambda text: text.replace("Kind", "Kinds"), "Did you mean 'Kinds'?"),
        (lambda text: text + "tall,red,1,small,3\n", "row 302: 'tall' in column 'Size' is no number"),
    ],
)
def test_a_faulty_file_gets_its_cause_named(damage, message):
    with pytest.raises(neuroevo.InputError, match=re.escape(message)):
        dataset(damage(table().to_csv(index=False)))


def test_a_classifier_predicts_alike_from_files_frames_arrays_and_its_export():
    (frame := table()).to_csv("data.csv", index=False)
    run = neuroevo.run(config())
    champion, new = run.champions["dataset"], frame[["Noise", "Colour", "Size"]]
    assert (run.scores["dataset"][0].episodes, run.scores["dataset"][0].metrics["accuracy"].mean > 0.9) == (59, True)
    new.to_csv("new.csv", index=False)
    invoke("predict", champion, "new.csv", "--out", "out.csv")
    written, model = list(csv.DictReader(Path("out.csv").read_text().splitlines())), neuroevo.load(champion)
    assert {row["prediction"] for row in written} == {"'=big", "small"}
    predicted = [row["prediction"].lstrip("'") for row in written]
    assert np.mean(predicted == frame["Kind"]) > 0.9
    exported = runpy.run_path(str(neuroevo.export(champion, out="a.py")))["Controller"]()
    assert list(model.predict(new)) == list(model(frame.iloc[:, :3].to_numpy())) == predicted
    assert [exported.predict(row) for row in new.to_dict("records")] == predicted
    assert model(new.iloc[5]) == predicted[5]

    table(301).to_csv("data.csv", index=False)
    with pytest.raises(neuroevo.InputError, match=r"data\.csv has changed"):
        neuroevo.resume(run.folder)


def test_regression_predicts_in_the_targets_units():
    (frame := table(3000)).to_csv("data.csv", index=False)
    champion = neuroevo.run(config("Price", "Kind")).champions["dataset"]
    assert np.abs(neuroevo.load(champion).predict("data.csv") - frame["Price"]).mean() < 30


def test_evolution_backprop_and_lookup_meet_the_same_rows():
    rivals = {"comparators": ["backprop", "lookup", "scripted"], "seeds": 1, "generations": 60, "budget": None}
    comparison = neuroevo.compare(ROOT / "configs/wine.yaml", settings=rivals)
    assert [one.score.mean > 0.7 for one in comparison.results] == [True] * 3
    assert comparison.untaught == {"wine": ["scripted"]}
