"""CSV files that grow by a generation at a time."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neuroevo.errors import InputError
from neuroevo.storage.files import append, csv_text, write_atomically

HISTORY_COLUMNS = (
    *("generation", "population", "scenario", "best", "mean", "std", "validation", "headline"),
    *(
        "overall_best",
        "overall_mean",
        "overall_validation",
        "species",
        "nodes",
        "links",
        "invalid",
        "episodes",
        "steps",
    ),
)
TIMING_COLUMNS = ("generation", "seconds", "breed", "pack", "speciate", "evaluate", "validate", "checkpoint")
CHANGE_COLUMNS = ("generation", "key", "old", "new")
TEXT_COLUMNS = ("population", "scenario", "key", "old", "new")


@dataclass(frozen=True)
class Ledger:
    path: Path
    columns: Sequence[str]

    def append(self, rows: Sequence[Mapping[str, Any]]) -> None:
        append(self.path, csv_text([row[column] for column in self.columns] for row in rows))

    def _cells(self, whole_before: int = 0) -> list[list[str]]:
        """The rows under the header.

        A last line without its end is still being written, or was cut off. But if its generation was saved
        whole, an editor has only trimmed the file.
        """
        text = self.path.read_text("utf-8-sig", "replace") if self.path.exists() else ""
        *lines, last = text.split("\n")
        generation, comma, _ = last.partition(",")
        lines += [last] if comma and generation.isdecimal() and int(generation) < whole_before else []
        header, *rows = [row for row in csv.reader(lines) if any(row)] or [list(self.columns)]
        if header != list(self.columns):
            raise InputError(f"{self.path} must start with {','.join(self.columns)}. Was it saved from a spreadsheet?")
        return rows

    def _parse(self, cells: list[str]) -> dict[str, Any]:
        try:
            return {
                key: cell if key in TEXT_COLUMNS else float(cell) for key, cell in zip(self.columns, cells, strict=True)
            }
        except ValueError:
            raise InputError(f"{self.path} has a damaged row: {','.join(cells)[:80]}") from None

    def read(self) -> list[dict[str, Any]]:
        return [self._parse(cells) for cells in self._cells()]

    def keep_before(self, generation: int, source: "Ledger | None" = None) -> None:
        """Rewrites the file with its own rows, or those of `source`, that come before a generation."""
        source = source or self
        rows = [cells for cells in source._cells(generation) if source._parse(cells)["generation"] < generation]
        write_atomically(self.path, csv_text([self.columns, *rows]))
