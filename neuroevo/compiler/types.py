"""What is known of a value before the game runs, and how it is laid out.

A value is held as a flat list of machine words, its leaves. A place that gets values of several types holds a tagged
union of them, so an int stays an int beside a float.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

FAMILIES: dict[type, type] = {
    bool: bool,
    np.bool_: bool,
    int: int,
    np.int64: int,
    float: float,
    np.float64: float,
    **{kind: kind for kind in (np.float32, np.int8, np.int16, np.int32, np.uint8, np.uint16, np.uint32)},
}
"""The classes of number that compiled code holds. Those of one family share their layout and their arithmetic."""

_tags: dict[Hashable, int] = {}


class Type:
    variant: Hashable
    """Types of one variant merge when they meet. Others stand side by side in a union."""
    layout: tuple[str, ...]
    """LLVM's type for each leaf."""

    @property
    def members(self) -> tuple[Type, ...]:
        return (self,)

    @property
    def tag(self) -> int:
        """The number that stands for this variant in every union."""
        return _tags.setdefault(self.variant, len(_tags))


class Scalar(Type):
    """A number that may be of any of some classes of one family, such as Python's float and numpy's."""

    def __init__(self, kinds: Iterable[type]) -> None:
        self.kinds = frozenset(kinds)
        self.family = FAMILIES[next(iter(self.kinds))]
        self.variant = self.family
        self.is_real = self.family in (float, np.float32)
        if self.family is bool:
            self.layout = ("i1",)
        else:
            self.layout = ("double",) if self.is_real else ("i64",)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scalar) and self.kinds == other.kinds


class Static(Type):
    """One particular object, such as None, a function or the scenario. It takes no space."""

    layout = ()

    def __init__(self, thing: Any) -> None:
        self.thing = thing
        self.variant = ("static", id(thing))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Static) and self.thing is other.thing


class Fixed(Type):
    """Items that never change, held without a pointer: a tuple, a bound method or an array's header."""

    def __init__(self, cls: Any, items: Iterable[Type]) -> None:
        self.cls = cls
        self.items = tuple(items)
        self.layout = tuple(leaf for item in self.items for leaf in item.layout)
        self.is_tuple = isinstance(cls, type) and issubclass(cls, tuple)
        self.depth: int = 1 + max((depth_of(item) for item in self.items), default=0)
        if self.is_tuple:
            self.variant = (cls, len(self.items))
        else:
            # The items of anything else belong together, as an array's memory and its shape do.
            self.variant = (cls, *(item.variant for item in self.items))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fixed) and self.cls == other.cls and self.items == other.items


class Reference(Type):
    """A pointer to an object or a buffer."""

    layout = ("ptr",)

    def __init__(self, site: Site) -> None:
        self._site = site
        self.cls = site.cls
        self.variant = site.variant

    @property
    def site(self) -> Site:
        return self._site.root()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and self.site is other.site


class Union(Type):
    """One of several variants. Its leaves are a tag, and then those of every member."""

    variant = "union"

    def __init__(self, members: Iterable[Type]) -> None:
        self._members = tuple(sorted(members, key=lambda member: member.tag))
        self.layout = ("i64", *(leaf for member in self._members for leaf in member.layout))

    @property
    def members(self) -> tuple[Type, ...]:
        return self._members

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Union) and self.members == other.members


@dataclass
class Progress:
    """Whether a pass has learnt anything, so that what it emitted may be outdated."""

    changed: bool = False


class Site:
    """The objects that one place makes, with the types of their fields.

    Sites of one class merge when a variable or a field may hold objects of both (Steensgaard 1996).
    """

    def __init__(self, cls: type, variant: Hashable, origin: Hashable, progress: Progress) -> None:
        self.cls = cls
        self.variant = variant
        self.origins = {origin}
        self.fields: dict[str, Type] = {}
        self.holds_constants = False
        """Whether some of the objects were made before the episode, and so must not change."""
        self._progress = progress
        self._merged_into: Site | None = None

    def root(self) -> Site:
        site = self
        while site._merged_into:
            site = site._merged_into
        return site

    def widen(self, field: str, given: Type) -> None:
        """Lets a field hold values of this type too."""
        old = self.fields.get(field)
        new = given if old is None else join(old, given)
        if old is None or new != old:
            self._progress.changed = True
            root = self.root()  # Joining may have merged this very site.
            root.fields[field] = new if root is self else join(root.fields.get(field, new), new)

    def add_constant(self) -> None:
        if not self.holds_constants:
            self.holds_constants = True
            self._progress.changed = True

    def absorb(self, other: Site) -> None:
        other._merged_into = self
        self._progress.changed = True
        self.origins |= other.origins
        self.holds_constants |= other.holds_constants
        for field, given in list(other.fields.items()):
            self.root().widen(field, given)

    def offset(self, field: str | None) -> int:
        """Returns the number of words before a field or, given None, in the whole object."""
        words = 0
        for name, held in self.fields.items():
            if name == field:
                break
            words += len(held.layout)
        return words


def depth_of(nested: Type) -> int:
    """Returns how deeply tuples lie within each other."""
    return max(member.depth if isinstance(member, Fixed) else 0 for member in nested.members)


def join(first: Type, second: Type) -> Type:
    """Returns the narrowest type that holds the values of both."""
    if first is second or first == second:
        return first
    members = {member.variant: member for member in first.members}
    for member in second.members:
        known = members.get(member.variant)
        members[member.variant] = member if known is None else _merge(known, member)
    if len(members) == 1:
        return next(iter(members.values()))
    return Union(members.values())


def _merge(first: Any, second: Any) -> Type:
    """Joins two types of one variant."""
    if isinstance(first, Scalar):
        return Scalar(first.kinds | second.kinds)
    if isinstance(first, Fixed):
        return Fixed(first.cls, map(join, first.items, second.items))
    if isinstance(first, Reference) and first.site is not second.site:
        first.site.absorb(second.site)
    merged: Type = first
    return merged


BOOL = Scalar([bool])
INT = Scalar([int])
FLOAT = Scalar([float])
