"""Reading a column as numbers. One cell may leave its decimal mark open, which the column or the file then settles."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.dataset.cells import Amount, amount_of, category_of, is_gap
from neuroevo.scenarios.dataset.table import Cells, quoted

LARGEST = 1e100
MANY_OPEN_VALUES = 20
MOST_WORDS_FOR_A_GAP = 3
_OPEN_POINT = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_CHANGE_THE_VALUE = ("%", "\u2030", "m", "mn", "mio", "mio.", "b", "bn", "k", "cr", "dr")
"""Units that cannot be taken as left out where a cell of the same column has none."""


@dataclass(frozen=True)
class Missing:
    """The codes that the user has named as missing values. A number matches however it is written."""

    codes: Sequence[str] = ()

    @cached_property
    def _keys(self) -> set[str]:
        return {category_of(code) or code.casefold() for code in self.codes}

    def has(self, text: str) -> bool:
        return bool(self.codes) and (category_of(text) or text.casefold()) in self._keys

    def blanked(self, numbers: Floats) -> Floats:
        amounts = filter(None, map(amount_of, self.codes))
        is_code = np.isin(numbers, [amount.value_preferring(".") or 0.0 for amount in amounts])
        return np.where(is_code, np.nan, numbers)


class Numbers:
    """A column's distinct values, sorted into plain numbers, written amounts, gaps and words.

    Numbers are converted by Python's `float`, which rounds correctly, so no library's version changes a bit of them.
    """

    def __init__(self, cells: Cells, missing: Missing) -> None:
        self.cells = cells
        self._missing = missing
        self._amounts: dict[int, Amount] = {}
        self.words: list[int] = []
        """The indices of the values that are neither a number nor a gap."""
        self._plain = np.array(cells.distinct if cells.is_typed else list(map(_plain, cells.texts)), float)
        unread = np.isinf(self._plain) if cells.is_typed else ~np.isfinite(self._plain)
        for index in np.flatnonzero(unread).tolist():
            self._plain[index] = np.nan
            text = cells.texts[index]
            if amount := amount_of(text):
                self._amounts[index] = amount
            elif not (is_gap(text) or missing.has(text)):
                self.words.append(index)
        self._is_number = np.isfinite(self._plain)
        self._is_number[list(self._amounts)] = True

    @property
    def distinct(self) -> int:
        """How many different numbers there are."""
        return int(self._is_number.sum())

    @property
    def count(self) -> int:
        """How many cells are numbers."""
        return int(self.cells.counts[self._is_number].sum())

    @property
    def share(self) -> float:
        """The share of numbers among the cells that are no gaps."""
        return float(self.count / max(self.count + self.cells.counts[self.words].sum(), 1))

    @property
    def is_plain(self) -> bool:
        return not self._amounts and not self.words

    @cached_property
    def units(self) -> dict[str, int]:
        """Each unit, the commonest first, with the index of a value that has it."""
        counts = Counter(amount.unit for amount in self._amounts.values() if amount.unit)
        examples = {amount.unit: index for index, amount in reversed(self._amounts.items())}
        return {unit: examples[unit] for unit, _ in counts.most_common()}

    @property
    def unit(self) -> str:
        return next(iter(self.units), "")

    @property
    def is_money(self) -> bool:
        return any(unicodedata.category(sign) == "Sc" for sign in self.unit)

    @cached_property
    def bare(self) -> list[int]:
        """The indices of the numbers other than 0 that have no unit."""
        plain = np.flatnonzero(np.abs(self._missing.blanked(self._plain)) > 0).tolist()
        return [*plain, *(index for index, amount in self._amounts.items() if not amount.unit)]

    def refuse_mixed_units(self, fix: str) -> None:
        examples = list(self.units.values())
        if self.unit in _CHANGE_THE_VALUE:
            examples += self.bare[:1]
        if len(examples) > 1:
            other = quoted(self.cells.texts[examples[0]])
            raise self.cells.fault(examples[1], f"has another unit than {other}. {fix}")

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that some cell proves."""
        found = set()
        for amount in self._amounts.values():
            if amount.value(",") is None:
                found.add(".")
            elif amount.value(".") is None:
                found.add(",")
        if any(not _OPEN_POINT.fullmatch(self.cells.texts[index]) for index in self._with_point()):
            found.add(".")
        return found

    def _with_point(self) -> Iterable[int]:
        if self.cells.is_typed:
            return ()
        texts = self.cells.texts
        return (index for index in np.flatnonzero(np.isfinite(self._plain)).tolist() if "." in texts[index])

    def _first_open(self) -> int | None:
        """Returns the index of a value, such as 1.234, that either decimal mark would suit."""
        for index, amount in self._amounts.items():
            readings = {amount.value("."), amount.value(",")}
            if len(readings - {None}) == 2:
                return index
        return next((index for index in self._with_point() if _OPEN_POINT.fullmatch(self.cells.texts[index])), None)

    def decimal(self, elsewhere: set[str], separator: str) -> str:
        """Returns the column's decimal mark, given those that other columns prove. Raises where it stays open."""
        if len(self.marks) == 1:
            return min(self.marks)
        index = self._first_open()
        if not self.marks and elsewhere == {","}:
            return ","
        if index is None:
            return "."
        if not self.marks and "," not in elsewhere and self._has_points(index, separator, is_proven=bool(elsewhere)):
            return "."
        raise self.cells.fault(
            index, 'may have a decimal mark or a thousands separator. Set `decimal: "."` or `decimal: ","`.'
        )

    def _has_points(self, example: int, separator: str, is_proven: bool) -> bool:
        """Whether the decimal mark can be taken as a point. Another column may have proven it for the file.

        Where the mark is a comma, files are mostly parted by semicolons. But money seldom has three decimals, and
        neither have all the other numbers of a column in which many are whole.
        """
        whole_numbers = sum(abs(self._plain[index]) >= 10 and self._plain[index] % 1 == 0 for index in self.bare)
        has_bare_whole_numbers = whole_numbers > 0 and not all("." in self.cells.texts[one] for one in self.bare)
        if "," in self.cells.texts[example]:
            return is_proven or (separator in (",", "") and (self.is_money or has_bare_whole_numbers))
        if has_bare_whole_numbers and self.distinct - whole_numbers >= MANY_OPEN_VALUES:
            return False
        return is_proven or not (separator == ";" or self.is_money)

    def values(self, decimal: str) -> Floats:
        """Returns each row's number, or NaN for a gap or a word."""
        values = self._plain.copy()
        amounts = dict(self._amounts)
        if decimal == ",":
            amounts |= {index: found for index in self._with_point() if (found := amount_of(self.cells.texts[index]))}
        for index, amount in amounts.items():
            values[index] = amount.value_preferring(decimal)
        values = self._missing.blanked(values)
        too_large = np.flatnonzero(np.abs(values) >= LARGEST)
        if len(too_large):
            raise self.cells.fault(too_large[0], "is too large to learn from. Mend it, or list it under `missing`.")
        return values[self.cells.codes] + 0.0  # Adding 0 turns -0 into 0.


def _plain(text: str) -> float:
    try:
        return math.nan if "_" in text else float(text)
    except ValueError:
        return math.nan


def words_for_a_gap(cells: Cells, words: list[int]) -> list[str]:
    """A few words that recur among numbers or dates, such as "not measured", stand for a gap. One may be a slip."""
    texts = [cells.texts[index] for index in words[: 4 * MOST_WORDS_FOR_A_GAP]]
    keys = set(map(category_of, texts))
    are_few = len(texts) == len(words) and len(keys) <= MOST_WORDS_FOR_A_GAP
    recur = cells.counts[words].sum() >= 2 * len(keys)
    are_words = not any(map(str.isdecimal, "".join(texts))) and not keys & {"inf", "-inf"}
    return sorted(keys) if are_few and recur and are_words else []


def marks_in(columns: Iterable[Numbers]) -> set[str]:
    """Returns the decimal marks that the columns of numbers prove."""
    return {mark for numbers in columns if numbers.share > 0.9 for mark in numbers.marks}
