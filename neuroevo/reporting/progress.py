"""Progress on stderr: a bar in a terminal or a notebook, and plain lines elsewhere."""

from __future__ import annotations

import html
import math
import sys
import time
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple, Self

if TYPE_CHECKING:
    from neuroevo.runs.generation import Generation, OnGeneration


class _StageStart(NamedTuple):
    """The first report of a stage, from which its pace is measured."""

    name: str
    share: float
    time: float


class Meter:
    """Shows progress as a bar in a terminal. Elsewhere it prints a line every few seconds."""

    seconds_between_lines = 2.0

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
        from rich.table import Column

        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=20),
            MofNCompleteColumn(),
            TextColumn("{task.fields[detail]}", markup=False, table_column=Column(no_wrap=False)),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            disable=not sys.stderr.isatty(),
        )
        self._task = self._bar.add_task("Starting", total=None, detail="")
        self._start: _StageStart | None = None
        self._last_line = -math.inf

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def generation(self, generation: Generation) -> None:
        champions = "  ".join(f"{name} {fitness:z.4g}" for name, fitness in generation.validation.items())
        left = self._seconds_left("Generation", generation.progress, generation.seconds)
        if generation.time_limit:
            left = min(left, max(generation.time_limit - generation.seconds, 0))
        self.show("Generation", generation.number + 1, generation.total, left, champions)

    def stage(self, name: str, finished: int, total: int, detail: str = "") -> None:
        """Reports how many of a stage's pieces are finished."""
        self.show(name, finished, total, self._seconds_left(name, finished / total, time.monotonic()), detail)

    def _seconds_left(self, name: str, share: float, now: float) -> float:
        """How long the rest of a stage takes at the pace since its first report. Without a pace, it is infinite."""
        if self._start is None or self._start.name != name or share < self._start.share:
            self._start = _StageStart(name, share, now)
        if share == self._start.share:
            return math.inf
        return (1 - share) * (now - self._start.time) / (share - self._start.share)

    def show(self, name: str, finished: int, total: int, seconds_left: float, detail: str) -> None:
        now = time.monotonic()
        if seconds_left < timedelta.max.total_seconds():
            detail = f"{timedelta(seconds=round(seconds_left))} left  {detail}"
        self._bar.update(self._task, description=name, completed=finished, total=total, detail=detail)
        if self._bar.disable and (finished == total or now - self._last_line >= self.seconds_between_lines):
            self._print(name, finished, total, detail)
            self._last_line = now

    def _print(self, name: str, finished: int, total: int, detail: str) -> None:
        print(f"{name} {finished}/{total}  {detail}".rstrip(), file=sys.stderr, flush=True)


class NotebookMeter(Meter):
    """An HTML bar that is updated in place, which needs no widgets."""

    seconds_between_lines = 0.25

    def __init__(self) -> None:
        super().__init__()
        self._bar.disable = True
        self._shown = sys.modules["IPython"].display.display({"text/html": ""}, raw=True, display_id=True)

    def before(self, callback: OnGeneration | None) -> OnGeneration:
        """Returns a callback that updates the bar, and then calls the user's own."""

        def both(generation: Generation) -> bool | None:
            self.generation(generation)
            return callback(generation) if callback else None

        return both

    def _print(self, name: str, finished: int, total: int, detail: str) -> None:
        text = html.escape(f"{name} {finished}/{total}  {detail}")
        self._shown.update({"text/html": f'<progress value="{finished}" max="{total}"></progress> {text}'}, raw=True)


def notebook_meter() -> AbstractContextManager[NotebookMeter | None]:
    """Returns a context manager that gives a meter inside a notebook, and None elsewhere."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return NotebookMeter() if hasattr(shell, "kernel") else nullcontext()
