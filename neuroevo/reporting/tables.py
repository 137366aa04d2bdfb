"""Results as rows of text, for terminals and pages alike."""

from __future__ import annotations

import html
import math
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from neuroevo.search.evaluation import Evaluation, Interval


class TextTable(NamedTuple):
    """A table of text. `print` lays it out in columns, and a notebook shows it as HTML."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    """A sentence or two on how to read the table."""

    def without_empty_columns(self) -> TextTable:
        if not self.rows:
            return self
        kept = [column for column in range(len(self.header)) if any(row[column] != "" for row in self.rows)]
        header = [self.header[column] for column in kept]
        return self._replace(header=header, rows=[[row[column] for column in kept] for row in self.rows])

    def __str__(self) -> str:
        table = self.without_empty_columns()
        rows = [table.header, *table.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(filter(None, [self.title, *lines, self.note]))

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        """IPython calls this, also for each item of a list."""
        printer.text(str(self))

    def _repr_html_(self) -> str:
        table = self.without_empty_columns()
        caption = f"<caption>{html.escape(self.title)}</caption>"
        header = _html_row(table.header, "th")
        rows = "".join(_html_row(cells, "td") for cells in table.rows)
        note = f"<p>{html.escape(self.note)}</p>" if self.note else ""
        return f"<table>{caption}{header}{rows}</table>{note}"


class TextTables(list[TextTable]):
    """A list of tables, which `print` and notebooks show one under the other."""

    def __str__(self) -> str:
        return "\n\n".join(map(str, self))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self)


def _html_row(cells: Sequence[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"


_LATEX_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\n": " ",
}
_MINUS_SIGN = re.compile(r"(?<![\w-])-(?=\d)")
ROUNDING_ERROR = 1e-12
"""A number smaller than this is shown as 0, which it would have been in exact arithmetic."""
_START_OF_NUMBER = re.compile(r"-?\d")


def latex(tables: Sequence[TextTable]) -> str:
    """Returns tables as LaTeX, for the package booktabs."""
    lines = [r"% Needs \usepackage{booktabs}"]
    for table in map(TextTable.without_empty_columns, tables):
        caption = _latex_text(f"{table.title}. {table.note}".strip())
        alignments = "".join(_alignment(table, column) for column in range(len(table.header)))
        lines += [
            r"\begin{table}",
            r"\centering\small\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{alignments}}}",
            r"\toprule",
            _latex_row(table.header),
            r"\midrule",
            *(_latex_row(row) for row in table.rows),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    return "\n".join(lines)


def _alignment(table: TextTable, column: int) -> str:
    has_numbers = any(_START_OF_NUMBER.match(row[column]) for row in table.rows)
    return "r" if has_numbers else "l"


def _latex_text(text: str) -> str:
    escaped = "".join(_LATEX_ESCAPES.get(character, character) for character in text)
    return _MINUS_SIGN.sub("$-$", escaped)


def _latex_row(cells: Sequence[str]) -> str:
    return " & ".join(_latex_text(cell) for cell in cells) + r" \\"


def success_columns(results: Sequence[Any]) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """Returns the headings, and each result's cells, of the columns about the target. Without one there are none."""
    if all(result.successes is None for result in results):
        return (), [()] * len(results)
    return ("on target", "episodes to target"), [_success_cells(result) for result in results]


def _success_cells(result: Any) -> tuple[str, ...]:
    if result.successes is None:
        return "", ""
    cost = f"{result.episodes_to_target:,.0f}" if result.successes else "never"
    return f"{result.successes} of {len(result.per_seed)}", cost


def score_table(title: str, scores: Mapping[str, Sequence[Evaluation]]) -> TextTable:
    """Returns a row for each evaluation, with its headline metric. A scenario is named only in its first row."""
    rows = []
    for label, evaluations in scores.items():
        for index, evaluation in enumerate(evaluations):
            scenario = label if index == 0 else ""
            headline, interval = next(iter(evaluation.metrics.items()))
            rows.append((scenario, name_of(evaluation), headline, with_interval(interval), f"{evaluation.episodes:,}"))
    return TextTable(title, ("scenario", "controller", "metric", "mean [95%]", "test episodes"), rows)


def name_of(evaluation: Evaluation) -> str:
    """Returns the controller's name, with any remarks in brackets."""
    remarks = []
    if evaluation.privileged:
        remarks.append("privileged")
    if evaluation.overflowed:
        remarks.append(f"overflowed in {evaluation.overflowed} episodes")
    if evaluation.failed:
        remarks.append(f"{evaluation.failed:,} failed and left out")
    return evaluation.controller + "".join(f" ({remark})" for remark in remarks)


def number(value: float | None) -> str:
    """Formats a number, with fewer decimals the larger it is. One that three decimals would show as 0 gets a power."""
    if value is None:
        return ""
    if ROUNDING_ERROR < abs(value) < 0.0005:
        return f"{value:.1e}"
    if abs(value) < 10:
        return f"{value:z.3f}"
    if abs(value) < 1000:
        return f"{value:.1f}"
    if abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value:.3g}"


def with_interval(interval: Interval) -> str:
    if math.isinf(interval.low):
        return f"{number(interval.mean)} [no interval]"
    if interval.low == interval.high:
        return f"{number(interval.mean)} [all alike]"
    return f"{number(interval.mean)} [{number(interval.low)}, {number(interval.high)}]"


def lookup_rows(table: Any, observations: Sequence[str], actions: Sequence[str]) -> list[list[object]]:
    """Returns a lookup table as a header and a row per cell, with each level as the range of values that it covers."""
    rows: list[list[object]] = [[*observations, *actions]]
    for cell, cell_actions in zip(table.cells, table.actions, strict=True):
        ranges = [_range_of_level(edges, level) for edges, level in zip(table.edges, cell, strict=True)]
        rows.append([*ranges, *cell_actions])
    return rows


def _range_of_level(edges: Sequence[float], level: int) -> str:
    bounds = []
    if 0 < level <= len(edges):
        bounds.append(f"from {edges[level - 1]:.4g}")
    if level < len(edges):
        bounds.append(f"below {edges[level]:.4g}")
    return " ".join(bounds) or "any"
