"""numpy's arrays: their header, making them from lists, and walking through them.

The number of dimensions and the dtype are known while compiling. Strides count items, and every item takes a word.
"""

import operator
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroevo.compiler.library.primitives import (
    Display,
    Unboxed,
    cast,
    each,
    holds_numbers,
    is_known,
    is_short_tuple,
    item_type,
    memory,
    need,
    reads_only,
    refuse,
    replaces,
    result_type,
)

INTEGERS_WRAP = True
SEQUENCES = (list, tuple, range, deque)
NO_BROADCAST = "These shapes do not fit together."


@dataclass(frozen=True)
class Array(Unboxed):
    stands_for = np.ndarray
    cells: Any
    start: int
    shape: Any
    steps: Any
    """The strides."""

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        size = 1
        for length in self.shape:
            size *= length
        return size

    @property
    def kind(self) -> Any:
        """The class of its items."""
        return item_type(self.cells)

    @property
    def dtype(self) -> Any:
        return np.dtype(self.kind)

    @property
    def T(self) -> "Array":
        return Array(self.cells, self.start, self.shape[::-1], self.steps[::-1])

    @property
    def flat(self) -> Iterator[Any]:
        for (offset,) in offsets(self.shape, (self.start,), (self.steps,)):
            yield self.cells[offset]

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        for position in range(self.shape[0]):
            yield part(self, self.start + position * self.steps[0], self.shape[1:], self.steps[1:])

    def __bool__(self) -> bool:
        return bool(self.item())

    def __contains__(self, value: Any) -> bool:
        return bool(np.equal(self, value).any())  # type: ignore[call-overload]

    def item(self) -> Any:
        need(self.size == 1, "The array does not hold exactly one number.")
        return self.cells[self.start].item()

    def tolist(self) -> Any:
        return [row.item() if self.ndim == 1 else row.tolist() for row in self]

    def copy(self) -> "Array":
        return converted(self, self.kind)

    def astype(self, dtype: Any) -> "Array":
        return converted(self, result_type(np.asarray, dtype))

    def fill(self, value: Any) -> None:
        item = cast(self.kind, value)
        for (offset,) in offsets(self.shape, (self.start,), (self.steps,)):
            self.cells[offset] = item


def part(array: Array, start: int, shape: Any, steps: Any) -> Any:
    """Returns a view into an array or, if that has no dimensions, its one number."""
    return array.cells[start] if len(shape) == 0 else Array(array.cells, start, shape, steps)


def result(array: Array) -> Any:
    return part(array, array.start, array.shape, array.steps)


def offsets(shape: Any, starts: Any, steps: Any) -> Iterator[Any]:
    """Yields, for each position within a shape, the offset into each of some arrays with these starts and strides."""
    if len(shape) == 0:
        yield starts
        return
    inner_steps = each(lambda own: own[1:], steps)
    position = 0
    while position < shape[0]:
        yield from offsets(shape[1:], each(lambda start, own: start + position * own[0], starts, steps), inner_steps)
        position += 1


def packed_steps(shape: Any) -> Any:
    """Returns the strides of an array whose items lie in order."""
    if len(shape) <= 1:
        return (1,)[: len(shape)]
    inner = packed_steps(shape[1:])
    return (inner[0] * shape[1],) + inner


def empty(shape: Any, dtype: Any) -> Array:
    size = 1
    for length in shape:
        size = length if is_known(size) and size == 1 else operator.mul(size, length)
    return Array(memory(dtype, size), 0, shape, packed_steps(shape))


def as_shape(given: Any) -> Any:
    """Returns a user's shape as a tuple of lengths."""
    if isinstance(given, SEQUENCES) and not is_short_tuple(given):
        refuse("A shape must be a tuple in compiled code, written out as in (rows, columns).")
    shape = each(operator.index, given if is_short_tuple(given) else (given,))
    for length in shape:
        need(length >= 0, "A shape is negative.")
    return shape


def converted(array: Array, dtype: Any) -> Array:
    copy = empty(array.shape, dtype)
    for position, item in enumerate(array.flat):
        copy.cells[position] = cast(dtype, item)
    return copy


def shape_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape
    if not isinstance(value, SEQUENCES):
        return ()
    if len(value) == 0 and is_known(len(value)):
        return (0,)
    return (len(value),) + shape_of(value[0])


def dtype_of(value: Any) -> Any:
    if not isinstance(value, SEQUENCES):
        if isinstance(value, str):
            refuse("Compiled arrays hold numbers, and not strings. Use a list.")
        return result_type(np.asarray, value)
    if is_known(len(value)) and len(value) == 0:
        return np.float64
    dtype = dtype_of(value[0])
    for item in value:
        dtype = result_type(np.add, dtype, dtype_of(item))
    return dtype


