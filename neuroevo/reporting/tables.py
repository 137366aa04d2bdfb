"""Results as rows of text, for terminals and pages alike."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from neuroevo.search.evaluation import Evaluation, Interval


_LATEX_NAMES = ("backslash", "asciitilde", "asciicircum", "less", "greater", "bar")


class TextTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    """How to read it."""


_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"\\text{name}{{}}" for character, name in zip("\\~^<>|", _LATEX_NAMES, strict=True)},
    **{"[": "{[}", "]": "{]}", "*": "{*}", "\n": " "},
}


def latex(tables: Sequence[TextTable]) -> str:
    """For the package booktabs."""

    def text(cell: str) -> str:
        return re.sub(r"(?<![\w-])-(?=\d)", "$-$", "".join(_LATEX.get(character, character) for character in cell))

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(text, cells)) + r" \\"

    lines = [r"% Needs \usepackage{booktabs}"]
    for table in tables:
        is_number = [any(re.match(r"-?\d", row[index]) for row in table.rows) for index in range(len(table.header))]
        lines += [
            *(r"\begin{table}", r"\centering\small", rf"\caption{{{text(f'{table.title}. {table.note}'.strip())}}}"),
            rf"\begin{{tabular}}{{{''.join('r' if one else 'l' for one in is_number)}}}",
            *(r"\toprule", line(table.header), r"\midrule", *map(line, table.rows), r"\bottomrule"),
            *(r"\end{tabular}", r"\end{table}", ""),
        ]
    return "\n".join(lines)


def success_columns(results: Sequence[Any]) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """Headings and each row's cells, which are empty without a target."""
    if all(one.successes is None for one in results):
        return (), [()] * len(results)
    return ("on target", "episodes to target"), [
        (
            "" if one.successes is None else f"{one.successes} of {len(one.per_seed)}",
            "" if one.successes is None else f"{one.episodes_to_target:,.0f}" if one.successes else "never",
        )
        for one in results
    ]


def score_table(title: str, scores: Mapping[str, Sequence[Evaluation]]) -> TextTable:
    rows = [
        (label * (index == 0), name_of(one), metric, with_interval(interval), f"{one.episodes:,}")
        for label, evaluations in scores.items()
        for index, one in enumerate(evaluations)
        for metric, interval in list(one.metrics.items())[:1]
    ]
    return TextTable(title, ("scenario", "controller", "metric", "mean [95%]", "test episodes"), rows)


def name_of(evaluation: Evaluation) -> str:
    remarks = ["privileged"] * evaluation.privileged
    remarks += [f"overflowed in {evaluation.overflowed} episodes"] if evaluation.overflowed else []
    return evaluation.controller + "".join(f" ({remark})" for remark in remarks)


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
