"""Sorting, heaps and bisection."""

import bisect
import heapq
from typing import Any

import numpy as np

from neuroevo.compiler.library.primitives import buffer, need, reads_only, replaces
from neuroevo.compiler.library.sets import in_any_order

INTEGERS_WRAP = True


def sorted_positions(keys: Any) -> Any:
    """Returns a buffer with the keys' positions in rising order of the keys. It is a stable merge sort."""
    size = len(keys)
    order = buffer(size)
    merged = buffer(size)
    for position in range(size):
        order[position] = position
        if isinstance(keys[position], float | np.floating):
            need(keys[position] == keys[position], "NaN has no place in an order.")
    width = 1
    while width < size:
        for start in range(0, size, 2 * width):
            left = start
            middle = right = min(start + width, size)
            stop = min(start + 2 * width, size)
            for position in range(start, stop):
                if left == middle or (right < stop and keys[order[right]] < keys[order[left]]):
                    merged[position] = order[right]
                    right += 1
                else:
                    merged[position] = order[left]
                    left += 1
        order, merged = merged, order
        width *= 2
    return order


@replaces(sorted)
@reads_only()
def _sorted(iterable: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    items = list(in_any_order(iterable) if key is None else iterable)
    keys = items if key is None else [key(item) for item in items]
    last = len(items) - 1
    # Sorting the reversed items and reversing the result keeps equal ones in their order.
    order = sorted_positions(keys[::-1] if reverse else keys)
    return [items[last - order[last - rank] if reverse else order[rank]] for rank in range(len(items))]


@replaces(list.sort)
def _sort(self: Any, *, key: Any = None, reverse: Any = False) -> None:
    for position, item in enumerate(_sorted(self, key=key, reverse=reverse)):
        self[position] = item


def _rise(heap: Any, top: int, position: int) -> None:
    """Moves an item up towards `top` while it is less than its parent."""
    item = heap[position]
    while position > top and item < heap[(position - 1) >> 1]:
        heap[position] = heap[(position - 1) >> 1]
        position = (position - 1) >> 1
    heap[position] = item


def _sink(heap: Any, top: int) -> None:
    """Moves an item down to a leaf and then back up to its place, which leaves equal items where heapq does."""
    item = heap[top]
    position = top
    while 2 * position + 1 < len(heap):
        child = 2 * position + 1
        if child + 1 < len(heap) and not heap[child] < heap[child + 1]:
            child += 1
        heap[position] = heap[child]
        position = child
    heap[position] = item
    _rise(heap, top, position)


@replaces(heapq.heappush)
def _heappush(heap: Any, item: Any, /) -> None:
    heap.append(item)
    _rise(heap, 0, len(heap) - 1)


@replaces(heapq.heappop)
def _heappop(heap: Any, /) -> Any:
    last = heap.pop()
    if not heap:
        return last
    least = heap[0]
    heap[0] = last
    _sink(heap, 0)
    return least


@replaces(heapq.heapify)
def _heapify(heap: Any, /) -> None:
    for position in range(len(heap) // 2 - 1, -1, -1):
        _sink(heap, position)


@replaces(heapq.nsmallest)
def _nsmallest(n: int, iterable: Any, key: Any = None) -> Any:
    return sorted(iterable, key=key)[: max(n, 0)]


@replaces(heapq.nlargest)
def _nlargest(n: int, iterable: Any, key: Any = None) -> Any:
    return sorted(iterable, key=key, reverse=True)[: max(n, 0)]


def _insertion_point(items: Any, item: Any, after_equals: bool) -> int:
    low = 0
    high = len(items)
    while low < high:
        middle = (low + high) >> 1
        if not item < items[middle] if after_equals else items[middle] < item:
            low = middle + 1
        else:
            high = middle
    return low


@replaces(bisect.bisect_right)
def _bisect_right(a: Any, x: Any) -> int:
    return _insertion_point(a, x, True)


@replaces(bisect.bisect_left)
def _bisect_left(a: Any, x: Any) -> int:
    return _insertion_point(a, x, False)
