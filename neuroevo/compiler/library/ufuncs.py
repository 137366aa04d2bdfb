"""numpy's functions that work item by item, on arrays and on single numbers, and the operators of arrays."""

import math
import operator
from typing import Any

import numpy as np

from neuroevo.compiler.library.array_indexing import assign
from neuroevo.compiler.library.arrays import mapped, operand
from neuroevo.compiler.library.maths import C_NAMES, hypotenuse
from neuroevo.compiler.library.primitives import (
    Display,
    cast,
    libm,
    need,
    reads_only,
    refuse,
    replaces,
    result_type,
)

OPERANDS = (np.ndarray, list, tuple, int, float, np.number, np.bool_)


def _in_c(name: str) -> Any:
    return lambda *numbers: libm(name, *numbers)


def _sign(x: Any) -> Any:
    if x > 0:
        return cast(type(x), 1)
    return cast(type(x), -1) if x < 0 else abs(x)


def _larger(a: Any, b: Any) -> Any:
    return a if a > b or a != a else b


def _smaller(a: Any, b: Any) -> Any:
    return a if a < b or a != a else b


def _rounding(name: str) -> Any:
    return lambda x: cast(type(x), libm(name, x)) if isinstance(x, np.floating) else x


_IN_C = "sqrt fabs sin cos tan sinh cosh tanh exp expm1 log log2 log10 log1p cbrt"
UNARY: dict[Any, Any] = {
    **{getattr(np, name): _in_c(C_NAMES.get(name, name)) for name in _IN_C.split()},
    **{getattr(np, f"arc{name}"): _in_c(f"a{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{getattr(np, name): _rounding(f"llvm.{name}.f64") for name in ("floor", "ceil", "trunc", "rint")},
    **dict.fromkeys((np.deg2rad, np.radians), math.radians),
    **dict.fromkeys((np.rad2deg, np.degrees), math.degrees),
    np.absolute: abs,
    np.negative: operator.neg,
    np.positive: lambda x: x,
    np.invert: operator.invert,
    np.sign: _sign,
    np.square: lambda x: x * x,
    np.isnan: math.isnan,
    np.isinf: math.isinf,
    np.isfinite: math.isfinite,
    np.logical_not: lambda x: not x,
}
BINARY: dict[Any, Any] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.floor_divide: operator.floordiv,
    np.remainder: operator.mod,
    np.power: operator.pow,
    np.bitwise_and: operator.and_,
    np.bitwise_or: operator.or_,
    np.bitwise_xor: operator.xor,
    np.equal: operator.eq,
    np.not_equal: operator.ne,
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.greater: operator.gt,
    np.greater_equal: operator.ge,
    np.maximum: _larger,
    np.minimum: _smaller,
    np.arctan2: _in_c("atan2"),
    np.copysign: math.copysign,
    np.hypot: lambda x, y: hypotenuse(float(x), float(y)),
    np.logical_and: lambda a, b: bool(a) & bool(b),
    np.logical_or: lambda a, b: bool(a) | bool(b),
    np.logical_xor: lambda a, b: bool(a) ^ bool(b),
}


def _apply_one(function: Any, dtype: Any, x: Any) -> Any:
    is_test = dtype is np.bool_
    return mapped(lambda item: function(cast(result_type(np.asarray, item) if is_test else dtype, item)), dtype, x)


def _apply_two(function: Any, dtype: Any, common: Any, a: Any, b: Any) -> Any:
    return mapped(lambda x, y: function(cast(common, x), cast(common, y)), dtype, a, b)


def _unary(ufunc: Any, function: Any) -> Any:
    @reads_only(Display.NESTED)
    def applied(x: Any, /) -> Any:
        x = operand(x)
        return _apply_one(function, result_type(ufunc, x), x)

    return applied


def _binary(ufunc: Any, function: Any) -> Any:
    # A test gives bools, and takes its operands in the type of their sum.
    promoting = np.add if ufunc(2, 2).dtype == bool else ufunc

    def applied(a: Any, b: Any, /) -> Any:
        a = operand(a)
        b = operand(b)
        dtype = result_type(ufunc, a, b)
        return _apply_two(function, dtype, dtype if promoting is ufunc else result_type(promoting, a, b), a, b)

    return applied


for _ufunc, _function in UNARY.items():
    replaces(_ufunc)(_unary(_ufunc, _function))
for _ufunc, _function in BINARY.items():
    replaces(_ufunc)(_binary(_ufunc, _function))


def _is_operand(other: Any) -> bool:
    if not isinstance(other, OPERANDS):
        refuse("An array's operators are compiled with numbers, arrays, lists and tuples. For None, use `is`.")
    return True


def _operator(ufunc: Any) -> Any:
    return lambda self, other: _is_operand(other) and ufunc(self, other)


def _reflected(ufunc: Any) -> Any:
    return lambda self, other: _is_operand(other) and ufunc(other, self)


def _in_place(ufunc: Any) -> Any:
    def applied(self: Any, other: Any) -> Any:
        return _store(self, _is_operand(other) and ufunc(self, other))

    return applied


def _store(target: Any, result: Any) -> Any:
    is_same_kind = result.dtype.kind == target.dtype.kind
    need(is_same_kind and result.ndim == target.ndim, "The result does not fit the array's dtype or shape.")
    assign(target, result)
    return target


_ARITHMETIC = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.divide,
    "floordiv": np.floor_divide,
    "mod": np.remainder,
    "pow": np.power,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "matmul": np.matmul,
}
_TESTS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
for _name, _ufunc in (_ARITHMETIC | _TESTS).items():
    replaces(getattr(np.ndarray, f"__{_name}__"))(_operator(_ufunc))
