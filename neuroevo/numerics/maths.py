"""Elementary functions without branches or library calls, for rows and for plain numbers.

Each reduces its argument to a small interval and sums a Taylor series there, to within a few units in
the last place.
"""

import math
import operator
from typing import Any

from numba import types
from numba.extending import overload

from neuroevo.numerics.compiler import INLINED, kernel
from neuroevo.numerics.rows import (
    ROW,
    Mask,
    Row,
    binary_exponent,
    floor,
    lane_bits,
    maximum,
    minimum,
    multiply_add,
    nearest,
    power_of_two,
    sqrt,
    where,
)

TINY = 1e-300
"""A floor that keeps divisors, and the arguments of logarithms, above zero."""
# Between these, e^x is a finite, normal double.
LEAST_EXPONENT = -708.0
GREATEST_EXPONENT = 709.0

# Split constants: a whole multiple of the high part is exact, so the reduction loses nothing.
LN2_HIGH = 0.6931471803691238
LN2_LOW = 1.9082149292705877e-10
HALF_PI_HIGH = 1.5707963267341256
HALF_PI_LOW = 6.077100506506192e-11

EXP_SERIES = tuple(1 / math.factorial(n) for n in range(2, 14))
SIN_SERIES = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(1, 9))
COS_SERIES = tuple((-1) ** n / math.factorial(2 * n) for n in range(1, 9))
ATANH_SERIES = tuple(1 / (2 * n + 1) for n in range(1, 11))
ATAN_SERIES = tuple((-1) ** n / (2 * n + 1) for n in range(1, 11))
TAN_16TH = math.tan(math.pi / 16)
TAN_8TH = math.tan(2 * math.pi / 16)
TAN_3_16THS = math.tan(3 * math.pi / 16)

# A minimax fit of tanh(x) / x as a ratio of polynomials in x^2, within 1.3e-8 up to the limit.
TANH_LIMIT = 8.5
TANH_NUMERATOR = (0.134158598, 0.003537079, 2.12993918e-05, 1.43330345e-08)
TANH_DENOMINATOR = (0.467491861, 0.0260344928, 0.000335377312, 8.17189242e-07)


@kernel
def any_lane(mask: Mask) -> bool:
    """Returns whether the mask is true in at least one lane."""
    return bool(lane_bits(mask))


@kernel
def without_lowest_bit(bits: int) -> int:
    return bits & (bits - 1)


@kernel
def clip(x: Row, low: Row, high: Row) -> Row:
    return minimum(maximum(x, low), high)


@kernel
def length(x: Row, y: Row) -> Row:
    return sqrt(x * x + y * y)


@kernel
def wrap(x: Row, period: float) -> Row:
    """Moves x by whole periods to within half a period of zero."""
    return x - period * nearest(x * (1 / period))


@kernel
def closest_approach(x: Row, y: Row, move_x: Row, move_y: Row) -> Row:
    """Returns how near to the origin a point comes on a straight move from (x, y)."""
    share = clip(-(x * move_x + y * move_y) / maximum(move_x * move_x + move_y * move_y, TINY), 0.0, 1.0)
    return length(x + share * move_x, y + share * move_y)


@kernel
def _series(x: Row, coefficients: tuple[float, ...]) -> Row:
    """Evaluates a polynomial with an even number of coefficients. Taking them in pairs halves the latency."""
    square = x * x
    total = multiply_add(x, coefficients[-1], coefficients[-2])
    for index in range(len(coefficients) - 4, -1, -2):
        total = multiply_add(total, square, multiply_add(x, coefficients[index + 1], coefficients[index]))
    return total


@kernel
def _split_exp(x: Row) -> tuple[Row, Row]:
    """Returns (scale, excess), where e^x = scale * (1 + excess) and the scale is a power of two. x must be in range."""
    doublings = nearest(x * (1 / math.log(2)))
    rest = multiply_add(doublings, -LN2_LOW, multiply_add(doublings, -LN2_HIGH, x))
    return power_of_two(doublings), multiply_add(rest * rest, _series(rest, EXP_SERIES), rest)


@kernel
def exp(x: Row) -> Row:
    scale, excess = _split_exp(clip(x, LEAST_EXPONENT, GREATEST_EXPONENT))
    return multiply_add(scale, excess, scale)


@kernel
def tanh(x: Row) -> Row:
    scale, excess = _split_exp(minimum(2 * abs(x), GREATEST_EXPONENT))
    # tanh|x| = expm1 / (expm1 + 2) = 1 - 2 / (expm1 + 2), where expm1 = e^(2|x|) - 1.
    expm1 = multiply_add(scale, excess, scale - 1)
    # Near 1 the second form rounds as the C library does, which matters to a node that subtracts 1.
    small = expm1 < 2
    quotient = where(small, expm1, 2.0) / (expm1 + 2)
    size = where(small, quotient, 1 - quotient)
    return where(x < 0, -size, size)


