"""Making arrays, changing their shapes and joining them."""

import math
import operator
from typing import Any

import numpy as np

from neuroevo.compiler.library.array_indexing import assign
from neuroevo.compiler.library.arrays import (
    NO_BROADCAST,
    Array,
    as_array,
    as_shape,
    dtype_of,
    empty,
    operand,
    packed_steps,
    shape_of,
)
from neuroevo.compiler.library.primitives import (
    Display,
    cast,
    each,
    is_short_tuple,
    need,
    reads_only,
    refuse,
    replaces,
    result_type,
)
from neuroevo.compiler.library.ranges import Slice
from neuroevo.compiler.library.reductions import known_axis


def _filled(shape: Any, value: Any, dtype: Any) -> Any:
    array = empty(shape, dtype)
    assign(array, value)
    return array


@replaces(np.full)
@reads_only()
def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    chosen = dtype_of(fill_value) if dtype is None else result_type(np.asarray, dtype)
    return _filled(as_shape(shape), operand(fill_value), chosen)


@replaces(np.zeros, np.empty)
@reads_only()
def _zeros(shape: Any, dtype: Any = float) -> Any:
    return _full(shape, 0.0, dtype)


@replaces(np.ones)
@reads_only()
def _ones(shape: Any, dtype: Any = float) -> Any:
    return _full(shape, 1.0, dtype)


@replaces(np.full_like)
def _full_like(a: Any, fill_value: Any, dtype: Any = None) -> Any:
    return _full(shape_of(a), fill_value, dtype_of(a) if dtype is None else dtype)


@replaces(np.zeros_like, np.empty_like)
def _zeros_like(a: Any, dtype: Any = None) -> Any:
    return _full_like(a, 0, dtype)


@replaces(np.ones_like)
def _ones_like(a: Any, dtype: Any = None) -> Any:
    return _full_like(a, 1, dtype)


@replaces(np.eye, np.identity)
def _eye(N: int, *, dtype: Any = float) -> Any:
    matrix = _zeros((N, N), dtype)
    _fill_diagonal(matrix, 1)
    return matrix


@replaces(np.fill_diagonal)
def _fill_diagonal(a: Any, val: Any) -> None:
    rows, columns = a.shape
    for position in range(min(rows, columns)):
        a[position, position] = cast(a.kind, val)


@replaces(np.arange)
def _arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    first = 0 if stop is None else start
    stop = start if stop is None else stop
    need(
        dtype is None or isinstance(first + step, int | np.integer), "Compiled code takes a dtype for whole steps only."
    )
    values = _counted(first, step, max(math.ceil((stop - first) / step), 0), dtype_of(first + stop + step))
    return values if dtype is None else values.astype(dtype)


def _counted(first: Any, step: Any, count: int, dtype: Any) -> Array:
    out = empty((count,), dtype)
    second = cast(dtype, first + step)
    for position in range(count):
        item = second if position == 1 else cast(dtype, first) + position * (second - cast(dtype, first))
        out.cells[position] = cast(dtype, item)
    return out


@replaces(np.linspace)
def _linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    if result_type(np.divide, cast(dtype_of(start), start), cast(dtype_of(stop), stop)) is not np.float64:
        refuse("`linspace` is compiled for ordinary floats. Put float() around the bounds.")
    out = empty(as_shape(num), np.float64)
    step = (float(stop) - float(start)) / max(num - 1 if endpoint else num, 1)
    for position in range(num):
        out.cells[position] = cast(np.float64, position * step + float(start))
    if endpoint and num > 1:
        out.cells[operator.index(num) - 1] = cast(np.float64, stop)
    return out


@replaces(np.shape)
def _shape(a: Any) -> Any:
    return as_array(a).shape


def _is_packed(array: Array) -> bool:
    return all(
        each(
            lambda length, own, packed: length <= 1 or own == packed,
            array.shape,
            array.steps,
            packed_steps(array.shape),
        )
    )


@replaces(np.ndarray.flatten)
def _flatten(array: Any) -> Array:
    return Array(array.copy().cells, 0, (array.size,), (1,))


@replaces(np.ravel, np.ndarray.ravel)
@reads_only(Display.NESTED)
def _ravel(a: Any) -> Any:
    return _as_vector(as_array(a))


def _as_vector(array: Array) -> Array:
    return Array(array.cells, array.start, (array.size,), (1,)) if _is_packed(array) else _flatten(array)


@replaces(np.reshape, np.ndarray.reshape)
def _reshape(a: Any, *shape: Any) -> Any:
    return _reshaped(as_array(a), each(operator.index, shape[0] if isinstance(shape[0], tuple | list) else shape))


