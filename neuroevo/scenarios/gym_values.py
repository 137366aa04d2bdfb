"""Between a Gymnasium environment's own values and a network's numbers, given its spaces as data.

Exported controllers carry a copy of this file, so it uses only the standard library.
"""

import math
import struct
from collections.abc import Iterator
from fractions import Fraction
from typing import Any


def _items(value: Any) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    return [item for part in value for item in _items(part)] if isinstance(value, list | tuple) else [value]


def _one_hot(index: int, count: int) -> list[float]:
    if not 0 <= index < count:
        raise ValueError("an observation lies outside its space")
    return [float(index == place) for place in range(count)]


def _rounded(value: float, dtype: str) -> float:
    code = {"float16": "e", "float32": "f"}.get(dtype)
    return float(struct.unpack(code, struct.pack(code, value))[0] if code else value)


def to_inputs(space: dict[str, Any], value: Any) -> list[float]:
    """As `gymnasium.spaces.flatten`."""
    kind = space["kind"]
    if kind == "Box":
        return [_rounded(item, space["dtype"]) for item in _items(value)]
    if kind == "MultiBinary":
        return list(map(float, _items(value)))
    if kind in ("Discrete", "MultiDiscrete"):
        choices = zip(_items(value), space["start"], space["counts"], strict=True)
        return [bit for item, start, count in choices for bit in _one_hot(item - start, count)]
    if kind == "Text":
        codes = [float(space["characters"].index(character)) for character in value]
        return codes + [float(len(space["characters"]))] * (space["length"] - len(codes))
    if kind == "OneOf":
        inputs = to_inputs(space["parts"][value[0]], value[1])
        return [float(value[0]), *inputs, *inputs[:1] * (space["length"] - 1 - len(inputs))]
    parts = [value[key] for key in space["keys"]] if kind == "Dict" else value
    return [item for inner, part in zip(space["parts"], parts, strict=True) for item in to_inputs(inner, part)]


def _within(output: float, low: Any, high: Any, dtype: str) -> Any:
    share = (min(max(output, -1.0), 1.0) + 1) / 2
    if not dtype.startswith("float"):  # Each whole number gets an equal part of the outputs' range.
        return min(low + int(Fraction(share) * (high - low + 1)), high)
    span = _rounded(high - low, dtype) if high / 2 - low / 2 < {"float16": 3e4, "float32": 1e38}.get(dtype, 8e307) else math.inf
    value = low + share * span if math.isfinite(span) else (1 - share) * low + share * high
    return min(max(value, low), high)


def to_action(space: dict[str, Any], outputs: Iterator[float]) -> Any:
    """Takes as many outputs as the space needs. Of several choices the largest output wins, before any clipping."""
    kind = space["kind"]
    if kind in ("Tuple", "Dict"):
        parts = [to_action(inner, outputs) for inner in space["parts"]]
        return tuple(parts) if kind == "Tuple" else dict(zip(space["keys"], parts, strict=True))
    if kind == "Box":
        bounds = zip(space["low"], space["high"], strict=True)
        values = [_within(next(outputs), low, high, space["dtype"]) for low, high in bounds]
    elif kind == "MultiBinary":
        values = [int(next(outputs) > 0) for _ in range(math.prod(space["shape"]))]
    else:
        groups = [[next(outputs) for _ in range(count)] for count in space["counts"]]
        values = [start + group.index(max(group)) for start, group in zip(space["start"], groups, strict=True)]
    if kind == "Discrete":
        return values[0]
    import numpy  # Gymnasium needs it, so it is there.

    return numpy.array(values, space["dtype"]).reshape(space["shape"])
