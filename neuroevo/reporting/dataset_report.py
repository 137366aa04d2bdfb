"""What a run says of a table: how each column was read, and how the champion does beside a plain guess."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from neuroevo.errors import NOTICE
from neuroevo.reporting.tables import TextTable, with_interval
from neuroevo.scenarios.dataset import Dataset

if TYPE_CHECKING:
    from neuroevo.search.evaluation import Evaluation
    from neuroevo.search.problem import Problem

log = logging.getLogger(__name__)
MOST_COLUMNS_LOGGED = 60
MOST_CLASSES_SHOWN = 20
_WIDEST_NAME = 30


def reading_of(dataset: Dataset) -> TextTable:
    account = dataset.rows.account
    title = f"How {Path(dataset.params.file).name} was read"
    note = " ".join([*account.notes, *account.warnings])
    return TextTable(title, ("column", "read as", "details"), account.columns, note)


def announce_tables(problems: Iterable[Problem]) -> None:
    """Logs how each table was read. What may be a mistake is a warning, which programs see too."""
    for problem in problems:
        if isinstance(problem.scenario, Dataset):
            account = problem.scenario.rows.account
            lines = [f"{reading_of(problem.scenario).title}:", *_aligned(account.columns), *account.notes]
            log.log(NOTICE, "%s", "\n  ".join(lines))
            for warning in account.warnings:
                log.warning("%s", warning)


def _aligned(columns: Sequence[tuple[str, str, str]]) -> list[str]:
    """Of a wide table's later columns, only those that are no numbers get a line."""
    shown = [*columns[:MOST_COLUMNS_LOGGED], *(one for one in columns[MOST_COLUMNS_LOGGED:] if one[1] != "number")]
    names = ["".join(letter if letter.isprintable() else " " for letter in name) for name, _, _ in shown]
    name_width = min(max(map(len, names)), _WIDEST_NAME)
    kind_width = max(len(kind) for _, kind, _ in shown)
    lines = [
        f"{name:{name_width}}  {kind:{kind_width}}  {details}".rstrip()
        for name, (_, kind, details) in zip(names, shown, strict=True)
    ]
    if len(shown) < len(columns):
        lines.append(f"The other {len(columns) - len(shown):,} columns are numbers.")
    return lines


def score_details(problem: Problem, evaluations: Sequence[Evaluation]) -> list[TextTable]:
    """Returns a table's metrics and its confusion matrix. `evaluations` are the champion's, and then `idle`'s."""
    if not isinstance(problem.scenario, Dataset):
        return []
    columns = problem.scenario.rows.columns
    champion, idle = evaluations
    guess = f"always '{columns.classes[columns.commonest]}'" if columns.classes else "always the mean"
    rows = [(name, with_interval(one), with_interval(idle.metrics[name])) for name, one in champion.metrics.items()]
    if columns.classes:  # The guess gives no probabilities.
        rows = [(name, ours, "" if name == "log_loss" else theirs) for name, ours, theirs in rows]
    metrics = TextTable(f"{problem.label}, on {champion.episodes:,} test rows", ("metric", "champion", guess), rows)
    return [metrics, *confusion_tables(champion)]


def confusion_tables(evaluation: Evaluation) -> list[TextTable]:
    """Returns the confusion matrix, if there is one. Of many classes, it gives only each one's commonest mistake."""
    confusion = evaluation.confusion
    if not confusion:
        return []
    if len(confusion) <= MOST_CLASSES_SHOWN:
        rows = [(str(actual), *(f"{count:,}" for count in row.values())) for actual, row in confusion.items()]
        return [TextTable("Confusion matrix", ("actual", *(f"predicted {name}" for name in confusion)), rows)]
    rows = []
    for actual, row in confusion.items():
        mistakes = {name: count for name, count in row.items() if count and name != actual}
        commonest = max(mistakes, key=mistakes.__getitem__, default="")
        rows.append((str(actual), f"{sum(row.values()):,}", f"{row[actual]:,}", str(commonest)))
    return [TextTable("Confusion between the classes", ("actual", "rows", "right", "most often taken for"), rows)]
