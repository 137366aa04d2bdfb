"""Sets, in the table that Python uses, so that a loop over one meets its items in the same order."""

from collections.abc import Iterator
from typing import Any

from neuroevo.compiler.library.hashing import has_pythons_hash, hash_of
from neuroevo.compiler.library.primitives import Model, buffer, need, reads_only, replaces
from neuroevo.compiler.library.sequences import same

INTEGERS_WRAP = True
LINEAR_PROBES = 9
FREE, USED, DELETED = range(3)
UNKNOWN_ORDER = "Compiled code cannot tell in which order Python would go through this set. Put sorted() around it."


class Set(Model):
    stands_for = set
    HAS_PYTHONS_TABLE = True
    """Whether this version of Python lays out its sets as we do. It is tried once, below."""

    def __init__(self) -> None:
        self.size = 0
        self.has_pythons_order = self.HAS_PYTHONS_TABLE
        self.constant_order: Any = None
        """For a set from outside the episode, its items in Python's order."""
        self._new_table(8)

    def _new_table(self, slots: int) -> None:
        self.keys = buffer(slots)
        self.hashes = buffer(slots)
        self.states = buffer(slots)
        for slot in range(slots):
            self.states[slot] = FREE
        self.mask = slots - 1
        self.filled = 0
        """The number of slots that are not free."""

    def _slot_for(self, key: Any, code: int) -> int:
        """Returns the slot that holds a key or, if none does, the one where it belongs."""
        perturbation = code
        first = slot = code & self.mask
        reusable = -1
        while self.states[slot] != FREE:
            if self.states[slot] == DELETED:
                reusable = slot
            elif self.hashes[slot] == code and same(self.keys[slot], key):
                return slot
            if slot < first + LINEAR_PROBES <= self.mask:
                slot += 1
            else:
                perturbation = (perturbation >> 5) & (2**59 - 1)
                first = slot = (5 * first + 1 + perturbation) & self.mask
        return slot if reusable < 0 else reusable

    def _put(self, slot: int, key: Any, code: int) -> None:
        self.filled += self.states[slot] == FREE
        self.states[slot] = USED
        self.keys[slot] = key
        self.hashes[slot] = code

    def _grow(self) -> None:
        keys = self.keys
        hashes = self.hashes
        states = self.states
        old_slots = self.mask + 1
        slots = 8
        while slots <= self.size * (2 if self.size > 50_000 else 4):
            slots *= 2
        self._new_table(slots)
        for slot in range(old_slots):
            if states[slot] == USED:
                self._put(self._slot_for(keys[slot], hashes[slot]), keys[slot], hashes[slot])

    def add(self, key: Any, /) -> None:
        code = hash_of(key)
        slot = self._slot_for(key, code)
        state = self.states[slot]
        if state == USED:
            return
        if not has_pythons_hash(key):
            self.has_pythons_order = False
        self._put(slot, key, code)
        self.size += 1
        if state == FREE and 5 * self.filled >= 3 * self.mask:
            self._grow()

    def __contains__(self, key: Any) -> bool:
        return bool(self.states[self._slot_for(key, hash_of(key))] == USED)

    def discard(self, key: Any, /) -> None:
        slot = self._slot_for(key, hash_of(key))
        if self.states[slot] == USED:
            self.states[slot] = DELETED
            self.size -= 1

    def remove(self, key: Any, /) -> None:
        size = self.size
        self.discard(key)
        need(self.size < size, "The item is not in the set.")

    def clear(self) -> None:
        Set.__init__(self)

    def __len__(self) -> int:
        return self.size

    def listed(self) -> list[Any]:
        """Returns the items in the order of the table."""
        return [self.keys[slot] for slot in range(self.mask + 1) if self.states[slot] == USED]

    def __iter__(self) -> Iterator[Any]:
        need(self.has_pythons_order or self.size < 2 or self.constant_order is not None, UNKNOWN_ORDER)
        filled = self.filled
        size = self.size
        for key in self.listed() if self.constant_order is None else self.constant_order:
            yield key
            need(self.size == size and self.filled == filled, "A set changes during a loop over it.")

    @reads_only()
    def update(self, iterable: Any, /) -> None:
        if isinstance(iterable, set | frozenset | dict):  # Python makes room for these first.
            self.has_pythons_order = False
        for key in _in_any_order(iterable):
            self.add(key)

    def copy(self) -> Any:
        return set_of(self)

    def union(self, other: Any, /) -> Any:
        both = set_of(self)
        both.update(other)
        return both

    def intersection(self, other: Any, /) -> Any:
        return unordered_set_of(key for key in _in_any_order(other) if key in self)

    def difference(self, other: Any, /) -> Any:
        rest = set_of(self)
        rest -= other
        return rest

    def issubset(self, other: Any, /) -> bool:
        return len(self.intersection(other)) == self.size

    def isdisjoint(self, other: Any, /) -> bool:
        return not self.intersection(other)

    def __ior__(self, other: Any) -> Any:
        self.update(other)
        return self

    def __isub__(self, other: Any) -> Any:
        self.has_pythons_order = False
        for key in _in_any_order(other):
            self.discard(key)
        return self

    def __iand__(self, other: Any) -> Any:
        return self.__isub__(self.difference(other))

    def __eq__(self, other: Any) -> Any:
        return isinstance(other, set) and self.size == len(other) and self.issubset(other)

    __or__ = union
    __and__ = intersection
    __sub__ = difference
    __le__ = issubset


def _in_any_order(iterable: Any) -> Any:
    return iterable.listed() if isinstance(iterable, Set) else iterable


@replaces(set)
@reads_only()
def set_of(iterable: Any = (), /) -> Set:
    made = Set()
    made.update(iterable)
    return made


def unordered_set_of(iterable: Any) -> Set:
    made = set_of(iterable)
    made.has_pythons_order = False
    return made


def _order_of_sample(sample: Any) -> list[int]:
    """Fills an empty set with numbers that collide, replaces some of them, and returns their order."""
    for number in range(0, 192, 8):
        sample.add(number)
    for number in range(0, 192, 24):
        sample.remove(number)
        sample.add(number + 256)
    return list(sample)


Set.HAS_PYTHONS_TABLE = _order_of_sample(Set()) == _order_of_sample(set())
