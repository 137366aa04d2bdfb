"""Results as rows of text, for terminals and pages alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from neuroevo.engine.table import Table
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
    return f"{number(interval.mean)} [{number(interval.low)}, {number(interval.high)}]"


def lookup_rows(table: Table, observations: Sequence[str], actions: Sequence[str]) -> list[list[object]]:
    """A header and a row per cell, with each level as the range of values that it covers."""

    def covered(edges: Sequence[float], level: int) -> str:
        bounds = [f"from {edges[level - 1]:.4g}"] if 0 < level <= len(edges) else []
        return " ".join(bounds + ([f"below {edges[level]:.4g}"] if level < len(edges) else [])) or "any"

    rows = zip(table.cells.tolist(), table.actions.tolist(), strict=True)
    return [[*observations, *actions], *([*map(covered, table.edges, cell), *entry] for cell, entry in rows)]
