"""`predict` on files, on DataFrames and through an export."""

import csv
import io
import pickle
import runpy
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neuroevo
from tests.scenarios.dataset.sheets import config, sales, written
from tests.support import invoke

SPELLINGS = {
    "code": ["01", "1", "1.0", "02", "3", "", "NA"],
    "garage": ["None", "NA", "null", "none", "brick", "Brick ", "wood", "-", "new kind"],
    "member": ["true", "True", "FALSE", "false", ""],
    "price": ["$1,234.50", "1,234", "(300.00)", "12", "12.500", "-", "None", "#DIV/0!", "", "-200", "-200.0", "7e2"],
    "size": ["1", "2.5", "03", "17.125", "", "NaN"],
    "day": ["31/01/2024", "03/02/2024", "3/2/2024 17:30", "2024-06-05", "20240605", "", "-"],
}
ROW = st.fixed_dictionaries({name: st.sampled_from(texts) for name, texts in SPELLINGS.items()})


def trained(folder, frame, generations=3, **params):
    frame.to_csv(folder / "data.csv", index=False)
    return neuroevo.run(config(str(folder / "data.csv"), generations, **params), out=folder / "run").folder


def exported(champion):
    return runpy.run_path(str(neuroevo.export(champion, out=champion.parent / "exported.py")))["Controller"]()


