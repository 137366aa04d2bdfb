"""Writing a user's file again, row for row, with columns added."""

import csv
import io
from collections.abc import Mapping, Sequence

from neuroevo.errors import InputError
from neuroevo.scenarios.dataset.cells import amount_of
from neuroevo.scenarios.dataset.reading import Sheet

_STARTS_OF_FORMULAS = tuple("=+-@\t\r")


def with_columns(sheet: Sheet, added: Mapping[str, Sequence[str]]) -> bytes:
    """Returns the file's content. `added` has a cell for each of the table's rows, under each new column's name.

    Lines that are no part of the table stay as they are. The others keep their text too, up to their line end.
    """
    file = sheet.file
    has_data = ~sheet.table.empty_rows()
    new_cells = {}
    for index, cells, is_filled in zip(sheet.rows.tolist(), zip(*added.values(), strict=True), has_data, strict=True):
        new_cells[file.records[index].start] = cells if is_filled else [""] * len(added)
    if sheet.header:
        new_cells[sheet.header.start] = list(added)
    width = max(len(record.cells) for record in file.records if record.start in new_cells)

    stray_quotes = set(file.stray_quotes)
    parts = []
    for record in file.records:
        text = "".join(file.lines[record.start : record.stop])
        if record.start in new_cells:
            row = text.rstrip("\r\n")
            line_end = text[len(row) :]
            if record.start + 1 in stray_quotes:  # As it is, it would swallow the new cells and the next rows.
                row = _joined(record.cells, file.separator)
            padding = file.separator * (width - len(record.cells) + 1)
            new = _joined([*map(_as_text, new_cells[record.start]), ""], file.separator).removesuffix(file.separator)
            text = row + padding + new + line_end
        parts.append(text)
    try:
        return "".join(parts).encode(file.encoding)
    except UnicodeError:
        raise InputError(f"{sheet.table.source} is in {file.encoding}, which lacks a letter of a class.") from None


def _joined(cells: Sequence[str], separator: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow(cells)
    return line.getvalue().removesuffix("\r\n")


def _as_text(cell: str) -> str:
    """A class that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{cell}" if cell.startswith(_STARTS_OF_FORMULAS) and not amount_of(cell) else cell
