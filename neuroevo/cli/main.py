"""The entry point: signals, warnings and exit codes."""

import gc
import signal
import sys
from collections.abc import Iterator
from typing import NoReturn

from neuroevo.cli import interruption
from neuroevo.cli.commands import app
from neuroevo.errors import InputError, NeuroevoError

EXIT_FAILURE = 1
EXIT_MISTAKE = 2
EXIT_INTERRUPTED = 130
COLLECTOR_THRESHOLDS = (5000, 10, 50)
"""At Python's own pace, the search for cycles would walk all that the libraries have loaded several times a command."""


def main() -> None:
    """Runs the command, and turns each expected error into a message and an exit code."""
    gc.set_threshold(*COLLECTOR_THRESHOLDS)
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
            _exit_for_os_error(error)
        raise
    finally:
        gc.freeze()  # Otherwise Python, as it exits, searches all that the libraries have loaded for cycles.


def _exit_for_os_error(error: OSError) -> NoReturn:
    is_wrong_path = isinstance(error, IsADirectoryError | NotADirectoryError | FileExistsError | PermissionError)
    code = EXIT_MISTAKE if is_wrong_path else EXIT_FAILURE
    place = f"{error.filename2 or error.filename}: " if error.filename else ""
    _exit(f"Error: {place}{error.strerror or error}.", error, code)


def _notes(error: BaseException | None) -> Iterator[str]:
    """Yields the notes of an exception and of those before it, since typer wraps an interruption in an exit."""
    while error is not None:
        yield from getattr(error, "__notes__", [])
        error = error.__context__


def _exit(message: str, error: BaseException, code: int) -> NoReturn:
    distinct_notes = dict.fromkeys(_notes(error))
    print(message, *distinct_notes, sep="\n", file=sys.stderr)
    sys.exit(code)
