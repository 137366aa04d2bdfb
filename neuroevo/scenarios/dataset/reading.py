"""Reading a table as people save one."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

import pandas as pd

from neuroevo.errors import InputError, suggest
from neuroevo.settings.yaml_file import read_bytes

MAX_BYTES, MAX_ROWS, MAX_COLUMNS = 256 * 1024 * 1024, 1_000_000, 2000
SEPARATORS, LINES_TO_SNIFF = ",;\t|", 50
MISSING = ("", "na", "n/a", "nan", "null", "?", "#n/a")


def read_table(path: Path) -> pd.DataFrame:
    """Every cell as the text that it was, without empty rows. The index holds each row's number in the file."""
    try:
        text = read_bytes(path, MAX_BYTES).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    lines = [line for line in text[:1_000_000].splitlines()[:LINES_TO_SNIFF] if line.strip(f"{SEPARATORS} ")]
    if len(lines) < 2:
        raise InputError(f"{path} needs a header, and rows under it.")
    separator = _separator(lines)
    widths = [len(cells) for cells in csv.reader(lines, delimiter=separator)]
    if widths[0] > MAX_COLUMNS:
        raise InputError(f"{path} has {widths[0]:,} columns, and the limit is {MAX_COLUMNS:,}.")
    try:
        cells = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            header=None,
            names=range(max(widths)),
            index_col=False,
            dtype=str,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            nrows=MAX_ROWS + 2,
        )
    except pd.errors.ParserError as error:
        raise InputError(f"{path} cannot be read as a table: {str(error).rpartition('error: ')[2].strip()}.") from None
    if len(cells) > MAX_ROWS + 1:
        raise InputError(f"{path} has more rows than the limit of {MAX_ROWS:,}.")
    cells.index += 1
    filled = cells.apply(lambda column: column.str.strip() != "")
    return _with_header(cells.loc[filled.any(axis=1), filled.any(axis=0) | _is_named(filled)], path)


def _is_named(filled: pd.DataFrame) -> pd.Series:
    return filled.iloc[int(filled.any(axis=1).to_numpy().argmax())]


def _separator(lines: list[str]) -> str:
    """The one that gives the most lines the same number of cells. A decimal comma never splits the header."""

    def merit(separator: str) -> tuple[int, int]:
        widths = Counter(len(cells) for cells in csv.reader(lines, delimiter=separator) if len(cells) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    return max(SEPARATORS, key=merit)


def _with_header(cells: pd.DataFrame, path: Path) -> pd.DataFrame:
    names = [str(name).strip() for name in cells.iloc[0]]
    if len(names) > 2 and sum(map(bool, names)) == 1:
        raise InputError(f"{path} starts with a title, '{max(names)[:60]}'. Remove the lines above the header.")
    if not all(names[1:]):
        raise InputError(
            f"{path}: column {names.index('', 1) + 1} has no name. Is there a title above the header, "
            "or are there decimal commas in a file that commas separate?"
        )
    for name, count in Counter(map(str.casefold, names)).items():
        if count > 1:
            raise InputError(f"{path} has {count} columns called '{name}'. Does it start with a header?")
    return cells.iloc[1:].set_axis(names, axis=1)


def column_named(table: pd.DataFrame, name: str, path: Path) -> str:
    for column in table.columns:
        if column.casefold() == name.strip().casefold():
            return column
    raise InputError(f"{path} has no column '{name}'. {suggest(name, table.columns)}")


def as_text(cells: pd.Series) -> pd.Series:
    """Stripped, with one spelling of each accent, and nothing for each way of writing a missing value."""
    stripped = cells.str.strip().str.normalize("NFC")
    return stripped.mask(stripped.str.lower().isin(MISSING), "")


def as_numbers(text: pd.Series, path: Path, required: bool = False) -> pd.Series | None:
    """NaN where a value is missing, or None for a column of words. A few words among numbers are a mistake."""
    given = text[text != ""]
    numbers = pd.to_numeric(given, errors="coerce")
    if numbers.isna().any() and given.str.fullmatch(r"[-+]?\d*,?\d+([eE][-+]?\d+)?").all():
        if given.str.fullmatch(r"[-+]?([1-9]\d{0,2},\d{3}|\d{1,3})").all():
            example = next(cell for cell in given if "," in cell)
            raise InputError(
                f"{path}: in column '{text.name}', {example} may have a decimal comma or a thousands separator. "
                "Save the numbers with a decimal point, and nothing between thousands."
            )
        numbers = pd.to_numeric(given.str.replace(",", "."))
    faulty = given[~(numbers.abs() < 1e100)]
    looks_numeric = given.head(1000).str.fullmatch(re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")).mean() > 0.9
    if len(faulty) and (required or looks_numeric):
        fix = "Use a decimal point, and nothing between thousands." if "," in faulty.iloc[0] else "Mend or empty it."
        raise InputError(
            f"{path}, row {faulty.index[0]}: '{faulty.iloc[0]}' in column '{text.name}' is no number. {fix}"
        )
    return None if len(faulty) else numbers.astype(float).reindex(text.index)
