"""Lists, tuples and deques."""

import operator
from collections import deque
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from neuroevo.compiler.library.primitives import (
    Model,
    buffer,
    grown,
    is_same_object,
    is_short_tuple,
    need,
    reads_only,
    refuse,
    replaces,
    takes_unions,
    without_first,
)
from neuroevo.compiler.library.ranges import Slice, bound_within, position_in

INTEGERS_WRAP = True
LONGEST_FIXED_TUPLE = 16
"""A longer constant tuple lies in memory, as a list does."""


def same(first: Any, second: Any) -> bool:
    """Whether two items count as equal in a container."""
    return is_same_object(first, second) or bool(first == second)


def _compared(first: Any, second: Any, comparison: Any) -> Any:
    """Compares two sequences by their first items that differ."""
    if is_short_tuple(first) and is_short_tuple(second):
        position = 0
        for item in first[: len(second)]:
            if not same(item, second[position]):
                return False if comparison is operator.eq else comparison(item, second[position])
            position += 1
    else:
        if comparison is operator.eq and len(first) != len(second):
            return False
        for position in range(min(len(first), len(second))):
            if not same(first[position], second[position]):
                return False if comparison is operator.eq else comparison(first[position], second[position])
    return comparison(len(first), len(second))


class Searchable:
    """What lists and tuples have in common."""

    def compare(self: Any, other: Any, comparison: Any) -> Any:
        if (isinstance(self, tuple) and isinstance(other, tuple)) or type(self) is type(other):
            return _compared(self, other, comparison)
        return NotImplemented

    def __eq__(self, other: Any) -> Any:
        return Searchable.compare(self, other, operator.eq)

    def __lt__(self, other: Any) -> Any:
        return Searchable.compare(self, other, operator.lt)

    def __le__(self, other: Any) -> Any:
        return Searchable.compare(self, other, operator.le)

    def __gt__(self, other: Any) -> Any:
        return Searchable.compare(self, other, operator.gt)

    def __ge__(self, other: Any) -> Any:
        return Searchable.compare(self, other, operator.ge)

    def index(self: Any, wanted: Any, /) -> int:
        for position, item in enumerate(self):
            if same(item, wanted):
                return position
        need(False, "The item is not there.")
        return -1

    def count(self: Any, wanted: Any, /) -> int:
        return sum(1 for item in self if same(item, wanted))


class TupleMethods(Searchable):
    def __iter__(self: Any) -> Iterator[Any]:
        for position in range(len(self)):
            yield self[position]

    def __len__(self: Any) -> int:
        return len(self)

    def __add__(self: Any, other: Any) -> Any:
        return tuple([*self, *other]) if isinstance(other, tuple) else NotImplemented

    def __mul__(self: Any, count: Any) -> Any:
        return tuple(list(self) * count) if isinstance(count, int | np.integer) else NotImplemented

    __rmul__ = __mul__


class Stored(Model, Searchable):
    """Items in a buffer."""

    def __init__(self, items: Any, size: int) -> None:
        self.items = items
        self.size = size

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Any]:
        position = 0
        while position < self.size:
            yield self.items[position]
            position += 1

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return self.items[position_in(index, self.size)]
        positions = Slice.within(index, self.size)  # type: ignore[arg-type]
        part = List(len(positions))
        for position in positions:
            part.put(self.items[position])
        return self.of_its_kind(part)

    def of_its_kind(self, items: "List") -> Any:
        return items


class LongTuple(Stored):
    """A tuple whose length is not known while compiling."""

    stands_for = tuple
    __add__ = TupleMethods.__add__
    __mul__ = __rmul__ = TupleMethods.__mul__

    def of_its_kind(self, items: "List") -> Any:
        return LongTuple(items.items, items.size)


def long_tuple(iterable: Any) -> LongTuple:
    items = list_of(iterable)
    return LongTuple(items.items, items.size)


@replaces(tuple)
@reads_only()
def _tuple(iterable: Any = (), /) -> Any:
    return iterable[:] if is_short_tuple(iterable) else long_tuple(iterable)


