"""numpy's sums, extremes, products of matrices, and sorting. Sums are taken in order, where numpy pairs them up."""

import bisect
import operator
from typing import Any

import numpy as np

from neuroevo.compiler.library.arrays import NO_BROADCAST, Array, as_array, empty, mapped, offsets, operand, result
from neuroevo.compiler.library.primitives import (
    Display,
    cast,
    each,
    is_known,
    need,
    reads_only,
    refuse,
    replaces,
    result_type,
)
from neuroevo.compiler.library.ranges import position_in
from neuroevo.compiler.library.sorting import sorted_positions

INTEGERS_WRAP = True
EMPTY = "The array is empty."


def known_axis(axis: Any, dimensions: int) -> int:
    if not is_known(axis) or isinstance(axis, tuple):
        refuse("`axis` must be one constant number in compiled code.")
    return position_in(axis, dimensions)


def _without(items: Any, axis: int) -> Any:
    return items[:axis] + items[axis + 1 :]


def _reduced(original: Any, function: Any, array: Array, axis: Any, keepdims: bool) -> Any:
    """Applies a function of (an array, the result's dtype) to a whole array, or to each line along an axis."""
    dtype = result_type(original, array)
    if axis is None:
        need(not keepdims, "Compiled code takes keepdims only with an axis.")
        return cast(dtype, function(array, dtype))
    axis = known_axis(axis, array.ndim)
    shape = _without(array.shape, axis)
    out = empty(array.shape[:axis] + (1,) + array.shape[axis + 1 :] if keepdims else shape, dtype)
    position = 0
    for (start,) in offsets(shape, (array.start,), (_without(array.steps, axis),)):
        line = Array(array.cells, start, (array.shape[axis],), (array.steps[axis],))
        out.cells[position] = cast(dtype, function(line, dtype))
        position += 1
    return result(out)


