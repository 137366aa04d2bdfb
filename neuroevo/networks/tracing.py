"""From a function written with `neuroevo.kernels` to its formula, by calling it once on a symbol."""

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


def _binary(operation: str, swapped: bool = False) -> Callable[..., Any]:
    return lambda self, other: _Symbol(operation, other, self) if swapped else _Symbol(operation, self, other)


class _Symbol:
    """An operation on symbols and numbers. Comparisons give 0 or 1."""

    __array_ufunc__ = None

    def __init__(self, operation: str, *operands: Any) -> None:
        self.operation, self.operands = operation, operands

    __add__, __radd__ = _binary("add"), _binary("add", True)
    __sub__, __rsub__ = _binary("subtract"), _binary("subtract", True)
    __mul__, __rmul__ = _binary("multiply"), _binary("multiply", True)
    __truediv__, __rtruediv__ = _binary("divide"), _binary("divide", True)
    __mod__, __rmod__, __rpow__ = _binary("remainder"), _binary("remainder", True), _binary("power", True)
    __lt__, __gt__ = _binary("less"), _binary("less", True)
    __le__, __ge__ = _binary("at_most"), _binary("at_most", True)
    __eq__, __and__, __or__ = _binary("equal"), _binary("minimum"), _binary("maximum")

    def __pow__(self, exponent: Any) -> Any:
        is_small = isinstance(exponent, int) and 2 <= exponent <= 8
        return math.prod([self] * (exponent - 1), start=self) if is_small else _Symbol("power", self, exponent)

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
    """The value, with the functions of `neuroevo.kernels` replaced by ones that take symbols."""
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
        return function(*arguments, **(value.__kwdefaults__ or {}) | keywords)

    return call


def trace(function: Callable[..., Any], reference: str) -> Formula:
    steps: dict[Step, int] = {}

    def noted(item: Any) -> int:
        is_symbol = isinstance(item, _Symbol)
        step = (item.operation, tuple(map(noted, item.operands)), 0.0) if is_symbol else ("constant", (), float(item))
        if not math.isfinite(step[2]):
            raise ValueError("its constants must be finite")
        return steps.setdefault(step, len(steps))

    try:
        noted(_symbolic(function)(_Symbol("input")))
        check(tuple(steps))
    except USER_FAULTS as error:
        raise InputError(
            f"{reference} is no activation: {describe(error)}. Write it with arithmetic and neuroevo.kernels."
        ) from None
    return tuple(steps)