@pytest.fixture(scope="module")
def messy(tmp_path_factory):
    """A champion with every kind of input, whose prediction depends on them all."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.choice(texts[:8], 900) for name, texts in SPELLINGS.items()})
    frame["day"] = (pd.Timestamp(2023, 1, 1) + pd.to_timedelta(rng.integers(0, 20_000, 900), "h")).strftime(
        "%d/%m/%Y %H:%M"
    )
    frame["size"] = np.where(rng.random(900) < 0.1, np.nan, rng.uniform(0, 20, 900).round(2))
    frame["churn"] = 5 * (frame["size"] > 9) + rng.normal(size=900)
    champion = trained(tmp_path_factory.mktemp("messy"), frame, columns={"code": "category"}, missing=[-200])
    model = neuroevo.load(champion)
    assert any(column.knots for column in model.interface.features)
    return champion, model, exported(champion)


@pytest.fixture(scope="module")
def churn(tmp_path_factory):
    frame = sales(200).drop(columns="day").replace({"churn": {"yes": "=gone"}})
    return trained(tmp_path_factory.mktemp("churn"), frame, generations=40)


@settings(max_examples=40)
@given(st.lists(ROW, min_size=1, max_size=4), st.permutations(list(SPELLINGS)), st.sampled_from(",;\t"))
def test_a_file_its_dataframe_and_the_export_give_the_same(messy, rows, order, separator):
    _, model, export = messy
    pd.DataFrame(rows)[order].to_csv("new.csv", index=False, sep=separator)
    frame = pd.read_csv("new.csv", sep=separator)
    from_file = model.predict("new.csv")
    assert model.predict(frame) == pytest.approx(from_file, abs=1e-9)
    with warnings.catch_warnings(action="ignore"):
        for records in (rows, frame.to_dict("records")):
            assert [export.predict(row) for row in records] == pytest.approx(from_file, abs=1e-9)


def test_typed_dates_and_other_conventions_give_the_same(messy, caplog):
    _, model, export = messy
    frame = pd.DataFrame({"code": 1, "garage": "wood", "member": True, "price": [1234.0, 5.5], "size": [3.25, 12]})
    frame["day"] = pd.to_datetime(["2024-02-03 08:00", "2024-01-31 17:00"])
    expected = model.predict(frame)
    assert expected[0] != expected[1]
    assert [export.predict(row) for row in frame.to_dict("records")] == pytest.approx(expected)
    assert model.predict(frame.set_index("day")) == pytest.approx(expected)
    assert not caplog.text

    frame.assign(price=["1.234", "5,5"]).to_csv("new.csv", sep=";", decimal=",", date_format="%m/%d/%Y %H:%M")
    assert model.predict("new.csv") == pytest.approx(expected)
    assert "can only be month-first" in caplog.text
    with pytest.raises(neuroevo.InputError, match="row 2: '5 kg' in column 'price' has another unit"):
        model.predict(frame.assign(price=["$4", "5 kg"]))


def test_frames_arrays_rows_and_copies_agree_and_the_classes_are_learnt(churn):
    frame = sales(50, seed=3)
    model = neuroevo.load(churn)
    predicted = list(model.predict(frame))
    assert np.mean(predicted == frame.churn.replace("yes", "=gone")) > 0.9
    assert list(model(frame[["amount", "units", "city"]].to_numpy())) == predicted
    assert list(model.predict(frame.set_axis([0] * 50))) == predicted
    assert list(pickle.loads(pickle.dumps(model)).predict(frame)) == predicted
    assert model(frame.iloc[5]) == predicted[5]

    shares = model.predict_proba(frame)
    assert [model.classes[index] for index in shares.argmax(axis=1)] == predicted
    assert exported(churn).predict_proba(frame.iloc[5]) == pytest.approx(shares[5])


def test_unknown_categories_are_named(churn, caplog):
    neuroevo.load(churn).predict(sales(5).assign(city=["Oslo", "Rome", "Rome", "Bern", "OSLO"]))
    assert (
        "column 'city' has categories that were unknown or rare in training, in 3 rows: 'Rome', 'Bern'" in caplog.text
    )


def test_whole_number_classes_come_back_as_integers(tmp_path):
    frame = sales().assign(churn=lambda frame: np.where(frame.churn == "yes", 10.0, -1.0))
    champion = trained(tmp_path, frame)
    assert neuroevo.load(champion).predict(frame).dtype.kind == "i"
    assert exported(champion).predict(frame.iloc[0]) in (10, -1)


def test_the_output_is_the_users_file_with_a_column_added(churn):
    lines = [
        ("sep=;", ""),
        ("Kunden im M\u00e4rz", ""),
        ("note;amount;units;city", ";prediction"),
        ('"a; b";-1,5;007;Oslo', ";no"),
        ("", ""),
        (";;;", ";"),
        ('"two\r\nlines";8.500,5;1;  Oslo', ";'=gone"),
        ("=short;9000;2", ";;'=gone"),
    ]
    Path("new.csv").write_bytes("\r\n".join(line for line, _ in lines).encode("cp1252"))
    invoke("predict", churn, "new.csv", "--out", "out.csv", "--encoding", "cp1252")
    assert Path("out.csv").read_bytes() == "\r\n".join(map("".join, lines)).encode("cp1252")


def test_a_stray_quotation_mark_merges_no_rows_and_probabilities_are_added(churn):
    frame = sales(9).assign(note="plain")
    Path("new.csv").write_text("\ufeff" + written(frame, sep=";", decimal=",").replace("plain", '"big', 1))
    invoke("predict", churn, "new.csv", "--out", "out.csv", "--probabilities")
    assert Path("out.csv").read_text().startswith("\ufeff")
    out = pd.read_csv("out.csv", sep=";", decimal=",")
    assert list(out.note) == ['"big'] + ["plain"] * 8
    shares = out[["probability of =gone", "probability of no"]].to_numpy()
    assert shares == pytest.approx(neuroevo.load(churn).predict_proba(frame))


def test_a_champion_of_a_file_without_a_header_takes_such_files(tmp_path):
    frame = sales()[["churn", "amount", "units"]]
    Path("data.csv").write_text(written(frame, header=False))
    model = neuroevo.load(trained(tmp_path, pd.read_csv("data.csv"), predict=1, header=False, ignore=[3]))
    expected = model.predict_proba(frame[["amount"]].to_numpy())
    for columns in (frame, frame.drop(columns="churn")):
        Path("new.csv").write_text(written(columns, header=False))
        assert model.predict_proba("new.csv") == pytest.approx(expected)
        assert model.predict_proba(pd.read_csv("new.csv", header=None)) == pytest.approx(expected)
    neuroevo.predict(tmp_path / "run", "new.csv", out="out.csv")
    assert [len(row) for row in csv.reader(io.StringIO(Path("out.csv").read_text()))] == [3] * 60


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.drop(columns="units"), "has no column 'units'"),
        (lambda frame: frame.assign(Prediction=1), "has a column 'prediction' already"),
        (lambda frame: frame.assign(units=[1, 2, "many", 4, 5]), "row 4: 'many' in column 'units' is no number"),
    ],
)
def test_a_faulty_file_gets_its_cause_named_and_nothing_is_written(churn, change, message):
    change(sales(5)).to_csv("new.csv", index=False)
    with pytest.raises(neuroevo.InputError, match=message):
        neuroevo.predict(churn, "new.csv", out="out.csv")
    assert not Path("out.csv").exists()
