"""Reading a column as dates. One cell may leave the order of day and month open, which the others then settle."""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.dataset.cells import (
    ANY_ORDER,
    DAY,
    ORDERS,
    TIME,
    counted_seconds,
    is_gap,
    moment_of,
    seconds_of,
)
from neuroevo.scenarios.dataset.numbers import Missing, words_for_a_gap
from neuroevo.scenarios.dataset.table import Cells, name_key, quoted

SAMPLE = 50
_NAME_OF_A_DATE = re.compile(r"(.*[ _])?(date|datum|datetime|timestamp)|date[ _].*|day")
_DIGIT = re.compile(r"\d")
_SPREADSHEET_DAYS = (25_000, 60_000)
_UNIX_SECONDS = (6e8, 2.2e9)


class Dates:
    """A column's distinct values, as seconds under each order of day, month and year."""

    def __init__(self, cells: Cells, missing: Missing, takes_words: bool = False) -> None:
        """With `takes_words`, a few words that recur are gaps too."""
        self.cells = cells
        self._given = [index for index, text in enumerate(cells.texts) if not (_is_gap(text) or missing.has(text))]
        self._read: dict[str, Floats] = {}
        without_digits = [index for index in self._given if not _DIGIT.search(cells.texts[index])]
        self.words = words_for_a_gap(cells, without_digits) if takes_words else []
        if self.words:
            self._given = sorted(set(self._given) - set(without_digits))

    def _seconds(self, order: str) -> Floats:
        """Returns the seconds of each value that is no gap, or NaN where it is no date."""
        if order not in self._read:
            texts = self.cells.texts
            self._read[order] = np.array([moment_of(texts[index], order) for index in self._given], float)
        return self._read[order]

    def _share(self, order: str) -> float:
        return float(np.average(np.isfinite(self._seconds(order)), weights=self.cells.counts[self._given]))

    @cached_property
    def orders(self) -> list[str]:
        """The orders that read the most cells. It is empty if most are no dates."""
        sample = [self.cells.texts[index] for index in self._given[:: len(self._given) // SAMPLE + 1]]
        read = {order: sum(seconds_of(text, order) is not None for text in sample) for order in (*ORDERS, TIME)}
        if all(read[order] == len(sample) > 0 for order in ORDERS) and self.reads_all(ANY_ORDER):
            return [ANY_ORDER]
        shares = {order: self._share(order) for order, count in read.items() if 2 * count > len(sample)}
        best = [order for order, share in shares.items() if share == max(shares.values())]
        if TIME in best and len(best) > 1:
            best.remove(TIME)
        if "year-first" in best and len(best) > 1:
            # 13/01/24 could be in 2013. But days that are taken as years spread the dates over three decades.
            spans = {order: np.nanmax(self._seconds(order)) - np.nanmin(self._seconds(order)) for order in best}
            if spans["year-first"] >= spans[best[0]] and self._differ("year-first", best[0]):
                best.remove("year-first")
        return best

    @property
    def share(self) -> float:
        """The share of dates among the cells that are no gaps."""
        return self._share(self.orders[0]) if self.orders else 0.0

    @property
    def proven(self) -> str | None:
        """The order, if the cells allow only one."""
        return self.orders[0] if len(self.orders) == 1 and self.orders[0] in ORDERS else None

    def _differ(self, first: str, second: str) -> list[int]:
        ours = self._seconds(first)
        theirs = self._seconds(second)
        return [self._given[place] for place in np.flatnonzero(np.abs(ours - theirs) > 0)]

    def order(self, elsewhere: set[str], fix: str = "") -> str:
        """Returns the column's order, given those that other columns prove, or `date` if none is needed."""
        if len(self.orders) == 1:
            return self.orders[0]
        open_values = [index for other in self.orders[1:] for index in self._differ(self.orders[0], other)]
        if not open_values:
            return ANY_ORDER
        agreed = elsewhere & set(self.orders)
        if len(agreed) == 1:
            return min(agreed)
        choices = " or ".join(f"`columns: {{{self.cells.name}: {order}}}`" for order in self.orders)
        fix = fix or f"Set {choices}."
        raise self.cells.fault(open_values[0], f"does not tell the day from the month, nor does any other cell. {fix}")

    def reads_all(self, order: str) -> bool:
        return bool(np.isfinite(self._seconds(order)).all())

    def values(self, order: str) -> Floats:
        """Returns each row's seconds, or NaN for a gap."""
        seconds = self._seconds(order)
        unread = np.flatnonzero(np.isnan(seconds))
        if len(unread):
            like = ""
            if len(unread) < len(seconds):
                like = f" like {quoted(self.cells.texts[self._given[np.argmax(np.isfinite(seconds))]])}"
            kind = "time" if order == TIME else "date"
            fix = "Mend it, list it under `missing`, or give the column's format under `columns`."
            raise self.cells.fault(self._given[unread[0]], f"is no {kind}{like}. {fix}")
        every = np.full(len(self.cells.texts), np.nan)
        every[self._given] = seconds
        return every[self.cells.codes]

    @property
    def mixes_minutes_with_hours(self) -> bool:
        """Whether these are durations in which 59:30 comes before 1:02:10."""
        colons = {self.cells.texts[index].count(":") for index in self._given}
        return self.orders == [TIME] and colons >= {1, 2} and bool(np.nanmax(self._seconds(TIME)) > DAY)


def _is_gap(text: str) -> bool:
    return text[:1] not in tuple("123456789") and is_gap(text)


def orders_in(columns: Iterable[Dates]) -> set[str]:
    """Returns the orders that the columns prove."""
    return {dates.proven for dates in columns if dates.proven}


def are_counted_dates(name: str, numbers: Floats) -> bool:
    """Whether numbers are dates: all like 20240103 or, under a date's name, a spreadsheet's days or Unix time."""
    known = numbers[np.isfinite(numbers)]
    if len(known) == 0:
        return False
    low = known.min()
    high = known.max()
    if any(19_000_101 * scale <= low < high < 21_010_101 * scale for scale in (1, 10**4, 10**6)):
        return all(number % 1 == 0 and counted_seconds(number) is not None for number in np.unique(known).tolist())
    ranges = (_SPREADSHEET_DAYS, _UNIX_SECONDS, np.multiply(_UNIX_SECONDS, 1000))
    return bool(_NAME_OF_A_DATE.fullmatch(name_key(name))) and any(start < low <= high < end for start, end in ranges)
