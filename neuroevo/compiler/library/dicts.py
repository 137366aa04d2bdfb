"""Dicts: a hash table that keeps its order, and a record for those whose keys are fixed names."""

from collections import Counter, defaultdict
from collections.abc import Iterator, KeysView
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

from neuroevo.compiler.library.hashing import hash_of
from neuroevo.compiler.library.primitives import (
    NOTHING,
    Model,
    Unboxed,
    buffer,
    dict_from_pairs,
    each,
    grown,
    is_known,
    make_general,
    need,
    refuse,
    replaces,
)
from neuroevo.compiler.library.sequences import LONGEST_FIXED_TUPLE, same

INTEGERS_WRAP = True
FIELD_PREFIX = "key "
NO_KEY = "The key is not in the dict."
FREE = -1
"""In the table, a slot that has never held an entry."""
DELETED = -1
"""In place of an entry's hash. No key has it."""


class Mapping(Model):
    stands_for: ClassVar[type] = dict

    def __iter__(self: Any) -> Iterator[Any]:
        for key, _ in self.pairs():
            yield key

    def keys(self) -> Any:
        return View(self, "keys")

    def values(self) -> Any:
        return View(self, "values")

    def items(self) -> Any:
        return View(self, "items")

    def get(self: Any, key: Any, default: Any = None, /) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def setdefault(self: Any, key: Any, default: Any = None, /) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    def update(self: Any, other: Any = (), /, **named: Any) -> None:
        self.take(other)
        self.take(named)

    def take(self: Any, other: Any) -> None:
        for key, value in other.items() if isinstance(other, dict) else other:
            self[key] = value

    def __or__(self, other: Any) -> Any:
        return merged(self, other) if isinstance(other, dict) else NotImplemented

    def __ior__(self, other: Any) -> Any:
        self.update(other)
        return self

    def __eq__(self: Any, other: Any) -> Any:
        if not isinstance(other, dict):
            return NotImplemented
        return len(self) == len(other) and all(key in other and same(value, other[key]) for key, value in self.pairs())


@dataclass(frozen=True)
class View(Unboxed):
    stands_for = KeysView
    mapping: Any
    part: str

    def __len__(self) -> int:
        return len(self.mapping)

    def __iter__(self) -> Iterator[Any]:
        for key, value in self.mapping.pairs():
            if self.part == "items":
                yield key, value
            else:
                yield key if self.part == "keys" else value

    def __contains__(self, wanted: Any) -> bool:
        return wanted in self.mapping if self.part == "keys" else any(same(item, wanted) for item in self)

    def __eq__(self, other: Any) -> bool:
        refuse("Comparing a dict's keys, values or items is not compiled. Put list() or set() around them.")


class Record(Mapping):
    """A dict with a field for each of its keys."""

    KEYS: ClassVar[tuple[str, ...]]

    def __len__(self) -> int:
        return len(self.KEYS)

    def __contains__(self, key: Any) -> bool:
        return key in self.KEYS

    def pairs(self) -> Iterator[tuple[str, Any]]:
        for key in self.KEYS:
            yield key, getattr(self, FIELD_PREFIX + key)

    def __getitem__(self, key: Any) -> Any:
        if is_known(key) and type(key) is str and key in self.KEYS:
            return getattr(self, FIELD_PREFIX + key)
        for name in self.KEYS:
            if key == name:
                return getattr(self, FIELD_PREFIX + name)
        return need(False, NO_KEY)

    def __setitem__(self, key: Any, value: Any) -> None:
        if not (is_known(key) and type(key) is str and key in self.KEYS):
            make_general(self)
        setattr(self, FIELD_PREFIX + key, value)

    def pop(self, *_arguments: Any) -> None:
        make_general(self)

    __delitem__ = clear = pop

    def copy(self) -> Any:
        return dict_from_pairs(each(lambda key: (key, self[key]), self.KEYS))


class NoKeywords(Record):
    """What `**keywords` is when there are none."""

    KEYS = ()

    def __init__(self) -> None:
        pass


def suits_record(keys: tuple[Any, ...]) -> bool:
    return all(type(key) is str for key in keys) and 0 < len(set(keys)) == len(keys) <= LONGEST_FIXED_TUPLE


@cache
def record_class(keys: tuple[str, ...]) -> type[Record]:
    return type("Record", (Record,), {"KEYS": keys, "__module__": __name__})


