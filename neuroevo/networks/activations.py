"""Activations, with neat-python's scales and clamps, for rows of either precision."""

from functools import cache
from typing import NamedTuple

import numba
from numba import types

from neuroevo.networks.formula import apply_formula, packed
from neuroevo.networks.names import TANH_GAIN, Activation
from neuroevo.numerics.arrays import Structs
from neuroevo.numerics.compiler import address_of, by_precision, call_for, kernel
from neuroevo.numerics.maths import clip, exp, log, sin_cos, single_tanh, tanh
from neuroevo.numerics.rows import ROW, Row, halves, joined, maximum, minimum, where

SELU_SCALE = 1.0507009873554805
SELU_ALPHA = 1.6732632423543772
COMMON = (Activation.tanh, Activation.sigmoid, Activation.relu)
"""The activations that are part of every forward pass."""

_tanh = by_precision(tanh, single_tanh)


class RareActivations(NamedTuple):
    """All other activations. They are called by address, so that only networks that have one pay for compiling them."""

    formulas: Structs
    """The user's own, packed."""
    address: int = 0


@cache
def rare_activations_address() -> int:
    return address_of(_apply_rare, ROW, types.int64, numba.typeof(packed([])), returns=ROW)


@kernel
def tanh_node(z: Row) -> Row:
    return _tanh(TANH_GAIN * z)


@kernel
def activate(kind: int, z: Row, rare: RareActivations) -> Row:
    """Applies the activation with this code. A negative `kind` is a user's formula, which starts at step -1 - kind."""
    if kind == Activation.tanh:
        return tanh_node(z)
    # z == z is false for NaN, which thus reaches the output, as it does through tanh. A clamp would hide it.
    return where(z == z, _other(z, kind, rare), z)


@kernel
def _other_double(z: Row, kind: int, rare: RareActivations) -> Row:
    """Applies any activation other than tanh, in double precision."""
    if kind == Activation.sigmoid:
        return 1 / (1 + exp(-clip(5 * z, -60.0, 60.0)))
    if kind == Activation.relu:
        return where(z > 0, z, 0.0)
    return _rare(z, kind, rare)


@kernel
def _other_single(z: Row, kind: int, rare: RareActivations) -> Row:
    """Applies any activation other than tanh, in single precision. The rare ones are computed as doubles."""
    if kind == Activation.sigmoid:
        return 0.5 + 0.5 * single_tanh(TANH_GAIN * z)
    if kind == Activation.relu:
        return where(z > 0, z, 0.0)
    first, second = halves(z)
    return joined(_rare(first, kind, rare), _rare(second, kind, rare))


_other = by_precision(_other_double, _other_single)


@kernel
def _rare(z: Row, kind: int, rare: RareActivations) -> Row:
    return call_for(z, rare.address, (z, kind, rare.formulas))


@kernel
def _apply_rare(z: Row, kind: int, formulas: Structs) -> Row:
    if kind < 0:
        return apply_formula(formulas, -1 - kind, z)
    if kind == Activation.sin:
        return sin_cos(clip(5 * z, -60.0, 60.0))[0]
    if kind == Activation.gauss:
        return exp(-5 * minimum(z * z, 3.4 * 3.4))
    if kind == Activation.elu:
        return where(z > 0, z, exp(z) - 1)
    if kind == Activation.lelu:
        return where(z > 0, z, 0.005 * z)
    if kind == Activation.selu:
        return where(z > 0, SELU_SCALE * z, SELU_SCALE * SELU_ALPHA * (exp(z) - 1))
    if kind == Activation.softplus:
        return 0.2 * log(1 + exp(clip(5 * z, -60.0, 60.0)))
    if kind == Activation.clamped:
        return clip(z, -1.0, 1.0)
    if kind == Activation.inv:
        return where(z == 0, 0.0, 1 / z)
    if kind == Activation.log:
        return log(maximum(z, 1e-7))
    if kind == Activation.exp:
        return exp(clip(z, -60.0, 60.0))
    if kind == Activation.abs:
        return abs(z)
    if kind == Activation.hat:
        return maximum(1 - abs(z), 0.0)
    if kind == Activation.square:
        return z * z
    if kind == Activation.cube:
        return z * z * z
    return z
