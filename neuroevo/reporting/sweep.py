"""The result of a sweep, and its CSV files and tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from neuroevo.config.dotted import value_text
from neuroevo.reporting.archive_tables import archive_tables, write_archives_csv
from neuroevo.reporting.figures import house_style, save
from neuroevo.reporting.notebook import as_html, data_frame
from neuroevo.reporting.sweep_figure import by_scenario, short_key, sweep_figure, varying_keys
from neuroevo.reporting.tables import TextTable, TextTables, latex, success_columns, with_interval
from neuroevo.storage.files import csv_text, write_atomically
from neuroevo.studies.archive_summary import ArchiveResult
from neuroevo.studies.arms import Arm
from neuroevo.studies.statistics import caution
from neuroevo.studies.sweep import SweepRow
from neuroevo.studies.verdicts import CANNOT_TELL, MOST_SEEDS


@dataclass(frozen=True)
class Sweep:
    """What `sweep` returns.

    Attributes:
        rows: A row for each point, scenario and seed.
        folder: The folder that holds sweep.csv, summary.csv, sweep.tex, sweep.png and sweep.pdf.
        arms: A summary for each point and scenario, with its interval and verdict.
        archives: The QD score and the coverage of each point whose search fills cells.
    """

    rows: list[SweepRow]
    folder: Path
    arms: list[Arm] = field(default_factory=list)
    archives: list[ArchiveResult] = field(default_factory=list)

    def tables(self) -> list[TextTable]:
        """Returns a table for each scenario, and then those of any archives."""
        return TextTables([*map(_table, by_scenario(self.arms)), *archive_tables(self.archives)])

    def to_frame(self) -> Any:
        """Returns the rows of sweep.csv as a pandas DataFrame."""
        return data_frame(_records(self.rows))

    def _repr_html_(self) -> str:
        return as_html(self.tables(), [self.folder / "sweep.png"])


def _records(rows: Sequence[SweepRow]) -> list[dict[str, Any]]:
    """Returns each row as a dict by column. Every scenario's metrics get a column, which is None for the others."""
    metrics = list(dict.fromkeys(metric for row in rows for metric in row.metrics))
    records = []
    for row in rows:
        record = {
            **row.values,
            "scenario": row.scenario,
            "seed": row.seed,
            **{metric: row.metrics.get(metric) for metric in metrics},
            "validation": row.validation,
            "episodes_used": row.episodes,
            "seconds": row.seconds,
        }
        records.append(record)
    return records


def _table(arms: Sequence[Arm]) -> TextTable:
    """Returns one scenario's table, with a row for each point."""
    keys = varying_keys(arms)
    success_headings, success_rows = success_columns(arms)
    has_verdicts = any(arm.verdict for arm in arms)
    has_estimates = any(arm.seeds_to_tell for arm in arms)

    header = [*_key_headings(keys), f"{arms[0].metric} [95%]", *success_headings]
    if has_verdicts:
        header.append("verdict")
    if has_estimates:
        header.append("seeds to tell")
    rows = []
    for arm, success_cells in zip(arms, success_rows, strict=True):
        values = [value_text(arm.values[key]) for key in keys]
        row = [*values, with_interval(arm.score), *success_cells]
        if has_verdicts:
            row.append(arm.verdict)
        if has_estimates:
            row.append(_seeds_to_tell(arm))
        rows.append(tuple(row))
    return TextTable(arms[0].scenario, tuple(header), rows, _note(arms, has_verdicts))


def _seeds_to_tell(arm: Arm) -> str:
    if arm.seeds_to_tell:
        return f"about {arm.seeds_to_tell:,}"
    return f"over {MOST_SEEDS:,}" if arm.verdict == CANNOT_TELL else ""


def _key_headings(keys: Sequence[str]) -> list[str]:
    """Shortens each dotted key to its last word, unless another key ends in the same word."""
    words = [short_key(key) for key in keys]
    return [word if words.count(word) == 1 else key for key, word in zip(keys, words, strict=True)]


def _note(arms: Sequence[Arm], has_verdicts: bool) -> str:
    if not any(arm.curves for arm in arms):
        return "Means on test episodes, with 95% intervals."
    seeds = max(len(arm.per_seed) for arm in arms)
    noun = "seeds" if seeds > 1 else "seed"
    note = f"Means of {seeds} {noun} on test episodes, with 95% bootstrap intervals."
    if has_verdicts:
        note += " Verdicts are against the best on validation, with Holm's correction."
        if any(arm.verdict == CANNOT_TELL for arm in arms) and seeds > 1:
            note += _on_more_seeds(arms)
    return note


def _on_more_seeds(arms: Sequence[Arm]) -> str:
    if any(arm.seeds_to_tell for arm in arms):
        return " Seeds to tell is how many would probably give a verdict, if the gap is what it seems."
    return f" The other gaps seem too small for {MOST_SEEDS:,} seeds on these test episodes."


def caution_for(sweep: Sweep) -> str:
    """Returns a warning if a trained point has too few seeds, and otherwise an empty text."""
    seeds = [len(arm.curves) for arm in sweep.arms if arm.curves]
    return caution(min(seeds)) if seeds else ""


def write_sweep(sweep: Sweep) -> None:
    folder = sweep.folder
    keys = list(sweep.rows[0].values)
    write_atomically(folder / "sweep.csv", _rows_csv(sweep.rows, keys))
    write_atomically(folder / "summary.csv", _summary_csv(sweep.arms, keys))
    write_archives_csv(folder, sweep.archives)
    write_atomically(folder / "sweep.tex", latex(sweep.tables()))
    with house_style():
        figure = sweep_figure(sweep.arms)
        for suffix in (".png", ".pdf"):
            save(figure, folder / f"sweep{suffix}", dpi=150)


def _rows_csv(rows: Sequence[SweepRow], swept_keys: list[str]) -> str:
    records = _records(rows)
    lines: list[list[Any]] = [list(records[0])]
    for record in records:
        lines.append([str(cell) if key in swept_keys else cell for key, cell in record.items()])
    return csv_text(lines)


def _summary_csv(arms: Sequence[Arm], swept_keys: list[str]) -> str:
    last_columns = ["verdict", "successes", "episodes_to_target", "seeds_to_tell"]
    lines: list[list[Any]] = [[*swept_keys, "scenario", "metric", "mean", "low", "high", *last_columns]]
    for arm in arms:
        values = [value_text(value) for value in arm.values.values()]
        score = arm.score.data().values()
        lines.append([*values, arm.scenario, arm.metric, *score, *(getattr(arm, name) for name in last_columns)])
    return csv_text(lines)
