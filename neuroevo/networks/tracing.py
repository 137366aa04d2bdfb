"""Turns a function written with `neuroevo.kernels` into a formula, by calling it once on a symbol."""

import math
from collections.abc import Callable
from functools import partial
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, NoReturn

from neuroevo import kernels
from neuroevo.errors import USER_FAULTS, InputError
from neuroevo.installed import is_library
from neuroevo.networks.formula import Formula, Step, check
from neuroevo.settings.plugins import describe

_MOST_MULTIPLIED = 8
"""Whole powers up to this one are written as products."""


def _binary(operation: str, swapped: bool = False) -> Callable[..., Any]:
    """Returns an operator method for `_Symbol`. With `swapped`, the symbol is the right-hand operand."""

    def method(self: Any, other: Any) -> Any:
        if swapped:
            return _Symbol(operation, other, self)
        return _Symbol(operation, self, other)

    return method


class _Symbol:
    """An operation on symbols and numbers. Comparisons give 0 or 1."""

    __array_ufunc__ = None  # Makes numpy's numbers leave arithmetic with a symbol to the methods below.

    def __init__(self, operation: str, *operands: Any) -> None:
        self.operation = operation
        self.operands = operands

    __add__ = _binary("add")
    __radd__ = _binary("add", swapped=True)
    __sub__ = _binary("subtract")
    __rsub__ = _binary("subtract", swapped=True)
    __mul__ = _binary("multiply")
    __rmul__ = _binary("multiply", swapped=True)
    __truediv__ = _binary("divide")
    __rtruediv__ = _binary("divide", swapped=True)
    __mod__ = _binary("remainder")
    __rmod__ = _binary("remainder", swapped=True)
    __rpow__ = _binary("power", swapped=True)
    __lt__ = _binary("less")
    __gt__ = _binary("less", swapped=True)
    __le__ = _binary("at_most")
    __ge__ = _binary("at_most", swapped=True)
    __eq__ = _binary("equal")
    # On truth values of 0 and 1, the minimum is their `and`, and the maximum their `or`.
    __and__ = _binary("minimum")
    __or__ = _binary("maximum")

    def __pow__(self, exponent: Any) -> Any:
        if isinstance(exponent, int) and 2 <= exponent <= _MOST_MULTIPLIED:
            return math.prod([self] * (exponent - 1), start=self)
        return _Symbol("power", self, exponent)

    def __ne__(self, other: object) -> Any:
        return 1 - (self == other)

    def __invert__(self) -> Any:
        return 1 - self

    def __neg__(self) -> Any:
        return -1 * self

    def __abs__(self) -> Any:
        return _Symbol("abs", self)

    def __bool__(self) -> NoReturn:
        raise TypeError("`if`, `min` and `max` cannot look at its input. Use where, minimum and maximum")

    def __float__(self) -> NoReturn:
        raise TypeError("`math` cannot work on its input")


_DIRECT = ("where", "minimum", "maximum", "floor", "sqrt", "exp", "log", "tanh", "atan2")
_STAND_INS: dict[str, Any] = {name: partial(_Symbol, name) for name in _DIRECT} | {
    "sin_cos": lambda angle: (_Symbol("sin", angle), _Symbol("cos", angle)),
    "clip": lambda x, low, high: _Symbol("minimum", _Symbol("maximum", x, low), high),
    "multiply_add": lambda a, b, c: a * b + c,
    "length": lambda x, y: _Symbol("sqrt", x * x + y * y),
}


def _symbolic(value: Any) -> Any:
    """Returns the value with the functions of `neuroevo.kernels` replaced by ones that take symbols.

    A user's function is copied, with the same replacement in its globals and its closure.
    """
    for name, stand_in in _STAND_INS.items():
        if value is getattr(kernels, name):
            return stand_in
    if isinstance(value, ModuleType) and value.__name__ in ("neuroevo", "neuroevo.kernels"):
        return SimpleNamespace(**_STAND_INS, kernels=SimpleNamespace(**_STAND_INS))
    if not isinstance(value, FunctionType) or is_library(value.__module__):
        return value

    def call(*arguments: Any, **keywords: Any) -> Any:
        names = value.__globals__ | {name: _symbolic(item) for name, item in value.__globals__.items()}
        cells = tuple(CellType(_symbolic(cell.cell_contents)) for cell in value.__closure__ or ())
        function = FunctionType(value.__code__, names, None, value.__defaults__, cells)
        defaults = value.__kwdefaults__ or {}
        return function(*arguments, **(defaults | keywords))

    return call


def trace(function: Callable[..., Any], reference: str) -> Formula:
    """Returns the formula of a user's activation. `reference` names the function in error messages."""
    steps: dict[Step, int] = {}

    def add_step(item: Any) -> int:
        """Adds the steps that compute a symbol or a number, unless they are there, and returns the last one's index."""
        step: Step
        if isinstance(item, _Symbol):
            step = (item.operation, tuple(map(add_step, item.operands)), 0.0)
        else:
            step = ("constant", (), float(item))
        if not math.isfinite(step[2]):
            raise ValueError("its constants must be finite")
        return steps.setdefault(step, len(steps))

    try:
        add_step(_symbolic(function)(_Symbol("input")))
        check(tuple(steps))
    except USER_FAULTS as error:
        raise InputError(
            f"{reference} is no activation: {describe(error)}. Write it with arithmetic and neuroevo.kernels."
        ) from None
    return tuple(steps)
