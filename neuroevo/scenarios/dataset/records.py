"""A CSV file as records, each of which remembers its own text, so that the file can be written again as it was."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from neuroevo.errors import InputError
from neuroevo.settings.yaml_file import read_bytes

MAX_BYTES = 256 * 1024 * 1024
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2000
FIRST_LINES = 200
"""The separator and the header are looked for within so many lines."""
SEPARATORS = ",;\t|"
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;]*\s*', re.IGNORECASE)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Record(NamedTuple):
    cells: list[str]
    start: int
    stop: int
    """The indices of its first line, and of the line after its last. A quoted cell may hold line breaks."""


@dataclass(frozen=True)
class CsvFile:
    lines: list[str]
    """Each with its line end."""
    records: list[Record]
    separator: str
    encoding: str
    """The one that writes the same bytes again, with any byte-order mark."""
    stray_quotes: list[int]
    """The numbers of the lines on which a quotation mark opens and never closes, and was taken as text."""


def read_csv(path: Path, encoding: str | None, names: Sequence[str] = ()) -> CsvFile:
    """Reads a file. `names` are those of some of its columns, which help to find the separator."""
    content = read_bytes(path, MAX_BYTES)
    if content.startswith(_WORKBOOKS):
        raise InputError(f"{path} is a workbook or an archive, not text. Save the sheet as CSV.")
    encoding = codecs.lookup(encoding or "utf-8").name
    if encoding in ("utf-8", "utf-8-sig"):
        encoding = "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"
    try:
        text = content.decode(encoding)
    except UnicodeError:
        name = encoding.removesuffix("-sig").upper()
        raise InputError(
            f"{path} is not {name} text. Save it as CSV UTF-8, or give its `encoding`, such as cp1252 or utf-16."
        ) from None

    lines = list(islice(io.StringIO(text, newline=""), MAX_ROWS + FIRST_LINES + 1))
    if len(lines) > MAX_ROWS + FIRST_LINES:
        raise InputError(f"{path} has more rows than the limit of {MAX_ROWS:,}.")
    try:
        separator, width = _layout(lines[:FIRST_LINES], names)
        if width > MAX_COLUMNS:
            raise InputError(f"{path} has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
        records, stray_quotes = _records(lines, separator, width)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}.") from None
    return CsvFile(lines, records, separator, encoding, stray_quotes)


def _split(lines: Iterator[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _cells(line: str, separator: str) -> list[str]:
    """Splits one line alone. A quotation mark that is still open at its end counts as text."""
    *cells, last = next(_split(iter([line.rstrip("\r\n") + "\n"]), separator)) or [""]
    if last.endswith("\n"):
        return [*cells, *f'"{last[:-1]}'.split(separator)]
    return [*cells, last]


def _layout(lines: list[str], names: Sequence[str]) -> tuple[str, int]:
    """Returns the separator, and the usual number of cells in a row."""
    declared = _DECLARED_SEPARATOR.fullmatch(lines[0]) if lines else None
    lines = [line for line in lines if line.strip()]
    wanted = {name.casefold() for name in names}
    is_name_alone = len(wanted) == 1 and bool(lines) and lines[0].strip().strip('"').casefold() in wanted
    if is_name_alone and not any(_merit(lines, separator, wanted).parts_names for separator in SEPARATORS):
        return ";", 1  # It is no title, but the header of a single column. Any commas below it are decimal ones.

    merits = {separator: _merit(lines, separator, wanted) for separator in (declared[1] if declared else SEPARATORS)}
    separator = max(merits, key=merits.__getitem__)
    if not declared and not merits[separator].parts_names:
        by_spaces = _merit(lines, " ", wanted)
        if 2 * merits[separator].lines < len(lines) < 2 * by_spaces.lines and (by_spaces.parts_names or not wanted):
            return " ", by_spaces.width
    return separator, merits[separator].width


class _Merit(NamedTuple):
    """How well a separator suits a file. The earlier a field, the more it counts."""

    parts_names: bool
    """Whether it gives a line, of about the usual width, in which a wanted name is a cell."""
    lines: int
    """How many lines it gives the usual width."""
    is_no_comma: bool
    """Decimal commas can give as many cells as the real separator does."""
    width: int


def _merit(lines: list[str], separator: str, wanted: set[str]) -> _Merit:
    rows = [cells for line in lines if len(cells := _cells(line, separator)) > 1]
    count, width = max(((count, width) for width, count in Counter(map(len, rows)).items()), default=(0, 1))
    parts_names = any(2 * len(cells) > width and wanted & {cell.strip().casefold() for cell in cells} for cells in rows)
    return _Merit(parts_names and count > 1, count, separator != "," if count else separator == ",", width)


def _records(lines: list[str], separator: str, width: int) -> tuple[list[Record], list[int]]:
    records = []
    stray_quotes = []
    start = 0
    while start < len(lines):
        for record in _records_from(start, lines, separator):
            if _swallows_rows(record, lines, separator, width):
                break
            records.append(record)
            start = record.stop
        if start < len(lines):
            stray_quotes.append(start + 1)
            records.append(Record(_cells(lines[start], separator), start, start + 1))
            start += 1
    return records, stray_quotes


def _records_from(first: int, lines: list[str], separator: str) -> Iterator[Record]:
    """Yields records until the file ends, or a quotation mark has made a cell longer than any can be."""
    reader = _split(map(lines.__getitem__, range(first, len(lines))), separator)
    start = first
    try:
        for cells in reader:
            stop = first + reader.line_num
            yield Record(cells, start, stop)
            start = stop
    except csv.Error:
        return


def _swallows_rows(record: Record, lines: list[str], separator: str, width: int) -> bool:
    """Whether a quotation mark has joined lines that are rows of their own, as opposed to quoting a line break."""
    if record.stop == record.start + 1:
        is_open_at_the_end = record.stop == len(lines) and lines[-1].count('"') % 2 == 1
        return is_open_at_the_end and len(record.cells) != len(_cells(lines[-1], separator))
    spanned = lines[record.start : record.stop]
    if "".join(spanned).count('"') % 2 == 1 and record.stop == len(lines):
        return True
    return len(record.cells) != width or all(len(_cells(line, separator)) == width for line in spanned if line.strip())
