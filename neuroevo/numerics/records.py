"""Named fields over memory laid out [field, lane].

A kernel receives bare pointers, typed here so that `state.ball_x` is a row, `state.sheep_x[3]` is a row
of an array field, and `lane(state, 2).ball_x` is one episode's number. Offsets are compile-time
constants, and nothing is reference-counted. Only `check` tests indices.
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
from neuroevo.numerics.rows import BUNDLE, INT64, ROW, ROW_BUNDLE, SINGLE_BUNDLE, SINGLE_ROW, RowType

Rows: TypeAlias = Any
Numbers: TypeAlias = Any


class Field(NamedTuple):
    """Where a field lies in its record, counted in rows or numbers."""

    offset: int
    length: int | None
    """The length of an array field, or None for a single value."""


class Record:
    """Declares fields by annotation: `x: Row`, or `xs: Annotated[Rows, 20]` for an array of twenty."""


@cache
def fields_of(record: type) -> dict[str, Field]:
    """Returns a record's fields by name, laid end to end in the order of their declaration."""
    fields = {}
    offset = 0
    for name, annotation in get_type_hints(record, include_extras=True).items():
        length = getattr(annotation, "__metadata__", [None])[0]
        fields[name] = Field(offset, length)
        offset += length or 1
    return fields


@cache
def size_of(record: type) -> int:
    """Returns how many rows or numbers a record takes up."""
    return sum(field.length or 1 for field in fields_of(record).values())


def to_numbers(record: type, values: Mapping[str, Any]) -> Floats:
    """Packs a value for each field into the flat array that a kernel reads. Short arrays are padded with zeros."""
    numbers = np.zeros(size_of(record))
    for name, (offset, length) in fields_of(record).items():
        value = np.ravel(values[name])
        field = numbers[offset : offset + (length or 1)]
        field[: value.size] = value
    return numbers


def from_numbers(record: type, numbers: Floats) -> dict[str, Any]:
    """Unpacks a flat array into a value for each field, undoing `to_numbers`."""
    return {
        name: numbers[offset] if length is None else numbers[offset : offset + length]
        for name, (offset, length) in fields_of(record).items()
    }


class PointerType(types.Type):
    """numba's type for a pointer to items that lie `stride` numbers apart.

    The items are reached by name if there are `fields`, and otherwise by index.
    """

    def __init__(self, item: Any, stride: int, fields: Mapping[str, Field] | None = None) -> None:
        self.item = item
        self.stride = stride
        self.fields = dict(fields or {})
        self.number = getattr(item, "number", item)
        super().__init__(
            f"{type(self).__name__.removesuffix('Type')}({item}, {stride}, {zlib.crc32(repr(self.fields).encode()):x})"
        )

    def type_of(self, name: str) -> Any:
        """Returns a field's type: an item, or a pointer to items for an array field."""
        return self.item if self.fields[name].length is None else type(self)(self.item, self.stride)

    def address(self, builder: Any, pointer: Any, index: Any) -> Any:
        """Emits the address of the item at `index`."""
        return builder.gep(pointer, [builder.mul(index, INT64(self.stride))], inbounds=True)

    # `CheckedPointer` overrides the next five, to carry its bounds along.

    def raw(self, builder: Any, pointer: Any) -> Any:
        """Emits the address of the first item."""
        return pointer

    def item_address(self, context: Any, builder: Any, pointer: Any, index: Any) -> Any:
        return self.address(builder, pointer, index)

    def array_at(self, builder: Any, address: Any, length: int) -> Any:
        """Emits a pointer to an array field."""
        return address

    def skipped(self, builder: Any, pointer: Any, count: Any) -> Any:
        return self.address(builder, pointer, count)

    def in_lane(self, context: Any, builder: Any, pointer: Any, index: Any) -> Any:
        return builder.gep(pointer, [index])

    def typed(self, builder: Any, address: Any) -> Any:
        """Emits the address as a pointer to a whole item, which may be a row, ready to load or store."""
        return builder.bitcast(address, self.item.vector.as_pointer()) if isinstance(self.item, RowType) else address


@register_model(PointerType)
def _pointer_model(manager: Any, kind: PointerType) -> Any:
    """Represents the type, in machine code, as a bare pointer to its numbers."""
    number = manager[kind.number].get_value_type()
    return models.PrimitiveModel(manager, kind, number.as_pointer())


ROWS = PointerType(ROW, LANES)
SINGLE_ROWS = PointerType(SINGLE_ROW, 2 * LANES)
NUMBERS = PointerType(types.float64, 1)