class List(Stored):
    stands_for: ClassVar[type] = list

    def __init__(self, capacity: int) -> None:
        self.items = buffer(capacity)
        self.size = 0
        self.capacity = capacity

    @takes_unions
    def put(self, item: Any) -> None:
        """Appends an item for which there is room."""
        self.items[self.size] = item
        self.size += 1

    @takes_unions
    def append(self, item: Any, /) -> None:
        if self.size == self.capacity:
            self.capacity = 2 * self.size + 8
            self.items = grown(self.items, self.size, self.capacity)
        self.put(item)

    @reads_only()
    def extend(self, iterable: Any, /) -> None:
        need(not is_same_object(self, iterable), "A list extends itself.")
        for item in iterable:
            self.append(item)

    def insert(self, index: Any, item: Any, /) -> None:
        position = bound_within(operator.index(index), 0, self.size, 0)
        List.append(self, item)
        for later in range(self.size - 1, position, -1):
            self.items[later] = self.items[later - 1]
        self.items[position] = item

    def pop(self, index: Any = -1, /) -> Any:
        position = position_in(index, self.size)
        item = self.items[position]
        self.size -= 1
        if position == 0:
            self.items = without_first(self.items)
            self.capacity -= 1
        else:
            for later in range(position, self.size):
                self.items[later] = self.items[later + 1]
        return item

    def remove(self, item: Any, /) -> None:
        List.pop(self, self.index(item))

    def clear(self) -> None:
        self.size = 0

    def copy(self) -> Any:
        return list_of(self)

    def reverse(self) -> None:
        for left in range(self.size // 2):
            right = self.size - 1 - left
            self.items[left], self.items[right] = self.items[right], self.items[left]

    def __setitem__(self, index: Any, item: Any) -> None:
        if isinstance(index, slice):
            self._replace(index, item)
        else:
            self.items[position_in(index, self.size)] = item

    def __delitem__(self, index: Any) -> None:
        if isinstance(index, slice):
            self._replace(index, ())
        else:
            List.pop(self, index)

    def _replace(self, part: Any, new_items: Any) -> None:
        if part.step is not None:
            refuse("Changing a slice with a step is not compiled. Use a loop.")
        items = list_of(new_items)
        positions = part.within(self.size)
        items.extend(self[max(positions.start, positions.stop) :])
        self.size = positions.start
        self.extend(items)

    def __add__(self, other: Any) -> Any:
        if type(other) is not list:
            return NotImplemented
        both = List(self.size + len(other))
        for part in (self, other):
            for item in part:
                both.put(item)
        return both

    def __iadd__(self, other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        self.extend(other)
        return self

    def __mul__(self, count: Any) -> Any:
        if not isinstance(count, int | np.integer):
            return NotImplemented
        repeated = List(operator.mul(self.size, max(int(count), 0)))
        for _ in range(count):
            for item in self:
                repeated.put(item)
        return repeated

    __rmul__ = __mul__

    def __imul__(self, count: Any) -> Any:
        self[:] = self * count
        return self


@replaces(list)
@reads_only()
def list_of(iterable: Any = (), /) -> List:
    if not (is_short_tuple(iterable) or isinstance(iterable, Stored)):
        items = List(8)
        for item in iterable:
            items.append(item)
        return items
    items = List(len(iterable))
    for item in iterable:
        items.put(item)
    return items


class Deque(List):
    stands_for = deque

    def __init__(self, maxlen: Any) -> None:
        List.__init__(self, 8)
        self.maxlen = maxlen

    def append(self, item: Any, /) -> None:
        List.append(self, item)
        if self.maxlen is not None and self.size > self.maxlen:
            self.popleft()

    def appendleft(self, item: Any, /) -> None:
        List.insert(self, 0, item)
        if self.maxlen is not None and self.size > self.maxlen:
            self.size -= 1

    def popleft(self) -> Any:
        return List.pop(self, 0)

    def copy(self) -> Any:
        return _deque(self, self.maxlen)

    def of_its_kind(self, items: List) -> Any:
        need(False, "A deque takes no slice.")

    def __add__(self, other: Any) -> Any:
        refuse("Adding or repeating deques is not compiled. Use lists.")

    __mul__ = __rmul__ = __add__


@replaces(deque)
@reads_only()
def _deque(iterable: Any = (), maxlen: Any = None) -> Deque:
    need(maxlen is None or operator.index(maxlen) >= 0, "maxlen is negative.")
    made = Deque(maxlen)
    made.extend(iterable)
    return made


def is_indexable(value: Any) -> bool:
    """Whether a value gives the same items by position as in a loop."""
    return isinstance(value, list | tuple | str | range | deque | np.ndarray)
