"""The key `info` of a scenario's entry. Importable without Gymnasium."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from neuroevo.settings.model import Settings, added

MOST_INFO_METRICS = 100
TAKEN_NAMES = ("reward", "steps", "nodes", "links", "fitness", "episode", "reset_seed")
"""What scores and their tables already call something else."""


class InfoMetric(Settings):
    """A metric that is read from the `info` of an episode's steps."""

    key: str = Field(min_length=1)
    """Its key in `info`. Dots lead into a dict or an array, as in `episode.r` or `position.0`."""
    take: Literal["last", "sum", "mean", "min", "max"] = "last"
    """How one number is made of the steps that have the key."""
    default: float | None = added()
    """Its value in an episode in which no step has the key. Without one, that is an error."""


def _in_long_form(metrics: Any) -> Any:
    """People also list keys alone, give a metric just its key, or leave out a key that is the metric's name."""
    if isinstance(metrics, str):
        metrics = [metrics]
    if isinstance(metrics, list | tuple) and all(isinstance(key, str) for key in metrics):
        metrics = {re.sub(r"\W", "_", key): key for key in metrics}
    if not isinstance(metrics, Mapping):
        return metrics
    long_form = {}
    for name, metric in metrics.items():
        if metric is None or isinstance(metric, str):
            metric = {"key": metric or name}
        elif isinstance(metric, Mapping):
            metric = {"key": name, **metric}
        long_form[name] = metric
    return long_form


def _well_named(metrics: dict[str, InfoMetric]) -> dict[str, InfoMetric]:
    for name, metric in metrics.items():
        if name in TAKEN_NAMES:
            raise ValueError(f"the name '{name}' is taken. Choose another, as in {{own_{name}: {metric.key}}}")
        if not re.fullmatch(r"\w[\w-]*", name):
            raise ValueError(f"a metric's name holds only letters, digits, _ and -, unlike '{name}'")
    return metrics


InfoMetrics = Annotated[
    dict[str, InfoMetric],
    Field(max_length=MOST_INFO_METRICS),
    BeforeValidator(_in_long_form),
    AfterValidator(_well_named),
]
