"""Converts between a Gymnasium environment's own values and a network's numbers, given its spaces as data.

Exported controllers carry a copy of this file, so it imports nothing of ours.
"""

import math
import warnings
from collections.abc import Iterator, Mapping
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


def _in_open_box(space: dict[str, Any], outputs: Iterator[float]) -> list[Any]:
    """Maps outputs onto a Box that lacks some bounds. A value with an origin is that origin plus the output."""
    values = []
    for bounds, origin, output in zip(space["bounds"], space["origins"], outputs, strict=False):
        low, high, _span = bounds
        if origin is None:
            values += _in_box({"bounds": [bounds]}, iter([output]))
        else:
            value = origin + (output if type(low) is float else round(output))
            values.append(min(max(value, low), high))
    return values


def _chosen(start: int, count: int, outputs: Iterator[float], allowed: list[Any] | None = None) -> int:
    """Takes `count` outputs, and returns the allowed choice whose output is the largest."""
    group = list(islice(outputs, count))
    if allowed and any(allowed):
        group = [output if is_allowed else -math.inf for output, is_allowed in zip(group, allowed, strict=True)]
    return start + group.index(max(group))


def flags_in(mask: Any) -> list[Any]:
    if isinstance(mask, list | tuple):
        return [flag for part in mask for flag in flags_in(part)]
    return list(numpy.ravel(mask).tolist())


def _choices(space: dict[str, Any], outputs: Iterator[float], mask: Any) -> list[int]:
    """Returns the choices of a Discrete or MultiDiscrete space. A mask has a flag for each output, nested or flat."""
    starts_and_counts = zip(space["start"], space["counts"], strict=True)
    if mask is None:
        return [_chosen(start, count, outputs) for start, count in starts_and_counts]
    flags = flags_in(mask)
    if len(flags) != sum(space["counts"]):
        raise ValueError(f"the action mask has {len(flags)} flags for {sum(space['counts'])} choices")
    remaining = iter(flags)
    return [_chosen(start, count, outputs, list(islice(remaining, count))) for start, count in starts_and_counts]


def masks_of_parts(space: dict[str, Any], mask: Any) -> list[Any]:
    if mask is None:
        return [None] * len(space["parts"])
    if space["kind"] == "Dict" and isinstance(mask, Mapping):
        return [mask.get(key) for key in space["keys"]]
    if space["kind"] == "Tuple" and len(mask) == len(space["parts"]):
        return list(mask)
    raise ValueError(f"the action mask must have an item for each part of the {space['kind']}")


def to_action(space: dict[str, Any], outputs: Iterator[float], mask: Any = None) -> Any:
    """Returns the environment's action, for which it takes as many outputs as the space needs.

    Of several choices that the mask allows the largest output wins, before any clipping.
    """
    kind = space["kind"]
    if kind == "Discrete":
        if mask is None:  # The usual case, by the quickest way.
            return _chosen(space["start"][0], space["counts"][0], outputs)
        return _choices(space, outputs, mask)[0]
    if kind in ("Tuple", "Dict"):
        with_masks = zip(space["parts"], masks_of_parts(space, mask), strict=True)
        parts = [to_action(inner, outputs, inner_mask) for inner, inner_mask in with_masks]
        return tuple(parts) if kind == "Tuple" else dict(zip(space["keys"], parts, strict=True))
    if kind == "Box":
        values = _in_box(space, outputs)
    elif kind == "OpenBox":
        values = _in_open_box(space, outputs)
    elif kind == "MultiBinary":
        values = [int(next(outputs) > 0) for _ in range(math.prod(space["shape"]))]
    else:
        values = _choices(space, outputs, mask)
    return numpy.array(values, space["dtype"]).reshape(space["shape"])


def mask_in(observation: Any, info: Any) -> Any:
    """Returns the action mask that a step's `info` or its observation holds, or None."""
    for place in (info, observation):
        if isinstance(place, Mapping) and place.get("action_mask") is not None:
            return place["action_mask"]
    return None


def expected_mask(observation: Any, info: Any) -> Any:
    """Returns the mask for a controller that evolved with masks, and warns a caller who seems unaware of them."""
    mask = mask_in(observation, info)
    if mask is None and info is None:
        warnings.warn("This controller evolved with action masks. Call act(observation, info).", stacklevel=3)
    return mask


def role_inputs(team: dict[str, Any], role: int, observation: Any) -> list[float]:
    """Returns the inputs of one of a team's agents. Agents with the same spaces have the same role.

    Where roles differ, zeros pad the observation to the longest, and an input for each role follows.
    """
    roles = team["roles"]
    inputs = to_inputs(roles[role]["observation"], observation)
    if len(roles) == 1:
        return inputs
    return inputs + [0.0] * (team["longest"] - len(inputs)) + _one_hot(role, len(roles))