for _name, _ufunc in _ARITHMETIC.items():
    replaces(getattr(np.ndarray, f"__r{_name}__"))(_reflected(_ufunc))
    replaces(getattr(np.ndarray, f"__i{_name}__"))(_in_place(_ufunc))
for _name, _ufunc in {"neg": np.negative, "pos": np.positive, "abs": np.absolute, "invert": np.invert}.items():
    replaces(getattr(np.ndarray, f"__{_name}__"))(_unary(_ufunc, UNARY[_ufunc]))


def _scalar_type(kind: type) -> Any:
    return lambda value=0, /: np.array(value, kind)


for _kind in (np.float64, np.float32, np.bool_, np.int64, np.int32, np.int16, np.int8, np.uint8):
    replaces(_kind)(_scalar_type(_kind))


@replaces(np.clip, np.ndarray.clip)
@reads_only(Display.NESTED)
def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low = operand(min if a_min is None else a_min)
    high = operand(max if a_max is None else a_max)
    a = operand(a)
    if low is None or high is None:
        clipped = np.minimum(a, high) if low is None else np.maximum(a, low)
    else:
        clipped = _between(result_type(np.clip, a, low, high), a, low, high)
    return clipped if out is None else _store(out, clipped)


def _between(dtype: Any, a: Any, low: Any, high: Any) -> Any:
    def clipped(x: Any, least: Any, most: Any) -> Any:
        x = cast(dtype, x)
        need(least == least and most == most, "A bound is NaN.")
        x = cast(dtype, least) if x < cast(dtype, least) else x
        return cast(dtype, most) if x > cast(dtype, most) else x

    return mapped(clipped, dtype, a, low, high)


@replaces(np.where)
def _where(condition: Any, x: Any = None, y: Any = None, /) -> Any:
    if x is None:
        return np.nonzero(condition)
    x = operand(x)
    y = operand(y)
    return _either(result_type(np.add, x, y), operand(condition), x, y)


def _either(dtype: Any, condition: Any, x: Any, y: Any) -> Any:
    return mapped(lambda chosen, a, b: cast(dtype, a) if chosen else cast(dtype, b), dtype, condition, x, y)


@replaces(np.round, np.around, np.ndarray.round)
def _round(a: Any, decimals: Any = 0) -> Any:
    need(0 <= decimals <= 15, "Compiled code rounds to between 0 and 15 digits.")
    scale = 10.0**decimals
    a = operand(a)
    return _apply_one(
        lambda x: np.rint(x * scale) / scale if isinstance(x, np.floating) else x, result_type(np.round, a), a
    )


@replaces(np.nan_to_num)
def _nan_to_num(x: Any, *, nan: float = 0.0) -> Any:
    def finite(item: Any) -> Any:
        need(not math.isinf(item), "Compiled code replaces only NaN.")
        return item if item == item else cast(type(item), nan)

    x = operand(x)
    return _apply_one(finite, result_type(np.asarray, x), x)


@replaces(np.isclose)
def _isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    def is_close(x: Any, y: Any) -> Any:
        return x == y or (math.isfinite(y) and abs(x - y) <= atol + rtol * abs(y))

    return mapped(is_close, np.bool_, operand(a), operand(b))


@replaces(np.allclose)
def _allclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> bool:
    return bool(np.all(_isclose(a, b, rtol, atol)))


@replaces(np.interp)
def _interp(x: Any, xp: Any, fp: Any) -> Any:
    need(len(xp) == len(fp) > 0, "xp and fp differ in length.")

    def at(point: Any) -> float:
        need(point == point, "The point is NaN.")
        for left in range(len(xp) - 1):
            need(xp[left] < xp[left + 1], "xp does not rise.")
            if xp[left] <= point < xp[left + 1]:
                slope = (float(fp[left + 1]) - float(fp[left])) / (float(xp[left + 1]) - float(xp[left]))
                return slope * (float(point) - float(xp[left])) + float(fp[left])
        return float(fp[0] if point < xp[0] else fp[-1])

    return mapped(at, np.float64, operand(x))
