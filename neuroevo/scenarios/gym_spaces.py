"""Gymnasium's spaces as data, for `gym_values`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from neuroevo.errors import InputError


def space_data(space: Any, is_action: bool) -> dict[str, Any]:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        keys = {"keys": list(space.spaces)} if isinstance(space, spaces.Dict) else {}
        parts = [space_data(space[key], is_action) for key in keys.get("keys", range(len(space)))]
        return {"kind": "Dict" if keys else "Tuple", "parts": parts, **keys}
    array = {"shape": list(space.shape or ()), "dtype": str(space.dtype)}
    if isinstance(space, spaces.Box):
        if is_action and not space.is_bounded():
            raise InputError("its actions have no bounds, so [-1, 1] cannot be mapped onto them.")
        bounds = {"low": space.low.ravel().tolist(), "high": space.high.ravel().tolist()} if is_action else {}
        return {"kind": "Box", **array, **bounds}
    if isinstance(space, spaces.Discrete):
        return {"kind": "Discrete", "start": [int(space.start)], "counts": [int(space.n)]}
    if isinstance(space, spaces.MultiDiscrete):
        return {"kind": "MultiDiscrete", **array, "start": space.start.ravel().tolist(), "counts": space.nvec.ravel().tolist()}
    if isinstance(space, spaces.MultiBinary):
        return {"kind": "MultiBinary", **array}
    if is_action:
        raise InputError(f"actions must be Box, Discrete, MultiDiscrete, MultiBinary, Tuple or Dict, not {space}.")
    if isinstance(space, spaces.Text):
        return {"kind": "Text", "characters": list(space.character_list), "length": space.max_length}
    if isinstance(space, spaces.OneOf):
        return {"kind": "OneOf", "parts": [space_data(one, False) for one in space.spaces], "length": spaces.flatdim(space)}
    raise InputError(f"its observations, {space}, have no fixed length. Give it a wrapper that makes a Box of them.")


def leaves(data: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for part in data.get("parts", ()):
        yield from leaves(part)
    if "parts" not in data:
        yield data


def flattened(space: Any, data: dict[str, Any], observation: Any) -> Any:
    """`to_inputs`, and quick for a Box."""
    from neuroevo.scenarios.gym_values import to_inputs

    return np.asarray(observation, space.dtype).ravel() if data["kind"] == "Box" else to_inputs(data, observation)
