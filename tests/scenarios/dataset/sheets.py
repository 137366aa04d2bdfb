"""Small tables for the tests, and ways to read them."""

from pathlib import Path

import numpy as np
import pandas as pd

from neuroevo.numerics.seeds import Split
from tests.support import game


def sales(rows=60, seed=0):
    """A table with dates, money and categories. Whether a customer leaves follows from the amount."""
    rng = np.random.default_rng(seed)
    days = pd.Timestamp("2024-01-03") + pd.to_timedelta(np.sort(rng.choice(20 * rows, rows, replace=False)), "D")
    frame = pd.DataFrame(
        {
            "day": days,
            "amount": rng.uniform(-500, 9000, rows).round(2),
            "units": rng.integers(1, 30_000, rows),
            "city": rng.choice(["Z\u00fcrich", "New York", "Oslo"], rows),
        }
    )
    return frame.assign(churn=np.where(frame["amount"] > 4000, "yes", "no"))


def written(frame, **options):
    return frame.to_csv(index=False, **options)


def dataset(text, **params):
    Path("data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return game("dataset", **{"file": "data.csv", "predict": "churn"} | params)


def account(scenario):
    """Each column's kind and details, by its name."""
    return {name: (kind, details) for name, kind, details in scenario.rows.account.columns}


def said(scenario):
    return " ".join([*scenario.rows.account.notes, *scenario.rows.account.warnings])


def values(scenario, name):
    """A column's numbers or seconds, worked back from the network's input."""
    column = next(one for one in scenario.rows.columns.features if one.name == name)
    found = column.mean + column.deviation * scenario.rows.inputs[:, scenario.observations.index(name)]
    if column.has_gaps:
        found[scenario.rows.inputs[:, scenario.observations.index(f"{name} is missing")] == 1] = np.nan
    return found


def rows_of(scenario, split: Split):
    return np.flatnonzero(scenario.rows.splits == split)


def config(file="data.csv", generations=3, **params):
    entry = {"params": {"file": file, "predict": "churn"} | params}
    return {"scenarios": {"dataset": entry}, "algorithm": "neat-cma", "generations": generations, "population": 16}
