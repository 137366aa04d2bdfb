"""Draws figures on a second core, while this process draws others."""

import os
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NoReturn

Drawing = Callable[[], bytes]
LONGEST_SECONDS = 120
"""A forked process is ended after this long, in case it waits for a lock that another thread held at the fork."""


@contextmanager
def drawn_meanwhile(drawings: Sequence[Drawing], workers: int) -> Iterator[list[bytes]]:
    """Gives a list that holds the drawings' results once the block has ended.

    Only a forked process is of help, since a fresh one would first have to import matplotlib. Whatever it does not
    deliver is drawn here, so errors are raised as usual.
    """
    images: list[bytes] = []
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, str(number)) for number in range(len(drawings))]
        with ExitStack() as helper:
            if workers > 1 and sys.platform == "linux":
                with suppress(OSError):  # There is no memory for another process.
                    helper.enter_context(_forked(drawings, files))
            yield images
        for draw, file in zip(drawings, files, strict=True):
            images.append(file.read_bytes() if file.exists() else draw())


@contextmanager
def _forked(drawings: Sequence[Drawing], files: Sequence[Path]) -> Iterator[None]:
    """Draws in a copy of this process. The block's end waits for it, and an error in the block ends it."""
    child = os.fork()
    if child == 0:
        _draw_and_exit(drawings, files)
    try:
        yield
    except BaseException:
        os.kill(child, signal.SIGKILL)
        raise
    finally:
        with suppress(ChildProcessError):  # The program has chosen to ignore its children.
            os.waitpid(child, 0)


def _draw_and_exit(drawings: Sequence[Drawing], files: Sequence[Path]) -> NoReturn:
    try:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(LONGEST_SECONDS)
        for draw, file in zip(drawings, files, strict=True):
            unfinished = file.with_suffix(".part")
            unfinished.write_bytes(draw())
            unfinished.rename(file)
    finally:
        os._exit(0)  # What the program does on its way out is left to the original.
