"""Saving generations in the background, while the next ones are played.

A resume is exact, so a checkpoint that was never written costs only the time to play its generation again. The
writer therefore takes about a tenth of the time, and skips the checkpoints that newer ones overtake meanwhile.
"""

import threading
import time
from collections import deque
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

from neuroevo.storage.checkpoint import encode
from neuroevo.storage.events import Events
from neuroevo.storage.files import write_atomically
from neuroevo.storage.run_folder import RunFolder

SHARE_OF_TIME, SECONDS_IN_ADVANCE = 0.1, 0.05
MOST_KEPT_WITH_SKIPPING = 10
"""Who keeps more than this wants every generation."""
SMALL_BYTES = 2_000_000
"""Checkpoints up to this size are held in memory, so that a run ends with all of its last ones."""
MOST_WAITING = 2


class Result(Protocol):
    def content(self) -> bytes | str: ...


@dataclass(frozen=True)
class Finished:
    """One generation, in values that nothing changes afterwards."""

    number: int
    history: list[dict[str, Any]]
    statistics: list[dict[str, Any]]
    species: list[dict[str, Any]]
    timing: dict[str, Any]
    results: dict[str, Result]
    """Champions and the like, by their paths within the folder. Only those that are new objects are written."""
    checkpoint: dict[str, Any] | None


class Writer:
    def __init__(
        self, folder: RunFolder, keep: int | None, keep_every: int | None, events: Events | None = None
    ) -> None:
        self._events = events
        self._folder, self._keep, self._keep_every = folder, keep, keep_every
        self._on_disk = set(folder.checkpointed_generations())
        self._results: dict[str, Result] = {}
        self._waiting: list[Finished] = []
        self._recent: deque[Finished] = deque(maxlen=min(keep or 0, MOST_KEPT_WITH_SKIPPING))
        self._due, self._size, self._newest = 0.0, 0, -1
        self._closing = False
        self._failure: BaseException | None = None
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._work, name="neuroevo-writer")

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join()
        if self._events:
            self._events.close()
        if self._failure:
            raise self._failure

    def _is_permanent(self, number: int) -> bool:
        return self._keep is None or bool(self._keep_every and number % self._keep_every == 0)

    def _is_required(self, number: int) -> bool:
        return self._is_permanent(number) or (self._keep or 0) > MOST_KEPT_WITH_SKIPPING

    def make_room(self) -> None:
        """Waits while the disk is behind, and raises what an earlier write met."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._failure or sum(one.checkpoint is not None for one in self._waiting) < MOST_WAITING
            )
        if self._failure:
            raise self._failure

    def save(self, finished: Finished) -> None:
        with self._changed:
            last = self._waiting[-1] if self._waiting else None
            if last and not self._is_required(last.number):
                self._waiting[-1] = replace(last, checkpoint=None, results={})
            self._waiting.append(finished)
            self._recent.append(finished)
            if self._size >= SMALL_BYTES:
                self._recent.clear()
            if last is None or self._is_required(finished.number):
                self._changed.notify_all()

    def _is_ready(self) -> bool:
        required = any(self._is_required(one.number) for one in self._waiting[-MOST_WAITING:])
        return self._closing or required or (bool(self._waiting) and time.monotonic() >= self._due)

    def _work(self) -> None:
        try:
            while batch := self._next_batch():
                start = time.monotonic()
                self._write(batch)
                self._due = max(self._due, start - SECONDS_IN_ADVANCE / SHARE_OF_TIME)
                self._due += (time.monotonic() - start) / SHARE_OF_TIME
            for finished in self._recent:
                if not self._folder.checkpoint(finished.number).exists() and self._size < SMALL_BYTES:
                    self._write_checkpoint(finished)
            self._prune()
        except BaseException as error:
            with self._changed:
                self._failure = error
                self._changed.notify_all()

    def _next_batch(self) -> list[Finished]:
        with self._changed:
            while not self._is_ready():
                self._changed.wait(max(self._due - time.monotonic(), 0) if self._waiting else None)
            batch, self._waiting = self._waiting, []
            self._changed.notify_all()
            return batch

    def _write(self, batch: list[Finished]) -> None:
        """Rows go first: those beyond the newest checkpoint are dropped on resume, but none can be made up."""
        folder = self._folder
        folder.history.append([row for finished in batch for row in finished.history])
        folder.statistics.append([row for finished in batch for row in finished.statistics])
        folder.species.append([row for finished in batch for row in finished.species])
        if self._events:
            self._events.add([row for finished in batch for row in (*finished.history, *finished.statistics)])
        folder.timing.append([finished.timing for finished in batch])
        for finished in batch:
            self._write_checkpoint(finished)
        for name, result in batch[-1].results.items():
            if self._results.get(name) is not result:
                write_atomically(folder.path / name, result.content())
        self._results = batch[-1].results
        self._newest = batch[-1].number
        self._prune()

    def _write_checkpoint(self, finished: Finished) -> None:
        if finished.checkpoint:
            content = encode(finished.checkpoint)
            write_atomically(self._folder.checkpoint(finished.number), content)
            self._size = len(content)
            self._on_disk.add(finished.number)

    def _prune(self) -> None:
        """Any beyond the newest are damaged ones, which this run is about to replace."""
        for number in sorted(number for number in self._on_disk if number <= self._newest)[: -(self._keep or 1)]:
            self._on_disk.remove(number)
            if not self._is_permanent(number):
                self._folder.checkpoint(number).unlink(missing_ok=True)
