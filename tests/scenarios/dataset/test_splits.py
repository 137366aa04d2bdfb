"""No test row is trained on without a message."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neuroevo
from neuroevo.numerics.seeds import Split
from tests.scenarios.dataset.sheets import config, dataset, rows_of, said, sales, values, written


def leaked(scenario):
    """How many test rows have the inputs and the label of a training row."""
    whole = np.column_stack([scenario.rows.inputs, scenario.rows.targets])
    trained = set(map(tuple, whole[rows_of(scenario, Split.TRAIN)]))
    return sum(tuple(row) in trained for row in whole[rows_of(scenario, Split.TEST)])


def test_the_splits_never_mix_are_stratified_and_scale_by_the_training_rows():
    scenario = dataset(written(sales(300)), ignore="day")
    rows = [scenario.seeds(split, 1000).astype(int) for split in Split]
    assert sorted(np.concatenate(rows)) == list(range(300))
    assert np.ptp([scenario.rows.targets[one].mean() for one in rows]) < 0.04
    assert scenario.rows.inputs[rows[0], 0].mean() == pytest.approx(0, abs=1e-12)
    assert abs(scenario.rows.inputs[:, 0].mean()) > 1e-6


@pytest.mark.parametrize("copies", [2, 6])
def test_copies_that_differ_only_in_unused_columns_stay_together(copies):
    frame = pd.concat([sales()] * copies, ignore_index=True)
    frame = frame.assign(id=frame.index, ticket=[f"T{index}x" for index in frame.index], note=frame.index / 7)
    assert leaked(dataset(written(frame), ignore="note")) == 0


def test_a_table_of_few_possible_rows_is_split_row_by_row_with_a_message():
    scenario = dataset(written(sales(200)[["city", "churn"]]))
    assert f"{leaked(scenario)} of the 40 test rows have the same inputs and label" in said(scenario)


def test_a_test_file_that_holds_the_training_rows_in_another_order_and_spelling_is_refused():
    Path("test.csv").write_text(written(sales()[::-1].iloc[:, ::-1], sep=";", decimal=","))
    with pytest.raises(neuroevo.InputError, match="holds the training rows"):
        dataset(written(sales()), test_file="test.csv")


def test_rows_that_a_test_file_repeats_are_left_out_of_training():
    Path("test.csv").write_text(written(pd.concat([sales(20, seed=1), sales()[:15]])))
    scenario = dataset(written(sales()), test_file="test.csv")
    assert (leaked(scenario), len(rows_of(scenario, Split.TEST)), len(scenario.rows.splits)) == (0, 35, 80)
    assert "15 rows of data.csv are also among" in said(scenario)


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 6), st.sampled_from([2, 5, 1000]), st.sampled_from(["", "file", "order"]))
def test_no_test_row_was_trained_on_without_a_message(seed, copies, levels, way):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.integers(0, levels, (60, 2)), columns=["a", "b"]).assign(churn=rng.choice(["x", "y"], 60))
    frame = rows.sample(60 * copies, replace=True, random_state=seed).reset_index(drop=True)
    frame = frame.assign(name=[f"n{one}x" for one in rng.integers(0, 10 * len(frame), len(frame))], t=frame.index)
    Path("test.csv").write_text(written(frame.sample(10, random_state=seed)))
    params = {"file": {"test_file": "test.csv"}, "order": {"order": "t"}}.get(way, {})
    scenario = dataset(written(frame), ignore="t", **params)
    assert bool(leaked(scenario)) == ("same inputs and label" in said(scenario))


def test_order_trains_on_the_past_and_tests_on_the_future():
    frame = pd.concat([sales(), sales().assign(units=1)]).sample(frac=1, random_state=0)
    scenario = dataset(written(frame, date_format="%d/%m/%Y"), order="day")
    training, validation, test = (values(scenario, "day")[rows_of(scenario, split)] for split in Split)
    assert training.max() + 1 < validation.min() < validation.max() + 1 < test.min()
    assert (len(training), len(validation), len(test)) == (72, 24, 24)


def test_a_warm_start_from_another_split_is_warned_of(caplog):
    sales(900).to_csv("data.csv", index=False)  # So many rows get knots, which differ between splits.
    first = neuroevo.run(config(ignore="day"), out="first")
    for split_seed in (0, 1):
        caplog.clear()
        with caplog.at_level(logging.WARNING):
            neuroevo.run(
                config(ignore="day", split_seed=split_seed) | {"warm_start": str(first.folder)}, out=f"{split_seed}"
            )
        assert ("was trained on other rows" in caplog.text) == bool(split_seed)
    assert neuroevo.load("1").observations != neuroevo.load("first").observations
