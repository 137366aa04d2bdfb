"""The values that a step is described with: numbers and vectors, each made by one operation from earlier ones.

Arithmetic on values computes nothing. It records the operation, which a writer later spells in its language.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from neuroevo.numerics.arrays import Floats, Ints

CONDITIONS = ("less", "at_most", "equal", "is_finite")
"""The operations that give true or false. In arithmetic, those count as 1 and 0."""
ELEMENTWISE = (
    *CONDITIONS,
    *("add", "subtract", "multiply", "divide", "remainder", "power", "negate", "where", "minimum", "maximum"),
    *("abs", "floor", "sqrt", "exp", "log", "tanh", "sin", "cos", "atan2", "call"),
)
"""The operations that work on each item of a vector alone. A number beside a vector stands for each of its items."""

Operand: TypeAlias = "Value | float | Floats"


@dataclass(eq=False, repr=False)
class Value:
    """A number or a vector, with the operation that makes it. Besides those in ELEMENTWISE, there are:

    | Operation | Operands | Data |
    |---|---|---|
    | given | | An observation, a state, or the argument of a function or a repeated block. |
    | constant | | Its numbers. |
    | item, items | A vector | The index, or the indices, to take. |
    | join | Numbers and vectors, which are laid end to end | |
    | dot | A vector | Its weights: a row, which gives a number, or a matrix, which gives a vector. |
    | sums | A vector | The lengths of its consecutive runs, each of which gives a sum. |
    | aggregate | A vector | The name of one of neat-python's aggregations, or "argmax". |
    | repeat | The first values, and then all else that the block reads | The `Block`. |
    | result | A repeat | Which of its block's values to take. |
    """

    operation: str
    operands: tuple[Value, ...] = ()
    size: int | None = None
    """The length of a vector. A number has none."""
    data: Any = None
    name: str = ""
    """What a reader would call it, in ASCII letters, digits and underscores. Never a user's text."""

    __array_ufunc__ = None  # Makes numpy leave `array * value` to this class.

    def named(self, name: str) -> Value:
        """Gives the value a variable of its own in the exported code, unless it has a name already."""
        self.name = self.name or name
        return self

    @cached_property
    def as_number(self) -> Value:
        return where(self, 1.0, 0.0) if self.operation in CONDITIONS else self

    def __add__(self, other: Operand) -> Value:
        return apply("add", self, other)

    def __radd__(self, other: Operand) -> Value:
        return apply("add", other, self)

    def __sub__(self, other: Operand) -> Value:
        return apply("subtract", self, other)

    def __rsub__(self, other: Operand) -> Value:
        return apply("subtract", other, self)

    def __mul__(self, other: Operand) -> Value:
        return apply("multiply", self, other)

    def __rmul__(self, other: Operand) -> Value:
        return apply("multiply", other, self)

    def __truediv__(self, other: Operand) -> Value:
        return apply("divide", self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return apply("divide", other, self)

    def __neg__(self) -> Value:
        return apply("negate", self)

    def __abs__(self) -> Value:
        return apply("abs", self)

    def __lt__(self, other: Operand) -> Value:
        return apply("less", self, other)

    def __le__(self, other: Operand) -> Value:
        return apply("at_most", self, other)

    def __gt__(self, other: Operand) -> Value:
        return apply("less", other, self)

    def __ge__(self, other: Operand) -> Value:
        return apply("at_most", other, self)

    def __bool__(self) -> bool:
        raise TypeError("a value is not known until the export runs: choose with `where`")

    def __getitem__(self, index: int | slice | Sequence[int] | Ints) -> Value:
        """Takes one item of a vector, as a number, or several, as a vector."""
        assert self.size is not None, "only a vector has items"
        if self.operation in CONDITIONS:
            return self.as_number[index]
        places = np.arange(self.size)[index if isinstance(index, int | np.integer | slice) else np.array(index, int)]
        if self.operation == "constant":
            return constant(self.data[places])
        if self.operation == "items":
            return self.operands[0][self.data[places]] if places.ndim else self.operands[0][int(self.data[places])]
        if places.ndim == 0:
            return self._item(int(places))
        if not len(places):
            return constant(np.empty(0))
        if np.array_equal(places, np.arange(self.size)):
            return self
        return Value("items", (self,), len(places), places)

    def _item(self, place: int) -> Value:
        if self.operation == "join":
            for part in self.operands:
                if place < width(part):
                    return part if part.size is None else part[place]
                place -= width(part)
        return Value("item", (self,), data=place)


def width(value: Value) -> int:
    """Returns how many numbers a value holds."""
    return 1 if value.size is None else value.size


def constant(numbers: float | Sequence[float] | Floats) -> Value:
    array = np.array(numbers, np.float64)
    return Value("constant", size=len(array) if array.ndim else None, data=array)


def as_number(operand: Operand) -> Value:
    """Returns the operand as a value to do arithmetic with."""
    return operand.as_number if isinstance(operand, Value) else constant(operand)


def _elementwise(operation: str, operands: Sequence[Value], data: Any = None) -> Value:
    sizes = {operand.size for operand in operands} - {None}
    assert operation in ELEMENTWISE and len(sizes) <= 1, f"{operation} cannot take vectors of the sizes {sizes}"
    return Value(operation, tuple(operands), next(iter(sizes), None), data)


def apply(operation: str, *operands: Operand) -> Value:
    """Applies one of ELEMENTWISE, such as "exp". Its meaning is IEEE's, so it never raises."""
    return _elementwise(operation, [as_number(operand) for operand in operands])


def where(condition: Value, if_true: Operand, if_false: Operand) -> Value:
    """Chooses by a comparison, or by whether a number is other than 0."""
    if condition.operation not in CONDITIONS:
        return where(apply("equal", condition, 0.0), if_false, if_true)
    return _elementwise("where", [condition, as_number(if_true), as_number(if_false)])


def minimum(first: Operand, second: Operand) -> Value:
    """Returns the first operand unless the second is less, so a NaN in the first place gets through."""
    return apply("minimum", first, second)


def maximum(first: Operand, second: Operand) -> Value:
    """Returns the first operand unless the second is greater."""
    return apply("maximum", first, second)


def clip(value: Operand, low: Operand, high: Operand) -> Value:
    return minimum(maximum(value, low), high)


def join(parts: Iterable[Operand]) -> Value:
    """Lays numbers and vectors end to end, as one vector."""
    runs: list[list[Value]] = []
    for part in map(as_number, parts):
        if runs and _belong_together(runs[-1][-1], part):
            runs[-1].append(part)
        elif width(part):
            runs.append([part])

    merged = [_merged(run) for run in runs]
    if not merged:
        return constant(np.empty(0))
    if len(merged) == 1 and merged[0].size is not None:
        return merged[0]
    return Value("join", tuple(merged), sum(map(width, merged)))


def _belong_together(first: Value, second: Value) -> bool:
    """Whether both are constants, or both are taken from the same vector."""
    if first.name or second.name:
        return False
    if first.operation == second.operation == "constant":
        return True
    are_taken = {first.operation, second.operation} <= {"item", "items"}
    return are_taken and first.operands[0] is second.operands[0]


def _merged(run: list[Value]) -> Value:
    if len(run) == 1:
        return run[0]
    data = np.hstack([part.data for part in run])
    return constant(data) if run[0].operation == "constant" else run[0].operands[0][data]


def dot(weights: Floats, vector: Value) -> Value:
    """Returns a weighted sum of the vector's items or, for weights as [sum, item], a vector of such sums."""
    weights = np.array(weights, np.float64)
    assert weights.shape[-1] == vector.size
    if not weights.size:
        return constant(np.zeros(weights.shape[:-1]))
    return Value("dot", (as_number(vector),), len(weights) if weights.ndim == 2 else None, weights)


def sums(vector: Value, lengths: Sequence[int] | Ints) -> Value:
    """Cuts a vector into consecutive runs of these lengths, and returns the vector of their sums."""
    assert sum(lengths) == vector.size
    if not vector.size:
        return constant(np.zeros(len(lengths)))
    return Value("sums", (as_number(vector),), len(lengths), np.array(lengths, np.int64))


def aggregate(aggregation: str, terms: Value) -> Value:
    """Combines a vector's items into one number, by one of neat-python's aggregations."""
    if not terms.size:
        return constant(1.0 if aggregation == "product" else 0.0)
    if terms.size == 1:
        return as_number(terms)[0]
    return Value("aggregate", (as_number(terms),), data=aggregation)


def argmax(vector: Value) -> Value:
    """Returns the index of a vector's largest item, or of the first such."""
    return Value("aggregate", (as_number(vector),), data="argmax")


class Function:
    """A function of one number, such as an activation. Exported code defines it once, and calls it by name."""

    def __init__(self, name: str, body: Callable[[Value], Value]) -> None:
        self.name = name
        self.argument = Value("given", name="z")
        self.result = as_number(body(self.argument))

    def __call__(self, value: Operand) -> Value:
        if self.result is self.argument:
            return as_number(value)
        return _elementwise("call", [as_number(value)], self)
