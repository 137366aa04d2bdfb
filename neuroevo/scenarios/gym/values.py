"""Converts between a Gymnasium environment's own values and a network's numbers, given its spaces as data.

Exported controllers carry a copy of this file, so it imports nothing of ours.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy


def _one_hot(index: int, count: int) -> list[float]:
    if not 0 <= index < count:
        raise ValueError("an observation lies outside its space")
    return [float(index == place) for place in range(count)]


def to_inputs(space: dict[str, Any], value: Any) -> list[float]:
    """Returns an observation as a network's inputs, in the order that `gymnasium.spaces.flatten` gives."""
    kind = space["kind"]
    if kind in ("Box", "MultiBinary"):
        return list(map(float, numpy.asarray(value, space["dtype"]).ravel().tolist()))
    if kind in ("Discrete", "MultiDiscrete"):
        choices = zip(numpy.ravel(value).tolist(), space["start"], space["counts"], strict=True)
        return [bit for item, start, count in choices for bit in _one_hot(item - start, count)]
    if kind == "Text":
        codes = [float(space["characters"].index(character)) for character in value]
        padding = float(len(space["characters"]))
        return codes + [padding] * (space["length"] - len(codes))
    if kind == "OneOf":
        index, chosen = value
        inputs = to_inputs(space["parts"][index], chosen)
        padding = inputs[:1] * (space["length"] - 1 - len(inputs))  # Gymnasium repeats the first number.
        return [float(index), *inputs, *padding]
    parts = [value[key] for key in space["keys"]] if kind == "Dict" else value
    return [item for inner, part in zip(space["parts"], parts, strict=True) for item in to_inputs(inner, part)]


def _in_box(space: dict[str, Any], outputs: Iterator[float]) -> list[Any]:
    """Maps outputs from [-1, 1] onto the bounds of a Box."""
    values = []
    for (low, high, span), output in zip(space["bounds"], outputs, strict=False):
        if output < -1:
            share = 0.0
        elif output > 1:
            share = 1.0
        else:
            share = (output + 1) / 2

        if type(low) is float:
            value = low + share * span if span else (1 - share) * low + share * high
        else:  # Each whole number gets an equal part of the outputs' range.
            value = low + int(Fraction(share) * (high - low + 1))

        if value < low:
            value = low
        elif value > high:
            value = high
        values.append(value)
    return values


def _chosen(start: int, count: int, outputs: Iterator[float]) -> int:
    """Takes `count` outputs, and returns the choice whose output is the largest."""
    group = list(islice(outputs, count))
    return start + group.index(max(group))


def to_action(space: dict[str, Any], outputs: Iterator[float]) -> Any:
    """Returns the environment's action, for which it takes as many outputs as the space needs.

    Of several choices the largest output wins, before any clipping.
    """
    kind = space["kind"]
    if kind == "Discrete":
        return _chosen(space["start"][0], space["counts"][0], outputs)
    if kind in ("Tuple", "Dict"):
        parts = [to_action(inner, outputs) for inner in space["parts"]]
        return tuple(parts) if kind == "Tuple" else dict(zip(space["keys"], parts, strict=True))
    if kind == "Box":
        values = _in_box(space, outputs)
    elif kind == "MultiBinary":
        values = [int(next(outputs) > 0) for _ in range(math.prod(space["shape"]))]
    else:
        values = [_chosen(start, count, outputs) for start, count in zip(space["start"], space["counts"], strict=True)]
    return numpy.array(values, space["dtype"]).reshape(space["shape"])
