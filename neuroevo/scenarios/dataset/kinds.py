"""Deciding what each column of a training table holds: numbers, dates, categories, or nothing of use."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neuroevo.errors import InputError
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.dataset.cells import ANY_ORDER, TIME, category_of, text_of
from neuroevo.scenarios.dataset.columns import Column
from neuroevo.scenarios.dataset.dates import Dates, are_counted_dates, orders_in
from neuroevo.scenarios.dataset.numbers import Missing, Numbers, marks_in, words_for_a_gap
from neuroevo.scenarios.dataset.params import DatasetParams
from neuroevo.scenarios.dataset.table import Cells, Table, quoted, some_of

NUMBER = "number"
DATE = "date"
CATEGORY = "category"
UNUSED = "unused"
FEW_VALUES = 12
"""A column with words and no more than so many recurring numbers, such as 1, 2 and 3+, holds categories."""
NEARLY_ALL = 0.9
MOST_UNITS = 3
"""With more different endings than this, as in seats 12A to 12F, the cells are no amounts."""
_IDENTIFIER = re.compile(r"(.*[\W_])?(?i:id|index|idx|key|uuid)|.*[a-z]I[Dd]|(?i:id[\W_].*|row([\W_]?n.*)?|n[or]\.?|#)")


@dataclass
class Reading:
    """One column, read but not yet fitted to the training rows."""

    kind: str
    column: Column
    """All that is needed to read the same column in another table."""
    values: Any
    """For each row: a number, a date's seconds, or a category."""
    remarks: list[str] = field(default_factory=list)
    is_doubtful: bool = False
    """Whether the remarks deserve a warning."""


class Reader:
    """Reads the columns of one table. What one column proves, such as a decimal comma, counts for the others."""

    def __init__(self, table: Table, names: list[str], params: DatasetParams) -> None:
        self._table = table
        self._params = params
        self._kinds = {table[name].name: kind for name, kind in params.columns.items()}
        self._numbers = {name: Numbers(table[name], missing_in(table, name, params)) for name in names}
        self._dates = {
            name: Dates(table[name], missing_in(table, name, params), takes_words=True)
            for name, numbers in self._numbers.items()
            if not numbers.is_plain and self._kinds.get(name) not in (NUMBER, CATEGORY)
        }
        is_number = {name: self._kinds.get(name, NUMBER) == NUMBER for name in names}
        self._marks = marks_in(numbers for name, numbers in self._numbers.items() if is_number[name])
        self._orders = orders_in(self._dates.values())

    def read(self, name: str) -> Reading:
        kind = self._kinds.get(name)
        if kind == NUMBER:
            return self.as_numbers(name)
        if kind == CATEGORY:
            return self._as_categories(name)
        if kind and kind != UNUSED:
            return self._as_dates(name, kind)
        return self._as_it_looks(name)

    def holds_numbers(self, name: str) -> bool:
        """Whether a column holds numbers, perhaps with a few faulty cells."""
        numbers = self._numbers[name]
        has_few = numbers.distinct <= min(FEW_VALUES, numbers.count / 2)
        if numbers.distinct < 1 + bool(numbers.words) or len(numbers.units) > MOST_UNITS:
            return False
        if not numbers.words:
            are_labels = len(numbers.units) > 1 or (numbers.unit and numbers.bare and not numbers.is_money)
            return not (has_few and are_labels)  # Such as 1st and 2nd, or 4 and 4a.
        return not has_few and (numbers.share > NEARLY_ALL or bool(_words_for_a_gap(numbers)))

    def _as_it_looks(self, name: str) -> Reading:
        dates = self._dates.get(name)
        if dates and dates.share > NEARLY_ALL and not dates.mixes_minutes_with_hours:
            return self._as_dates(name, ANY_ORDER)
        if not self.holds_numbers(name):
            reading = self._as_categories(name)
            self._remark_on_near_misses(reading)
            return reading

        reading = self.as_numbers(name)
        if self._numbers[name].is_plain and are_counted_dates(name, reading.values):
            return self._as_dates(name, ANY_ORDER)
        if _IDENTIFIER.fullmatch(name) and _are_serial_numbers(reading.values):
            reading.kind = UNUSED
            reading.remarks = ["it identifies the rows"]
        return reading

    def as_numbers(self, name: str) -> Reading:
        numbers = self._numbers[name]
        cells = numbers.cells
        codes = list(missing_in(self._table, name, self._params).codes)
        remarks = []
        words = _words_for_a_gap(numbers)
        if words:
            remarks.append(f"{some_of(words)} counts as missing")
        elif numbers.words:
            raise cells.fault(
                numbers.words[0],
                f"is no number. Mend it, list it under `missing`, or set `columns: {{{name}: category}}`.",
            )
        numbers.refuse_mixed_units(f"Write all in one unit, or set `columns: {{{name}: category}}`.")

        if self._params.decimal and len(numbers.marks) != 1:
            decimal: Any = self._params.decimal
        else:
            decimal = numbers.decimal(self._marks, self._table.separator)
        values = numbers.values(decimal)
        if not numbers.is_plain or decimal == ",":
            remarks += _example(cells, values)
        code = _likely_code(values)
        if code is not None:
            remarks.append(f"{text_of(code)} lies far from the rest: if it means missing, list it under `missing`")
        column = Column(name=name, decimal=decimal, unit=numbers.unit, missing=codes + words)
        return Reading(NUMBER, column, values, remarks, is_doubtful=bool(words) or code is not None)

    def _as_dates(self, name: str, order: str) -> Reading:
        missing = missing_in(self._table, name, self._params)
        dates = self._dates.get(name) or Dates(self._table[name], missing)
        if order == ANY_ORDER and dates.orders:
            order = dates.order(self._orders)
        column = Column(name=name, date=order, missing=[*missing.codes, *dates.words])
        remarks = [f"{some_of(dates.words)} counts as missing"] if dates.words else []
        return Reading(DATE, column, dates.values(order), remarks, is_doubtful=bool(remarks))

    def _as_categories(self, name: str) -> Reading:
        cells = self._table[name]
        missing = missing_in(self._table, name, self._params)
        keys = categories_of(cells, missing)
        column = Column(name=name, categories=[], missing=list(missing.codes))
        return Reading(CATEGORY, column, keys[cells.codes], _merged_spellings(cells, keys))

    def _remark_on_near_misses(self, reading: Reading) -> None:
        """Says why a column that is mostly numbers or dates was not read as such."""
        name = reading.column.name
        numbers = self._numbers[name]
        dates = self._dates.get(name)
        if dates and dates.share > 0.5:
            kind = TIME if dates.orders == [TIME] else DATE
            reading.remarks.append(f"{dates.share:.0%} look like a {kind}; see `columns` and `missing`")
        elif numbers.share > 0.5 and numbers.distinct > FEW_VALUES:
            odd = numbers.words or list(numbers.units.values())
            reading.remarks.append(f"many are numbers, but not {some_of(numbers.cells.texts[one] for one in odd)}")
        else:
            return
        reading.is_doubtful = True


