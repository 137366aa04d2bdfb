"""CSV files that grow by a generation at a time."""

import csv
from collections.abc import Mapping, Sequence
from contextlib import suppress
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
STATISTICS_COLUMNS = ("generation", "population", "name", "value")
SPECIES_COLUMNS = ("generation", "population", "sizes")
TEXT_COLUMNS = ("sizes", "population", "scenario", "name", "key", "old", "new")


@dataclass(frozen=True)
class Ledger:
    path: Path
    columns: Sequence[str]

    def append(self, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            append(self.path, csv_text([row[column] for column in self.columns] for row in rows))

    def _cells(self, whole_before: int = 0) -> list[list[str]]:
        """The rows under the header.

        A last line without its end is still being written, or was cut off. But if its generation was saved
        whole and it has all its cells, an editor may only have trimmed the file.
        """
        text = self.path.read_text("utf-8-sig", "replace") if self.path.exists() else ""
        *lines, last = text.split("\n")
        cells = next(csv.reader([last]), [])
        if len(cells) == len(self.columns) and cells[0].isdecimal() and int(cells[0]) < whole_before:
            with suppress(InputError):
                lines += [last] if self._parse(cells) else []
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

    def rows_before(self, generation: int) -> list[list[str]]:
        return [cells for cells in self._cells(generation) if self._parse(cells)["generation"] < generation]

    def ends_whole(self) -> bool:
        return not self.path.exists() or self.path.read_bytes().endswith(b"\n")

    def rewrite(self, rows: Sequence[Sequence[Any]]) -> None:
        write_atomically(self.path, csv_text([self.columns, *rows]))
