"""Reading and assigning parts of arrays."""

from typing import Any

import numpy as np

from neuroevo.compiler.library.arrays import (
    SEQUENCES,
    Array,
    as_array,
    converted,
    empty,
    mapped,
    need_to_fit,
    new_array,
    offsets,
    operand,
    part,
    stretched_steps,
)
from neuroevo.compiler.library.primitives import cast, each, is_same_object, is_short_tuple, need, refuse, replaces
from neuroevo.compiler.library.ranges import position_in

INTEGERS_WRAP = True


def _as_indices(array: Array, index: Any) -> Any:
    if is_short_tuple(index):
        return each(operand, index)
    if not isinstance(index, tuple):
        return (operand(index),)
    need(len(index) == array.ndim, "Compiled code takes tuple(...) as an index only with a number for each dimension.")
    return each(lambda axis: index[axis], (0, 1, 2, 3, 4, 5)[: array.ndim])


def _view(array: Array, *indices: Any) -> Array:
    """Returns the part that whole numbers, slices, None and ... pick."""
    start = array.start
    shape: Any = ()
    steps: Any = ()
    axis = 0
    for index in indices:
        if index is None:
            shape += (1,)
            steps += (0,)
        elif index is Ellipsis:
            stop = axis + array.ndim - sum(each(lambda other: other is not None and other is not Ellipsis, indices))
            shape += array.shape[axis:stop]
            steps += array.steps[axis:stop]
            axis = stop
        elif isinstance(index, slice):
            positions = index.within(array.shape[axis])
            start += positions.start * array.steps[axis]
            shape += (len(positions),)
            steps += (positions.step * array.steps[axis],)
            axis += 1
        else:
            if isinstance(index, np.ndarray | bool | np.bool_):
                refuse("Compiled code takes arrays and masks only as the first indices. Index in two steps, or use .T.")
            start += position_in(index, array.shape[axis]) * array.steps[axis]
            axis += 1
    return Array(array.cells, start, shape + array.shape[axis:], steps + array.steps[axis:])


def _leading(indices: Any) -> int:
    """Returns how many of the first indices pick by arrays, which is 0 if none of them is an array."""
    count = 0
    has_array = False
    for index in indices:
        if index is None or index is Ellipsis or isinstance(index, slice):
            break
        has_array |= isinstance(index, np.ndarray)
        count += 1
    return count if has_array else 0


def _picked(array: Array, *indices: Any) -> tuple[Any, Array]:
    """Returns the offsets that some leading arrays pick, and the part that is taken at each of those offsets."""
    starts: Any = 0
    axis = 0
    for index in indices[: _leading(indices)]:
        if isinstance(index, np.ndarray) and index.kind is np.bool_:
            starts = starts + _masked(array, axis, index)
            axis += index.ndim
        else:
            starts = starts + _listed(array, axis, index)
            axis += 1
    rest = Array(array.cells, array.start, array.shape[axis:], array.steps[axis:])
    return starts, _view(rest, *indices[_leading(indices) :])


def _listed(array: Array, axis: int, index: Any) -> Any:
    return mapped(lambda one: position_in(one, array.shape[axis]) * array.steps[axis], np.int64, index)


def _masked(array: Array, axis: int, mask: Any) -> Array:
    need(mask.shape == array.shape[axis : axis + mask.ndim], "The mask does not have the array's shape.")
    chosen = empty((mask.size,), np.int64)
    count = 0
    steps = array.steps[axis : axis + mask.ndim]
    for place, offset in offsets(mask.shape, (mask.start, 0), (mask.steps, steps)):
        if mask.cells[place]:
            chosen.cells[count] = cast(np.int64, offset)
            count += 1
    return Array(chosen.cells, 0, (count,), (1,))


@replaces(np.ndarray.__getitem__)
def _get(array: Array, index: Any) -> Any:
    return _get_by(array, *_as_indices(array, index))


def _picks_columns(array: Array, given: Any) -> bool:
    return array.ndim == len(given) == 2 and isinstance(given[0], slice) and _is_vector(given[1])


def _is_vector(index: Any) -> bool:
    return isinstance(index, np.ndarray) and index.ndim == 1


def _get_by(array: Array, *given: Any) -> Any:
    if _picks_columns(array, given):
        return _get_by(array.T, *given[::-1]).T
    if not _leading(given):
        view = _view(array, *given)
        return part(view, view.start, view.shape, view.steps)
    starts, view = _picked(array, *given)
    out = empty(starts.shape + view.shape, array.kind)
    position = 0
    for start in starts.flat:
        for (offset,) in offsets(view.shape, (view.start + int(start),), (view.steps,)):
            out.cells[position] = array.cells[offset]
            position += 1
    return out


@replaces(np.ndarray.__setitem__)
def _set(array: Array, index: Any, value: Any) -> None:
    _set_by(array, new_array(value, array.kind) if isinstance(value, SEQUENCES) else value, *_as_indices(array, index))


def _set_by(array: Array, value: Any, *given: Any) -> None:
    if not _leading(given):
        assign(_view(array, *given), value)
        return
    starts, view = _picked(array, *given)
    items = empty(starts.shape + view.shape, array.kind)
    assign(items, value)
    position = 0
    for start in starts.flat:
        for (offset,) in offsets(view.shape, (view.start + int(start),), (view.steps,)):
            array.cells[offset] = items.cells[position]
            position += 1


def assign(target: Array, value: Any) -> None:
    if not isinstance(value, np.ndarray):
        target.fill(value)
        return
    source = as_array(value)
    need_to_fit(source, target.shape)
    if is_same_object(source.cells, target.cells):  # The two may overlap.
        source = converted(source, source.kind)
    steps = (target.steps, stretched_steps(source, target.shape))
    for place, origin in offsets(target.shape, (target.start, source.start), steps):
        target.cells[place] = cast(target.kind, source.cells[origin])
