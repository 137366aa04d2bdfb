"""The operators on numbers that take more than an instruction. `is_numpy` says whose rules apply."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroevo.compiler.library.primitives import Unboxed, call_c, cast, libm, need, refuse, replaces

BY_ZERO = "Division by zero."
NO_RESULT = "This has no finite result that is a real number."
LEAST_WHOLE = -(2**63)
NUMBERS = (int, float, np.number, np.bool_)


def whole_remainder(a: int, b: int, is_numpy: bool) -> int:
    need(b != 0, BY_ZERO)
    remainder: int = call_c("c_remainder", int, a, b)
    return remainder + b if remainder != 0 and (remainder ^ b) < 0 else remainder


def whole_quotient(a: int, b: int, is_numpy: bool) -> int:
    need(b != 0, BY_ZERO)
    need(a != LEAST_WHOLE, "A whole number is too large for its 64 bits.")
    quotient: int = call_c("c_quotient", int, a, b)
    return quotient - 1 if (a ^ b) < 0 and quotient * b != a else quotient


def float_remainder(a: float, b: float, is_numpy: bool) -> float:
    if 0 < a < b:  # The usual case, and C's fmod is slow.
        return a
    need(b != 0, BY_ZERO)
    remainder: float = a - b if 0 < b <= a < 2 * b else libm("fmod", a, b)
    if remainder == 0:
        return math.copysign(0.0, b)
    return remainder + b if (b < 0) != (remainder < 0) else remainder


def float_quotient(a: float, b: float, is_numpy: bool) -> float:
    need(b != 0, BY_ZERO)
    rough = a / b
    floor: float = libm("llvm.floor.f64", rough)
    if floor != rough and abs(rough) < 2.0**40:  # Rounding has not carried it to a whole number.
        return floor
    remainder = libm("fmod", a, b)
    quotient = (a - remainder) / b
    if remainder != 0 and (b < 0) != (remainder < 0):
        quotient -= 1.0
    if quotient == 0:
        return math.copysign(0.0, rough)
    floor = libm("llvm.floor.f64", quotient)
    return floor + 1.0 if quotient - floor > 0.5 else floor


def whole_power(base: int, exponent: int, is_numpy: bool) -> Any:
    if exponent == 2:
        return base * base
    if is_numpy:
        need(exponent >= 0, "numpy takes no negative power of a whole number.")
    elif exponent < 0:
        return float_power(float(base), float(exponent), False)
    power = 1
    while exponent > 0:
        if exponent & 1:
            power *= base
        exponent >>= 1
        if exponent:
            base *= base
    return power


def float_power(base: float, exponent: float, is_numpy: bool) -> float:
    power: float
    if exponent == 2:
        power = base * base
    elif exponent == 0.5 and base > 0:
        power = libm("llvm.sqrt.f64", base)
    else:
        power = libm("pow", base, exponent)
    if not is_numpy:
        need(abs(power) < math.inf or not (abs(base) < math.inf and abs(exponent) < math.inf), NO_RESULT)
    return power


def shifted_left(a: int, count: int, is_numpy: bool) -> int:
    need(0 <= count < 63, "A whole number is too large for its 64 bits.")
    factor: int = call_c("c_power_of_two", int, count)
    return a * factor


def shifted_right(a: int, count: int, is_numpy: bool) -> int:
    need(count >= 0, "A shift is negative.")
    shifted: int = call_c("c_shifted_right", int, a, min(count, 63))
    return shifted


class NumberMethods:
    """The methods of every number."""

    def item(self: Any) -> Any:
        if isinstance(self, bool | np.bool_):
            return bool(self)
        return int(self) if isinstance(self, int | np.integer) else float(self)

    def is_integer(self: Any) -> Any:
        return math.isfinite(self) and libm("llvm.floor.f64", self) == float(self)

    def astype(self: Any, dtype: Any) -> Any:
        return np.array(self, dtype)

    def clip(self: Any, min: Any = None, max: Any = None) -> Any:
        return np.clip(self, min, max)

    @property
    def real(self: Any) -> Any:
        return +self

    @property
    def imag(self: Any) -> Any:
        return 0.0 if isinstance(self, float | np.floating) else 0


@dataclass(frozen=True)
class Complex(Unboxed):
    stands_for = complex
    real: float
    imag: float

    def __add__(self, other: Any) -> Any:
        return Complex(self.real + _real(other), self.imag + other.imag)

    def __sub__(self, other: Any) -> Any:
        return Complex(self.real - _real(other), self.imag - other.imag)

    def __rsub__(self, other: Any) -> Any:
        return complex(other) - self

    def __mul__(self, other: Any) -> Any:
        real = self.real * _real(other) - self.imag * other.imag
        return Complex(real, self.real * other.imag + self.imag * _real(other))

    def __truediv__(self, other: Any) -> Any:
        """Smith's method, as Python has it."""
        other = complex(other)
        if abs(other.real) >= abs(other.imag):
            ratio = other.imag / other.real
            scale = other.real + other.imag * ratio
            return Complex((self.real + self.imag * ratio) / scale, (self.imag - self.real * ratio) / scale)
        ratio = other.real / other.imag
        scale = other.real * ratio + other.imag
        return Complex((self.real * ratio + self.imag) / scale, (self.imag * ratio - self.real) / scale)

    def __rtruediv__(self, other: Any) -> Any:
        return complex(other) / self

    __radd__ = __add__
    __rmul__ = __mul__

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, (complex, NUMBERS)):
            return False
        return self.real == _real(other) and self.imag == other.imag

    def __neg__(self) -> Any:
        return Complex(-self.real, -self.imag)

    def __abs__(self) -> Any:
        return libm("hypot", self.real, self.imag)

    def __bool__(self) -> bool:
        return self.real != 0 or self.imag != 0

    def conjugate(self) -> Any:
        return Complex(self.real, -self.imag)


def _real(number: Any) -> Any:
    if isinstance(number, complex):
        return number.real
    if not isinstance(number, NUMBERS):
        refuse("Complex numbers are compiled only with other single numbers. Use pairs of floats.")
    return cast(float, number)


@replaces(complex)
def _complex(real: Any = 0.0, imag: Any = 0.0, /) -> Any:
    if isinstance(real, complex):
        need(imag == 0, "complex() of a complex number takes no second part in compiled code.")
        return real
    return Complex(cast(float, real), cast(float, imag))
