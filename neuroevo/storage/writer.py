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

SHARE_OF_TIME = 0.1
"""The share of a run's time that the writer may spend on writing."""
SECONDS_SAVED_UP = 0.5
"""An idle writer saves up its share of at most so many seconds, to spend later without a pause."""
MOST_KEPT_WITH_SKIPPING = 10
"""A user who keeps more checkpoints than this wants every generation, so then none is skipped."""
SMALL_BYTES = 2_000_000
"""Checkpoints up to this size are held in memory, so that a run ends with all of its last ones."""
MOST_WAITING = 2
"""The run pauses while this many checkpoints wait to be written."""


class Result(Protocol):
    """Something that a run keeps in a file of its own, such as a champion or an archive."""

    def content(self) -> bytes | str: ...


@dataclass(frozen=True)
class Finished:
    """All that is saved of one generation. Another thread reads these values, so nothing may change them."""

    number: int
    history: list[dict[str, Any]]
    statistics: list[dict[str, Any]]
    species: list[dict[str, Any]]
    timing: dict[str, Any]
    results: dict[str, Result]
    """Champions and the like, by their paths within the folder. Only those that are new objects are written."""
    checkpoint: dict[str, Any] | None


class Writer:
    """A context manager whose thread writes finished generations into a run's folder.

    It keeps the newest `keep` checkpoints, or all if that is None, and also that of every `keep_every`-th generation.
    """

    def __init__(
        self,
        folder: RunFolder,
        keep: int | None,
        keep_every: int | None,
        events: Events | None = None,
        share_of_time: float = SHARE_OF_TIME,
    ) -> None:
        self._share_of_time = share_of_time
        self._events = events
        self._folder = folder
        self._keep = keep
        self._keep_every = keep_every

        self._on_disk = set(folder.checkpointed_generations())
        self._written_results: dict[str, Result] = {}
        self._waiting: list[Finished] = []
        # The last generations, whose skipped checkpoints are written when the run ends.
        self._recent: deque[Finished] = deque(maxlen=min(keep or 0, MOST_KEPT_WITH_SKIPPING))
        self._next_write_time = 0.0
        self._checkpoint_bytes = 0
        self._newest_written = -1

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
        """Whether a generation's checkpoint is never deleted."""
        if self._keep is None:
            return True
        if not self._keep_every:
            return False
        return number % self._keep_every == 0

    def _is_required(self, number: int) -> bool:
        """Whether a generation's checkpoint must not be skipped."""
        return self._is_permanent(number) or (self._keep or 0) > MOST_KEPT_WITH_SKIPPING

    def _has_room(self) -> bool:
        checkpoints = [finished for finished in self._waiting if finished.checkpoint is not None]
        return len(checkpoints) < MOST_WAITING

    def make_room(self) -> None:
        """Waits while too many checkpoints are unwritten. If an earlier write failed, raises its error."""
        with self._changed:
            self._changed.wait_for(lambda: self._failure or self._has_room())
        if self._failure:
            raise self._failure

    def save(self, finished: Finished) -> None:
        """Queues a generation. If the one before still waits and may be skipped, only its rows are kept."""
        with self._changed:
            last = self._waiting[-1] if self._waiting else None
            if last and not self._is_required(last.number):
                self._waiting[-1] = replace(last, checkpoint=None, results={})
            self._waiting.append(finished)
            self._recent.append(finished)
            if self._checkpoint_bytes >= SMALL_BYTES:
                self._recent.clear()
            if last is None or self._is_required(finished.number):
                self._changed.notify_all()

    def _is_ready(self) -> bool:
        """Whether the thread should stop waiting, and take the queued generations."""
        if self._closing:
            return True
        if any(self._is_required(finished.number) for finished in self._waiting[-MOST_WAITING:]):
            return True
        return bool(self._waiting) and time.monotonic() >= self._next_write_time

    def _work(self) -> None:
        """The thread's job: writes batches until the writer is closed. An error is kept for the run's own thread."""
        try:
            while batch := self._next_batch():
                start = time.monotonic()
                self._write(batch)
                self._schedule_next_write(start)
            self._write_skipped_checkpoints()
            self._prune()
        except BaseException as error:
            with self._changed:
                self._failure = error
                self._changed.notify_all()

    def _schedule_next_write(self, start: float) -> None:
        """Puts off the next write so that the one that began at `start` stays within the writer's share of time."""
        earliest = start - SECONDS_SAVED_UP
        duration = time.monotonic() - start
        self._next_write_time = max(self._next_write_time, earliest) + duration / self._share_of_time

    def _write_skipped_checkpoints(self) -> None:
        for finished in self._recent:
            if not self._folder.checkpoint(finished.number).exists() and self._checkpoint_bytes < SMALL_BYTES:
                self._write_checkpoint(finished)

    def _next_batch(self) -> list[Finished]:
        """Waits until it is time to write, and takes the queue. It is empty only once the writer is closing."""
        with self._changed:
            while not self._is_ready():
                seconds_left = max(self._next_write_time - time.monotonic(), 0)
                self._changed.wait(seconds_left if self._waiting else None)
            batch = self._waiting
            self._waiting = []
            self._changed.notify_all()
            return batch

    def _write(self, batch: list[Finished]) -> None:
        # Rows go first: a resume can drop rows beyond the newest checkpoint, but cannot make up missing ones.
        self._append_rows(batch)
        for finished in batch:
            self._write_checkpoint(finished)
        self._write_results(batch[-1].results)
        self._newest_written = batch[-1].number
        self._prune()

    def _append_rows(self, batch: list[Finished]) -> None:
        folder = self._folder
        folder.history.append([row for finished in batch for row in finished.history])
        folder.statistics.append([row for finished in batch for row in finished.statistics])
        folder.species.append([row for finished in batch for row in finished.species])
        if self._events:
            self._events.add([row for finished in batch for row in (*finished.history, *finished.statistics)])
        folder.timing.append([finished.timing for finished in batch])

    def _write_results(self, results: dict[str, Result]) -> None:
        for name, result in results.items():
            if self._written_results.get(name) is not result:
                write_atomically(self._folder.path / name, result.content())
        self._written_results = results

    def _write_checkpoint(self, finished: Finished) -> None:
        if finished.checkpoint:
            content = encode(finished.checkpoint)
            write_atomically(self._folder.checkpoint(finished.number), content)
            self._checkpoint_bytes = len(content)
            self._on_disk.add(finished.number)

    def _prune(self) -> None:
        """Deletes the checkpoints that are neither permanent nor among the newest.

        Files beyond the newest written generation do not count. They are damaged ones that this run will replace.
        """
        numbers = sorted(number for number in self._on_disk if number <= self._newest_written)
        kept = self._keep or 1
        for number in numbers[:-kept]:
            self._on_disk.remove(number)
            if not self._is_permanent(number):
                self._folder.checkpoint(number).unlink(missing_ok=True)