def missing_in(table: Table, name: str, params: DatasetParams) -> Missing:
    """Returns the codes that the user has given for this column."""
    if not isinstance(params.missing, dict):
        return Missing(params.missing)
    return Missing(
        [code for key, codes in params.missing.items() if codes and table[key].name == name for code in codes]
    )


def categories_of(cells: Cells, missing: Missing) -> Any:
    """Returns an array with the category of each distinct value, which is "" for a missing one."""
    return np.array(["" if missing.has(text) else category_of(text) for text in cells.texts], object)


def refuse_unknown_columns(table: Table, params: DatasetParams) -> None:
    by_key = {"ignore": params.ignore, "columns": params.columns, "order": [params.order] if params.order else []}
    if isinstance(params.missing, dict):
        by_key["missing"] = list(params.missing)
    for key, names in by_key.items():
        for name in names:
            try:
                table[name]
            except InputError as error:
                raise InputError(f"{key}: {error}") from None


def _words_for_a_gap(numbers: Numbers) -> list[str]:
    return words_for_a_gap(numbers.cells, numbers.words) if numbers.distinct else []


def _are_serial_numbers(values: Floats) -> bool:
    return bool((values % 1 == 0).all()) and len(np.unique(values)) > NEARLY_ALL * len(values) > FEW_VALUES


def _example(cells: Cells, values: Floats) -> list[str]:
    """Shows how the longest of the first cells was read."""
    rows = np.flatnonzero(np.isfinite(values))[:100]
    if not len(rows):
        return []
    row = max(rows, key=lambda one: len(cells.texts[cells.codes[one]]))
    text = cells.texts[cells.codes[row]]
    return [] if text == text_of(values[row]) else [f"{quoted(text)} is {text_of(float(values[row]))}"]


def _likely_code(values: Floats) -> float | None:
    """Returns a whole number, such as -200 or 9999, that is common and lies far beyond all the others."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(distinct) <= FEW_VALUES:
        return None
    for end, others in ((0, distinct[1:]), (-1, distinct[:-1])):
        code = float(distinct[end])
        is_common = counts[end] >= max(3, 0.01 * len(values))
        is_apart = np.abs(others - code).min() > (np.ptp(others) if code > 0 else 0.1 * np.ptp(others))
        has_own_sign = code > 0 or others.min() >= 0 or code < 2 * others.min()
        if code and code % 1 == 0 and is_common and is_apart and has_own_sign:
            return code
    return None


def _merged_spellings(cells: Cells, keys: Any) -> list[str]:
    """Names values that differ in more than their case, and count as one category."""
    first: dict[str, str] = {}
    for text, key in zip(cells.texts, keys, strict=True):
        other = first.setdefault(key, text)
        if other.casefold().split() != text.casefold().split():
            return [f"{quoted(other)} and {quoted(text)} count as one"]
    return [f"{quoted(first[''])} also stands for an empty cell"] if first.get("") else []
