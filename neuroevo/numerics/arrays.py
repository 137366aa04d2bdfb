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
    """Zeros of shape [*shape, lanes], placed so that no row straddles a cache line."""
    lanes, number = (2 * LANES, np.float32) if single else (LANES, np.float64)
    size = math.prod(shape) * lanes
    padded = np.zeros(size + lanes, number)
    start = -padded.ctypes.data // padded.itemsize % lanes
    return padded[start : start + size].reshape(*shape, lanes)


def blocks_for(episodes: int) -> int:
    return -(-episodes // LANES)
