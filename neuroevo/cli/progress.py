"""Prints progress and warnings on stderr."""

import logging
import math
import sys

from neuroevo.cli import interruption
from neuroevo.errors import NOTICE
from neuroevo.reporting import progress


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = "Note" if record.levelno == NOTICE else "Warning"
        # sys.stderr is looked up each time, because a progress bar replaces it to keep its own place on the screen.
        print(f"{kind}: {record.getMessage()}", file=sys.stderr)


def print_warnings() -> None:
    """Sends the package's notes and warnings to stderr from now on."""
    logger = logging.getLogger("neuroevo")
    if not any(isinstance(handler, _Warnings) for handler in logger.handlers):
        logger.addHandler(_Warnings(NOTICE))
        logger.setLevel(NOTICE)


class Meter(progress.Meter):
    """A progress meter that also stops the command if it was interrupted."""

    def stage(self, name: str, finished: int, total: int, detail: str = "", most_left: float = math.inf) -> None:
        interruption.check()
        super().stage(name, finished, total, detail, most_left)
