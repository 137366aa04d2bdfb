"""Where a generation's time goes."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from neuroevo import clock


class Stopwatch:
    """Adds up the seconds spent in named phases, each timed by `with stopwatch(name):`."""

    def __init__(self) -> None:
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._lap_start = clock.now()
        self._phases = [""]  # The phases that are open, innermost last. "" stands for being in none.

    @contextmanager
    def __call__(self, phase: str) -> Iterator[None]:
        """Times a phase. The time of one inside another is not counted for the outer one too."""
        self._phases.append(phase)
        start = clock.now()
        try:
            yield
        finally:
            seconds = clock.now() - start
            self._seconds[self._phases.pop()] += seconds
            self._seconds[self._phases[-1]] -= seconds

    def lap(self) -> defaultdict[str, float]:
        """Returns the seconds in each phase since the last lap, with the whole under `seconds`."""
        now = clock.now()
        lap = self._seconds
        lap["seconds"] = now - self._lap_start
        self._seconds = defaultdict(float)
        self._lap_start = now
        return lap


class Timer:
    """Adds up the seconds within its `running` blocks, which may be nested. It can be read while it runs."""

    def __init__(self, seconds: float = 0.0) -> None:
        self._earlier = seconds
        self._start: float | None = None

    @property
    def seconds(self) -> float:
        if self._start is None:
            return self._earlier
        return self._earlier + clock.now() - self._start

    @contextmanager
    def running(self) -> Iterator[None]:
        if self._start is not None:
            yield
            return
        self._start = clock.now()
        try:
            yield
        finally:
            self._earlier = self.seconds
            self._start = None
