"""Tables written into Markdown pages, between <!-- NAME --> and <!-- /NAME -->."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from neuroevo.reporting.comparison import Comparison
from neuroevo.reporting.tables import number
from neuroevo.studies.sweep import SweepRow

REPORTS = Path("reports")


def markdown(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def filled(page: str, name: str, text: str) -> str:
    page, found = re.subn(
        rf"(?s)(<!-- {name} -->).*?(<!-- /{name} -->)", lambda match: f"{match[1]}\n{text}\n{match[2]}", page
    )
    return page if found else f"{page}\n<!-- {name} -->\n{text}\n<!-- /{name} -->\n"


def publish(report: str, name: str, text: str) -> None:
    page = REPORTS / report / "README.md"
    page.write_text(filled(page.read_text("utf-8") if page.exists() else "", name, text), "utf-8")


def where(rows: Iterable[SweepRow], **values: Any) -> list[SweepRow]:
    """Keys are matched by their last word."""
    return [
        row
        for row in rows
        if {key.rpartition(".")[2]: value for key, value in row.values.items()}.items() >= values.items()
    ]


def spread(values: Sequence[float]) -> str:
    """The median and, of several, the range."""
    return number(median(values)) + (f" ({number(min(values))} to {number(max(values))})" if len(values) > 1 else "")


def headlines(rows: Iterable[SweepRow], metric: str | None = None) -> list[float]:
    return [row.metrics[metric or next(iter(row.metrics))] for row in rows]


def pivot(rows: Sequence[SweepRow], down: str, across: str, metric: str | None = None) -> str:
    """A metric, by default the headline, for each pair of values of two keys, named by their last words."""
    sides = [
        list(
            dict.fromkeys(value for row in rows for key, value in row.values.items() if key.rpartition(".")[2] == word)
        )
        for word in (down, across)
    ]
    cells = [
        [
            f"`{first}`",
            *(spread(headlines(where(rows, **{down: first, across: second}), metric)) for second in sides[1]),
        ]
        for first in sides[0]
    ]
    return markdown([f"{down} \\ {across}", *sides[1]], cells)


def publish_comparison(report: str, name: str, comparison: Comparison) -> None:
    parts = []
    for table in comparison.tables():
        verdict = comparison.verdict(table.title) if table.title in comparison.untaught else ""
        parts += [f"**{table.title}.** {verdict}".strip(), markdown(table.header, table.rows)]
    publish(report, name, "\n\n".join(parts))
