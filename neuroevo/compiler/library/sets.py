"""Sets, in the table that Python uses, so that a loop over one meets its items in the same order."""

from collections.abc import Iterator
from typing import Any

from neuroevo.compiler.library.hashing import has_pythons_hash, hash_of
from neuroevo.compiler.library.primitives import Model, buffer, is_same_object, need, reads_only, replaces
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
        self.constant_mask = 0
        """And the mask of its table in Python."""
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
            first, slot, perturbation = self._next_probe(first, slot, perturbation)
        return slot if reusable < 0 else reusable

    def _put_new(self, key: Any, code: int) -> None:
        """Adds a key that is known to be absent, to a table without deleted slots."""
        perturbation = code
        first = slot = code & self.mask
        while self.states[slot] != FREE:
            first, slot, perturbation = self._next_probe(first, slot, perturbation)
        self._put(slot, key, code)

    def _next_probe(self, first: int, slot: int, perturbation: int) -> tuple[int, int, int]:
        """Goes on through a run of slots that starts at `first`, and then jumps to another."""
        if slot < first + LINEAR_PROBES <= self.mask:
            return first, slot + 1, perturbation
        perturbation = (perturbation >> 5) & (2**59 - 1)
        first = (5 * first + 1 + perturbation) & self.mask
        return first, first, perturbation

    def _put(self, slot: int, key: Any, code: int) -> None:
        self.filled += self.states[slot] == FREE
        self.states[slot] = USED
        self.keys[slot] = key
        self.hashes[slot] = code

    def _rebuild(self, room: int) -> None:
        """Moves the items to the smallest table that has more slots than `room`."""
        keys = self.keys
        hashes = self.hashes
        states = self.states
        old_slots = self.mask + 1
        slots = 8
        while slots <= room:
            slots *= 2
        self._new_table(slots)
        for slot in range(old_slots):
            if states[slot] == USED:
                self._put_new(keys[slot], hashes[slot])

    def _usual_room(self) -> int:
        return self.size * (2 if self.size > 50_000 else 4)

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
            self._rebuild(self._usual_room())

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
        """Returns the items in the order of the table, which is Python's if `has_known_order`."""
        if self.constant_order is not None:
            return list(self.constant_order)
        return [self.keys[slot] for slot in range(self.mask + 1) if self.states[slot] == USED]

    @property
    def has_known_order(self) -> bool:
        return self.has_pythons_order or self.size < 2 or self.constant_order is not None

    def __iter__(self) -> Iterator[Any]:
        need(self.has_known_order, UNKNOWN_ORDER)
        filled = self.filled
        size = self.size
        for key in self.listed():
            yield key
            need(self.size == size and self.filled == filled, "A set changes during a loop over it.")

    @reads_only()
    def update(self, iterable: Any, /) -> None:
        if _is_hashed(iterable):
            self.make_room_for(iterable)
        if isinstance(iterable, Set) and not self.filled:
            self.fill_from(iterable)
        else:
            for key in self._items_of(iterable):
                self.add(key)

    def make_room_for(self, other: Any) -> None:
        if len(other) and 5 * (self.filled + len(other)) >= 3 * self.mask:
            self._rebuild(2 * (self.size + len(other)))

    def _items_of(self, source: Any) -> Any:
        """Returns the items that this set is about to get. If their order is not known, its own no longer is."""
        if not isinstance(source, Set):
            return source
        self.has_pythons_order &= source.has_known_order
        return source.listed()

    def fill_from(self, other: Any) -> None:
        """Copies a set into this empty one: slot for slot if the tables are alike, as Python does."""
        self.size = other.size
        self.has_pythons_order &= other.has_pythons_order and other.constant_mask != self.mask
        if other.constant_order is None and other.mask == self.mask and other.filled == other.size:
            for slot in range(self.mask + 1):
                if other.states[slot] == USED:
                    self._put(slot, other.keys[slot], other.hashes[slot])
        else:
            for key in other.listed():
                self._put_new(key, hash_of(key))

    def copy(self) -> Any:
        return set_of(self)

    def union(self, other: Any, /) -> Any:
        both = set_of(self)
        if not is_same_object(self, other):
            both.update(other)
        return both

    def intersection(self, other: Any, /) -> Any:
        if is_same_object(self, other):
            return self.copy()
        if isinstance(other, Set) and other.size > self.size:
            return _chosen(self, other, True)
        return _chosen(other, self, True)

    def difference(self, other: Any, /) -> Any:
        if _is_hashed(other) and self.size >> 2 <= len(other):
            return _chosen(self, other, False)
        rest = set_of(self)
        rest.difference_update(other)
        return rest

    def difference_update(self, other: Any, /) -> None:
        need(not is_same_object(self, other), "A set is taken from itself.")
        for key in in_any_order(other):
            self.discard(key)
        if self.filled - self.size > self.mask // 4:
            self._rebuild(self._usual_room())

    def issubset(self, other: Any, /) -> bool:
        return len(self.intersection(other)) == self.size

    def isdisjoint(self, other: Any, /) -> bool:
        return not self.intersection(other)

    def __ior__(self, other: Any) -> Any:
        self.update(other)
        return self

    def __isub__(self, other: Any) -> Any:
        self.difference_update(other)
        return self

    def __iand__(self, other: Any) -> Any:
        self.difference_update(self.difference(other))
        self.has_pythons_order = False
        return self

    def __eq__(self, other: Any) -> Any:
        return isinstance(other, set) and self.size == len(other) and self.issubset(other)

    __or__ = union
    __and__ = intersection
    __sub__ = difference
    __le__ = issubset


def _is_hashed(container: Any) -> bool:
    """Whether Python's sets take a shortcut for this container, as they do for no subclass of dict."""
    return isinstance(container, Set) or type(container) is dict


def _chosen(source: Any, other: Any, is_in_other: bool) -> Set:
    """Returns the set of a source's items that are in another container, or are not."""
    chosen = Set()
    for key in chosen._items_of(source):
        if (key in other) == is_in_other:
            chosen.add(key)
    return chosen


def in_any_order(iterable: Any) -> Any:
    return iterable.listed() if isinstance(iterable, Set) else iterable


@replaces(set)
@reads_only()
def set_of(iterable: Any = (), /) -> Set:
    made = Set()
    if isinstance(iterable, Set):
        made.make_room_for(iterable)
        made.fill_from(iterable)
    else:
        made.update(iterable)
    return made


def unordered_set_of(iterable: Any) -> Set:
    made = set_of(iterable)
    made.has_pythons_order = False
    return made


def _order_of_sample(sample: Any) -> list[int]:
    """Fills an empty set with numbers that collide, replaces some, and returns the order of it and of its relatives."""
    for number in range(0, 192, 8):
        sample.add(number)
    for number in range(0, 192, 24):
        sample.remove(number)
        sample.add(number + 256)
    few = sample.intersection(range(0, 400, 16))
    return [*sample, *(sample - few), *(sample.copy() | few), *(few & sample), *sample.difference([8, 16])]


Set.HAS_PYTHONS_TABLE = _order_of_sample(Set()) == _order_of_sample(set())
