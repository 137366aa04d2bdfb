"""A table as named columns of cells, whether it comes from a file or from a DataFrame."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from neuroevo.errors import InputError, suggest
from neuroevo.numerics.arrays import Bools, Ints
from neuroevo.scenarios.dataset.cells import text_of

_LONGEST_QUOTE = 40


def quoted(text: str) -> str:
    """Returns a user's text for a message: short, and without characters that a terminal would obey."""
    shown = "".join(character if character.isprintable() else " " for character in text[:_LONGEST_QUOTE])
    return f"'{shown}...'" if len(text) > _LONGEST_QUOTE else f"'{shown}'"


def some_of(texts: Iterable[str], most: int = 3) -> str:
    every = list(texts)
    return ", ".join(map(quoted, every[:most])) + (f" and {len(every) - most:,} more" if len(every) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def name_key(name: object) -> str:
    """Returns what all spellings of a column's name share."""
    return " ".join(text_of(name).casefold().split())


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. Each distinct value is read once, and `codes` spreads the results over the rows."""

    name: str
    values: Any
    """An array of floats if the source held numbers, and otherwise one of text."""
    lines: Ints
    """Each row's number in its source."""
    source: str

    @property
    def is_typed(self) -> bool:
        return bool(self.values.dtype.kind == "f")

    @cached_property
    def _factorised(self) -> tuple[Ints, Any]:
        return pd.factorize(self.values, use_na_sentinel=False)

    @property
    def codes(self) -> Ints:
        """Each row's index into `distinct` and `texts`."""
        return self._factorised[0]

    @property
    def distinct(self) -> Any:
        """The different values, in the order in which they first occur."""
        return self._factorised[1]

    @cached_property
    def texts(self) -> list[str]:
        return list(map(text_of, self.distinct.tolist()))

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.distinct))

    def take(self, rows: Bools) -> Self:
        return replace(self, values=self.values[rows], lines=self.lines[rows])

    def fault(self, index: int, problem: str) -> InputError:
        """Returns an error about the distinct value with this index, which names the first row that has it."""
        line = self.lines[np.argmax(self.codes == index)]
        return InputError(f"{self.source}, row {line}: {quoted(self.texts[index])} in column '{self.name}' {problem}")


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    """What messages call it."""
    columns: list[Cells]
    lines: Ints
    separator: str = ""
    """Empty unless it comes from a file."""
    notes: list[str] = field(default_factory=list)
    """What was skipped or mended on the way."""
    classes: Sequence[str] = ()
    """The classes' names, where the predicted column holds their indices."""

    @property
    def names(self) -> list[str]:
        return [cells.name for cells in self.columns]

    @cached_property
    def _by_key(self) -> dict[str, list[Cells]]:
        found: dict[str, list[Cells]] = {}
        for cells in self.columns:
            found.setdefault(name_key(cells.name), []).append(cells)
        return found

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._by_key

    def __getitem__(self, name: str) -> Cells:
        """Returns a column. Case matters only where it tells two columns apart."""
        alike = self._by_key.get(name_key(name), [])
        if not alike:
            raise InputError(f"{self.source} has no column '{name}'. {suggest(name, self.names)}")
        found = alike if len(alike) == 1 else [cells for cells in alike if cells.name == name]
        if len(found) != 1:
            raise InputError(f"{self.source} has {len(alike)} columns called '{name}'. Give each a name of its own.")
        return found[0]

    def take(self, rows: Bools) -> Self:
        if rows.all():
            return self
        return replace(self, columns=[cells.take(rows) for cells in self.columns], lines=self.lines[rows])

    def empty_rows(self) -> Bools:
        is_empty = np.ones(len(self.lines), bool)
        for cells in self.columns:
            if not is_empty.any():
                break
            if cells.is_typed:
                is_empty &= np.isnan(cells.values)
            else:
                is_empty &= np.array([not text for text in cells.texts], bool)[cells.codes]
        return is_empty

    def renamed(self, names: Sequence[str]) -> Self:
        columns = [replace(cells, name=name) for cells, name in zip(self.columns, names, strict=True)]
        return replace(self, columns=columns)

    def refuse_repeated_names(self) -> None:
        for name, count in Counter(self.names).items():
            if count > 1:
                raise InputError(f"{self.source} has {count} columns called '{name}'. Give each a name of its own.")


def table_of(frame: pd.DataFrame, source: str = "the table") -> Table:
    """Numbers stay numbers, and all else becomes the text that a file would hold. Rows count from 1."""
    lines = np.arange(1, len(frame) + 1)
    columns = [Cells(text_of(name), _values(series), lines, source) for name, series in frame.items()]
    return Table(source, columns, lines)


def _values(series: pd.Series) -> Any:
    if series.dtype == object:
        series = series.infer_objects()
    if series.dtype.kind in "iuf":
        return series.to_numpy(float, na_value=np.nan)
    return np.array(list(map(_text, series.tolist())), object)


def _text(cell: Any) -> str:
    """A number among text gets an exponent if it has three decimals, so that its point cannot part thousands."""
    text = text_of(cell)
    if isinstance(cell, float) and len(text.partition(".")[2]) == 3 and "e" not in text:
        return f"{text}e0"
    return text