@kernel
def single_tanh(x: Row) -> Row:
    """Returns tanh for rows in single precision, to within a few units in their last place."""
    x = clip(x, -TANH_LIMIT, TANH_LIMIT)
    square = x * x
    numerator = multiply_add(square, TANH_NUMERATOR[3], TANH_NUMERATOR[2])
    denominator = multiply_add(square, TANH_DENOMINATOR[3], TANH_DENOMINATOR[2])
    for index in (1, 0):
        numerator = multiply_add(square, numerator, TANH_NUMERATOR[index])
        denominator = multiply_add(square, denominator, TANH_DENOMINATOR[index])
    return clip(multiply_add(x * square, numerator, x) / multiply_add(square, denominator, 1.0), -1.0, 1.0)


@kernel
def log(x: Row) -> Row:
    """Returns the natural logarithm, for x above 1e-300."""
    doublings = minimum(binary_exponent(x * math.sqrt(2)), 1022.0)
    mantissa = x * power_of_two(-doublings)
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    rest = 2 * multiply_add(ratio * square, _series(square, ATANH_SERIES), ratio)
    return multiply_add(doublings, LN2_HIGH, multiply_add(doublings, LN2_LOW, rest))


@kernel
def sin_cos(angle: Row) -> tuple[Row, Row]:
    """Returns the sine and the cosine, for angles within a million radians."""
    quarters = nearest(angle * (2 / math.pi))
    rest = multiply_add(quarters, -HALF_PI_LOW, multiply_add(quarters, -HALF_PI_HIGH, angle))
    square = rest * rest
    sine = multiply_add(rest * square, _series(square, SIN_SERIES), rest)
    cosine = multiply_add(square, _series(square, COS_SERIES), 1.0)

    # Turn (sine, cosine) by the quarter circles that were taken off.
    quadrant = quarters - 4 * floor(quarters * 0.25)
    odd = abs(quadrant - 2) == 1
    turned_sine = where(odd, cosine, sine)
    turned_cosine = where(odd, -sine, cosine)
    opposite = quadrant >= 2
    return where(opposite, -turned_sine, turned_sine), where(opposite, -turned_cosine, turned_cosine)


@kernel
def atan2(y: Row, x: Row) -> Row:
    """Returns the angle of the vector (x, y), from -pi to pi."""
    low = minimum(abs(x), abs(y))
    high = maximum(maximum(abs(x), abs(y)), TINY)

    # Turn the vector back by 0, 1 or 2 sixteenths of a circle, to within half a sixteenth of the axis.
    once = low > TAN_16TH * high
    twice = low > TAN_3_16THS * high
    slope = where(twice, 1.0, where(once, TAN_8TH, 0.0))
    rest = (low - slope * high) / (high + slope * low)
    square = rest * rest
    angle = multiply_add(rest * square, _series(square, ATAN_SERIES), rest)
    angle += where(twice, math.pi / 4, where(once, math.pi / 8, 0.0))

    # Reflect the angle from the first eighth of the circle into the vector's own.
    angle = where(abs(y) > abs(x), math.pi / 2 - angle, angle)
    angle = where(x < 0, math.pi - angle, angle)
    return where(y < 0, -angle, angle)


@kernel
def _whole_power(x: Row, exponent: Row) -> Row:
    """Raises x to an integer power by repeated squaring."""
    result: Row = 1.0
    bits = abs(exponent)
    while bits:
        if bits & 1:
            result = result * x
        x = x * x
        bits = bits >> 1
    return result if exponent >= 0 else 1 / result


@kernel
def _power(x: Row, exponent: Row) -> Row:
    """Raises x to any power. A negative x gives NaN unless the exponent is whole."""
    power_of_zero = where(exponent < 0, math.inf, 0.0)
    size = where(x == 0, power_of_zero, exp(exponent * log(maximum(abs(x), TINY))))
    parity = exponent - 2 * floor(exponent * 0.5)
    sign = where(exponent == floor(exponent), 1 - 2 * parity, math.nan)
    return where(exponent == 0, 1.0, where(x < 0, sign * size, size))


def _is_row_arithmetic(*kinds: Any) -> bool:
    return ROW in kinds and all(kind == ROW or isinstance(kind, types.Number) for kind in kinds)


@overload(operator.pow, jit_options=INLINED)
@overload(operator.ipow, jit_options=INLINED)
def _row_power(x: Row, exponent: Row) -> Any:
    power = _whole_power if isinstance(exponent, types.Integer) else _power
    return power if _is_row_arithmetic(x, exponent) else None


@overload(operator.mod, jit_options=INLINED)
@overload(operator.imod, jit_options=INLINED)
def _row_remainder(x: Row, divisor: Row) -> Any:
    def remainder(x: Row, divisor: Row) -> Row:
        """Returns the remainder with the divisor's sign, as Python does."""
        rest = multiply_add(floor(x / divisor), -divisor, x)
        # The sign is wrong where the quotient has rounded up to a whole number.
        return where(rest * divisor < 0, rest + divisor, rest)

    return remainder if _is_row_arithmetic(x, divisor) else None
