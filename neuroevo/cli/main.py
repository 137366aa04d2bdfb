"""The entry point: signals, warnings and exit codes."""

import signal
import sys
from collections.abc import Iterator
from typing import NoReturn

from neuroevo.cli import interruption
from neuroevo.cli.commands import app
from neuroevo.errors import InputError, NeuroevoError

EXIT_FAILURE, EXIT_MISTAKE, EXIT_INTERRUPTED = 1, 2, 130


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interruption.handle)
    try:
        app(prog_name="neuroevo")
    except BaseException as error:
        # An interruption can surface as any exception, such as an ImportError from the import that it cut short.
        if interruption.happened:
            _exit("Interrupted.", error, EXIT_INTERRUPTED)
        if isinstance(error, InputError):
            _exit(f"Error: {error}", error, EXIT_MISTAKE)
        if isinstance(error, NeuroevoError):
            _exit(f"Error: {error}", error, EXIT_FAILURE)
        if isinstance(error, MemoryError):
            _exit(
                "Error: the memory ran out. Use a smaller population or network, or fewer episodes.",
                error,
                EXIT_FAILURE,
            )
        if isinstance(error, OSError):
            wrong_path = isinstance(error, IsADirectoryError | NotADirectoryError | FileExistsError | PermissionError)
            place = f"{error.filename2 or error.filename}: " if error.filename else ""
            _exit(
                f"Error: {place}{error.strerror or error}.",
                error,
                EXIT_MISTAKE if wrong_path else EXIT_FAILURE,
            )
        raise


def _notes(error: BaseException | None) -> Iterator[str]:
    """Also those of earlier exceptions, since typer wraps an interruption in an exit."""
    while error is not None:
        yield from getattr(error, "__notes__", [])
        error = error.__context__


def _exit(message: str, error: BaseException, code: int) -> NoReturn:
    print(message, *dict.fromkeys(_notes(error)), sep="\n", file=sys.stderr)
    sys.exit(code)
