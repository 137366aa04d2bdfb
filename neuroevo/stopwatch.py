"""Where a generation's time goes."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter


class Stopwatch:
    def __init__(self) -> None:
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._lap_start = perf_counter()

    @contextmanager
    def __call__(self, phase: str) -> Iterator[None]:
        start = perf_counter()
        yield
        self._seconds[phase] += perf_counter() - start

    def lap(self) -> defaultdict[str, float]:
        """The seconds in each phase since the last lap, with the whole under `seconds`."""
        lap, self._seconds, now = self._seconds, defaultdict(float), perf_counter()
        lap["seconds"], self._lap_start = now - self._lap_start, now
        return lap
