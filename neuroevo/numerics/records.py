"""Named fields over memory laid out [field, lane].

A kernel receives bare pointers, typed here so that `state.ball_x` is a row, `state.sheep_x[3]` is a row
of an array field, and `lane(state, 2).ball_x` is one episode's number. Offsets are compile-time
constants, and nothing is reference-counted or bounds-checked.
"""

import operator
import zlib
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple, TypeAlias, get_type_hints

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from neuroevo.numerics.arrays import LANES, Floats
from neuroevo.numerics.rows import INT64, ROW, SINGLE_ROW, RowType

Rows: TypeAlias = Any
Numbers: TypeAlias = Any


class Field(NamedTuple):
    offset: int
    length: int | None
    """None for a single value."""


class Record:
    """Declares fields by annotation: `x: Row`, or `xs: Annotated[Rows, 20]` for an array of twenty."""


@cache
def fields_of(record: type) -> dict[str, Field]:
    fields, offset = {}, 0
    for name, annotation in get_type_hints(record, include_extras=True).items():
        length = getattr(annotation, "__metadata__", [None])[0]
        fields[name] = Field(offset, length)
        offset += length or 1
    return fields


def size_of(record: type) -> int:
    return sum(field.length or 1 for field in fields_of(record).values())


def to_numbers(record: type, values: Mapping[str, Any]) -> Floats:
    """One value per field, as the flat array that a kernel reads. Short arrays are padded with zeros."""
    numbers = np.zeros(size_of(record))
    for name, (offset, length) in fields_of(record).items():
        value = np.ravel(values[name])
        numbers[offset : offset + (length or 1)][: value.size] = value
    return numbers


def from_numbers(record: type, numbers: Floats) -> dict[str, Any]:
    return {
        name: numbers[offset] if length is None else numbers[offset : offset + length]
        for name, (offset, length) in fields_of(record).items()
    }


class PointerType(types.Type):
    """Items `stride` numbers apart, reached by name if there are `fields` and otherwise by index."""

    def __init__(self, item: Any, stride: int, fields: Mapping[str, Field] | None = None) -> None:
        self.item, self.stride, self.fields = item, stride, dict(fields or {})
        self.number = getattr(item, "number", item)
        super().__init__(f"Pointer({item}, {stride}, {zlib.crc32(repr(self.fields).encode()):x})")

    def type_of(self, name: str) -> Any:
        return self.item if self.fields[name].length is None else PointerType(self.item, self.stride)

    def address(self, builder: Any, pointer: Any, index: Any) -> Any:
        return builder.gep(pointer, [builder.mul(index, INT64(self.stride))], inbounds=True)

    def typed(self, builder: Any, address: Any) -> Any:
        return builder.bitcast(address, self.item.vector.as_pointer()) if isinstance(self.item, RowType) else address


register_model(PointerType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, manager[kind.number].get_value_type().as_pointer())
)
ROWS = PointerType(ROW, LANES)
NUMBERS = PointerType(types.float64, 1)


def rows_type(record: type) -> PointerType:
    return PointerType(ROW, LANES, fields_of(record))


def numbers_type(record: type) -> PointerType:
    return PointerType(types.float64, 1, fields_of(record))


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = PointerType

    def generic_resolve(self, kind: PointerType, name: str) -> Any:
        return kind.type_of(name) if name in kind.fields else None


@lower_getattr_generic(PointerType)
def _get_field(_context: Any, builder: Any, kind: PointerType, pointer: Any, name: str) -> Any:
    offset, length = kind.fields[name]
    address = kind.address(builder, pointer, INT64(offset))
    return builder.load(kind.typed(builder, address), align=4) if length is None else address


@lower_setattr_generic(PointerType)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    kind, given = signature.args
    address = kind.address(builder, values[0], INT64(kind.fields[name].offset))
    builder.store(context.cast(builder, values[1], given, kind.item), kind.typed(builder, address), align=4)


@infer_global(operator.getitem)
class _GetItemTypes(AbstractTemplate):
    def generic(self, kinds: Any, _keywords: Any) -> Any:
        container, index = kinds
        if isinstance(container, PointerType | RowType) and isinstance(index, types.Integer):
            return getattr(container, "item", container.number)(container, types.int64)
        return None


@infer_global(operator.setitem)
class _SetItemTypes(AbstractTemplate):
    def generic(self, kinds: Any, _keywords: Any) -> Any:
        container, index, _value = kinds
        if isinstance(container, PointerType) and isinstance(index, types.Integer):
            return types.none(container, types.int64, container.item)
        return None


@lower_builtin(operator.getitem, RowType, types.Integer)
def _get_lane(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    return builder.extract_element(*values)


@lower_builtin(operator.getitem, PointerType, types.Integer)
def _get_item(_context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    return builder.load(kind.typed(builder, kind.address(builder, *values)), align=4)


@lower_builtin(operator.setitem, PointerType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    builder.store(values[2], kind.typed(builder, kind.address(builder, *values[:2])), align=4)
    return context.get_dummy_value()


@intrinsic
def lane(_typing: Any, rows: PointerType, _index: Any) -> Any:
    """One lane of a state, or of observations or actions, whose items are then plain numbers."""
    view = PointerType(rows.number, rows.stride, rows.fields)
    return view(rows, types.int64), lambda _c, builder, _s, values: builder.gep(values[0], [values[1]])


@intrinsic
def skip(_typing: Any, items: PointerType, _count: Any) -> Any:
    """The items from `count` on."""
    return items(items, types.int64), lambda _c, builder, _s, values: items.address(builder, *values)


def viewer(double: PointerType, single: PointerType | None = None) -> Any:
    """A function for kernels that sees a contiguous array, or other items, as one of these, by its precision."""

    @intrinsic
    def view(_typing: Any, source: Any) -> Any:
        def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            if isinstance(source, PointerType):
                return values[0]
            return context.make_array(source)(context, builder, values[0]).data

        number = source.number if isinstance(source, PointerType) else source.dtype
        return (single if single and number == types.float32 else double)(source), lower

    return view


as_rows = viewer(ROWS, PointerType(SINGLE_ROW, 2 * LANES))
as_numbers = viewer(NUMBERS, PointerType(types.float32, 1))


@intrinsic
def width(_typing: Any, rows: PointerType) -> Any:
    """How many lanes these rows have, as a constant."""
    return types.int64(rows), lambda *_: INT64(rows.stride)


@intrinsic(prefer_literal=True)
def scratch_rows(_typing: Any, count: Any) -> Any:
    """A constant number of rows on the stack, which last until the kernel returns."""

    def lower(_context: Any, builder: Any, _signature: Any, _values: Any) -> Any:
        return cgutils.alloca_once(builder, ROW.vector.element, count.literal_value * LANES)

    return ROWS(count), lower
