"""Writing files so that a crash or a full disk never leaves half of one."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from neuroevo.errors import InputError

UNFINISHED = ".tmp"
# A spreadsheet reads a cell that starts with one of these signs as a formula, unless it is just a negative number.
_FORMULA = re.compile(r"(?!-[\d.]+(e[-+]?\d+)?$) *[-=+@\t\r]")


def write_atomically(path: Path, content: bytes | str) -> None:
    """Writes a file, which is on the disk when this returns. Until then, any earlier version is untouched."""
    if path.is_char_device() or path.is_fifo():  # Such as /dev/stdout, which must not be replaced.
        path.write_bytes(_as_bytes(content))
        return

    if path.is_symlink():
        path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}{UNFINISHED}")
    try:
        _write_durably(unfinished, "wb", content)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    if os.name == "posix":
        _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    """Flushes a folder to the disk. Only then does a rename within it survive a crash."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _as_bytes(content: bytes | str) -> bytes:
    return content.encode() if isinstance(content, str) else content


def append(path: Path, text: str) -> None:
    _write_durably(path, "ab", text)


def _write_durably(path: Path, mode: str, content: bytes | str) -> None:
    try:
        with path.open(mode) as file:
            file.write(_as_bytes(content))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        # The error of a failed write does not name the file, so the path is added.
        raise OSError(error.errno, error.strerror, str(path)) from None


def json_text(data: Any) -> str:
    return json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """Returns rows as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in rows:
        writer.writerow([_escape_formula(cell) for cell in row])
    return text.getvalue()


def _escape_formula(cell: Any) -> Any:
    if isinstance(cell, str) and _FORMULA.match(cell):
        return f"'{cell}"
    return cell


class NewerFormat(InputError):
    """A file was written by a later release."""


def refuse_newer(path: Path, version: object, known: int) -> None:
    """Raises if a file's format version is newer than the newest that this release knows."""
    if isinstance(version, int) and version > known:
        raise NewerFormat(
            f"{path} is in format version {version}, and this release reads up to {known}. Upgrade neuroevo."
        )
