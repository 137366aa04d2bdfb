"""Values while compiling: a type, with a register or a literal for each of its leaves."""

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import Any, NamedTuple

from neuroevo.compiler.code import UNDEFINED, Literal, literal
from neuroevo.compiler.types import FAMILIES, Fixed, Reference, Scalar, Static, Type, Union


class Marker(Enum):
    UNBOUND = "a name without a value"
    """What a variable or a field holds before it is assigned."""
    OPAQUE = "text that is put together while the game runs"
    """What an f-string gives. It can be passed around, as to `act.show`, but not looked into."""
    UNKNOWN = "not known while compiling"


UNKNOWN = Marker.UNKNOWN


class Value(NamedTuple):
    type: Type
    leaves: tuple[str, ...] = ()

    @property
    def leaf(self) -> str:
        return self.leaves[0]

    @property
    def items(self) -> list["Value"]:
        """The items of a value whose type is `Fixed`."""
        assert isinstance(self.type, Fixed)
        return list(_cut(self.type.items, self.leaves))

    @property
    def cases(self) -> list["Value"]:
        """The value as each type that it may have."""
        if not isinstance(self.type, Union):
            return [self]
        cases = list(_cut(self.type.members, self.leaves[1:]))
        if isinstance(self.leaf, Literal):
            return [case for case in cases if case.type.tag == self.leaf.value]
        return cases

    @property
    def constant(self) -> Any:
        """The Python object that this is, or UNKNOWN. Of things that can change, only `Static` ones are known."""
        held = self.type
        if isinstance(held, Static):
            return UNKNOWN if held.thing is Marker.OPAQUE else held.thing
        if isinstance(held, Scalar) and isinstance(self.leaf, Literal) and len(held.kinds) == 1:
            (kind,) = held.kinds
            return kind(self.leaf.value)
        if isinstance(held, Reference) and isinstance(self.leaf, Literal) and isinstance(self.leaf.value.thing, str):
            return self.leaf.value.thing
        if isinstance(held, Fixed) and held.cls is tuple:
            constants = tuple(item.constant for item in self.items)
            return UNKNOWN if any(constant is UNKNOWN for constant in constants) else constants
        return UNKNOWN

    def is_static(self, thing: Any) -> bool:
        return isinstance(self.type, Static) and self.type.thing is thing


def _cut(types: Sequence[Type], leaves: tuple[str, ...]) -> Iterator[Value]:
    start = 0
    for part in types:
        stop = start + len(part.layout)
        yield Value(part, leaves[start:stop])
        start = stop


_SCALARS = {kind: Scalar([kind]) for kind in FAMILIES}


def scalar(kind: type, leaf: str) -> Value:
    return Value(_SCALARS[kind], (leaf,))


def number(value: Any) -> Value:
    held = _SCALARS[type(value)]
    return Value(held, (literal(value, held.layout[0]),))


def static(thing: Any) -> Value:
    return Value(Static(thing))


def fixed(items: Sequence[Value], cls: Any = tuple) -> Value:
    return Value(Fixed(cls, [item.type for item in items]), tuple(leaf for item in items for leaf in item.leaves))


def widened(value: Value, target: Type) -> Value:
    """Returns the value as a type that holds its own. Leaves are only rearranged, so no instruction is needed."""
    if value.type is target or isinstance(target, Scalar | Static | Reference):
        return Value(target, value.leaves)
    if isinstance(target, Fixed):
        items = map(widened, value.items, target.items)
        return Value(target, tuple(leaf for item in items for leaf in item.leaves))

    leaves = [value.leaf if isinstance(value.type, Union) else literal(value.type.tag, "i64")]
    cases = {case.type.variant: case for case in value.cases}
    for member in target.members:
        if member.variant in cases:
            leaves += widened(cases[member.variant], member).leaves
        else:
            leaves += [UNDEFINED] * len(member.layout)
    return Value(target, tuple(leaves))


NONE = static(None)
UNBOUND = static(Marker.UNBOUND)
OPAQUE = static(Marker.OPAQUE)
TRUE = number(True)
FALSE = number(False)
