"""CSV files that grow by a generation at a time."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neuroevo.errors import InputError
from neuroevo.storage.files import append, csv_text, write_atomically

HISTORY_COLUMNS = (
    "generation",
    "population",
    "scenario",
    "best",
    "mean",
    "std",
    "validation",
    "headline",
    "overall_best",
    "overall_mean",
    "overall_validation",
    "species",
    "nodes",
    "links",
    "invalid",
    "episodes",
    "steps",
)
TIMING_COLUMNS = ("generation", "seconds", "breed", "pack", "speciate", "evaluate", "validate", "checkpoint")
CHANGE_COLUMNS = ("generation", "key", "old", "new")
STATISTICS_COLUMNS = ("generation", "population", "name", "value")
SPECIES_COLUMNS = ("generation", "population", "sizes")
TEXT_COLUMNS = ("sizes", "population", "scenario", "name", "key", "old", "new")


@dataclass(frozen=True)
class Ledger:
    """One of a run's CSV files. Its first column is the generation."""

    path: Path
    columns: Sequence[str]

    def append(self, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            append(self.path, csv_text([row[column] for column in self.columns] for row in rows))

    def _cells(self, whole_before: int = 0) -> list[list[str]]:
        """Returns the rows under the header, as text.

        A last line without a newline is left out: it is still being written, or was cut off. The exception is a
        complete row of a generation before `whole_before`. That was saved whole, so an editor has trimmed the file.
        """
        text = self.path.read_text("utf-8-sig", errors="replace") if self.path.exists() else ""
        *lines, unended_line = text.split("\n")
        if self._is_complete_row(unended_line, before=whole_before):
            lines.append(unended_line)

        try:
            table = [row for row in csv.reader(lines) if any(row)]
        except csv.Error as error:
            raise InputError(f"{self.path} is damaged ({error}).") from None
        if not table:
            return []
        header, *rows = table
        if header != list(self.columns):
            raise InputError(f"{self.path} must start with {','.join(self.columns)}. Was it saved from a spreadsheet?")
        return rows

    def _is_complete_row(self, line: str, before: int) -> bool:
        """Whether a line has every cell, all valid, and belongs to a generation before the given one."""
        cells = next(csv.reader([line]), [])
        if len(cells) != len(self.columns) or not cells[0].isdecimal() or int(cells[0]) >= before:
            return False
        try:
            self._parse(cells)
        except InputError:
            return False
        return True

    def _parse(self, cells: list[str]) -> dict[str, Any]:
        try:
            pairs = zip(self.columns, cells, strict=True)
            row: dict[str, Any] = {column: cell if column in TEXT_COLUMNS else float(cell) for column, cell in pairs}
            int(row["generation"])  # Other numbers may be nan or infinite.
            return row
        except (ValueError, OverflowError):
            raise InputError(f"{self.path} has a damaged row: {','.join(cells)[:80]}") from None

    def read(self) -> list[dict[str, Any]]:
        return [self._parse(cells) for cells in self._cells()]

    def rows_before(self, generation: int) -> list[list[str]]:
        rows = self._cells(whole_before=generation)
        return [cells for cells in rows if self._parse(cells)["generation"] < generation]

    def ends_whole(self) -> bool:
        """Whether a row can be appended without running into an unfinished line."""
        return not self.path.exists() or self.path.read_bytes().endswith(b"\n")

    def amend(self, changes: Sequence[Mapping[str, Any]], found_by: Sequence[str]) -> None:
        """Puts each change's values into the row that agrees with it in the columns `found_by`."""
        wanted = {tuple(str(change[column]) for column in found_by): change for change in changes}
        rows = []
        for cells in self._cells():
            row = dict(zip(self.columns, cells, strict=True))
            row |= wanted.get(tuple(row[column] for column in found_by), {})
            rows.append(list(row.values()))
        self.rewrite(rows)

    def rewrite(self, rows: Sequence[Sequence[Any]]) -> None:
        write_atomically(self.path, csv_text([self.columns, *rows]))
