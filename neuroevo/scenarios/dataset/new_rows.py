"""Rows to predict: finding a champion's columns in them, and the cells that are added to their file."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from neuroevo.errors import InputError
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.dataset.columns import Columns
from neuroevo.scenarios.dataset.numbers import Missing, Numbers, marks_in
from neuroevo.scenarios.dataset.params import is_encoding
from neuroevo.scenarios.dataset.reading import Sheet, read_sheet
from neuroevo.scenarios.dataset.table import Table, table_of

log = logging.getLogger(__name__)
PREDICTION = "prediction"
_ROWS_FOR_THE_MARK = 1000


def sheet_for(file: Path, columns: Columns, encoding: str | None = None) -> Sheet:
    """Reads a file. It has the training file's encoding unless one is given, and a header if that had one."""
    if encoding and not is_encoding(encoding):
        raise InputError(f"'{encoding}' is no encoding. Common ones are utf-8, cp1252 and utf-16.")
    names = [column.name for column in columns.used]
    sheet = read_sheet(file, names, encoding or columns.encoding, columns.header)
    for note in sheet.table.notes:
        log.warning("%s: %s", file, note)
    if columns.header:
        return sheet
    return Sheet(sheet.file, _named_by_position(sheet.table, columns), sheet.header, sheet.rows)


def table_for(frame: pd.DataFrame, columns: Columns) -> Table:
    """Columns that are only numbered from 0, as an array's are, count by their position."""
    table = table_of(frame)
    if frame.columns.equals(pd.RangeIndex(frame.shape[1])):
        return _named_by_position(table, columns)
    in_index = [name for name in frame.index.names if name is not None and str(name) not in table]
    return table_of(frame.reset_index(in_index)) if in_index else table


def _named_by_position(table: Table, columns: Columns) -> Table:
    """A table without a header may also have all the training file's columns, or all but the predicted one."""
    features = [column.name for column in columns.features]
    every = [str(number) for number in range(1, columns.file_columns + 1)]
    for names in (features, every, [name for name in every if name != columns.target.name]):
        if names and len(names) == len(table.columns):
            return table.renamed(names)
    raise InputError(f"A row needs {len(features)} values, not {len(table.columns)}: {', '.join(features)}.")


def added_columns(table: Table, columns: Columns, outputs: Floats, probabilities: bool) -> dict[str, list[str]]:
    """Returns the text of the new cells by column. Numbers get the decimal mark that the file's own have."""
    decimal = _decimal_of(table, columns)

    def written(numbers: Floats) -> list[str]:
        return [repr(number).replace(".", decimal) for number in numbers.tolist()]

    classes = columns.target.categories
    if classes is None:
        if probabilities:
            raise InputError(f"This champion predicts the number '{columns.target.name}', so it has no probabilities.")
        added = {PREDICTION: written(columns.predictions(outputs))}
    else:
        added = {PREDICTION: [classes[index] for index in columns.chosen(outputs).tolist()]}
        if probabilities:
            shares = columns.probabilities(outputs).T
            added |= {f"probability of {name}": written(own) for name, own in zip(classes, shares, strict=True)}
    for name in added:
        if name in table:
            raise InputError(f"{table.source} has a column '{name}' already. Rename it first.")
    return added


def _decimal_of(table: Table, columns: Columns) -> str:
    first_rows = table.take(np.arange(len(table.lines)) < _ROWS_FOR_THE_MARK)
    marks = marks_in(Numbers(cells, Missing()) for cells in first_rows.columns)
    if len(marks) == 1:
        return min(marks)
    return "." if table.separator == "," else columns.target.decimal
