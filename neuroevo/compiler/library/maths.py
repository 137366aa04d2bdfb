"""The math module. Where Python raises for a domain or an overflow, the episode is handed to it."""

import math
from typing import Any

import numpy as np

from neuroevo.compiler.library.arithmetic import NO_RESULT
from neuroevo.compiler.library.primitives import libm, need, reads_only, replaces

C_NAMES = {"sqrt": "llvm.sqrt.f64", "fabs": "llvm.fabs.f64"}
"""Those that the processor has an instruction for."""
OF_ONE_FLOAT = (
    "sqrt fabs sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp expm1 log2 log10 log1p erf cbrt"
)


def _of_one_float(name: str) -> Any:
    def function(x: Any, /) -> Any:
        result = libm(name, x)
        need(abs(result) < math.inf, NO_RESULT)
        return result

    return function


def _of_two_floats(name: str) -> Any:
    def function(x: Any, y: Any, /) -> Any:
        result = libm(name, x, y)
        need(abs(result) < math.inf, NO_RESULT)
        return result

    return function


def _to_whole(name: str) -> Any:
    def function(x: Any, /) -> int:
        return int(x if isinstance(x, int | np.integer) else libm(name, x))

    return function


for _name in OF_ONE_FLOAT.split():
    replaces(getattr(math, _name))(_of_one_float(C_NAMES.get(_name, _name)))
for _name in ("atan2", "pow", "fmod", "remainder"):
    replaces(getattr(math, _name))(_of_two_floats(_name))
for _name in ("floor", "ceil", "trunc"):
    replaces(getattr(math, _name))(_to_whole(f"llvm.{_name}.f64"))


@replaces(math.copysign)
def _copysign(x: Any, y: Any, /) -> Any:
    return libm("llvm.copysign.f64", x, y)


@replaces(math.log)
def _log(x: Any, base: Any = None, /) -> Any:
    need(x > 0 and (base is None or base > 0), NO_RESULT)
    return libm("log", x) if base is None else libm("log", x) / libm("log", base)


def hypotenuse(x: float, y: float) -> Any:
    """Returns the correctly rounded length, all but always (Borges 2019). C's function takes several times as long."""
    x_squared = x * x
    y_squared = y * y
    rough = libm("llvm.sqrt.f64", libm("llvm.fma.f64", x, x, y_squared))
    if not 1e-140 < rough < 1e140:
        return libm("hypot", x, y)
    squared = rough * rough
    excess = (
        (squared - max(x_squared, y_squared)) - min(x_squared, y_squared) + libm("llvm.fma.f64", rough, rough, -squared)
    )
    excess -= libm("llvm.fma.f64", x, x, -x_squared) + libm("llvm.fma.f64", y, y, -y_squared)
    return rough - excess / (2 * rough)


@replaces(math.hypot)
def _hypot(*coordinates: Any) -> Any:
    if len(coordinates) == 2:
        return hypotenuse(float(coordinates[0]), float(coordinates[1]))
    return math.sqrt(sum(float(x) * float(x) for x in coordinates))


@replaces(math.dist)
@reads_only()
def _dist(p: Any, q: Any, /) -> Any:
    need(len(p) == len(q), "The points differ in length.")
    if len(p) == 2:
        return hypotenuse(float(p[0]) - float(q[0]), float(p[1]) - float(q[1]))
    return math.sqrt(sum((float(a) - float(b)) ** 2 for a, b in zip(p, q, strict=False)))


@replaces(math.radians)
def _radians(x: Any, /) -> float:
    return float(x) * (math.pi / 180)


@replaces(math.degrees)
def _degrees(x: Any, /) -> float:
    return float(x) * (180 / math.pi)


@replaces(math.isnan)
def _isnan(x: Any, /) -> bool:
    return float(x) != float(x)


@replaces(math.isinf)
def _isinf(x: Any, /) -> bool:
    return abs(float(x)) == math.inf


@replaces(math.isfinite)
def _isfinite(x: Any, /) -> bool:
    return abs(float(x)) < math.inf


@replaces(math.isclose)
def _isclose(a: Any, b: Any, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    gap = abs(float(a) - float(b))
    return bool(a == b or (gap < math.inf and gap <= max(rel_tol * max(abs(a), abs(b)), abs_tol)))


@replaces(math.fsum)
@reads_only()
def _fsum(iterable: Any, /) -> float:
    """Neumaier's sum, which is exact to about twice the digits."""
    total = 0.0
    lost = 0.0
    for item in iterable:
        x = float(item)
        new = total + x
        lost += (total - new) + x if abs(total) >= abs(x) else (x - new) + total
        total = new
    need(abs(total) < math.inf, NO_RESULT)
    return total + lost


@replaces(math.prod)
@reads_only()
def _prod(iterable: Any, /, *, start: Any = 1) -> Any:
    for item in iterable:
        start = start * item
    return start


@replaces(math.gcd)
def _gcd(a: int, b: int, /) -> int:
    while b:
        a, b = b, a % b
    return abs(a)
