"""A user's own activation as data: a short list of operations, which kernels, Python and exports all follow.

Because it is data, no stored file has to name code, and nothing has to be compiled for it.
"""

import math
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, TypeAlias

import numpy as np

from neuroevo.numerics.arrays import Structs
from neuroevo.numerics.compiler import kernel
from neuroevo.numerics.maths import TINY, atan2, exp, log, sin_cos, tanh
from neuroevo.numerics.records import scratch_rows
from neuroevo.numerics.rows import Row, floor, maximum, minimum, sqrt, where

MAX_STEPS = 64
Step: TypeAlias = tuple[str, tuple[int, ...], float]
"""An operation, the earlier steps that it reads, and a constant's value."""
Formula: TypeAlias = tuple[Step, ...]
"""Steps in the order of evaluation. The last one gives the result."""

PYTHON = {
    "input": "z",
    "constant": "{value!r}",
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1} if {1} else {0} * math.copysign(math.inf, {1})",
    "remainder": "{0} % {1} if {1} else math.nan",
    "power": "math.pow({0}, {1}) if {0} > 0 or ({0} and {1} % 1 == 0) or (not {0} and {1} >= 0) else math.nan",
    "less": "float({0} < {1})",
    "at_most": "float({0} <= {1})",
    "equal": "float({0} == {1})",
    "where": "{1} if {0} else {2}",
    "minimum": "min({0}, {1})",
    "maximum": "max({0}, {1})",
    "abs": "abs({0})",
    "floor": "{0} // 1",
    "sqrt": "math.sqrt({0}) if {0} >= 0 else math.nan",
    "exp": "math.exp(min(max({0}, -708.0), 709.0))",
    "log": "math.log(max({0}, 1e-300))",
    "tanh": "math.tanh({0})",
    "sin": "math.sin({0}) if math.isfinite({0}) else math.nan",
    "cos": "math.cos({0}) if math.isfinite({0}) else math.nan",
    "atan2": "math.atan2({0} + 0.0, {1} + 0.0)",
}
"""Each operation in Python. As in a kernel, a branch of `where` that is not taken must not raise."""
Operation = IntEnum("Operation", list(PYTHON))  # type: ignore[misc]
STEP = np.dtype([("operation", "i8"), ("a", "i8"), ("b", "i8"), ("c", "i8"), ("value", "f8"), ("last", "i8")])
_OP: Any = Operation


def check(formula: Formula) -> None:
    """Raises ValueError unless the formula is well formed. Kernels check no bounds, and `source` trusts the names."""
    if not 1 <= len(formula) <= MAX_STEPS:
        raise ValueError(f"an activation is limited to {MAX_STEPS} operations")
    for index, (operation, operands, _) in enumerate(formula):
        needed = sum(f"{{{position}}}" in PYTHON.get(operation, "") for position in range(3))
        if operation not in PYTHON or len(operands) != needed or not all(0 <= one < index for one in operands):
            raise ValueError(f"step {index} of an activation is not valid")


def source(name: str, formula: Formula) -> str:
    """Returns the text of a Python function that computes the formula."""
    lines = [f"def {name}(z):"]
    for index, (operation, operands, value) in enumerate(formula):
        variables = [f"v{operand}" for operand in operands]
        expression = PYTHON[operation].format(*variables, value=float(value))
        lines.append(f"    v{index} = {expression}")
    lines.append(f"    return v{len(formula) - 1}")
    return "\n".join(lines) + "\n"


class PythonActivation:
    """A formula for neat-python's networks. Unlike a generated function, it can be pickled."""

    def __init__(self, formula: Formula) -> None:
        check(formula)
        names: dict[str, Any] = {"math": math}
        exec(source("activation", formula), names)
        self._formula = formula
        self._function = names["activation"]

    def __call__(self, z: float) -> float:
        return float(self._function(z))

    def __reduce__(self) -> tuple[Any, ...]:
        return PythonActivation, (self._formula,)


def packed(formulas: Sequence[Formula]) -> Structs:
    """Returns the formulas' steps end to end, as kernels read them."""
    steps = []
    for formula in formulas:
        for index, (operation, operands, value) in enumerate(formula):
            three_operands = (*operands, 0, 0, 0)[:3]
            is_last = index == len(formula) - 1
            steps.append((_OP[operation], *three_operands, value, is_last))
    return np.array(steps, STEP)


@kernel
def apply_formula(formulas: Structs, first: int, z: Row) -> Row:
    """Evaluates at z the packed formula that starts at step `first`."""
    values = scratch_rows(MAX_STEPS)
    index = 0
    values[0] = z
    while True:
        step = formulas[first + index]
        if step.operation == _OP.constant:
            values[index] = step.value
        elif step.operation == _OP.input:
            values[index] = z
        else:
            values[index] = _operate(step.operation, values[step.a], values[step.b], values[step.c])
        if step.last:
            return values[index]
        index += 1


@kernel
def _operate(operation: int, a: Row, b: Row, c: Row) -> Row:
    if operation == _OP.add:
        return a + b
    if operation == _OP.subtract:
        return a - b
    if operation == _OP.multiply:
        return a * b
    if operation == _OP.divide:
        return a / b
    if operation == _OP.remainder:
        return a % b
    if operation == _OP.power:
        return a**b
    if operation == _OP.less:
        return where(a < b, 1.0, 0.0)
    if operation == _OP.at_most:
        return where(a <= b, 1.0, 0.0)
    if operation == _OP.equal:
        return where(a == b, 1.0, 0.0)
    if operation == _OP.where:
        return where(a != 0, b, c)
    if operation == _OP.minimum:
        return minimum(a, b)
    if operation == _OP.maximum:
        return maximum(a, b)
    if operation == _OP.abs:
        return abs(a)
    if operation == _OP.floor:
        return floor(a)
    if operation == _OP.sqrt:
        return sqrt(a)
    if operation == _OP.exp:
        return exp(a)
    if operation == _OP.log:
        return log(maximum(a, TINY))
    if operation == _OP.tanh:
        return tanh(a)
    if operation == _OP.atan2:
        return atan2(a, b)
    sine, cosine = sin_cos(a)
    return sine if operation == _OP.sin else cosine
