"""A study's archives as tables and as archives.csv."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

from neuroevo.reporting.tables import TextTable, number, with_interval
from neuroevo.storage.files import csv_text, write_atomically
from neuroevo.studies.archive_summary import ArchiveResult

INTERVALS = ("qd_score", "coverage")


def archive_tables(results: Sequence[ArchiveResult]) -> list[TextTable]:
    """Returns a table for each group of results that can be compared."""
    return [_table(list(group)) for _, group in groupby(results, key=lambda result: result.group)]


def _table(results: Sequence[ArchiveResult]) -> TextTable:
    header = ["method", "QD score [95%]", "by score", "coverage [95%]", "by coverage"]
    rows = [
        [_name(one), with_interval(one.qd_score), one.qd_verdict, with_interval(one.coverage), one.coverage_verdict]
        for one in results
    ]
    in_training = [(number(one.training_qd_score), number(one.training_coverage)) for one in results]
    if in_training != [(number(one.qd_score.mean), number(one.coverage.mean)) for one in results]:
        header += ["score in training", "coverage in training"]
        for row, figures in zip(rows, in_training, strict=True):
            row.extend(figures)
    first = results[0]
    cells = f"{first.cells:,} cells over {', '.join(first.behaviours)}"
    title = f"{first.scenario}: archives of {cells}, with fitness counted from {number(first.offset)}"
    return TextTable(title, header, rows, _note(results))


def _name(result: ArchiveResult) -> str:
    return f"{result.method} (other cells)" if result.had_other_cells else result.method


def _note(results: Sequence[ArchiveResult]) -> str:
    episodes = "one test episode" if results[0].episodes == 1 else f"{results[0].episodes:,} test episodes"
    note = (
        f"Every member played {episodes}, and each archive was built anew from those scores. "
        "The QD score sums the best fitness of each cell. Intervals are over the seeds."
    )
    if any(one.had_other_cells for one in results):
        note += " A search that had other cells is measured on these all the same."
    return note


def archive_data(result: ArchiveResult) -> dict[str, Any]:
    """Returns a result as results.json holds it."""
    return asdict(result) | {name: getattr(result, name).data() for name in INTERVALS}


def write_archives_csv(folder: Path, results: Sequence[ArchiveResult]) -> None:
    """A study without archives has no such file, even if an earlier one in the same folder had."""
    path = folder / "archives.csv"
    if not results:
        path.unlink(missing_ok=True)
        return
    records = [_flat(result) for result in results]
    write_atomically(path, csv_text([list(records[0]), *(list(record.values()) for record in records)]))


def _flat(result: ArchiveResult) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in archive_data(result).items():
        if key in INTERVALS:
            record |= {key: value["mean"], f"{key}_low": value["low"], f"{key}_high": value["high"]}
        elif key == "behaviours":
            record[key] = " ".join(value)
        elif key != "per_seed":
            record[key] = value
    return record
