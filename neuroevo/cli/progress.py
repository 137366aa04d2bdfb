"""Prints progress and warnings on stderr."""

import logging
import sys

from neuroevo.cli import interruption
from neuroevo.errors import NOTICE
from neuroevo.reporting import progress

_SUBJECTS = {
    "engine": "the loop that plays episodes",
    "networks": "the networks",
    "algorithms": "the algorithm",
    "search": "the genealogy",
}


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        kind = "Note" if record.levelno == NOTICE else "Warning"
        # sys.stderr is looked up each time, because a progress bar replaces it to keep its own place on the screen.
        print(f"{kind}: {record.getMessage()}", file=sys.stderr)


class _Compiling(logging.Handler):
    """Says what is being compiled, once for each subject. A record's message is the module of a kernel."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        subject = _subject(record.getMessage())
        if subject not in self._said:
            reassurance = "" if self._said else " Compiled code is kept for later runs."
            print(f"Compiling {subject}.{reassurance}", file=sys.stderr)
            self._said.add(subject)


def _subject(module: str) -> str:
    match module.split("."):
        case ["neuroevo", "scenarios", *_, game, "rules"] | ["neuroevo", "scenarios", *_, game]:
            return f"the game {game.replace('_', '-')}"
        case ["neuroevo", package, *_]:
            return _SUBJECTS.get(package, _SUBJECTS["engine"])
    return "your own code"


def print_warnings() -> None:
    """Sends the package's notes and warnings to stderr from now on, and says there what is being compiled."""
    logger = logging.getLogger("neuroevo")
    if not any(isinstance(handler, _Warnings) for handler in logger.handlers):
        logger.addHandler(_Warnings(NOTICE))
        logger.setLevel(NOTICE)
        compiler = logging.getLogger("neuroevo.numerics.compiler")
        compiler.addHandler(_Compiling())
        compiler.setLevel(logging.INFO)
        compiler.propagate = False


class Meter(progress.Meter):
    """A progress meter that also stops the command if it was interrupted."""

    def show(self, name: str, finished: int, total: int, seconds_left: float, detail: str) -> None:
        interruption.check()
        super().show(name, finished, total, seconds_left, detail)
