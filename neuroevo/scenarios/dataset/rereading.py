"""Reading another table as the training table was read: a test file, or rows to predict."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.dataset.cells import ANY_ORDER, ORDERS, version_1_category_of
from neuroevo.scenarios.dataset.columns import Column, Columns
from neuroevo.scenarios.dataset.dates import Dates
from neuroevo.scenarios.dataset.kinds import categories_of
from neuroevo.scenarios.dataset.numbers import Missing, Numbers
from neuroevo.scenarios.dataset.table import Cells, Table, counted, quoted, some_of

log = logging.getLogger(__name__)


def inputs_of(table: Table, columns: Columns) -> Floats:
    """Returns a champion's inputs as [row, input], with a warning for values that it has never met."""
    every = values_of(table, columns.used, columns.version)
    is_filled = ~table.empty_rows()
    for column, values in zip(columns.used, every, strict=True):
        _warn_of_the_unknown(table[column.name].take(is_filled), column, values[is_filled])
    return np.hstack([column.encoded(values) for column, values in zip(columns.used, every, strict=True)])


def values_of(table: Table, columns: Sequence[Column], version: int = 2) -> list[Any]:
    """Returns each column's values, row by row.

    The stored decimal mark and order of dates hold, unless this table proves that it was saved with others.
    """
    numbers = {
        column.name: Numbers(table[column.name], Missing(column.missing))
        for column in columns
        if column.categories is None and not column.date
    }
    other_marks = set()
    for column in columns:
        if column.name in numbers and column.decimal not in numbers[column.name].marks:
            other_marks |= numbers[column.name].marks

    values = []
    for column in columns:
        cells = table[column.name]
        if column.name in numbers:
            values.append(_numbers(numbers[column.name], column, other_marks))
        elif column.date:
            values.append(_seconds(Dates(cells, Missing(column.missing)), column.date))
        elif version == 1:
            values.append(np.array(list(map(version_1_category_of, cells.texts)), object)[cells.codes])
        else:
            values.append(categories_of(cells, Missing(column.missing))[cells.codes])
    return values


def _numbers(numbers: Numbers, column: Column, other_marks: set[str]) -> Floats:
    cells = numbers.cells
    if numbers.words:
        raise cells.fault(numbers.words[0], "is no number. Mend or empty it.")
    for unit, index in numbers.units.items():
        if unit != column.unit and (column.unit or unit == "%" or len(numbers.units) > 1):
            known = f"in {quoted(column.unit)}" if column.unit else "without one"
            raise cells.fault(index, f"has another unit than the training rows, which were {known}.")
    proven = numbers.marks or other_marks
    return numbers.values(min(proven) if len(proven) == 1 else column.decimal)


def _seconds(dates: Dates, order: str) -> Floats:
    if order == ANY_ORDER and dates.orders:
        order = dates.order(set(), fix="Write the dates as the training file does, or like 2024-01-31.")
    elif order in ORDERS and dates.share == 1 and order not in dates.orders and not dates.reads_all(order):
        log.warning(
            "%s: the dates in column '%s' can only be %s, and are read so. The training file's were %s.",
            *(dates.cells.source, dates.cells.name, dates.orders[0], order),
        )
        order = dates.order(set(), fix="Write the dates like 2024-01-31.")
    return dates.values(order)


def _warn_of_the_unknown(cells: Cells, column: Column, values: Any) -> None:
    place = f"{cells.source}: column '{column.name}'"
    if column.categories is not None:
        is_unknown = ~np.isin(values, [*column.categories, ""])
        if is_unknown.any():
            unknown = some_of(cells.take(is_unknown).texts)
            rows = counted(int(is_unknown.sum()), "row")
            log.warning("%s has categories that were unknown or rare in training, in %s: %s.", place, rows, unknown)
        return

    known = np.abs(values[np.isfinite(values)])
    if len(known) < len(values) and not column.has_gaps:
        rows = counted(len(values) - len(known), "row")
        log.warning("%s lacks a value in %s, as no training row did. The mean takes its place.", place, rows)
    if cells.is_typed and (known % 1).any():
        if column.unit == "%" and known.max() <= 1 < column.mean - column.deviation:
            log.warning("%s held percentages in training, so 12.5 stands for 12.5%%. These look like shares.", place)
        if column.decimal == "," and known.max() < 1000 < column.mean:
            log.warning("%s may have had its 1.234 taken for a fraction. Give pandas `thousands='.'`.", place)
