"""The column to predict: its classes or its numbers, and the rows that have none."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from neuroevo.errors import InputError
from neuroevo.numerics.arrays import Bools, Floats
from neuroevo.scenarios.dataset.cells import NOTHING, SPREADSHEET_ERROR, category_of
from neuroevo.scenarios.dataset.columns import Column
from neuroevo.scenarios.dataset.kinds import CATEGORY, NUMBER, Reader, Reading, missing_in
from neuroevo.scenarios.dataset.numbers import Missing
from neuroevo.scenarios.dataset.params import DatasetParams
from neuroevo.scenarios.dataset.table import Cells, Table, quoted

MOST_CLASSES = 100
MOST_NUMBERED_CLASSES = 10


@dataclass(frozen=True)
class Target:
    column: Column
    values: Floats
    """Each row's number, or the index of its class. NaN where it has none."""
    remarks: list[str]


def has_label(cells: Cells, missing: Missing) -> Bools:
    """Returns the rows that may have a value. NA and None may: among words, they are classes like any other."""
    lacking = [
        text.lower() in ("", "nan", "?") or missing.has(text) or bool(SPREADSHEET_ERROR.fullmatch(text.lower()))
        for text in cells.texts
    ]
    return ~np.array(lacking, bool)[cells.codes]


def read_target(reader: Reader, table: Table, name: str, params: DatasetParams) -> Reading:
    """Returns the column as numbers if it holds any, and otherwise as words."""
    kind = {table[key].name: kind for key, kind in params.columns.items()}.get(name)
    if kind not in (None, NUMBER, CATEGORY):
        raise InputError(f"columns: '{name}' is to be predicted, so it is a number or a category, and not '{kind}'.")
    if (kind, params.task) in ((NUMBER, "classification"), (CATEGORY, "regression")):
        raise InputError(f"columns: a {kind} in '{name}' does not suit `task: {params.task}`. Leave out one of them.")
    if kind == NUMBER or params.task == "regression" or reader.holds_numbers(name):
        return reader.as_numbers(name)
    codes = list(missing_in(table, name, params).codes)
    return Reading(CATEGORY, Column(name=name, categories=[], missing=codes), words_of(table[name]))


def words_of(cells: Cells) -> Any:
    return np.array([category_of(text) or text.casefold() for text in cells.texts], object)[cells.codes]


def target_of(reading: Reading, texts: Any, task: str, source: str) -> Target:
    """Decides between classes and numbers. `texts` gives the text of a row, by its index."""
    name = reading.column.name
    codes, distinct = pd.factorize(reading.values, sort=True)
    if len(distinct) < 2:
        raise InputError(f"{source}: '{name}' needs at least two different values, or there is nothing to predict.")
    if reading.kind == NUMBER and task != "classification":
        is_numbered = len(distinct) <= MOST_NUMBERED_CLASSES and (distinct % 1 == 0).all()
        if task == "regression" or not is_numbered:
            return Target(reading.column, reading.values, reading.remarks)
    if len(distinct) > MOST_CLASSES:
        raise InputError(
            f"{source}: '{name}' has {len(distinct):,} classes, such as {quoted(texts(0))}, and the limit is "
            f"{MOST_CLASSES}. If it holds numbers, `task: regression` names the cell that is none."
        )

    classes = [texts(int(np.argmax(codes == code))) for code in range(len(distinct))]
    remarks = [
        f"{quoted(text)} is a class: if it means missing, list it under `missing`"
        for text in classes
        if text.casefold() in NOTHING
    ]
    return Target(Column(name=name, categories=classes), np.where(codes < 0, np.nan, codes), remarks)
