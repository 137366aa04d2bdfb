"""Rows that stand among a table's data and are none: units, totals, footnotes and the header again."""

import math
import re

import numpy as np

from neuroevo.scenarios.dataset.cells import amount_of, is_gap, text_of
from neuroevo.scenarios.dataset.table import Cells, Table, name_key

ROWS_AT_THE_END = 6
ROWS_TO_COMPARE = 20
STANDING_OUT = 1.5
FEWEST_TERMS = 5
"""A sum of fewer numbers may equal the next one by chance."""
_SUMMARY = re.compile(
    r"(grand |overall )?(totals?|totale|totaal|sum|summe|summa|suma|somme|gesamt(summe|ergebnis)?|average|mean|median)"
    r"( g[eé]n[eé]ral)?:?|итого|合计|合計",
    re.IGNORECASE,
)
_SUBTOTAL = re.compile(r"sub[- ]?total\b.*|.+ total|total", re.IGNORECASE)


def asides_in(table: Table, has_header: bool) -> dict[int, str]:
    """Returns what each such row is, by its index."""
    count = len(table.lines)
    if count < 3 or len(table.columns) < 2:
        return {}
    found: dict[int, str] = {}
    if has_header:
        found |= dict.fromkeys(_repeated_headers(table), "the header again")
        if 0 not in found and _starts_with_units(table):
            found[0] = "a second row of the header"
    found |= dict.fromkeys(_subtotals(table), "a total")

    for row in range(count - 1, max(count - 1 - ROWS_AT_THE_END, 1), -1):
        texts = _row(table, row)
        if _is_footnote(table, row, texts):
            found[row] = "a footnote"
        elif any(texts) and _is_summary(table, row, texts):
            found[row] = "a total or a mean"
        elif any(texts) and row not in found:
            break
    return dict(sorted(found.items()))


def _row(table: Table, row: int) -> list[str]:
    return [text_of(cells.values[row]) for cells in table.columns]


def _is_alone(cells: Cells, row: int) -> bool:
    """Whether no other row has the value that this one has."""
    return bool(cells.counts[cells.codes[row]] == 1)


def _holds_numbers(cells: Cells) -> bool:
    given = [text for text in map(text_of, cells.values[1:ROWS_TO_COMPARE]) if not is_gap(text)]
    return 2 * sum(amount_of(text) is not None for text in given) > len(given)


def _repeated_headers(table: Table) -> list[int]:
    """Files that were joined end to end have them."""
    last = table.columns[-1]
    suspects = np.flatnonzero(last.values == last.name).tolist()
    names = [name_key(name) for name in table.names[1:]]
    return [row for row in suspects if list(map(name_key, _row(table, row)[1:])) == names]


def _starts_with_units(table: Table) -> bool:
    """Whether the first row has words above numbers, and nothing that looks like data."""
    has_unit = False
    for cells, text in zip(table.columns, _row(table, 0), strict=True):
        if is_gap(text):
            continue
        if amount_of(text) or sum(map(str.isdecimal, text)) > 2:
            return False
        if _holds_numbers(cells):
            has_unit = True
        elif not _is_alone(cells, 0):
            return False
    return has_unit


def _subtotals(table: Table) -> list[int]:
    """Rows that say so in their first column, and leave empty a column that all other rows fill."""
    first = table.columns[0]
    is_labelled = np.array([text[-5:].lower() == "total" or text[:3].lower() == "sub" for text in first.texts])
    for index in np.flatnonzero(is_labelled):
        is_labelled[index] = bool(_SUBTOTAL.fullmatch(first.texts[index]))
    rows = is_labelled[first.codes]
    if not rows.any():
        return []
    for cells in table.columns:
        is_empty = cells.values == ""
        if is_empty[rows].all() and np.mean(is_empty[~rows] if not rows.all() else 1) < 0.1:
            return list(np.flatnonzero(rows).tolist())
    return []


def _is_footnote(table: Table, row: int, texts: list[str]) -> bool:
    first, *others = texts
    is_prose = (len(first.split()) > 2 or ": " in first) and first[0] not in "0123456789"
    return is_prose and len(others) > 1 and not any(others) and _is_alone(table.columns[0], row)


def _is_summary(table: Table, row: int, texts: list[str]) -> bool:
    for cells, text in zip(table.columns, texts, strict=True):
        is_label = _SUMMARY.fullmatch(text) and _is_alone(cells, row)
        if is_label and (cells is table.columns[0] or not all(texts) or _holds_numbers(cells)):
            return True
    # In any language, a total shows in the numbers. One column may add up by chance, unless the row has gaps too.
    sums = sum(_adds_up(cells, row) for cells in table.columns)
    return sums > 1 or (sums == 1 and not all(texts))


def _adds_up(cells: Cells, row: int) -> bool:
    if not _holds_numbers(cells):
        return False
    for decimal in ".,":
        total = _number(cells.values[row], decimal)
        first = [_number(cell, decimal) for cell in cells.values[: min(row, ROWS_TO_COMPARE)]]
        # A total stands out from its terms. Asking that first spares nearly every table the reading of whole columns.
        if abs(total) <= STANDING_OUT * max(map(abs, first)):
            continue
        terms = np.array([_number(text, decimal) for text in cells.texts])[cells.codes[:row]]
        if np.count_nonzero(terms) >= FEWEST_TERMS and math.isclose(terms.sum(), total, rel_tol=1e-4):
            return True
    return False


def _number(cell: str, decimal: str) -> float:
    amount = amount_of(text_of(cell))
    return (amount and amount.value_preferring(decimal)) or 0.0
