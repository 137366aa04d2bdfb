"""Fitting each column's inputs to the training rows."""

from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from neuroevo.numerics.arrays import Bools, Floats
from neuroevo.scenarios.dataset.cells import ANY_ORDER, CYCLES, DAY, TIME, text_of
from neuroevo.scenarios.dataset.columns import Column, weekdays_of
from neuroevo.scenarios.dataset.kinds import CATEGORY, DATE, UNUSED, Reading
from neuroevo.scenarios.dataset.table import counted, some_of

MOST_CATEGORIES = 32
LEAST_COVERAGE = 0.2
"""A column is of no use if its commonest categories cover a smaller share of the rows, and most values differ."""
HARMONICS = {"day": 6, "month": 1, "year": 3}
ROWS_PER_HARMONIC = 100


def common_categories(values: Any) -> list[str]:
    """A word that occurs once, as in a column of names, can only be memorised."""
    counts = pd.Series(values, dtype=object).value_counts().sort_index()
    common = counts[counts > 1].sort_values(ascending=False, kind="stable").head(MOST_CATEGORIES)
    gaps = counts.get("", 0)
    covered = common.sum() - (gaps if "" in common else 0)
    given = len(values) - gaps
    is_free_text = covered < LEAST_COVERAGE * given and 2 * len(counts) > given
    return [] if is_free_text else sorted(common.index)


def fit(reading: Reading, training: Bools) -> Column:
    """Returns the column with its inputs. One that turns out to be of no use is marked so in `reading`."""
    values = reading.values[training]
    if reading.kind != UNUSED and len(pd.unique(values)) < 2:
        is_empty = values[0] == "" or pd.isna(values[0])
        _give_up(reading, "it is empty" if is_empty else "it is the same in every training row")
    if reading.kind == CATEGORY:
        categories = common_categories(values)
        if categories:
            return reading.column.model_copy(update={"categories": categories})
        examples = some_of(filter(None, pd.unique(values)[:2]))
        _give_up(reading, f"nearly all its values differ, and are neither numbers nor dates: {examples}")
        reading.is_doubtful = True
    if reading.kind == UNUSED:
        return Column(name=reading.column.name, categories=[])

    known = values[np.isfinite(values)]
    update = scale_of(known) | {"has_gaps": len(known) < len(values)}
    if reading.kind == DATE:
        update |= _cycles(known, reading.column.date == TIME)
    return reading.column.model_copy(update=update)


def _give_up(reading: Reading, reason: str) -> None:
    reading.kind = UNUSED
    reading.remarks.insert(0, reason)


def scale_of(values: Floats) -> dict[str, Any]:
    return {"mean": float(values.mean()), "deviation": float(values.std()) if np.ptp(values) and values.std() else 1}


def _cycles(seconds: Floats, is_time: bool) -> dict[str, Any]:
    """A cycle counts if the dates go round it, and stand at different places in it."""
    days = np.unique(np.floor(seconds / DAY))
    span = np.ptp(seconds)
    is_daily = not is_time and len(days) > 1 and np.diff(days).min() < 7
    places = {
        "day": len(np.unique(seconds % DAY)) if is_time or span > DAY else 0,
        "month": len(days) if is_daily and span > 3 * CYCLES["month"] else 0,
        "year": len(np.unique(seconds % CYCLES["year"] // (28 * DAY))) if span > 0.9 * CYCLES["year"] else 0,
    }
    if not is_time and len(days) > 1 and np.diff(days).min() > 360:
        places["year"] = 0
    most = max(len(seconds) // ROWS_PER_HARMONIC, 1)
    cycles = {cycle: min(HARMONICS[cycle], count // 2, most) for cycle, count in places.items() if count > 1}
    has_weekdays = is_daily and span > 7 * DAY and len(np.unique(weekdays_of(seconds))) > 1
    return {"cycles": cycles, "weekdays": bool(has_weekdays)}


def described(reading: Reading, column: Column) -> str:
    """Returns what the table of columns says of one, after its kind."""
    if reading.kind == UNUSED:
        return "; ".join(reading.remarks)
    if column.categories is not None:
        return "; ".join([*_category_facts(reading.values, column.categories), *reading.remarks])

    known = reading.values[np.isfinite(reading.values)]
    facts = [f"{_shown(known.min(), column)} to {_shown(known.max(), column)} {column.unit}".strip()]
    if column.date not in (None, ANY_ORDER, TIME):
        facts.append(str(column.date))
    if column.date:
        present = [*column.cycles, "week" if column.weekdays else None]
        cycles = [cycle for cycle in ("day", "week", "month", "year") if cycle in present]
        facts.append(f"a trend, and cycles of a {', '.join(cycles)}" if cycles else "a trend")
    if len(known) < len(reading.values):
        facts.append(f"{len(reading.values) - len(known):,} missing")
    return "; ".join([*facts, *reading.remarks])


def _category_facts(values: Any, categories: list[str]) -> list[str]:
    facts = [some_of([category or "(missing)" for category in categories], most=4)]
    others = values[~pd.Index(values).isin(categories)]
    if len(others):
        facts.append(f"no input for {counted(len(set(others)), 'rarer value')}, in {counted(len(others), 'row')}")
    return facts


def _shown(value: float, column: Column) -> str:
    if not column.date:
        return text_of(float(f"{value:.7g}"))
    if column.date == TIME:
        return f"{value // 3600:.0f}:{value % 3600 // 60:02.0f}"
    return f"{datetime(1970, 1, 1) + timedelta(seconds=value):%Y-%m-%d %H:%M}".removesuffix(" 00:00")
