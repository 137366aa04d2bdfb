"""Strings, which compiled code can read but not make."""

from typing import Any

from neuroevo.compiler.library.primitives import (
    need,
    refuse,
    replaces,
)
from neuroevo.compiler.library.sequences import List, Searchable, Stored


class Text(Stored):
    """A string. Each is a constant, and exists once, so that equal strings have one address."""

    stands_for = str
    hash: int
    code: int
    """The code point of a single character, and otherwise -1."""

    def __eq__(self, other: Any) -> Any:
        return self is other if isinstance(other, Text) else NotImplemented

    def __lt__(self, other: Any) -> Any:
        for position in range(min(self.size, len(other))):
            if self.items[position] is not other[position]:
                return ord(self.items[position]) < ord(other[position])
        return self.size < len(other)

    def __le__(self, other: Any) -> Any:
        return not other < self

    def __gt__(self, other: Any) -> Any:
        return other < self

    def __ge__(self, other: Any) -> Any:
        return not self < other

    def has_at(self, start: int, part: Any) -> bool:
        if not 0 <= start <= self.size - len(part):
            return False
        return all(self.items[start + position] is part[position] for position in range(len(part)))

    def startswith(self, prefix: Any, /) -> bool:
        return self.has_at(0, _text(prefix))

    def endswith(self, suffix: Any, /) -> bool:
        return self.has_at(self.size - len(suffix), _text(suffix))

    def __contains__(self, part: Any) -> bool:
        return self.find(part) >= 0

    def find(self, part: Any, /) -> int:
        return next((start for start in range(self.size + 1) if self.has_at(start, _text(part))), -1)

    def index(self, part: Any, /) -> int:
        start = self.find(part)
        need(start >= 0, "The item is not there.")
        return start

    def count(self, part: Any, /) -> int:
        return Searchable.count(self, _character(part))

    def of_its_kind(self, items: List) -> Any:
        refuse("Making strings is not compiled. Use a list of characters.")


def _text(value: Any) -> Any:
    need(isinstance(value, str), "Compiled code needs one string here.")
    return value


def _character(text: Any) -> Any:
    need(isinstance(text, str) and len(text) == 1, "Compiled code needs a single character here.")
    return text


@replaces(ord)
def _ord(character: Any, /) -> Any:
    return _character(character).code
