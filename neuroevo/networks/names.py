"""neat-python's activations and aggregations. Checkpoints store these numbers: add, never renumber."""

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
