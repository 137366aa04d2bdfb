"""Finding the table within a CSV file: its header, and the rows that hold data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low

import numpy as np

from neuroevo.errors import InputError, suggest
from neuroevo.numerics.arrays import Ints
from neuroevo.scenarios.dataset.asides import asides_in
from neuroevo.scenarios.dataset.cells import amount_of, seconds_of, text_of
from neuroevo.scenarios.dataset.records import FIRST_LINES, MAX_ROWS, CsvFile, Record, read_csv
from neuroevo.scenarios.dataset.table import Cells, Table, counted, name_key, quoted

UNNAMED = "Unnamed: "
"""With a column's index, the name of one that has none. pandas calls it the same."""
_NO_HEADER = "If it has no header, set `header: false`, and name the columns by their numbers from 1."


@dataclass(frozen=True)
class Sheet:
    """A file, and the table within it."""

    file: CsvFile
    table: Table
    header: Record | None
    rows: Ints
    """The index of each of the table's rows among the file's records."""


def read_sheet(path: Path, names: Sequence[str], encoding: str | None = None, header: bool | None = None) -> Sheet:
    """Reads the table whose header holds the most of `names`. Without a header, columns are named 1, 2 and so on.

    A row of bare separators is one of the table's, as it is for pandas.
    """
    file = read_csv(path, encoding, names if header is not False else ())
    notes = [f"Row {line} has a quotation mark that never closes, which counts as text." for line in file.stray_quotes]
    del notes[3:]
    filled = [index for index, record in enumerate(file.records[:FIRST_LINES]) if _filled(record)]
    if len(filled) < (1 if header is False else 2):
        raise InputError(f"{path} needs a header, and rows under it.")
    first_records = [file.records[index] for index in filled]

    if header is False:
        width = median_low(len(record.cells) for record in first_records)
        first_row = next(index for index in filled if len(file.records[index].cells) >= width)
        top = None
        column_names = [str(number) for number in range(1, width + 1)]
        skipped = filled.index(first_row)
    else:
        skipped = _header_index(first_records, names, path, may_lack_one=header is None)
        top = first_records[skipped]
        first_row = filled[skipped] + 1
        column_names = [text_of(cell) or f"{UNNAMED}{index}" for index, cell in enumerate(top.cells)]
    if skipped:
        title = file.lines[first_records[0].start].strip(f"{file.separator}\r\n ")
        notes.append(f"Skipped {counted(skipped, 'row')} above the table, beginning with {quoted(title)}.")

    rows, grid = _grid(file, first_row, len(column_names), path, notes)
    lines = np.array([file.records[index].start + 1 for index in rows], np.int64)
    columns = [Cells(name, values, lines, str(path)) for name, values in zip(column_names, grid.T, strict=True)]
    if top:
        columns = [cells for cells in columns if not cells.name.startswith(UNNAMED) or any(cells.texts)]
    table = Table(str(path), columns, lines, file.separator, notes)
    if header is None:
        _refuse_data_as_header(table, names)

    is_data = np.ones(len(rows), bool)
    for row, what in asides_in(table, has_header=top is not None).items():
        is_data[row] = False
        notes.append(f"Skipped row {lines[row]}, which is {what}.")
    if not is_data.any():
        raise InputError(f"{path} needs a header, and rows under it.")
    return Sheet(file, table.take(is_data), top, rows[is_data])


def _filled(record: Record) -> int:
    return sum(1 for cell in record.cells if cell.strip())


def _header_index(records: list[Record], names: Sequence[str], path: Path, may_lack_one: bool) -> int:
    """The header is the first row that holds the names, unless that is too short and a later one is not.

    A title may be just the name of the predicted column.
    """
    wanted = set(map(name_key, names))
    matches = [len(wanted & set(map(name_key, record.cells))) for record in records]
    usual = median_low(map(_filled, records))
    # The first column may lack a name, since it holds the row numbers that pandas and R write.
    is_full = [_filled(record) + (not record.cells[0].strip()) >= usual for record in records]
    if max(matches) == 0:
        likeliest = records[is_full.index(True)].cells
        advice = suggest(names[0], [text_of(cell)[:40] for cell in likeliest[:50]])
        if may_lack_one and not advice.startswith("Did you mean"):
            advice += f" {_NO_HEADER}"
        raise InputError(f"{path} has no column '{names[0]}'. {advice}")

    holding = [index for index, count in enumerate(matches) if count == max(matches)]
    first_full = is_full.index(True)
    return next((index for index in holding if is_full[index] and index <= max(first_full, holding[0] + 5)), holding[0])


def _grid(file: CsvFile, first_row: int, width: int, path: Path, notes: list[str]) -> tuple[Ints, np.ndarray]:
    """Returns the indices of the records that are rows of the table, and their cells as [row, column]."""
    indices = []
    rows = []
    remarks = []
    short = []
    for index in range(first_row, len(file.records)):
        record = file.records[index]
        cells = record.cells
        if len(cells) != width or width == 1:
            line = file.lines[record.start].strip()
            if not line:
                continue
            if width > 1 and (len(cells) == 1 or (line.startswith("# ") and len(cells) < width)):
                remarks.append(record)
                continue
            if any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{path}, row {record.start + 1} has {len(cells)} cells, and the table has {width} columns. "
                    "Does a cell hold the separator without quotation marks, as decimal commas may?"
                )
            if len(cells) < width and _filled(record):
                short.append(record)
            cells = cells[:width] + [""] * (width - len(cells))
        indices.append(index)
        rows.append(cells)

    if len(rows) > MAX_ROWS:
        raise InputError(f"{path} has more rows than the limit of {MAX_ROWS:,}.")
    if remarks:
        text = quoted(file.lines[remarks[0].start].strip())
        notes.append(f"Skipped {counted(len(remarks), 'line')} of text, such as {text} in row {remarks[0].start + 1}.")
    if short:
        notes.append(f"The last cells of {counted(len(short), 'row')} are absent, as in row {short[0].start + 1}.")
    return np.array(indices, np.int64), np.array(rows, object).reshape(len(rows), width)


def _refuse_data_as_header(table: Table, names: Sequence[str]) -> None:
    """A row of data may happen to hold the wanted name. Then each of its cells is like those below it."""
    counting = [[str(number) for number in range(first, first + len(table.columns))] for first in (0, 1)]
    if table.names in counting or len(table.lines) == 0:
        return
    named = {name_key(name) for name in names}
    wanted = [cells for cells in table.columns if name_key(cells.name) in named]
    if all(map(_is_like_its_cells, wanted)) and 2 * sum(map(_is_like_its_cells, table.columns)) > len(table.columns):
        raise InputError(
            f"{table.source}: the row that holds '{wanted[0].name}' looks like data, and not like names. "
            f"{_NO_HEADER} If it is the header, set `header: true`."
        )


def _is_like_its_cells(cells: Cells) -> bool:
    if amount_of(cells.name) or seconds_of(cells.name, "day-first") is not None:
        return any(map(str.isdecimal, "".join(cells.values[:10])))
    # A header that is repeated further down does not count, and is rare.
    return bool(np.mean(cells.values == cells.name) > 0.05 and np.sum(cells.values == cells.name) > 3)
