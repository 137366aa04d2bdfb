"""Describes Gymnasium's spaces as the plain data that `values` works with."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from neuroevo.errors import InputError


def space_data(space: Any, is_action: bool) -> dict[str, Any]:
    """Returns a space as plain data. Raises InputError if a network cannot observe it, or act in it."""
    if isinstance(space, spaces.Tuple):
        return {"kind": "Tuple", "parts": [space_data(part, is_action) for part in space.spaces]}
    if isinstance(space, spaces.Dict):
        parts = [space_data(part, is_action) for part in space.spaces.values()]
        return {"kind": "Dict", "parts": parts, "keys": list(space.spaces)}
    array = {"shape": list(space.shape or ()), "dtype": str(space.dtype)}
    if isinstance(space, spaces.Box):
        if not is_action:
            return {"kind": "Box", **array}
        if not space.is_bounded():
            return {"kind": "OpenBox", **array, "bounds": _bounds(space), "origins": _origins(space)}
        return {"kind": "Box", **array, "bounds": _bounds(space)}
    if isinstance(space, spaces.Discrete):
        return {"kind": "Discrete", "start": [int(space.start)], "counts": [int(space.n)]}
    if isinstance(space, spaces.MultiDiscrete):
        return {
            "kind": "MultiDiscrete",
            **array,
            "start": space.start.ravel().tolist(),
            "counts": space.nvec.ravel().tolist(),
        }
    if isinstance(space, spaces.MultiBinary):
        return {"kind": "MultiBinary", **array}
    if is_action:
        raise InputError(f"actions must be Box, Discrete, MultiDiscrete, MultiBinary, Tuple or Dict, not {space}.")
    if isinstance(space, spaces.Text):
        return {"kind": "Text", "characters": list(space.character_list), "length": space.max_length}
    if isinstance(space, spaces.OneOf):
        return {
            "kind": "OneOf",
            "parts": [space_data(one, is_action=False) for one in space.spaces],
            "length": spaces.flatdim(space),
        }
    raise InputError(f"its observations, {space}, have no fixed length. Give it a wrapper that makes a Box of them.")


def leaves(data: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yields the spaces within a space that have no parts of their own."""
    if "parts" in data:
        for part in data["parts"]:
            yield from leaves(part)
    else:
        yield data


def _bounds(box: Any) -> list[list[Any]]:
    """Returns each value's low, high and the span between them, which is 0 where the box's type cannot hold it.

    In place of a missing bound stands the limit of the box's type.
    """
    low = np.nan_to_num(box.low.ravel())
    high = np.nan_to_num(box.high.ravel())
    with np.errstate(over="ignore"):
        span = np.nan_to_num(high - low, posinf=0) if box.dtype.kind == "f" else np.zeros(len(low))
    return [list(one) for one in zip(low.tolist(), high.tolist(), span.tolist(), strict=True)]


def _origins(box: Any) -> list[float | None]:
    """Returns what an output of 0 means for each value that lacks a bound, and None for the others.

    Where there is one bound, the output -1 or 1 reaches it, as it would with two.
    """
    origins: list[float | None] = []
    for index, (low, high, _span) in enumerate(_bounds(box)):
        has_low = box.bounded_below.flat[index]
        has_high = box.bounded_above.flat[index]
        if has_low and has_high:
            origins.append(None)
        elif has_low:
            origins.append(low + 1)
        elif has_high:
            origins.append(high - 1)
        else:
            origins.append(0)
    return origins


def widest_bound(space: dict[str, Any]) -> float:
    """Returns the greatest size of any bound that outputs are stretched to, or 0 if there is none."""
    widest = 0
    for leaf in leaves(space):
        for index, (low, high, _span) in enumerate(leaf.get("bounds", ())):
            is_stretched = "origins" not in leaf or leaf["origins"][index] is None
            if is_stretched:
                widest = max(widest, abs(low), abs(high))
    return widest


def has_choices(space: dict[str, Any]) -> bool:
    return any("counts" in leaf for leaf in leaves(space))


def lacks_bounds(space: dict[str, Any]) -> bool:
    return any(leaf["kind"] == "OpenBox" for leaf in leaves(space))
