"""Results as rows of text, for terminals and pages alike."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from neuroevo.training.scoring import Interval


class TextTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def number(value: float | None) -> str:
    if value is None:
        return ""
    formats = ((10, ".3f"), (1000, ".1f"), (1e12, ",.0f"))
    return format(value, next((style for limit, style in formats if abs(value) < limit), ".3g"))


def with_interval(interval: Interval) -> str:
    if math.isinf(interval.low):
        return f"{number(interval.mean)} [no interval]"
    if interval.low == interval.high:
        return f"{number(interval.mean)} [all alike]"
    return f"{number(interval.mean)} [{number(interval.low)}, {number(interval.high)}]"


def lookup_rows(table: Any, observations: Sequence[str], actions: Sequence[str]) -> list[list[object]]:
    """A header and a row per cell, with each level as the range of values that it covers."""

    def covered(edges: Sequence[float], level: int) -> str:
        bounds = [f"from {edges[level - 1]:.4g}"] if 0 < level <= len(edges) else []
        return " ".join(bounds + ([f"below {edges[level]:.4g}"] if level < len(edges) else [])) or "any"

    rows = zip(table.cells, table.actions, strict=True)
    return [[*observations, *actions], *([*map(covered, table.edges, cell), *entry] for cell, entry in rows)]
