"""Progress on stderr: a bar in a terminal, and plain lines elsewhere."""

from __future__ import annotations

import logging
import math
import sys
import time
from datetime import timedelta
from typing import TYPE_CHECKING, Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.table import Column

from neuroevo.cli import interruption
from neuroevo.errors import NOTICE

if TYPE_CHECKING:
    from neuroevo import Generation

SECONDS_BETWEEN_LINES = 2.0


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar replaces stderr to keep its place.
        print(f"{'Note' if record.levelno == NOTICE else 'Warning'}: {record.getMessage()}", file=sys.stderr)


def print_warnings() -> None:
    logger = logging.getLogger("neuroevo")
    if not any(isinstance(handler, _Warnings) for handler in logger.handlers):
        logger.addHandler(_Warnings(NOTICE))
        logger.setLevel(NOTICE)


class Meter:
    def __init__(self) -> None:
        console = Console(stderr=True)
        detail = TextColumn("{task.fields[detail]}", markup=False, table_column=Column(no_wrap=False))
        columns = TextColumn("{task.description}", markup=False), BarColumn(20), MofNCompleteColumn(), detail
        self._bar = Progress(
            *columns, console=console, transient=True, redirect_stdout=False, disable=not sys.stderr.isatty()
        )
        self._task = self._bar.add_task("Starting", total=None, detail="the first use of a game compiles it")
        self._first: tuple[str, int, float] | None = None
        self._last_line = -math.inf

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def generation(self, generation: Generation) -> None:
        champions = "  ".join(f"{name} {fitness:.4g}" for name, fitness in generation.validation.items())
        limit = generation.time_limit - generation.seconds if generation.time_limit else math.inf
        self.stage("Generation", generation.number + 1, generation.total, champions, limit)

    def stage(self, name: str, finished: int, total: int, detail: str = "", most_left: float = math.inf) -> None:
        interruption.check()
        now = time.monotonic()
        if self._first is None or self._first[0] != name or finished < self._first[1]:
            self._first = name, finished, now
        if finished > self._first[1]:
            left = min((now - self._first[2]) / (finished - self._first[1]) * (total - finished), max(most_left, 0))
            detail = f"{timedelta(seconds=round(left))} left  {detail}"
        self._bar.update(self._task, description=name, completed=finished, total=total, detail=detail)
        if self._bar.disable and (finished == total or now - self._last_line >= SECONDS_BETWEEN_LINES):
            print(f"{name} {finished}/{total}  {detail}".rstrip(), file=sys.stderr, flush=True)
            self._last_line = now
