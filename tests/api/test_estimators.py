"""neuroevo.Classifier and neuroevo.Regressor."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import neuroevo
from tests.scenarios.dataset.sheets import sales

QUICK = {"algorithm": {"use": "neat-cma", "population": 12, "hidden": 0, "spread": 0.3}, "generations": 16}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("name", ["Classifier", "Regressor"])
def test_scikit_learns_checks_pass(name):
    results = check_estimator(getattr(neuroevo, name)(**QUICK))
    assert sum(result["status"] == "passed" for result in results) > 40


def test_the_defaults_stop_by_themselves_and_learn_iris_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), neuroevo.Classifier(random_state=0))
    flowers, kinds = load_iris(return_X_y=True)
    halves = [(np.arange(0, 150, 2), np.arange(1, 150, 2))]
    assert cross_val_score(pipeline, flowers, kinds, cv=halves, scoring="roc_auc_ovr") > 0.97


def test_a_frame_is_read_as_a_file_is_and_the_champion_can_be_saved():
    frame = sales(200).assign(amount=lambda frame: frame.amount.map("${:,.2f}".format))
    labels = frame.pop("churn").replace("no", "NA")
    frame.loc[::9, "units"] = -1
    model = neuroevo.Classifier(**QUICK | {"generations": 40}, missing=[-1], random_state=0).fit(frame, labels)

    assert list(model.reading_["read as"]) == ["date", "number", "number", "category", "class to predict"]
    assert "23 missing" in model.reading_.details["units"]
    assert model.score(frame, labels) > 0.85
    frame.to_csv("new.csv", index=False)
    assert list(neuroevo.load(model.save("champion.json")).predict("new.csv")) == list(model.predict(frame))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"validation_share": 2}, "Regressor: validation_share"),
        ({"algorithm": "neat-cmaa"}, "Did you mean 'neat-cma'"),
        ({"settings": {"time_limit": 5}}, "takes no 'time_limit'"),
        ({"columns": {"size": "date"}}, "has no column 'size'"),
    ],
)
def test_a_mistake_is_a_value_error_that_names_it(params, message):
    with pytest.raises(ValueError, match=message):
        neuroevo.Regressor(**params).fit(pd.DataFrame({"a": range(30)}), np.arange(30))
