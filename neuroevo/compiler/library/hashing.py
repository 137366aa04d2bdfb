"""Hashes. Those of numbers and of tuples of them are Python's own, since a set's order depends on them."""

import math
from enum import Enum
from typing import Any

import numpy as np

from neuroevo.compiler.library.primitives import bits_of, has_method, need, refuse, replaces, text_hash, wrapped

INTEGERS_WRAP = True
MODULUS = 2**61 - 1
# The primes of xxHash, on which Python's hash of a tuple is based.
PRIME_1 = wrapped(11400714785074694791)
PRIME_2 = wrapped(14029467366897019727)
PRIME_5 = 2870177450012600261


@replaces(hash)
def hash_of(key: Any, /) -> int:
    if isinstance(key, int | np.integer | np.bool_):
        need(abs(int(key)) < MODULUS, "A key is too large a number.")
        code = int(key)
    elif isinstance(key, float | np.floating):
        code = _of_float(float(key))
    elif isinstance(key, Enum):
        code = text_hash(key.value if isinstance(key, str) else key.name)
    elif isinstance(key, str):
        code = text_hash(key)
    elif isinstance(key, tuple):
        code = _of_tuple(key)
    elif isinstance(key, complex):
        code = wrapped(hash_of(key.real) + 1000003 * hash_of(key.imag))
    elif has_method(key, "__hash__"):
        code = int(key.__hash__())
    elif has_method(key, "__eq__") or isinstance(key, list | dict | set | np.ndarray):
        refuse("This cannot be a key in compiled code. Use a number, a string or a tuple of them.")
    else:
        code = 0  # It is compared by identity, and constants have no address yet when their tables are built.
    return -2 if code == -1 else code


def _of_float(key: float) -> int:
    """Returns the number modulo MODULUS, for which a power of two is a rotation."""
    need(abs(key) < math.inf, "A key is not finite.")
    bits = bits_of(abs(key))
    exponent = bits >> 52
    mantissa = (bits & (2**52 - 1)) | (2**52 if exponent else 0)
    rotation = (max(exponent, 1) - 1075) % 61
    code = ((mantissa << rotation) & MODULUS) | (mantissa >> (61 - rotation))
    return -code if key < 0 else code


def _of_tuple(key: Any) -> int:
    code = PRIME_5
    for item in key:
        code = wrapped(code + hash_of(item) * PRIME_2)
        rotated = (code << 31) | ((code >> 33) & (2**31 - 1))
        code = wrapped(rotated * PRIME_1)
    code = wrapped(code + (len(key) ^ (PRIME_5 ^ 3527539)))
    return 1546275796 if code == -1 else code


def has_pythons_hash(key: Any) -> bool:
    if isinstance(key, tuple):
        for item in key:
            if not has_pythons_hash(item):
                return False
        return True
    return isinstance(key, int | float | complex | np.number | np.bool_)
