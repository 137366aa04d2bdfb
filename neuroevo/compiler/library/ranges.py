"""Indices, ranges and slices."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from neuroevo.compiler.library.primitives import (
    Unboxed,
    need,
    refuse,
    replaces,
)

INTEGERS_WRAP = True
FARTHEST_BOUND = 2**61


def position_in(index: Any, size: int) -> int:
    """Returns the position that an index stands for, which counts from the end if it is negative."""
    position = operator.index(index)
    if not 0 <= position < size:
        position += size
        need(0 <= position < size, "An index is out of range.")
    return position


@dataclass(frozen=True)
class Range(Unboxed):
    stands_for = range
    start: int
    stop: int
    step: int

    def __iter__(self) -> Iterator[int]:
        number = self.start
        while number < self.stop if self.step > 0 else number > self.stop:
            yield number
            number += self.step

    def __len__(self) -> int:
        if self.step == 1:
            return max(self.stop - self.start, 0)
        return max(-((self.start - self.stop) // self.step), 0)

    def __getitem__(self, index: Any) -> int:
        return self.start + position_in(index, len(self)) * self.step

    def __contains__(self, number: Any) -> bool:
        is_between = self.start <= number < self.stop if self.step > 0 else self.stop < number <= self.start
        return bool(is_between and (number - self.start) % self.step == 0)

    def __eq__(self, other: Any) -> bool:
        refuse("Comparing ranges is not compiled. Compare their bounds.")


@replaces(range)
def _range(first: Any, stop: Any = None, step: Any = 1, /) -> Range:
    start = 0 if stop is None else operator.index(first)
    stop = operator.index(first if stop is None else stop)
    step = operator.index(step)
    need(step != 0 and abs(start) | abs(stop) | abs(step) < FARTHEST_BOUND, "This range has no step, or is too long.")
    return Range(start, stop, step)


@dataclass(frozen=True)
class Slice(Unboxed):
    stands_for = slice
    start: Any
    stop: Any
    step: Any

    def within(self, size: int) -> Range:
        step = 1 if self.step is None else operator.index(self.step)
        need(0 < abs(step) < FARTHEST_BOUND, "A slice's step is zero.")
        if step > 0:
            return Range(bound_within(self.start, 0, size, 0), bound_within(self.stop, size, size, 0), step)
        return Range(bound_within(self.start, size - 1, size, -1), bound_within(self.stop, -1, size, -1), step)


def bound_within(given: Any, default: int, size: int, lowest: int) -> int:
    if given is None:
        return default
    bound = operator.index(given)
    return max(bound + size, lowest) if bound < 0 else min(bound, size + lowest)
