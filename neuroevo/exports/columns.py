"""A table's columns of numbers as a network's inputs, and its outputs as a prediction."""

import math
from typing import Any

import numpy as np

from neuroevo.exports.ports import CannotHold, Conversion, Port
from neuroevo.networks.steps.values import Value, aggregate, apply, argmax, clip, constant, join, where
from neuroevo.scenarios.dataset.cells import amount_of
from neuroevo.scenarios.dataset.columns import Column, Columns
from neuroevo.settings.model import validate

USAGE = "The observation is one row's numbers, in the table's own units, with NaN for a missing one. "
NUMBER_USAGE = "The action is the prediction, in the target's own units."
CLASS_USAGE = "The action is the index of the predicted class among the CLASSES, and then each class's probability."


def table_conversion(stored: dict[str, Any]) -> Conversion:
    columns = validate(Columns, stored, "the champion's columns")
    features = columns.used
    if not_numbers := [column.name for column in features if column.categories is not None or column.date]:
        raise CannotHold(f"columns of categories or dates, which this table has in {', '.join(map(repr, not_numbers))}")
    observations = [Port.around(column.name, column.mean, column.deviation) for column in features]

    def to_inputs(row: Value) -> Value:
        return join(value for index, column in enumerate(features) for value in _inputs(column, row[index]))

    target = columns.target
    if target.categories is None:
        return Conversion(
            observations,
            actions=[Port.around(target.name, target.mean, target.deviation)],
            to_inputs=to_inputs,
            to_action=lambda outputs, _row: target.mean + target.deviation * outputs,
            usage=USAGE + NUMBER_USAGE,
        )
    chosen = Port(target.name, 0, len(target.categories) - 1, is_whole=True)
    return Conversion(
        observations,
        actions=[chosen, *(Port(f"P({name})", 0, 1) for name in target.categories)],
        to_inputs=to_inputs,
        to_action=lambda outputs, _row: _class_and_probabilities(outputs, columns.commonest),
        usage=USAGE + CLASS_USAGE,
        texts={"CLASSES": target.categories},
    )


def _inputs(column: Column, cell: Value) -> list[Value]:
    """Follows `Column.encoded`."""
    for code in _missing_codes(column):
        cell = where(apply("equal", cell, code), math.nan, cell)
    is_known = apply("is_finite", cell)
    inputs = [where(is_known, (cell - column.mean) / column.deviation, 0)]
    if column.has_gaps:
        inputs.append(where(is_known, 0, 1))
    if column.knots:
        along = (cell - constant(column.knots[:-1])) / constant(np.diff(column.knots))
        inputs.append(where(is_known, 2 * clip(along, 0, 1) - 1, 0))
    return inputs


def _missing_codes(column: Column) -> list[float]:
    """Returns the numbers that stand for a missing value, also as they arrive in single precision."""
    readings = [amount.value_preferring(".") for amount in map(amount_of, column.missing) if amount]
    codes = [number for number in readings if number is not None]
    with np.errstate(over="ignore"):
        return sorted({*codes, *np.array(codes, np.float32).tolist()})


def _class_and_probabilities(outputs: Value, commonest: int) -> Value:
    """Follows `Columns.chosen` and `Columns.probabilities`."""
    logits = (join([0.0, outputs]) if outputs.size == 1 else outputs).named("logits")
    largest = aggregate("max", logits)
    chosen = where(apply("equal", logits[commonest], largest), commonest, argmax(logits))
    odds = apply("exp", logits - largest).named("odds")
    return join([chosen, odds / aggregate("sum", odds)])
