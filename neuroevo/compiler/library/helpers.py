"""Functions from itertools, functools, operator, statistics and copy."""

import copy
import functools
import itertools
import math
import operator
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroevo.compiler.library.arithmetic import NUMBERS
from neuroevo.compiler.library.builtin_functions import indexable
from neuroevo.compiler.library.primitives import (
    NOTHING,
    Unboxed,
    address_of,
    each,
    is_known,
    is_short_tuple,
    need,
    present,
    refuse,
    replaces,
)


def _combined(pools: Any, chosen: Any) -> Iterator[Any]:
    if len(pools) == 0:
        yield chosen
    else:
        for position in range(len(pools[0])):
            yield from _combined(pools[1:], chosen + (pools[0][position],))


@replaces(itertools.product)
def _product(*iterables: Any, repeat: int = 1) -> Any:
    if not (is_known(repeat) and 1 <= repeat <= 3):
        refuse("`product` is compiled for a `repeat` of 1, 2 or 3. Use nested loops.")
    pools = each(list, iterables)
    return _combined((pools + pools + pools)[: repeat * len(pools)], ())


@replaces(itertools.combinations)
def _combinations(iterable: Any, r: int) -> Any:
    if not (is_known(r) and r == 2):
        refuse("`combinations` is compiled only for pairs. Use nested loops.")
    return _pairs(list(iterable))


def _pairs(items: Any) -> Iterator[Any]:
    for first in range(len(items)):
        for second in range(first + 1, len(items)):
            yield items[first], items[second]


@replaces(itertools.pairwise)
def _pairwise(iterable: Any, /) -> Iterator[Any]:
    previous = NOTHING
    for item in iterable:
        if previous is not NOTHING:
            yield present(previous), item
        previous = item


@replaces(itertools.chain)
def _chain(*iterables: Any) -> Iterator[Any]:
    for iterable in iterables:
        yield from iterable


@replaces(itertools.accumulate)
def _accumulate(iterable: Any, func: Any = operator.add) -> Iterator[Any]:
    total = NOTHING
    for item in iterable:
        total = item if total is NOTHING else func(present(total), item)
        yield present(total)


@replaces(itertools.count)
def _count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    for _ in range(2**30):
        yield start
        start += step
    need(False, "This loop does not seem to end.")


@replaces(functools.reduce)
def _reduce(function: Any, iterable: Any, initial: Any = NOTHING, /) -> Any:
    result = initial
    for item in iterable:
        result = item if result is NOTHING else function(present(result), item)
    return present(result)


@replaces(statistics.fmean, statistics.mean)
def _fmean(data: Any) -> Any:
    items = indexable(data)
    return math.fsum(items) / len(items)


@replaces(copy.copy)
def _copy(x: Any) -> Any:
    if not isinstance(x, list | dict | set | np.ndarray):
        refuse("`copy.copy` is compiled for lists, dicts, sets and arrays. Call the class to make another object.")
    return x.copy()


@replaces(copy.deepcopy)
def _deepcopy(x: Any) -> Any:
    return _deep_copy(x, set())


def _deep_copy(value: Any, met: set[int]) -> Any:
    if value is None or isinstance(value, (NUMBERS, str)):
        return value
    if is_short_tuple(value) and type(value) is tuple:
        return each(lambda item: _deep_copy(item, met), value)
    if not (type(value) is list or type(value) is dict or isinstance(value, np.ndarray)):
        refuse(
            "`deepcopy` is compiled for lists, dicts, tuples and arrays of numbers. Call the class to copy an object."
        )
    address = address_of(value.cells if isinstance(value, np.ndarray) else value)
    need(address not in met, "Compiled code does not copy something that holds one list in two places.")
    met.add(address)
    if isinstance(value, np.ndarray):
        return value.copy()
    if isinstance(value, list):
        return [_deep_copy(item, met) for item in value]
    twin = value.copy()
    for key, item in value.items():
        twin[key] = _deep_copy(item, met)
    return twin


@dataclass(frozen=True)
class Getter(Unboxed):
    getter: Any
    what: Any

    def __call__(self, holder: Any) -> Any:
        return self.getter(holder, self.what)


def _item(holder: Any, index: Any) -> Any:
    return holder[index]


@replaces(operator.itemgetter)
def _itemgetter(index: Any, /) -> Getter:
    return Getter(_item, index)


@replaces(operator.attrgetter)
def _attrgetter(name: str, /) -> Getter:
    return Getter(getattr, name)
