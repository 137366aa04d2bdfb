"""The run folder of a script that has not asked for one, and which it therefore must never stop."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from neuroevo.compat.population_folder import FolderChanged, Outcome, PopulationFolder
from neuroevo.compat.population_state import ScriptObjects

log = logging.getLogger(__name__)


class OptionalFolder:
    """Stands in for a `PopulationFolder`. It makes one on first use, and gives it up with a warning if that fails."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._folder: PopulationFolder | None = None
        self._path: Path | None = None
        self._has_tried = False

    def location(self, objects: ScriptObjects) -> Path | None:
        if not self._has_tried:
            self._has_tried = True
            with self._giving_up_on_failure():
                self._folder = PopulationFolder.start(None, objects.config_in_force(), self._seed)
                self._path = self._folder.path
        return self._path

    def timing(self, phase: str) -> AbstractContextManager[None]:
        return self._folder.timing(phase) if self._folder else nullcontext()

    def hold(self, objects: ScriptObjects, function: Callable[..., Any]) -> None:
        self.location(objects)
        if self._folder:
            with self._giving_up_on_failure():
                self._folder.hold(objects, function)

    def add(self, objects: ScriptObjects, outcome: Outcome) -> None:
        if self._folder:
            with self._giving_up_on_failure():
                self._folder.add(objects, outcome)

    def release(self) -> None:
        if self._folder:
            with self._giving_up_on_failure():
                self._folder.release()

    @contextmanager
    def _giving_up_on_failure(self) -> Iterator[None]:
        try:
            yield
        except FolderChanged:
            raise
        except Exception as error:  # A script can put anything at all into its genomes and its config.
            if self._folder:
                log.warning("The script goes on, but %s gets no more generations. %s", self._folder.path, error)
                with suppress(OSError):
                    self._folder.release()
            else:
                log.warning("The script runs without a run folder. %s", error)
            self._folder = None
