"""neat-python's activations, and the user's own, as functions of a step. Like the engine's, they let a NaN through."""

import math
from collections.abc import Callable, Mapping
from functools import cache

from neuroevo.networks.activations import SELU_ALPHA, SELU_SCALE
from neuroevo.networks.formula import Formula
from neuroevo.networks.names import TANH_GAIN
from neuroevo.networks.steps.values import Function, Value, apply, clip, constant, maximum, minimum, where
from neuroevo.numerics.maths import GREATEST_EXPONENT, LEAST_EXPONENT, TINY

_BUILT_IN: dict[str, Callable[[Value], Value]] = {
    "sigmoid": lambda z: 1 / (1 + apply("exp", -clip(5 * z, -60, 60))),
    "tanh": lambda z: apply("tanh", TANH_GAIN * z),
    "sin": lambda z: apply("sin", clip(5 * z, -60, 60)),
    "gauss": lambda z: apply("exp", -5 * minimum(z * z, 3.4 * 3.4)),
    "relu": lambda z: maximum(z, 0),
    "elu": lambda z: where(z > 0, z, apply("exp", z) - 1),
    "lelu": lambda z: where(z > 0, z, 0.005 * z),
    "selu": lambda z: where(z > 0, SELU_SCALE * z, SELU_SCALE * SELU_ALPHA * (apply("exp", z) - 1)),
    "softplus": lambda z: 0.2 * apply("log", 1 + apply("exp", clip(5 * z, -60, 60))),
    "identity": lambda z: z,
    "clamped": lambda z: clip(z, -1, 1),
    "inv": lambda z: where(z, 1 / z, 0),
    "log": lambda z: apply("log", maximum(z, 1e-7)),
    "exp": lambda z: apply("exp", clip(z, -60, 60)),
    "abs": abs,
    "hat": lambda z: maximum(1 - abs(z), 0),
    "square": lambda z: z * z,
    "cube": lambda z: z * z * z,
}


def activation(name: str, formulas: Mapping[str, Formula]) -> Function:
    """Returns the activation with this name: the same object each time, so that an export defines it once."""
    return _function(name, None if name in _BUILT_IN else formulas[name])


@cache
def _function(name: str, formula: Formula | None) -> Function:
    if formula is None:
        return Function(name, _BUILT_IN[name])
    return Function(name, lambda z: where(apply("equal", z, z), _followed(formula, z), z))


def _followed(formula: Formula, z: Value) -> Value:
    values: list[Value] = []
    for operation, operands, number in formula:
        if operation == "input":
            values.append(z)
        elif operation == "constant":
            values.append(constant(number))
        else:
            values.append(_operate(operation, [values[operand] for operand in operands]))
    return values[-1]


def _operate(operation: str, operands: list[Value]) -> Value:
    """Applies one of a formula's operations, with the limits that the engine gives it."""
    first = operands[0]
    if operation == "where":
        return where(first, operands[1], operands[2])
    if operation == "exp":
        return apply("exp", clip(first, LEAST_EXPONENT, GREATEST_EXPONENT))
    if operation == "log":  # Not by a maximum, since TINY is 0 in single precision.
        return where(first <= TINY, math.log(TINY), apply("log", first))
    if operation == "atan2":  # Adding 0 takes the sign from a zero.
        return apply("atan2", first + 0.0, operands[1] + 0.0)
    return apply(operation, *operands)