def _fill(array: Array, start: int, value: Any, shape: Any, steps: Any) -> None:
    """Copies nested sequences into an array."""
    if len(shape) == 0:
        array.cells[start] = cast(array.kind, value)
        return
    need(len(value) == shape[0], "The rows differ in length.")
    for position, item in enumerate(value):
        _fill(array, start + position * steps[0], item, shape[1:], steps[1:])


def _from_sequences(value: Any, shape: Any, dtype: Any) -> Array:
    array = empty(shape, dtype)
    _fill(array, 0, value, shape, array.steps)
    return array


def new_array(value: Any, dtype: Any = None) -> Array:
    """Returns a copy of an array, of nested sequences or of a number. That of a number has no dimensions."""
    if isinstance(value, np.ndarray):
        return converted(value, value.kind if dtype is None else result_type(np.asarray, dtype))  # type: ignore[arg-type]
    if isinstance(value, SEQUENCES) and not is_known(len(value)) and len(value) == 0:
        return _of_no_items(value, dtype)
    return _from_sequences(value, shape_of(value), dtype_of(value) if dtype is None else result_type(np.asarray, dtype))


def _of_no_items(sequence: Any, dtype: Any) -> Array:
    """Returns the array of a list that happens to be empty, unless its type would differ from a full one's."""
    has_floats = holds_numbers(sequence, dtype is None)
    need(has_floats, "Compiled code makes an array of an empty list only if the list is one of floats.")
    return empty((0,), np.float64 if dtype is None else result_type(np.asarray, dtype))


def as_array(value: Any) -> Any:
    return value if isinstance(value, np.ndarray) else new_array(value)


def operand(value: Any) -> Any:
    """Returns a sequence as an array. A number stays as it is, since Python's numbers adapt to an array's dtype."""
    return new_array(value) if isinstance(value, SEQUENCES) else value


@replaces(np.array, np.copy)
@reads_only(Display.NESTED)
def _array(object: Any, dtype: Any = None) -> Any:
    return result(new_array(object, dtype))


@replaces(np.asarray, np.asanyarray)
@reads_only(Display.NESTED)
def _asarray(a: Any, dtype: Any = None) -> Any:
    if isinstance(a, np.ndarray) and (dtype is None or result_type(np.asarray, dtype) is a.kind):
        return a
    return result(new_array(a, dtype))


def common_shape(first: Any, second: Any) -> Any:
    """Returns the shape that two shapes broadcast to."""
    if len(first) < len(second):
        return common_shape(second, first)
    extra = len(first) - len(second)
    return first[:extra] + each(_common_length, first[extra:], second)


def _common_length(first: int, second: int) -> int:
    if first == 1:
        return second
    need(second == first or second == 1, NO_BROADCAST)
    return first


def stretched_steps(array: Any, shape: Any) -> Any:
    """Returns the strides with which an array repeats itself to fill a shape that it broadcasts to."""
    extra = len(shape) - len(array.shape)
    own = each(lambda length, step: 0 if length == 1 else step, array.shape, array.steps)
    return each(lambda _: 0, shape[:extra]) + own


def need_to_fit(array: Any, shape: Any) -> None:
    if len(array.shape) > len(shape):
        refuse("This array has more dimensions than the place it goes to. Take its row with [0].")
    for length, wanted in zip(array.shape, shape[len(shape) - len(array.shape) :], strict=False):
        need(length == wanted or length == 1, NO_BROADCAST)


def together(shape: Any, values: Any) -> Iterator[Any]:
    """Yields, for each position within a shape, the items of some arrays or numbers that broadcast to it."""
    starts = each(lambda value: value.start if isinstance(value, np.ndarray) else 0, values)
    steps = each(lambda value: _steps_within(value, shape), values)
    for places in offsets(shape, starts, steps):
        yield each(lambda value, place: value.cells[place] if isinstance(value, np.ndarray) else value, values, places)


def _steps_within(value: Any, shape: Any) -> Any:
    return stretched_steps(value, shape) if isinstance(value, np.ndarray) else each(lambda _: 0, shape)


def shape_of_all(values: Any) -> Any:
    shape = ()
    for value in values:
        if isinstance(value, np.ndarray):
            shape = common_shape(shape, value.shape)
    return shape


def mapped(function: Any, dtype: Any, *values: Any) -> Any:
    """Returns a function of numbers, applied to each item of some arrays or numbers."""
    shape = shape_of_all(values)
    if len(shape) == 0:
        return cast(dtype, function(*values))
    out = empty(shape, dtype)
    position = 0
    for items in together(shape, values):
        out.cells[position] = cast(dtype, function(*items))
        position += 1
    return out
