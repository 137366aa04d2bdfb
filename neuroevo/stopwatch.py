"""Where a generation's time goes."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter


class Stopwatch:
    def __init__(self) -> None:
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._lap_start = perf_counter()
        self._phases = [""]

    @contextmanager
    def __call__(self, phase: str) -> Iterator[None]:
        """A phase inside another counts only for itself."""
        self._phases.append(phase)
        start = perf_counter()
        try:
            yield
        finally:
            seconds = perf_counter() - start
            self._seconds[self._phases.pop()] += seconds
            self._seconds[self._phases[-1]] -= seconds

    def lap(self) -> defaultdict[str, float]:
        """The seconds in each phase since the last lap, with the whole under `seconds`."""
        lap, self._seconds, now = self._seconds, defaultdict(float), perf_counter()
        lap["seconds"], self._lap_start = now - self._lap_start, now
        return lap
