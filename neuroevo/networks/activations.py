"""Activations, with neat-python's scales and clamps, for rows of either precision."""

from neuroevo.networks.formula import apply_formula
from neuroevo.networks.names import TANH_GAIN, Activation
from neuroevo.numerics.arrays import Structs
from neuroevo.numerics.compiler import by_precision, kernel, subroutine
from neuroevo.numerics.maths import clip, exp, log, sin_cos, single_tanh, tanh
from neuroevo.numerics.rows import Row, halves, joined, maximum, minimum, where

SELU_SCALE = 1.0507009873554805
SELU_ALPHA = 1.6732632423543772

_tanh = by_precision(tanh, single_tanh)


@kernel
def tanh_node(z: Row) -> Row:
    # z == z is false for NaN, which thus reaches the output. neat-python's clamps would make it a plausible number.
    return where(z == z, _tanh(TANH_GAIN * z), z)


@kernel
def activate(kind: int, z: Row, formulas: Structs) -> Row:
    """Applies the activation with this code. A negative `kind` is a user's formula, which starts at step -1 - kind."""
    if kind == Activation.tanh:
        return tanh_node(z)
    return where(z == z, _other(z, kind, formulas), z)


@kernel
def _other_double(z: Row, kind: int, formulas: Structs) -> Row:
    """Applies any activation other than tanh, in double precision."""
    if kind == Activation.sigmoid:
        return 1 / (1 + exp(-clip(5 * z, -60.0, 60.0)))
    if kind == Activation.relu:
        return where(z > 0, z, 0.0)
    return _rare(z, kind, formulas)


@kernel
def _other_single(z: Row, kind: int, formulas: Structs) -> Row:
    """Applies any activation other than tanh, in single precision. The rare ones are computed as doubles."""
    if kind == Activation.sigmoid:
        return 0.5 + 0.5 * single_tanh(TANH_GAIN * z)
    if kind == Activation.relu:
        return where(z > 0, z, 0.0)
    first, second = halves(z)
    return joined(_rare(first, kind, formulas), _rare(second, kind, formulas))


_other = by_precision(_other_double, _other_single)


@subroutine
def _rare(z: Row, kind: int, formulas: Structs) -> Row:
    """Applies the activations that are too seldom used to be copied into the forward pass."""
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
