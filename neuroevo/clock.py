"""The clock by which all training is timed. It stands still while code is compiled, or loaded from the cache.

Compiling falls to whichever trial first needs a kernel, so counting it would punish that one.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from time import perf_counter
from typing import Any


class _Pauses:
    """Adds up the time during which any thread has paused the clock."""

    def __init__(self) -> None:
        self.finished_seconds = 0.0
        self.forget_open_ones()

    def forget_open_ones(self) -> None:
        """A forked process has none of the other threads, which would have ended their pauses."""
        self.lock = threading.Lock()
        self._open = 0
        self._since = 0.0

    def begin(self) -> None:
        with self.lock:
            if not self._open:
                self._since = perf_counter()
            self._open += 1

    def end(self) -> None:
        with self.lock:
            if self._open == 1:
                self.finished_seconds += perf_counter() - self._since
            self._open = max(self._open - 1, 0)

    def seconds(self) -> float:
        with self.lock:
            return self.finished_seconds + (perf_counter() - self._since if self._open else 0)


@cache
def _pauses() -> _Pauses:
    """All compiling and loading, ours and numba's, takes numba's lock, which tells its listeners."""
    from numba.core import event

    pauses = _Pauses()

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _event: Any) -> None:
            pauses.begin()

        def on_end(self, _event: Any) -> None:
            pauses.end()

    event.register("numba:compiler_lock", Listener())
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=pauses.forget_open_ones)
    return pauses


def paused_seconds() -> float:
    """How long the clock has stood still in this process."""
    return _pauses().seconds()


def now() -> float:
    """The clock's reading in seconds. Only the difference between two readings has a meaning."""
    paused = paused_seconds()
    return perf_counter() - paused


@contextmanager
def paused() -> Iterator[None]:
    """Stops the clock for a block that waits while another process compiles."""
    _pauses().begin()
    try:
        yield
    finally:
        _pauses().end()


def put_back(seconds: float) -> None:
    """Takes off time that, as it turns out, was spent waiting while another process compiled."""
    pauses = _pauses()
    with pauses.lock:
        pauses.finished_seconds += seconds
