"""From a controller's outputs to a value in a Gymnasium action space."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from gymnasium import spaces


def to_action(space: Any, outputs: Sequence[float]) -> Any:
    if isinstance(space, spaces.Discrete):
        return int(space.start) + outputs.index(max(outputs))
    share = (np.reshape(outputs, space.shape) + 1) / 2
    if space.dtype.kind in "iub":
        return _whole_numbers(share, space)
    with np.errstate(over="ignore"):
        span = space.high - space.low
    value = space.low + share * span if np.isfinite(span).all() else (1 - share) * space.low + share * space.high
    return np.asarray(np.clip(value, space.low, space.high), space.dtype)


def _whole_numbers(share: Any, space: Any) -> Any:
    """Each value gets an equal part of the outputs' range. Python's integers hold any bounds exactly."""
    bounds = zip(share.ravel().tolist(), space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
    values = [min(low + int(Fraction(part) * (high - low + 1)), high) for part, low, high in bounds]
    return np.array(values, space.dtype).reshape(space.shape)
