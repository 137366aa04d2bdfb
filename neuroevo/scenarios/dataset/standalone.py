"""One row's inputs and its prediction, from a champion's stored columns, without numpy or pandas.

Exported controllers carry a copy of this file after one of `cells`, so it imports nothing else of ours.
"""

import math
import re
import warnings
from itertools import pairwise
from typing import Any

from neuroevo.scenarios.dataset.cells import (
    CYCLES,
    DAY,
    ORDERS,
    WEEKDAY_OF_1970,
    amount_of,
    category_of,
    is_gap,
    moment_of,
    text_of,
    version_1_category_of,
)


def row_inputs(columns: dict[str, Any], row: Any) -> list[float]:
    """Returns a network's inputs for a dict by column, or for a list in the order of the features."""
    features = columns["features"]
    if hasattr(row, "keys"):
        row = [_cell_named(row, one["name"]) if one.get("categories") != [] else "" for one in features]
    inputs = []
    for column, cell in zip(features, row, strict=True):
        if "categories" in column:
            inputs += _category_inputs(column, text_of(cell), columns.get("version", 1))
        else:
            inputs += _number_inputs(column, _value(column, cell))
    return inputs


def _cell_named(row: Any, name: str) -> Any:
    if name in row:
        return row[name]
    for key, cell in row.items():
        if text_of(key).casefold().split() == name.casefold().split():
            return cell
    raise KeyError(name)


def _is_code(column: dict[str, Any], text: str) -> bool:
    codes = [category_of(code) or code.casefold() for code in column.get("missing", ())]
    return (category_of(text) or text.casefold()) in codes


def _category_inputs(column: dict[str, Any], text: str, version: int) -> list[float]:
    category = version_1_category_of(text) if version == 1 else category_of(text)
    if _is_code(column, text):
        category = ""
    if category and column["categories"] and category not in column["categories"]:
        warnings.warn(f"{text!r} in column {column['name']!r} was unknown or rare in training", stacklevel=4)
    return [float(category == known) for known in column["categories"]]


def _value(column: dict[str, Any], cell: Any) -> float | None:
    """Returns a cell's number, or its date's seconds, or None if it is missing."""
    text = text_of(cell)
    if is_gap(text) or _is_code(column, text):
        return None
    if "date" in column:
        return _seconds(column, text)
    amount = amount_of(text)
    unit = column.get("unit", "")
    if amount is None or (amount.unit not in ("", unit) and (unit or amount.unit == "%")):
        raise ValueError(f"{text!r} in column {column['name']!r} is no number, or has another unit")
    value = amount.value_preferring(column.get("decimal", ".") if isinstance(cell, str) else ".")
    codes = [code.value_preferring(".") for code in map(amount_of, column.get("missing", ())) if code]
    return None if value in codes else value


def _seconds(column: dict[str, Any], text: str) -> float:
    seconds = moment_of(text, column["date"])
    if seconds is not None:
        return seconds
    readings = {found for order in ORDERS if order != "year-first" and (found := moment_of(text, order)) is not None}
    if len(readings) != 1 or column["date"] != "date":
        raise ValueError(f"{text!r} in column {column['name']!r} is no date like those of training, or 2024-01-31")
    return readings.pop()


def _number_inputs(column: dict[str, Any], value: float | None) -> list[float]:
    known = value or 0.0
    inputs = [(known - column.get("mean", 0)) / column.get("deviation", 1)]
    for low, high in pairwise(column.get("knots", ())):
        inputs.append(2 * min(max((known - low) / (high - low), 0.0), 1.0) - 1)
    for cycle, harmonics in column.get("cycles", {}).items():
        angle = 2 * math.pi * (known % CYCLES[cycle] / CYCLES[cycle])
        for harmonic in range(1, harmonics + 1):
            inputs += [math.sin(harmonic * angle), math.cos(harmonic * angle)]
    if column.get("weekdays"):
        inputs += [float((known // DAY + WEEKDAY_OF_1970) % 7 == weekday) for weekday in range(7)]

    if value is None:
        inputs = [0.0] * len(inputs)
    if column.get("has_gaps"):
        inputs.insert(1, float(value is None))
    return inputs


def row_prediction(columns: dict[str, Any], outputs: list[float]) -> Any:
    """Returns a class, which is an integer if all are whole numbers, or a number in the target's own units."""
    target = columns["target"]
    if "categories" not in target:
        return target.get("mean", 0) + target.get("deviation", 1) * outputs[0]
    logits = [0.0, *outputs] if len(outputs) == 1 else outputs
    commonest = columns.get("commonest", 0)
    chosen = commonest if logits[commonest] == max(logits) else logits.index(max(logits))
    return typed_classes(target["categories"])[chosen]


def row_probabilities(outputs: list[float]) -> list[float]:
    logits = [0.0, *outputs] if len(outputs) == 1 else outputs
    odds = [math.exp(logit - max(logits)) for logit in logits]
    return [one / sum(odds) for one in odds]


def typed_classes(texts: list[str]) -> list[Any]:
    """Returns classes as integers if all are whole numbers, and otherwise as they are. 01 is a code, and stays one."""
    wholes = [re.fullmatch(r"([-+]?(?:0|[1-9][0-9]{0,14}))(?:[.,]00?)?", text) for text in texts]
    return [int(whole[1]) for whole in wholes if whole] if all(wholes) else texts