@cache
def rows_type(record: type) -> PointerType:
    """Returns the type of a pointer to a record whose fields are rows."""
    return PointerType(ROW, LANES, fields_of(record))


@cache
def numbers_type(record: type) -> PointerType:
    """Returns the type of a pointer to a record whose fields are plain numbers."""
    return PointerType(types.float64, 1, fields_of(record))


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = PointerType

    def generic_resolve(self, kind: PointerType, name: str) -> Any:
        return kind.type_of(name) if name in kind.fields else None


@lower_getattr_generic(PointerType)
def _get_field(_context: Any, builder: Any, kind: PointerType, pointer: Any, name: str) -> Any:
    offset, length = kind.fields[name]
    address = kind.address(builder, kind.raw(builder, pointer), INT64(offset))
    if length is None:
        return builder.load(kind.typed(builder, address), align=4)
    return kind.array_at(builder, address, length)


@lower_setattr_generic(PointerType)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    kind, given = signature.args
    pointer, value = values
    address = kind.address(builder, kind.raw(builder, pointer), INT64(kind.fields[name].offset))
    item = context.cast(builder, value, given, kind.item)
    builder.store(item, kind.typed(builder, address), align=4)


@infer_global(operator.getitem)
class _GetItemTypes(AbstractTemplate):
    def generic(self, kinds: Any, _keywords: Any) -> Any:
        container, index = kinds
        if isinstance(container, PointerType | RowType) and isinstance(index, types.Integer):
            item = getattr(container, "item", container.number)
            return item(container, types.int64)
        return None


@infer_global(operator.setitem)
class _SetItemTypes(AbstractTemplate):
    def generic(self, kinds: Any, _keywords: Any) -> Any:
        container, index, _value = kinds
        if isinstance(container, PointerType) and isinstance(index, types.Integer):
            return types.none(container, types.int64, container.item)
        return None


@lower_builtin(operator.getitem, RowType, types.Integer)
def _get_lane(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    if context.enable_boundscheck:
        row, index = values
        cgutils.do_boundscheck(context, builder, index, INT64(row.type.count))
    return builder.extract_element(*values)


@lower_builtin(operator.getitem, PointerType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    return builder.load(kind.typed(builder, kind.item_address(context, builder, *values)), align=4)


@lower_builtin(operator.setitem, PointerType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    pointer, index, item = values
    address = kind.item_address(context, builder, pointer, index)
    builder.store(item, kind.typed(builder, address), align=4)
    return context.get_dummy_value()


@intrinsic
def lane(_typing: Any, rows: PointerType, _index: Any) -> Any:
    """Returns a view of one lane of a state, or of observations or actions, whose items are plain numbers."""
    view = type(rows)(rows.number, rows.stride, rows.fields)

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return rows.in_lane(context, builder, *values)

    return view(rows, types.int64), lower


@intrinsic
def skip(_typing: Any, items: PointerType, _count: Any) -> Any:
    """Returns a view of the items from `count` on, like `items[count:]`."""

    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return items.skipped(builder, *values)

    return items(items, types.int64), lower


def viewer(double: PointerType, single: PointerType | None = None) -> Any:
    """Returns a function with which kernels view a contiguous array, or another pointer, as the type `double`.

    If `single` is given, that is the type for sources in single precision.
    """

    @intrinsic
    def view(_typing: Any, source: Any) -> Any:
        def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            if isinstance(source, PointerType):
                return source.raw(builder, values[0])
            return context.make_array(source)(context, builder, values[0]).data

        number = source.number if isinstance(source, PointerType) else source.dtype
        result = single if single and number == types.float32 else double
        return result(source), lower

    return view


as_rows = viewer(ROWS, SINGLE_ROWS)
as_bundles = viewer(PointerType(ROW_BUNDLE, BUNDLE * LANES), PointerType(SINGLE_BUNDLE, 2 * BUNDLE * LANES))
as_numbers = viewer(NUMBERS, PointerType(types.float32, 1))


@intrinsic
def width(_typing: Any, rows: PointerType) -> Any:
    """Returns how many lanes these rows have, as a compile-time constant."""
    return types.int64(rows), lambda *_: INT64(rows.stride)


@intrinsic(prefer_literal=True)
def scratch_rows(_typing: Any, count: Any) -> Any:
    """Returns a constant number of rows on the stack, which last until the kernel returns."""

    def lower(_context: Any, builder: Any, _signature: Any, _values: Any) -> Any:
        return cgutils.alloca_once(builder, ROW.vector.element, count.literal_value * LANES)

    return ROWS(count), lower