def _reduction(*originals: Any) -> Any:
    original = originals[0]

    def register(function: Any) -> Any:
        @reads_only(Display.NESTED)
        def reduction(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
            return _reduced(original, function, as_array(a), axis, keepdims)

        replaces(*originals)(reduction)
        return function

    return register


@_reduction(np.sum, np.ndarray.sum)
def _sum(array: Array, dtype: Any) -> Any:
    total = cast(dtype, 0)
    for item in array.flat:
        total = operator.add(total, cast(dtype, item))
    return total


@_reduction(np.prod, np.ndarray.prod)
def _product(array: Array, dtype: Any) -> Any:
    product = cast(dtype, 1)
    for item in array.flat:
        product = operator.mul(product, cast(dtype, item))
    return product


@_reduction(np.mean, np.ndarray.mean, np.average)
def _mean(array: Array, dtype: Any) -> Any:
    return _sum(array, dtype) / array.size


@_reduction(np.var, np.ndarray.var)
def _variance(array: Array, dtype: Any) -> Any:
    mean = _mean(array, dtype)
    total = cast(dtype, 0)
    for item in array.flat:
        total += (item - mean) ** 2
    return total / array.size


@_reduction(np.std, np.ndarray.std)
def _deviation(array: Array, dtype: Any) -> Any:
    return np.sqrt(_variance(array, dtype))


@_reduction(np.median)
def _median(array: Array, dtype: Any) -> Any:
    items = sorted(array.flat)
    return (cast(dtype, items[(len(items) - 1) // 2]) + cast(dtype, items[len(items) // 2])) / 2


def _extreme(array: Array, beats: Any) -> tuple[int, Any]:
    """Returns the position and the value of the first best item, or of the first NaN."""
    need(array.size > 0, EMPTY)
    best = array.cells[array.start]
    best_position = 0
    for position, item in enumerate(array.flat):
        if item != item:
            return position, item
        if beats(item, best):
            best = item
            best_position = position
    return best_position, best


_reduction(np.min, np.amin, np.ndarray.min)(lambda array, _: _extreme(array, operator.lt)[1])
_reduction(np.max, np.amax, np.ndarray.max)(lambda array, _: _extreme(array, operator.gt)[1])
_reduction(np.argmin, np.ndarray.argmin)(lambda array, _: _extreme(array, operator.lt)[0])
_reduction(np.argmax, np.ndarray.argmax)(lambda array, _: _extreme(array, operator.gt)[0])
_reduction(np.any, np.ndarray.any)(lambda array, _: any(array.flat))
_reduction(np.all, np.ndarray.all)(lambda array, _: all(array.flat))
_reduction(np.count_nonzero)(lambda array, _: sum(1 for item in array.flat if item))


def _length(array: Array, dtype: Any) -> Any:
    total = cast(dtype, 0)
    for item in array.flat:
        total += cast(dtype, item) * cast(dtype, item)
    return np.sqrt(total)


@replaces(np.linalg.norm)
@reads_only(Display.NESTED)
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    array = as_array(x)
    if ord is not None and ((axis is None and array.ndim > 1) or not is_known(ord) or ord not in (1, 2, np.inf)):
        refuse("`norm` is compiled for vectors, with an `ord` of 1, 2 or np.inf. Write it out with np.abs and np.sum.")
    if ord is None or ord == 2:
        return _reduced(np.linalg.norm, _length, array, axis, keepdims)
    sizes = np.abs(array * 1.0)
    return sizes.sum(axis, keepdims=keepdims) if ord == 1 else sizes.max(axis, keepdims=keepdims)


@replaces(np.dot, np.matmul, np.ndarray.dot)
@reads_only(Display.NESTED)
def _dot(a: Any, b: Any, /) -> Any:
    return _matrix_product(as_array(a), as_array(b))


def _matrix_product(a: Array, b: Array) -> Any:
    if not (1 <= a.ndim <= 2 and 1 <= b.ndim <= 2):
        refuse("`dot` and `@` are compiled for vectors and matrices. Use a loop, or `*`.")
    need(a.shape[-1] == b.shape[0], NO_BROADCAST)
    dtype = result_type(np.multiply, a, b)
    out = empty(a.shape[:-1] + b.shape[1:], dtype)
    steps = (a.steps[:-1] + each(lambda _: 0, b.steps[1:]), each(lambda _: 0, a.steps[:-1]) + b.steps[1:])
    position = 0
    for row, column in offsets(out.shape, (a.start, b.start), steps):
        total = cast(dtype, 0)
        for left, right in offsets(b.shape[:1], (row, column), (a.steps[-1:], b.steps[:1])):
            total = operator.add(total, operator.mul(a.cells[left], b.cells[right]))
        out.cells[position] = total
        position += 1
    return result(out)


@replaces(np.cross)
def _cross(a: Any, b: Any) -> Any:
    a = _vector(a)
    b = _vector(b)
    if not (is_known(len(a)) and len(a) == 2):
        need(len(a) == len(b) == 3, "Compiled code takes the cross product of two 3-vectors. For 2, write it out.")
        return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])
    need(len(b) == 2, NO_BROADCAST)
    return a[0] * b[1] - a[1] * b[0]


@replaces(np.outer)
def _outer(a: Any, b: Any) -> Any:
    return np.ravel(a)[:, None] * np.ravel(b)


@replaces(np.array_equal)
def _array_equal(a1: Any, a2: Any) -> bool:
    a1 = as_array(a1)
    a2 = as_array(a2)
    return bool(a1.shape == a2.shape and np.all(a1 == a2))


def _vector(a: Any) -> Any:
    array = as_array(a)
    if array.ndim != 1:
        refuse("This is compiled only for an array of one dimension. Use a loop over the rows.")
    return array


@replaces(np.cumsum, np.ndarray.cumsum)
def _cumsum(a: Any) -> Any:
    array = as_array(a)
    return _running_sums(array, result_type(np.cumsum, array))


def _running_sums(array: Array, dtype: Any) -> Array:
    out = empty((array.size,), dtype)
    total = cast(dtype, 0)
    for position, item in enumerate(array.flat):
        total = operator.add(total, cast(dtype, item))
        out.cells[position] = total
    return out


@replaces(np.diff)
def _diff(a: Any, *, axis: int = -1) -> Any:
    array = as_array(a)
    return array[1:] - array[:-1] if known_axis(axis, array.ndim) == 0 else _last_differences(array, axis)


def _last_differences(array: Any, axis: int) -> Any:
    need(
        known_axis(axis, array.ndim) == array.ndim - 1, "Compiled code takes differences along the first or last axis."
    )
    return array[..., 1:] - array[..., :-1]


@replaces(np.argsort, np.ndarray.argsort)
def _argsort(a: Any, *, kind: Any = None) -> Any:
    array = _vector(a)
    order = sorted_positions(array)
    out = empty(array.shape, np.int64)
    for rank in range(len(array)):
        out.cells[rank] = cast(np.int64, order[rank])
        if kind != "stable" and rank:
            is_tie = array[order[rank]] == array[order[rank - 1]]
            need(not is_tie, 'numpy puts equal items in an order of its own. Add kind="stable".')
    return out


@replaces(np.sort)
def _sort(a: Any) -> Any:
    array = _vector(a)
    return array[_argsort(array, kind="stable")]


@replaces(np.ndarray.sort)
def _sort_in_place(array: Any) -> None:
    array[:] = _sort(array)


@replaces(np.searchsorted, np.ndarray.searchsorted)
def _searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    search = bisect.bisect_left if side == "left" else bisect.bisect_right

    def position(item: Any) -> int:
        need(item == item, "NaN has no place in an order.")
        return search(a, item)

    return mapped(position, np.int64, operand(v))


@replaces(np.argwhere)
def _argwhere(a: Any) -> Any:
    return _true_places(as_array(a))


def _true_places(array: Array) -> Array:
    out = empty((int(np.count_nonzero(array)), array.ndim), np.int64)  # type: ignore[call-overload]
    row = 0
    for position, item in enumerate(array.flat):
        if item:
            rest = position
            for axis in range(array.ndim - 1, -1, -1):
                out.cells[row * array.ndim + axis] = cast(np.int64, rest % array.shape[axis])
                rest //= array.shape[axis]
            row += 1
    return out


@replaces(np.nonzero, np.ndarray.nonzero)
def _nonzero(a: Any) -> Any:
    array = as_array(a)
    places: Any = _true_places(array)
    return each(lambda axis: places[:, axis], (0, 1, 2, 3, 4, 5)[: array.ndim])


@replaces(np.flatnonzero)
def _flatnonzero(a: Any) -> Any:
    return _nonzero(np.ravel(a))[0]
