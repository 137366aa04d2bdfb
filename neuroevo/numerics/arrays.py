"""Array types, and the memory that kernels work on. Importable without the compiler."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Structs: TypeAlias = NDArray[Any]

LANES = 8
"""Episodes that advance together. Eight doubles fill one AVX-512 register, or two of AVX2."""


def zero_rows(*shape: int, single: bool = False) -> NDArray[Any]:
    """Returns zeros of shape [*shape, lanes], placed so that no row straddles a cache line."""
    lanes = 2 * LANES if single else LANES
    number = np.float32 if single else np.float64
    size = math.prod(shape) * lanes
    padded = np.zeros(size + lanes, number)
    # A row is as long as a cache line, so skip the numbers before the next address that is a multiple of it.
    start = -padded.ctypes.data // padded.itemsize % lanes
    return padded[start : start + size].reshape(*shape, lanes)


def blocks_to_groups(blocks: int, single: bool) -> int:
    """Returns how many of a network's rows cover this many blocks. A row in single precision spans two."""
    return (blocks + 1) // 2 if single else blocks


def blocks_for(episodes: int) -> int:
    """Returns how many blocks of LANES hold this many episodes."""
    return (episodes + LANES - 1) // LANES
