"""Where a generation's time goes."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter


class Stopwatch:
    """Adds up the seconds spent in named phases, each timed by `with stopwatch(name):`."""

    def __init__(self) -> None:
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._lap_start = perf_counter()
        self._phases = [""]  # The phases that are open, innermost last. "" stands for being in none.

    @contextmanager
    def __call__(self, phase: str) -> Iterator[None]:
        """Times a phase. The time of one inside another is not counted for the outer one too."""
        self._phases.append(phase)
        start = perf_counter()
        try:
            yield
        finally:
            seconds = perf_counter() - start
            self._seconds[self._phases.pop()] += seconds
            self._seconds[self._phases[-1]] -= seconds

    def lap(self) -> defaultdict[str, float]:
        """Returns the seconds in each phase since the last lap, with the whole under `seconds`."""
        now = perf_counter()
        lap = self._seconds
        lap["seconds"] = now - self._lap_start
        self._seconds = defaultdict(float)
        self._lap_start = now
        return lap
