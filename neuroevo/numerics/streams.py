"""Random numbers inside kernels.

A draw is a pure function of its episode's seed and two counters. There is no generator to advance, so
a draw cannot depend on the other lanes, nor on what the controller did earlier.
"""

from typing import Any

from numba.extending import intrinsic

from neuroevo.numerics.rows import elementwise, integers_like
from neuroevo.numerics.seeds import GOLDEN_GAMMA, LAST_SHIFT, MIX_ROUNDS

DRAWS_PER_MOMENT = 2**20


def _split_mix(builder: Any, seed: Any, moment: Any, draw: Any) -> Any:
    """Emits SplitMix64's output at one position of the seed's stream, as a double in [0, 1)."""
    integers = integers_like(seed)
    doubles = seed.type
    position = builder.fadd(builder.fmul(moment, doubles(float(DRAWS_PER_MOMENT))), draw)
    stride = builder.mul(builder.fptosi(position, integers), integers(GOLDEN_GAMMA))
    bits = builder.add(builder.fptosi(seed, integers), stride)
    for shift, multiplier in MIX_ROUNDS:
        bits = builder.mul(builder.xor(bits, builder.lshr(bits, integers(shift))), integers(multiplier))
    bits = builder.xor(bits, builder.lshr(bits, integers(LAST_SHIFT)))

    # A double holds 53 bits exactly, so keep the top 53 of the 64.
    top_bits = builder.lshr(bits, integers(11))
    return builder.fmul(builder.sitofp(top_bits, doubles), doubles(2.0**-53))


@intrinsic
def uniform(_typing: Any, seed: Any, moment: Any, draw: Any) -> Any:
    """Returns a random number in [0, 1) that depends only on the arguments.

    `moment` is usually the step, and `draw` numbers the draws within that moment. Both are whole numbers.
    """
    return elementwise(_split_mix, seed, moment, draw)
