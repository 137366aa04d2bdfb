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
_FORMULA = re.compile(r"(?!-[\d.]+(e[-+]?\d+)?$) *[-=+@\t\r]")


def write_atomically(path: Path, content: bytes | str) -> None:
    """Afterwards the file is on the disk. Until then any earlier version is untouched."""
    if path.is_char_device() or path.is_fifo():  # Such as /dev/stdout, which must not be replaced.
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return
    path = path.resolve() if path.is_symlink() else path
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}{UNFINISHED}")
    try:
        _write_durably(unfinished, "wb", content)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    if os.name == "posix":  # A rename is durable only once its folder is.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def append(path: Path, text: str) -> None:
    _write_durably(path, "ab", text)


def _write_durably(path: Path, mode: str, content: bytes | str) -> None:
    try:
        with path.open(mode) as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def json_text(data: Any) -> str:
    return json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def refuse_newer(path: Path, version: object, known: int) -> None:
    if isinstance(version, int) and version > known:
        raise InputError(
            f"{path} is in format version {version}, and this release reads up to {known}. Upgrade neuroevo."
        )
