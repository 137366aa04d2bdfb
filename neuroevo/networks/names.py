"""neat-python's activations and aggregations. Checkpoints store these numbers: add, never renumber."""

import zlib
from enum import IntEnum


class Activation(IntEnum):
    sigmoid = 0
    tanh = 1
    sin = 2
    gauss = 3
    relu = 4
    elu = 5
    lelu = 6
    selu = 7
    softplus = 8
    identity = 9
    clamped = 10
    inv = 11
    log = 12
    exp = 13
    abs = 14
    hat = 15
    square = 16
    cube = 17


class Aggregation(IntEnum):
    sum = 0
    product = 1
    max = 2
    min = 3
    maxabs = 4
    median = 5
    mean = 6


UNIT_RANGE = (Activation.sigmoid, Activation.gauss, Activation.hat)
"""Activations that span 0..1. As outputs they are rescaled to the actions' -1..1."""

TANH_GAIN = 2.5
"""neat-python's tanh node computes tanh(2.5 z)."""
SIGMOID_GAIN = 5
"""Its sigmoid node computes 1 / (1 + exp(-5 z))."""


_FIRST_OWN_CODE = 2**32
_OWN_NAMES: dict[int, str] = {}


def code_of(name: str, kind: type[Activation | Aggregation] = Activation) -> int:
    """Returns the number that stands for an activation or aggregation in genes.

    A name of the user's own gets a number made from its text, which is therefore the same in every process.
    """
    if name in kind.__members__:
        return kind[name].value
    code = _FIRST_OWN_CODE + zlib.crc32(name.encode())
    _OWN_NAMES[code] = name
    return code


def name_of(code: int, kind: type[Activation | Aggregation] = Activation) -> str:
    """Returns the name that `code_of` turned into this number."""
    return _OWN_NAMES.get(code) or kind(code).name
