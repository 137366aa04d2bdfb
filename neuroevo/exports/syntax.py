"""How a language of statements spells a step. C, JavaScript and Python each fill this in."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

LINE = 110
NO_BREAK = "\N{NO-BREAK SPACE}"
"""Stands for a space at which a line must not break."""
INDEX = "i"
"""The variable that runs over a vector's items."""


class Part(NamedTuple):
    """A stretch of a vector: one number or, if it has a length, an expression in INDEX."""

    expression: str
    length: int | None = None
    array: str = ""
    """The array that this stretch is a whole copy of, if there is one."""


class Syntax(ABC):
    """Statements come as lists of lines. Every name that is given is a valid one, and used once."""

    indent = "    "
    calls: Mapping[str, str]
    """The template of each operation that is no operator, with its operands as {0}, {1} and {2}.

    `dot` takes weights, an array and their length. `sums` takes an array, a first index and the one after the last.
    An aggregation, such as `median_of`, takes an array and its length.
    """
    helpers: Mapping[str, str]
    """The definition that an operation's template needs, if any."""
    where = "{0} ? {1} : {2}"
    equal = "=="

    @abstractmethod
    def number(self, number: float) -> str: ...

    def global_name(self, name: str, is_table: bool) -> str:
        """Returns what a function or a table is called in the file."""
        return name.upper() if is_table else name

    @abstractmethod
    def table(self, name: str, numbers: Any) -> list[str]:
        """Defines a constant vector or matrix. One of integers holds indices."""

    @abstractmethod
    def function(self, name: str, body: list[str], result: str) -> list[str]:
        """Defines a function of the number z."""

    @abstractmethod
    def define(self, name: str, expression: str, *, is_condition: bool = False, changes: bool = False) -> list[str]:
        """Defines a variable that holds one number."""

    @abstractmethod
    def define_vector(self, name: str, parts: Sequence[Part], *, changes: bool = False) -> list[str]: ...

    @abstractmethod
    def assign(self, target: str, source: str, size: int | None) -> list[str]:
        """Gives a state, or a variable that changes, the value of another variable."""

    @abstractmethod
    def fill(self, target: str, number: str, size: int) -> list[str]:
        """Sets every item of a state."""

    @abstractmethod
    def loop(self, counter: str, times: int, body: list[str]) -> list[str]: ...

    def mention(self, name: str) -> list[str]:
        """Keeps a compiler from warning of a variable that nothing reads."""
        return []

    def indented(self, lines: Sequence[str], levels: int = 1) -> list[str]:
        return [self.indent * levels + line if line else "" for line in lines]

    def wrapped(self, statement: str) -> list[str]:
        """Breaks a long statement, which must hold no quoted text, at its spaces."""
        lines = textwrap.wrap(
            statement, LINE, subsequent_indent=self.indent, break_long_words=False, break_on_hyphens=False
        )
        return [line.replace(NO_BREAK, " ") for line in lines]

    def rows(self, numbers: Any, brackets: str) -> list[str]:
        """Returns the lines within a table's outer brackets."""
        if numbers.ndim == 2:
            lines = [f"{brackets[0]}{self._listed(row)}{brackets[1]}," for row in numbers]
            return self.indented([line for row in lines for line in self.wrapped(row)])
        return self.indented(textwrap.wrap(self._listed(numbers), LINE, break_on_hyphens=False))

    def _listed(self, numbers: Any) -> str:
        spell: Any = str if np.issubdtype(numbers.dtype, np.integer) else self.number
        return ", ".join(map(spell, numbers.tolist()))
