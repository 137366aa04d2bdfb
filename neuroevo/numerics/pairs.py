"""A hash table for kernels, from a pair of integers to a third."""

import numpy as np

from neuroevo.numerics.arrays import Ints
from neuroevo.numerics.compiler import kernel

EMPTY = -1


def pair_table(most_pairs: int) -> Ints:
    """[place, the pair and its value]"""
    return np.full((1 << (most_pairs + most_pairs // 4).bit_length(), 3), EMPTY)


@kernel
def place_of(table: Ints, first: int, second: int) -> int:
    """Where the pair's value is. If that is EMPTY, the caller must give it one."""
    last = len(table) - 1
    place = ((first * 0x1E3779B97F4A7C15 + second) * 0x3F58476D1CE4E5B9 >> 32) & last
    while table[place, 2] != EMPTY and (table[place, 0] != first or table[place, 1] != second):
        place = (place + 1) & last
    table[place, 0], table[place, 1] = first, second
    return place
