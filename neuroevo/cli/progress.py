"""Progress and warnings on stderr."""

import logging
import math
import sys

from neuroevo.cli import interruption
from neuroevo.errors import NOTICE
from neuroevo.reporting import progress


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar replaces stderr to keep its place.
        print(f"{'Note' if record.levelno == NOTICE else 'Warning'}: {record.getMessage()}", file=sys.stderr)


def print_warnings() -> None:
    logger = logging.getLogger("neuroevo")
    if not any(isinstance(handler, _Warnings) for handler in logger.handlers):
        logger.addHandler(_Warnings(NOTICE))
        logger.setLevel(NOTICE)


class Meter(progress.Meter):
    def stage(self, name: str, finished: int, total: int, detail: str = "", most_left: float = math.inf) -> None:
        interruption.check()
        super().stage(name, finished, total, detail, most_left)
