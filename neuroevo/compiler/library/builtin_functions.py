"""Python's built-in functions."""

import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np

from neuroevo.compiler.library.primitives import (
    NOTHING,
    cast,
    each,
    has_method,
    is_generator,
    is_short_tuple,
    libm,
    may_be_numpy,
    may_be_python,
    need,
    present,
    reads_only,
    refuse,
    replaces,
    runs_users_code,
    takes_unions,
)
from neuroevo.compiler.library.sequences import is_indexable, same
from neuroevo.compiler.library.sets import in_any_order

EMPTY = "There are no items."


def holds(iterable: Any, wanted: Any) -> bool:
    for item in iterable:
        if same(item, wanted):
            return True
    return False


def indexable(iterable: Any) -> Any:
    return iterable if is_indexable(iterable) else list(iterable)


def cut(iterable: Any, before: int, after: int) -> tuple[Any, Any, Any]:
    """Returns the three parts of `a, *middle, z = iterable`."""
    items = iterable if is_short_tuple(iterable) else list(iterable)
    need(len(items) >= before + after, "There are too few values to unpack.")
    return items[:before], list(items[before : len(items) - after]), items[len(items) - after :]


def member_with_value(enumeration: Any, value: Any) -> Any:
    for member in enumeration:
        if member is value or member.value == value:
            return member
    return need(False, "The enum has no such value.")


def _single(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        refuse("Take the number out of the array first, as with [0] or .item().")
    return value


@replaces(float)
def _float(value: Any = 0.0, /) -> Any:
    return value.__float__() if has_method(value, "__float__") else cast(float, _single(value))


@replaces(int)
def _int(value: Any = 0, /) -> Any:
    if isinstance(value, str):
        need(len(value) == 1 and 0 <= ord(value) - ord("0") <= 9, "Compiled code reads only single digits.")
        return ord(value) - ord("0")
    return cast(int, _single(value))


@replaces(bool)
@takes_unions
def _bool(value: Any = False, /) -> bool:
    return not not value  # noqa: SIM208


@replaces(round)
def _round(number: Any, ndigits: Any = None) -> Any:
    if isinstance(number, int | np.integer):
        need(ndigits is None or ndigits >= 0, "Compiled code rounds to no fewer digits than 0.")
        return int(number) if ndigits is None else +number
    if ndigits is None:
        return int(libm("llvm.rint.f64", _single(number)))
    if not may_be_python(number):
        return np.round(number, ndigits)
    need(0 <= ndigits <= 15, "Compiled code rounds to between 0 and 15 digits.")
    scale = 10.0 ** operator.index(ndigits)
    scaled = number * scale
    need(abs(scaled) < 2.0**52, "This number is too large for compiled code to round.")
    rounded = libm("llvm.rint.f64", scaled)
    error = libm("llvm.fma.f64", number, scale, -scaled)
    if abs(scaled - rounded) == 0.5 and error != 0:  # Only rounding has made it a tie, and Python sees through that.
        need(not may_be_numpy(number), "Python and numpy round this differently. Put float() around the number.")
        rounded = math.copysign(scaled + math.copysign(0.5, error), scaled)
    return rounded / scale


@replaces(divmod)
def _divmod(a: Any, b: Any, /) -> Any:
    return a // b, a % b


@replaces(pow)
def _pow(base: Any, exp: Any) -> Any:
    return base**exp


@replaces(sum)
@reads_only()
def _sum(iterable: Any, /, start: Any = 0) -> Any:
    total = start
    for item in in_any_order(iterable):
        total = total + item
    return total


def _extreme(beats: Any, arguments: Any, key: Any, default: Any) -> Any:
    items = arguments[0] if len(arguments) == 1 else arguments
    best = best_key = NOTHING
    for item in in_any_order(items) if key is None else items:
        item_key = item if key is None else key(item)
        if best_key is NOTHING or beats(item_key, present(best_key)):
            best = item
            best_key = item_key
    if best is NOTHING:
        need(default is not NOTHING, EMPTY)
        return default
    return present(best)


@replaces(min)
def _min(*arguments: Any, key: Any = None, default: Any = NOTHING) -> Any:
    if len(arguments) == 2 and key is None:
        return arguments[1] if arguments[1] < arguments[0] else arguments[0]
    return _extreme(operator.lt, arguments, key, default)


@replaces(max)
def _max(*arguments: Any, key: Any = None, default: Any = NOTHING) -> Any:
    if len(arguments) == 2 and key is None:
        return arguments[1] if arguments[1] > arguments[0] else arguments[0]
    return _extreme(operator.gt, arguments, key, default)


@replaces(any)
@reads_only()
def _any(iterable: Any, /) -> bool:
    for item in iterable:
        if item:
            return True
    return False


@replaces(all)
@reads_only()
def _all(iterable: Any, /) -> bool:
    for item in iterable:
        if not item:
            return False
    return True


@replaces(next)
def _next(iterator: Any, default: Any = NOTHING, /) -> Any:
    if not is_generator(iterator):
        refuse("`next` is compiled only on a generator, and once. Use a list and an index.")
    for item in iterator:
        return item
    need(default is not NOTHING, EMPTY)
    return default


@replaces(iter)
def _iter(iterable: Any, /) -> Iterator[Any]:
    yield from iterable


@replaces(enumerate)
@reads_only()
def _enumerate(iterable: Any, start: Any = 0) -> Iterator[Any]:
    count = operator.index(start)
    for item in iterable:
        yield count, item
        count += 1


def _beside_the_first(iterable: Any) -> Any:
    if runs_users_code(iterable):
        refuse("Only the first argument of `zip` can be a generator in compiled code. Put list() around the others.")
    return indexable(iterable)


@replaces(zip)
def _zip(first: Any, /, *others: Any, strict: bool = False) -> Iterator[Any]:
    others = each(_beside_the_first, others)
    position = 0
    for item in first:
        for other in others:
            if position >= len(other):
                need(not strict, "The arguments of zip differ in length.")
                return
        yield (item,) + each(lambda other: other[position], others)
        position += 1
    if strict:
        for other in others:
            need(len(other) == position, "The arguments of zip differ in length.")


@replaces(reversed)
def _reversed(sequence: Any, /) -> Iterator[Any]:
    if not is_indexable(sequence):
        refuse("`reversed` is compiled only for sequences. Put list() around this.")
    position = len(sequence) - 1
    while 0 <= position < len(sequence):
        yield sequence[position]
        position -= 1


@replaces(map)
def _map(function: Any, *iterables: Any) -> Iterator[Any]:
    for items in zip(*iterables):  # noqa: B905
        yield function(*items)


@replaces(filter)
def _filter(function: Any, iterable: Any, /) -> Iterator[Any]:
    for item in iterable:
        if item if function is None else function(item):
            yield item


@replaces(print)
def _print(*_values: Any, **_options: Any) -> None:
    need(False, "Compiled code does not print. Remove this, or put it under a constant that is false.")


def transposed(rows: Any) -> Iterator[Any]:
    """Stands for `zip(*rows)`."""
    rows = indexable(rows)
    for position in range(min([len(row) for row in rows], default=0)):
        yield tuple(row[position] for row in rows)
