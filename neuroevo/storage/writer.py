"""Saving each generation in the background, while the next one is played."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

from neuroevo.storage.checkpoint import encode
from neuroevo.storage.files import write_atomically
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import SavedController

MOST_UNSAVED = 2


@dataclass(frozen=True)
class Finished:
    """One generation, in values that nothing changes afterwards."""

    history: list[dict[str, Any]]
    timing: dict[str, Any]
    checkpoint: dict[str, Any]
    new_champions: dict[str, SavedController]


class Writer:
    def __init__(self, folder: RunFolder, keep: int | None, keep_every: int | None) -> None:
        self._folder, self._keep, self._keep_every = folder, keep, keep_every
        self._prunable = deque(folder.checkpointed_generations())
        self._thread = ThreadPoolExecutor(1, "neuroevo-writer")
        self._unsaved: deque[Future[None]] = deque()
        self._failed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._thread.shutdown()
        self._wait(0)

    def make_room(self) -> None:
        """Waits while the disk is behind, and raises what an earlier write met."""
        self._wait(MOST_UNSAVED - 1)

    def save(self, generation: Finished) -> None:
        self._unsaved.append(self._thread.submit(self._write, generation))

    def _wait(self, allowed: int) -> None:
        while len(self._unsaved) > allowed:
            self._unsaved.popleft().result()

    def _write(self, finished: Finished) -> None:
        """Rows go first: those beyond the newest checkpoint are dropped on resume, but none can be made up."""
        if self._failed:
            return
        self._failed, folder, generation = True, self._folder, finished.checkpoint["generation"]
        folder.history.append(finished.history)
        folder.timing.append([finished.timing])
        write_atomically(folder.checkpoint(generation), encode(finished.checkpoint))
        for population, champion in finished.new_champions.items():
            champion.write(folder.champion(population))
        self._prune(generation)
        self._failed = False

    def _prune(self, newest: int) -> None:
        if self._keep is None:
            return
        self._prunable.append(newest)
        for generation in [old for old in self._prunable if old <= newest - self._keep]:
            self._prunable.remove(generation)
            if not (self._keep_every and generation % self._keep_every == 0):
                self._folder.checkpoint(generation).unlink(missing_ok=True)
