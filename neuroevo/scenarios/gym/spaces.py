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
            raise InputError("its actions have no bounds, so [-1, 1] cannot be mapped onto them.")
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
    """Returns each value's low, high and the span between them, which is 0 where the box's type cannot hold it."""
    low = box.low.ravel()
    high = box.high.ravel()
    with np.errstate(over="ignore"):
        span = np.nan_to_num(high - low, posinf=0) if box.dtype.kind == "f" else np.zeros(len(low))
    return [list(one) for one in zip(low.tolist(), high.tolist(), span.tolist(), strict=True)]