def _reshaped(array: Array, wanted: Any) -> Array:
    rest = math.prod(each(lambda length: 1 if length == -1 else length, wanted))
    shape = as_shape(each(lambda length: array.size // rest if length == -1 else length, wanted))
    need(math.prod(shape) == array.size and wanted.count(-1) <= 1, "The new shape does not have the array's size.")
    if array.ndim == 1:
        return Array(array.cells, array.start, shape, each(lambda step: step * array.steps[0], packed_steps(shape)))
    need(_is_packed(array), "Compiled code reshapes only an array whose items lie in order. Use .copy() first.")
    return Array(array.cells, array.start, shape, packed_steps(shape))


@replaces(np.transpose, np.ndarray.transpose)
def _transpose(a: Any) -> Any:
    return as_array(a).T


def _inserted(items: Any, axis: int, item: int) -> Any:
    return items[:axis] + (item,) + items[axis:]


def _replaced(items: Any, axis: int, item: int) -> Any:
    return items[:axis] + (item,) + items[axis + 1 :]


@replaces(np.expand_dims)
def _expand_dims(a: Any, axis: int) -> Any:
    array = as_array(a)
    axis = known_axis(axis, array.ndim + 1)
    return Array(array.cells, array.start, _inserted(array.shape, axis, 1), _inserted(array.steps, axis, 0))


def _each_array(function: Any, arrays: Any) -> Any:
    return each(function, arrays) if is_short_tuple(arrays) else [function(array) for array in arrays]


@replaces(np.concatenate)
@reads_only(Display.NESTED)
def _concatenate(arrays: Any, axis: int = 0) -> Any:
    parts = _each_array(as_array, arrays)
    return _joined(parts, parts[0].shape, axis, dtype_of(parts))


def _joined(parts: Any, first_shape: Any, axis: int, dtype: Any) -> Array:
    axis = known_axis(axis, len(first_shape))
    length = 0
    for part in parts:
        need(_replaced(part.shape, axis, 0) == _replaced(first_shape, axis, 0), NO_BROADCAST)
        length += part.shape[axis]
    out = empty(_replaced(first_shape, axis, length), dtype)
    start = 0
    for part in parts:
        assign(Array(out.cells, start, part.shape, out.steps), part)
        start += part.shape[axis] * out.steps[axis]
    return out


def _at_least(dimensions: int, a: Any) -> Any:
    array = as_array(a)
    return array if array.ndim >= dimensions else _at_least(dimensions, _expand_dims(array, 0))


@replaces(np.stack)
@reads_only(Display.NESTED)
def _stack(arrays: Any, axis: int = 0) -> Any:
    return _concatenate(_each_array(lambda array: _expand_dims(array, axis), arrays), axis)


@replaces(np.hstack)
@reads_only(Display.NESTED)
def _hstack(tup: Any) -> Any:
    parts = _each_array(lambda array: _at_least(1, array), tup)
    return _concatenate(parts, min(parts[0].ndim - 1, 1))


@replaces(np.vstack)
@reads_only(Display.NESTED)
def _vstack(tup: Any) -> Any:
    return _concatenate(_each_array(lambda array: _at_least(2, array), tup))


@replaces(np.column_stack)
@reads_only(Display.NESTED)
def _column_stack(tup: Any) -> Any:
    return _concatenate(_each_array(lambda a: a if len(shape_of(a)) > 1 else _at_least(2, a).T, tup), 1)


@replaces(np.append)
def _append(arr: Any, values: Any, axis: Any = None) -> Any:
    return _concatenate((_ravel(arr), _ravel(values))) if axis is None else _concatenate((arr, values), axis)


@replaces(np.delete)
def _delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    if axis is not None and axis != 0:
        refuse("`delete` is compiled along the first axis. Use a mask.")
    array = _ravel(arr) if axis is None else as_array(arr)
    is_kept = np.ones(len(array), bool)
    is_kept[obj] = False
    return array[is_kept]


def _swapped(array: Any, axis: int) -> Any:
    """Returns a view in which an axis has changed places with the first."""
    shape = _replaced(_replaced(array.shape, axis, array.shape[0]), 0, array.shape[axis])
    steps = _replaced(_replaced(array.steps, axis, array.steps[0]), 0, array.steps[axis])
    return Array(array.cells, array.start, shape, steps)


@replaces(np.roll)
def _roll(a: Any, shift: int, axis: Any = None) -> Any:
    array = as_array(a)
    if axis is None:
        return _roll(_ravel(array), shift, 0).reshape(array.shape)
    axis = known_axis(axis, array.ndim)
    order = (np.arange(array.shape[axis]) - operator.index(shift)) % array.shape[axis]
    return _swapped(_swapped(array, axis)[order], axis).copy()


@replaces(np.flip)
def _flip(m: Any, axis: Any = None) -> Any:
    array = as_array(m)
    if axis is None:
        return array[each(lambda _: Slice(None, None, -1), array.shape)]
    axis = known_axis(axis, array.ndim)
    return _swapped(_swapped(array, axis)[::-1], axis)


@replaces(np.pad)
def _pad(array: Any, pad_width: int, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    if mode != "constant" or not isinstance(pad_width, int | np.integer):
        refuse("`pad` is compiled for one width and a constant. Assign the array to a slice of a larger one.")
    inner = as_array(array)
    need(pad_width >= 0, "A width is negative.")
    padded = _full(each(lambda length: length + 2 * pad_width, inner.shape), constant_values, inner.kind)
    padded[each(lambda length: Slice(pad_width, pad_width + length, None), inner.shape)] = inner
    return padded


@replaces(np.unravel_index)
def _unravel_index(indices: Any, shape: Any) -> Any:
    lengths = as_shape(shape)
    position = operator.index(indices)
    need(0 <= position < math.prod(lengths), "An index is out of range.")
    return each(lambda length, step: cast(np.int64, position // step % length), lengths, packed_steps(lengths))


@replaces(np.size)
def _size(a: Any) -> Any:
    return as_array(a).size


@replaces(np.tile)
def _tile(A: Any, reps: Any) -> Any:
    array = as_array(A)
    if array.ndim > 1 or isinstance(reps, tuple | list):
        refuse("`tile` is compiled for a vector and a number. Use np.zeros(shape) + a.")
    return _filled(as_shape((reps, array.size)), array, array.kind).ravel()


@replaces(np.repeat, np.ndarray.repeat)
def _repeat(a: Any, repeats: int) -> Any:
    array = _ravel(a)
    return _filled(as_shape((array.size, repeats)), array[:, None], array.kind).ravel()
