"""How well tables are learnt with the defaults, beside scikit-learn's boosted trees and a linear model."""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import neuroevo
from benchmarks.common import print_table
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.registry import load_scenario

SEED = 1
"""The defaults were chosen on the tables of seed 0."""
FOLDS = 5


def _friedman(seed: int, rows: int = 5000) -> pd.DataFrame:
    inputs, targets = datasets.make_friedman1(rows, noise=1, random_state=seed)
    return pd.DataFrame(inputs).add_prefix("x").assign(y=targets)


def _rentals(seed: int, has_timestamps: bool = True) -> pd.DataFrame:
    """A year of hours, with two rush hours on working days and one broad peak at weekends."""
    rng = np.random.default_rng(seed)
    times = pd.date_range("2023-01-01", periods=8760, freq="h")
    hours = times.hour.to_numpy()

    def peak(hour: float, width: float) -> Any:
        return np.exp(-((hours - hour) ** 2) / (2 * width**2))

    working_day = peak(8, 1) + 1.1 * peak(17.5, 1.5) + 0.3 * peak(13, 3)
    demand = 300 * (0.1 + np.where(times.day_of_week < 5, working_day, 0.8 * peak(14, 3.5)))
    warmth = 12 - 10 * np.cos(2 * np.pi * times.day_of_year.to_numpy() / 365) + rng.normal(0, 4, len(times))
    weather = rng.choice(["clear", "mist", "rain"], len(times), p=[0.6, 0.3, 0.1])
    demand *= (0.5 + np.exp(-((warmth - 22) ** 2) / 200)) * np.where(weather == "rain", 0.4, 1)
    demand *= np.linspace(1, 1.3, len(times)) * rng.lognormal(0, 0.15, len(times))

    when = {"time": times} if has_timestamps else {"hour": hours, "weekday": times.day_of_week, "month": times.month}
    return pd.DataFrame(when | {"warmth": warmth.round(1), "weather": weather, "y": rng.poisson(demand)})


def _sales(seed: int, rows: int = 3000) -> pd.DataFrame:
    """Revenue is a product of quantity, price, discount, region and weekend."""
    rng = np.random.default_rng(seed)
    days = pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D")
    product = rng.integers(0, 12, rows)
    region = rng.integers(0, 5, rows)
    sheet = pd.DataFrame({"time": days, "product": np.take(list("abcdefghijkl"), product)})
    sheet["region"] = np.take(list("NSEWC"), region)
    sheet["quantity"] = rng.integers(1, 40, rows)
    sheet["price"] = (rng.lognormal(3, 0.8, 12)[product] * rng.lognormal(0, 0.3, rows)).round(2)
    sheet["discount"] = rng.choice([0, 5, 10, 25], rows)
    factor = np.take([1, 1.2, 0.8, 1, 1.5], region) * np.where(days.day_of_week > 4, 1.4, 1)
    revenue = sheet["quantity"] * sheet["price"] * (1 - sheet["discount"] / 100) * factor
    return sheet.assign(y=(revenue * rng.lognormal(0, 0.2, rows)).round(2))


def _trees_score(table: pd.DataFrame, is_test: Any) -> float:
    """The trees learn from all but the test rows, and get a date as its hour, weekday, day of the year and age."""
    inputs = table.drop(columns="y")
    if "time" in inputs:
        times = inputs.pop("time")
        inputs = inputs.assign(hour=times.dt.hour, weekday=times.dt.day_of_week, day=times.dt.day_of_year)
        inputs["age"] = (times - times.min()).dt.total_seconds()
    inputs = inputs.apply(lambda column: column if column.dtype.kind in "if" else column.astype("category"))
    model = HistGradientBoostingRegressor(random_state=0).fit(inputs[~is_test], table["y"][~is_test])
    return float(model.score(inputs[is_test], table["y"][is_test]))


def _figures(table: pd.DataFrame, seed: int) -> list[float]:
    """The R² of a run, of the estimator and of the trees on the run's test rows, and our seconds of CPU time."""
    with tempfile.TemporaryDirectory() as scratch:
        params = {"file": str(Path(scratch) / "table.csv"), "predict": "y"}
        table.to_csv(params["file"], index=False)
        is_test = load_scenario("dataset", params, "the table").rows.splits == Split.TEST
        start = time.process_time()
        config = {"algorithm": "neat-cma", "scenarios": {"dataset": {"params": params}}}
        run = neuroevo.run(config, out=Path(scratch) / "run", seed=seed)
        run_seconds = time.process_time() - start

    inputs = table.drop(columns="y")
    start = time.process_time()
    model = neuroevo.Regressor(random_state=seed).fit(inputs[~is_test], table["y"][~is_test])
    fit_seconds = time.process_time() - start
    scores = [run.scores["dataset"][0].metrics["r2"].mean, model.score(inputs[is_test], table["y"][is_test])]
    return [*scores, _trees_score(table, is_test), run_seconds, fit_seconds]


def _row(name: str, table: pd.DataFrame) -> list[str]:
    *scores, run_seconds, fit_seconds = _figures(table, SEED)
    return [name, *(f"{score:.3f}" for score in scores), f"{run_seconds:.0f}", f"{fit_seconds:.0f}"]


@threadpool_limits.wrap(limits=1)
def made_up_tables() -> None:
    tables = (
        ("Friedman's first problem, 5,000 rows", _friedman(SEED)),
        ("the same, 100,000 rows", _friedman(SEED, rows=100_000)),
        ("a year of hourly rentals, with timestamps", _rentals(SEED)),
        ("the same, with hour, weekday and month as numbers", _rentals(SEED, has_timestamps=False)),
        ("a sales sheet of 3,000 rows", _sales(SEED)),
    )
    neuroevo.Regressor(generations=3).fit(np.eye(20), np.arange(20))  # Compiling is left out of the times.
    header = ("table", "run", "`Regressor`", "trees", "run, seconds", "`fit`, seconds")
    print_table("R² on made-up tables", header, (_row(*table) for table in tables))


def _cross_validated(name: str) -> list[str]:
    inputs, targets = getattr(datasets, f"load_{name}")(return_X_y=True)
    if name == "diabetes":
        models = [neuroevo.Regressor(random_state=0), HistGradientBoostingRegressor(), Ridge()]
        scoring, folds = "r2", KFold(FOLDS, shuffle=True, random_state=0)
    else:
        models = [neuroevo.Classifier(random_state=0), HistGradientBoostingClassifier(), LogisticRegression()]
        scoring, folds = "roc_auc_ovr", StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    models[-1] = make_pipeline(StandardScaler(), models[-1])
    scores = [cross_val_score(model, inputs, targets, cv=folds, scoring=scoring).mean() for model in models]
    return [name.replace("_", " "), "R²" if name == "diabetes" else "ROC AUC", *(f"{one:.3f}" for one in scores)]


@threadpool_limits.wrap(limits=1)
def bundled_tables() -> None:
    header = ("table", "metric", "ours", "trees", "linear")
    print_table("scikit-learn's tables", header, map(_cross_validated, ("iris", "breast_cancer", "diabetes")))
