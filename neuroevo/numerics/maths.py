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

# Split constants: a whole multiple of the high part is exact, so the reduction loses nothing.
LN2_HIGH, LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
HALF_PI_HIGH, HALF_PI_LOW = 1.5707963267341256, 6.077100506506192e-11

EXP_SERIES = tuple(1 / math.factorial(n) for n in range(2, 14))
SIN_SERIES = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(1, 9))
COS_SERIES = tuple((-1) ** n / math.factorial(2 * n) for n in range(1, 9))
ATANH_SERIES = tuple(1 / (2 * n + 1) for n in range(1, 11))
ATAN_SERIES = tuple((-1) ** n / (2 * n + 1) for n in range(1, 11))
TAN_16TH, TAN_8TH, TAN_3_16THS = (math.tan(n * math.pi / 16) for n in (1, 2, 3))
# A minimax fit of tanh(x) / x as a ratio of polynomials in x^2, within 1.3e-8 up to the limit.
TANH_LIMIT = 8.5
TANH_ABOVE = (0.134158598, 0.003537079, 2.12993918e-05, 1.43330345e-08)
TANH_BELOW = (0.467491861, 0.0260344928, 0.000335377312, 8.17189242e-07)


@kernel
def any_lane(mask: Mask) -> bool:
    return bool(lane_bits(mask))


@kernel
def clip(x: Row, low: Row, high: Row) -> Row:
    return minimum(maximum(x, low), high)


@kernel
def length(x: Row, y: Row) -> Row:
    return sqrt(x * x + y * y)


@kernel
def wrap(x: Row, period: float) -> Row:
    """x, moved by whole periods to within half a period of zero."""
    return x - period * nearest(x * (1 / period))


@kernel
def closest_approach(x: Row, y: Row, move_x: Row, move_y: Row) -> Row:
    """How near to the origin a point comes on a straight move from (x, y)."""
    share = clip(-(x * move_x + y * move_y) / maximum(move_x * move_x + move_y * move_y, 1e-300), 0.0, 1.0)
    return length(x + share * move_x, y + share * move_y)


@kernel
def _series(x: Row, coefficients: tuple[float, ...]) -> Row:
    """A polynomial with an even number of coefficients. Taking them in pairs halves the latency."""
    square = x * x
    total = multiply_add(x, coefficients[-1], coefficients[-2])
    for index in range(len(coefficients) - 4, -1, -2):
        total = multiply_add(total, square, multiply_add(x, coefficients[index + 1], coefficients[index]))
    return total


@kernel
def _split_exp(x: Row) -> tuple[Row, Row]:
    """(scale, excess), where e^x = scale * (1 + excess)."""
    x = clip(x, -708.0, 709.0)
    doublings = nearest(x * (1 / math.log(2)))
    rest = multiply_add(doublings, -LN2_LOW, multiply_add(doublings, -LN2_HIGH, x))
    return power_of_two(doublings), multiply_add(rest * rest, _series(rest, EXP_SERIES), rest)


@kernel
def exp(x: Row) -> Row:
    scale, excess = _split_exp(x)
    return multiply_add(scale, excess, scale)


@kernel
def tanh(x: Row) -> Row:
    scale, excess = _split_exp(2 * abs(x))
    grown = multiply_add(scale, excess, scale - 1)
    # Near 1 the second form rounds as the C library does, which matters to a node that subtracts 1.
    small = grown < 2
    quotient = where(small, grown, 2.0) / (grown + 2)
    size = where(small, quotient, 1 - quotient)
    return where(x < 0, -size, size)


@kernel
def single_tanh(x: Row) -> Row:
    """For rows in single precision, to within a few units in their last place."""
    x = clip(x, -TANH_LIMIT, TANH_LIMIT)
    square = x * x
    above, below = (
        multiply_add(square, TANH_ABOVE[3], TANH_ABOVE[2]),
        multiply_add(square, TANH_BELOW[3], TANH_BELOW[2]),
    )
    for index in (1, 0):
        above, below = multiply_add(square, above, TANH_ABOVE[index]), multiply_add(square, below, TANH_BELOW[index])
    return clip(multiply_add(x * square, above, x) / multiply_add(square, below, 1.0), -1.0, 1.0)


@kernel
def log(x: Row) -> Row:
    """The natural logarithm, for x above 1e-300."""
    doublings = minimum(binary_exponent(x * math.sqrt(2)), 1022.0)
    mantissa = x * power_of_two(-doublings)
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    rest = 2 * multiply_add(ratio * square, _series(square, ATANH_SERIES), ratio)
    return multiply_add(doublings, LN2_HIGH, multiply_add(doublings, LN2_LOW, rest))


@kernel
def sin_cos(angle: Row) -> tuple[Row, Row]:
    """Sine and cosine, for angles within a million radians."""
    quarters = nearest(angle * (2 / math.pi))
    rest = multiply_add(quarters, -HALF_PI_LOW, multiply_add(quarters, -HALF_PI_HIGH, angle))
    square = rest * rest
    sine = multiply_add(rest * square, _series(square, SIN_SERIES), rest)
    cosine = multiply_add(square, _series(square, COS_SERIES), 1.0)
    quadrant = quarters - 4 * floor(quarters * 0.25)
    odd = abs(quadrant - 2) == 1
    sine, cosine = where(odd, cosine, sine), where(odd, -sine, cosine)
    return where(quadrant >= 2, -sine, sine), where(quadrant >= 2, -cosine, cosine)


@kernel
def atan2(y: Row, x: Row) -> Row:
    low, high = minimum(abs(x), abs(y)), maximum(maximum(abs(x), abs(y)), 1e-300)
    # Turn the vector back by 0, 1 or 2 sixteenths of a circle, to within half a sixteenth of the axis.
    once, twice = low > TAN_16TH * high, low > TAN_3_16THS * high
    slope = where(twice, 1.0, where(once, TAN_8TH, 0.0))
    rest = (low - slope * high) / (high + slope * low)
    square = rest * rest
    angle = multiply_add(rest * square, _series(square, ATAN_SERIES), rest)
    angle += where(twice, math.pi / 4, where(once, math.pi / 8, 0.0))
    angle = where(abs(y) > abs(x), math.pi / 2 - angle, angle)
    angle = where(x < 0, math.pi - angle, angle)
    return where(y < 0, -angle, angle)


@kernel
def _whole_power(x: Row, exponent: Row) -> Row:
    result: Row = 1.0
    left = abs(exponent)
    while left:
        result = result * x if left & 1 else result
        x, left = x * x, left >> 1
    return result if exponent >= 0 else 1 / result


@kernel
def _power(x: Row, exponent: Row) -> Row:
    size = where(x == 0, where(exponent < 0, math.inf, 0.0), exp(exponent * log(maximum(abs(x), 1e-300))))
    sign = where(exponent == floor(exponent), 1 - 2 * (exponent - 2 * floor(exponent * 0.5)), math.nan)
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
        """With the divisor's sign, as in Python. The quotient may have rounded up to a whole number."""
        rest = multiply_add(floor(x / divisor), -divisor, x)
        return where(rest * divisor < 0, rest + divisor, rest)

    return remainder if _is_row_arithmetic(x, divisor) else None