class Dict(Mapping):
    """Entries in the order of their insertion, and a table of their positions that is at most half full."""

    def __init__(self) -> None:
        self.entry_keys = buffer(0)
        self.entry_values = buffer(0)
        self.hashes = buffer(0)
        self.entries = 0
        self.size = 0
        self._make_room(8)

    def _make_room(self, capacity: int) -> None:
        """Drops the deleted entries, and builds a table for `capacity` of them, which is a power of two."""
        self.entry_keys = grown(self.entry_keys, self.entries, capacity)
        self.entry_values = grown(self.entry_values, self.entries, capacity)
        self.hashes = grown(self.hashes, self.entries, capacity)
        self.capacity = capacity
        self.table = buffer(2 * capacity)
        for slot in range(2 * capacity):
            self.table[slot] = FREE
        entries = self.entries
        self.entries = 0
        for entry in range(entries):
            if self.hashes[entry] != DELETED:
                self._add(self.entry_keys[entry], self.entry_values[entry], self.hashes[entry])

    def _add(self, key: Any, value: Any, code: int) -> None:
        slot = code & (2 * self.capacity - 1)
        while self.table[slot] != FREE:
            slot = (slot + 1) & (2 * self.capacity - 1)
        self.table[slot] = self.entries
        self.entry_keys[self.entries] = key
        self.entry_values[self.entries] = value
        self.hashes[self.entries] = code
        self.entries += 1

    def _find(self, key: Any) -> int:
        """Returns the position of a key's entry, or FREE."""
        code = hash_of(key)
        slot = code & (2 * self.capacity - 1)
        while True:
            entry: int = self.table[slot]
            if entry == FREE or (self.hashes[entry] == code and same(self.entry_keys[entry], key)):
                return entry
            slot = (slot + 1) & (2 * self.capacity - 1)

    def __len__(self) -> int:
        return self.size

    def __contains__(self, key: Any) -> bool:
        return self._find(key) != FREE

    def __getitem__(self, key: Any) -> Any:
        entry = self._find(key)
        return self.missing(key) if entry == FREE else self.entry_values[entry]

    def missing(self, key: Any) -> Any:
        need(False, NO_KEY)

    def get(self, key: Any, default: Any = None, /) -> Any:
        entry = self._find(key)
        return default if entry == FREE else self.entry_values[entry]

    def __setitem__(self, key: Any, value: Any) -> None:
        entry = self._find(key)
        if entry != FREE:
            self.entry_values[entry] = value
            return
        if self.entries == self.capacity:
            self._make_room(2 * self.capacity if 2 * self.size > self.capacity else self.capacity)
        self._add(key, value, hash_of(key))
        self.size += 1

    def pop(self, key: Any, default: Any = NOTHING, /) -> Any:
        entry = self._find(key)
        if entry == FREE:
            need(default is not NOTHING, NO_KEY)
            return default
        self.hashes[entry] = DELETED
        self.size -= 1
        return self.entry_values[entry]

    def __delitem__(self, key: Any) -> None:
        self.pop(key)

    def clear(self) -> None:
        Dict.__init__(self)

    def pairs(self) -> Iterator[tuple[Any, Any]]:
        size = self.size
        entries = self.entries
        for entry in range(entries):
            if self.hashes[entry] != DELETED:
                yield self.entry_keys[entry], self.entry_values[entry]
                need(self.size == size and self.entries == entries, "A dict changes during a loop over it.")

    def copy(self) -> Any:
        return dict_of(self)


class DefaultDict(Dict):
    stands_for = defaultdict

    def __init__(self, default_factory: Any) -> None:
        Dict.__init__(self)
        self.default_factory = default_factory

    def missing(self, key: Any) -> Any:
        value = self[key] = self.default_factory()
        return value

    def copy(self) -> Any:
        return _defaultdict(self.default_factory, self)

    def __or__(self, other: Any) -> Any:
        refuse("`|` is not compiled for a defaultdict. Use `update`.")


@replaces(defaultdict)
def _defaultdict(default_factory: Any, source: Any = (), /) -> Any:
    made = DefaultDict(default_factory)
    made.take(source)
    return made


class Counts(Dict):
    stands_for = Counter

    def missing(self, key: Any) -> int:
        return 0

    def update(self, other: Any, /) -> None:  # type: ignore[override]
        if isinstance(other, dict):
            refuse("A Counter is compiled only for items to count. Use `defaultdict(int)`.")
        for key in other:
            self[key] += 1

    def most_common(self, n: Any = None) -> Any:
        ranked = sorted(self.items(), key=lambda pair: pair[1], reverse=True)
        return ranked if n is None else ranked[: max(n, 0)]

    def __delitem__(self, key: Any) -> None:
        self.pop(key, None)

    def copy(self, *_others: Any) -> Any:
        refuse("Copying, comparing or combining Counters is not compiled. Use `defaultdict(int)`.")

    __eq__ = __or__ = __ior__ = copy


@replaces(Counter)
def _counter(iterable: Any = (), /) -> Any:
    made = Counts()
    made.update(iterable)
    return made


def dict_of(source: Any) -> Dict:
    made = Dict()
    made.take(source)
    return made


def from_keys(keys: Any, value: Any = None, /) -> Dict:
    return dict_of((key, value) for key in keys)


def copy_of(source: Any) -> Any:
    return source.copy() if isinstance(source, Record) else dict_of(source)


def merged(first: Any, second: Any) -> Any:
    made = copy_of(first)
    made.take(second)
    return made
