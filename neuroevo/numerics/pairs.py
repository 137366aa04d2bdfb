"""A hash table for kernels, from a pair of integers to a third."""

import numpy as np

from neuroevo.numerics.arrays import Ints
from neuroevo.numerics.compiler import kernel

EMPTY = -1
# Large odd multipliers, which spread neighbouring pairs over the table.
_FIRST_MULTIPLIER = 0x1E3779B97F4A7C15
_SECOND_MULTIPLIER = 0x3F58476D1CE4E5B9


def pair_table(most_pairs: int) -> Ints:
    """Returns an empty table. Each row is a place, which holds (first, second, value)."""
    with_headroom = most_pairs + most_pairs // 4
    places = 1 << with_headroom.bit_length()
    return np.full((places, 3), EMPTY)


@kernel
def place_of(table: Ints, first: int, second: int) -> int:
    """Returns the pair's place, and claims one for a new pair. If its value is EMPTY, the caller must set it."""
    last = len(table) - 1  # The size is a power of two, so `& last` wraps around.
    hashed = (first * _FIRST_MULTIPLIER + second) * _SECOND_MULTIPLIER
    place = (hashed >> 32) & last
    while table[place, 2] != EMPTY and (table[place, 0] != first or table[place, 1] != second):
        place = (place + 1) & last
    table[place, 0] = first
    table[place, 1] = second
    return place
