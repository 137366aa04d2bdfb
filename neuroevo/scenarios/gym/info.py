"""Makes an episode's metrics of the rewards and the `info` that its steps return."""

import math
import numbers
from collections.abc import Hashable, Mapping
from statistics import fmean
from typing import Any

import numpy as np

from neuroevo.errors import suggest
from neuroevo.scenarios.gym.settings import InfoMetric

LONGEST_SHOWN_VALUE = 60


def one_number(value: Any, what: str) -> float:
    """Returns a number, or the only item of an array or list. A bool stays one."""
    if isinstance(value, float):
        return float(value)
    array = np.asarray(value)
    if array.size == 1 and isinstance(array.item(), numbers.Real):
        return bool(array.item()) if array.dtype == bool else float(array.item())
    raise TypeError(f"{what} must be one number, not {repr(value)[:LONGEST_SHOWN_VALUE]}")


class InfoLog:
    """The values that some metrics' keys have had in one episode."""

    def __init__(self, metrics: Mapping[str, InfoMetric]) -> None:
        self._metrics = metrics
        self._values: dict[str, list[float]] = {metric.key: [] for metric in metrics.values()}
        self._latest_by_agent: dict[str, dict[Hashable, float]] = {key: {} for key in self._values}
        self._latest_info: Mapping[str, Any] = {}

    def add(self, info: Mapping[str, Any], agent: Hashable = None) -> None:
        self._latest_info = info or self._latest_info
        for key, values in self._values.items():
            found = _look_up(info, key)
            if found is not None:
                value = one_number(found, f"info's '{key}'")
                values.append(value)
                self._latest_by_agent[key][agent] = value

    def metrics(self) -> dict[str, float]:
        return {name: self._taken(metric) for name, metric in self._metrics.items()}

    def so_far(self) -> list[float]:
        """The metrics in the middle of an episode, with NaN for one whose key no step has had yet."""
        return [self._taken(metric) if self._values[metric.key] else math.nan for metric in self._metrics.values()]

    def _taken(self, metric: InfoMetric) -> float:
        values = self._values[metric.key]
        if not values:
            return self._default(metric)
        if metric.take == "last":
            latest = list(self._latest_by_agent[metric.key].values())
            return latest[0] if len(latest) == 1 else fmean(latest)
        if metric.take == "min":
            return np.min(values).item()  # type: ignore[no-any-return]
        if metric.take == "max":
            return np.max(values).item()  # type: ignore[no-any-return]
        # Added in order, as a twin does. How the built-in `sum` rounds depends on Python's version.
        total = float(np.cumsum(values, dtype=float)[-1])
        return total if metric.take == "sum" else total / len(values)

    def _default(self, metric: InfoMetric) -> float:
        if metric.default is None:
            known = suggest(metric.key, map(str, self._latest_info))
            raise ValueError(
                f"no step's info had '{metric.key}'. {known} If only some episodes have it, give the metric a `default`"
            )
        return metric.default


def _look_up(container: Any, key: str) -> Any:
    """Returns what a dotted key leads to, or None. A dict's own key may hold dots too."""
    if isinstance(container, Mapping) and key in container:
        return container[key]
    first, dot, rest = key.partition(".")
    if isinstance(container, Mapping):
        inner = container.get(first)
    elif first.isdecimal() and _has_items(container) and int(first) < len(container):
        inner = container[int(first)]
    else:
        return None
    return _look_up(inner, rest) if dot else inner


def _has_items(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
