"""Pointers that know their bounds, with which `check` compiles a game's kernels a second time."""

import inspect
import linecache
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.lowering import BaseLower
from numba.extending import intrinsic, models, register_model

from neuroevo.numerics.arrays import LANES, Ints
from neuroevo.numerics.records import PointerType
from neuroevo.numerics.rows import INT64

last_fault = np.zeros(3, np.int64)
"""The latest index that was out of bounds, the lowest that is allowed there, and the first that is too high."""


class CheckedPointer(PointerType):
    """A pointer with the lowest index that may be used with it, and the first that is too high."""

    def raw(self, builder: Any, pointer: Any) -> Any:
        return builder.extract_value(pointer, 0)

    def item_address(self, context: Any, builder: Any, pointer: Any, index: Any) -> Any:
        _, low, high = cgutils.unpack_tuple(builder, pointer, 3)
        _need_within(context, builder, index, low, high)
        return self.address(builder, self.raw(builder, pointer), index)

    def array_at(self, builder: Any, address: Any, length: int) -> Any:
        return _packed(builder, address, INT64(0), INT64(length))

    def skipped(self, builder: Any, pointer: Any, count: Any) -> Any:
        address, low, high = cgutils.unpack_tuple(builder, pointer, 3)
        return _packed(
            builder, self.address(builder, address, count), builder.sub(low, count), builder.sub(high, count)
        )

    def in_lane(self, context: Any, builder: Any, pointer: Any, index: Any) -> Any:
        _need_within(context, builder, index, INT64(0), INT64(LANES))
        return builder.insert_value(pointer, builder.gep(self.raw(builder, pointer), [index]), 0)


@register_model(CheckedPointer)
class _CheckedModel(models.StructModel):
    def __init__(self, manager: Any, kind: CheckedPointer) -> None:
        super().__init__(
            manager, kind, [("address", types.CPointer(kind.number)), ("low", types.int64), ("high", types.int64)]
        )


def _packed(builder: Any, address: Any, low: Any, high: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [address, low, high])


def _cell(builder: Any, array: Ints, index: int) -> Any:
    return builder.inttoptr(INT64(array[index:].ctypes.data), INT64.as_pointer())


def _need_within(context: Any, builder: Any, index: Any, low: Any, high: Any) -> None:
    """Emits a test that raises IndexError, with the place in the game's code as its message."""
    is_outside = builder.or_(builder.icmp_signed("<", index, low), builder.icmp_signed(">=", index, high))
    with cgutils.if_unlikely(builder, is_outside):
        for place, value in enumerate((index, low, high)):
            builder.store(value, _cell(builder, last_fault, place))
        context.call_conv.return_user_exc(builder, OutOfBounds, _place_being_compiled())


def _place_being_compiled() -> tuple[str, int]:
    """numba tells the implementation of an operator nothing of its place, but its caller knows."""
    frame = inspect.currentframe()
    while frame and not isinstance(frame.f_locals.get("self"), BaseLower):
        frame = frame.f_back
    assert frame
    place = frame.f_locals["self"].loc
    return place.filename, place.line


class OutOfBounds(IndexError):
    """Its arguments are a file and a line."""

    def __str__(self) -> str:
        file, line = self.args
        index, low, high = last_fault
        linecache.checkcache(file)
        code = linecache.getline(file, line).strip()
        return f"the index {index} is not within {low} to {high - 1}, at {file}, line {line}: {code}"


@cache
def with_bounds(function: Callable[..., None], arguments: int) -> tuple[Callable[..., None], Ints]:
    """Returns a kernel that checks every index, and the array from which it reads each argument's length."""
    lengths = np.zeros(arguments, np.int64)

    @intrinsic
    def bounded(_typing: Any, pointers: Any) -> Any:
        checked = types.Tuple([CheckedPointer(kind.item, kind.stride, kind.fields) for kind in pointers])

        def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            addresses = cgutils.unpack_tuple(builder, values[0], len(pointers))
            sizes = [builder.load(_cell(builder, lengths, place)) for place in range(len(pointers))]
            items = [_packed(builder, address, INT64(0), size) for address, size in zip(addresses, sizes, strict=True)]
            return context.make_tuple(builder, checked, items)

        return checked(pointers), lower

    inner = numba.njit(function, error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
    entries: dict[int, Any] = {
        2: lambda a, b: inner(*bounded((a, b))),
        3: lambda a, b, c: inner(*bounded((a, b, c))),
        4: lambda a, b, c, d: inner(*bounded((a, b, c, d))),
    }
    entry = entries[arguments]
    # Addresses of this process are compiled in, and code without a file is not kept on disk.
    entry.__code__ = entry.__code__.replace(co_filename="<checked kernel>")
    return entry, lengths


@contextmanager
def arrays_checked() -> Iterator[None]:
    """Within it, numba also checks the indices of the constant arrays and the rows that kernels read."""
    with global_compiler_lock:
        before = numba.config.BOUNDSCHECK
        numba.config.BOUNDSCHECK = 1
        try:
            yield
        finally:
            numba.config.BOUNDSCHECK = before
