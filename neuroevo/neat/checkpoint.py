"""neat-python's `Checkpointer`, whose files are data instead of pickles."""

import logging
import os
import time
from pathlib import Path
from typing import Any

import neat

from neuroevo.compat.checkpoint_file import Saved, restored, write_checkpoint
from neuroevo.neat.population import Population

log = logging.getLogger(__name__)
SECONDS_OF_0_92 = 300
_NOT_GIVEN: Any = object()


class Checkpointer(neat.Checkpointer):
    """A reporter that saves the population, with its species and its config, every so often.

    A file's number is that of the generation that is scored next. With a config that was written for neat-python 0.92,
    it is that of the generation that has ended, as it was then.

    Args:
        generation_interval: Saves once so many generations have passed, unless it is None.
        time_interval_seconds: Saves once so many seconds have passed. By default 300 for 0.92, and otherwise never.
        filename_prefix: What comes before the number in a file's path.
    """

    last_generation_checkpoint: int
    last_time_checkpoint: float

    # These have defaults, since a script's subclass may not call this constructor.
    _has_default_seconds = False
    _has_saved = False
    _warned_of: frozenset[str] = frozenset()

    def __init__(
        self,
        generation_interval: int | None = 100,
        time_interval_seconds: float | None = _NOT_GIVEN,
        filename_prefix: str | os.PathLike[str] = "neat-checkpoint-",
    ) -> None:
        self._has_default_seconds = time_interval_seconds is _NOT_GIVEN
        seconds = None if self._has_default_seconds else time_interval_seconds
        super().__init__(generation_interval, seconds, filename_prefix)

    def end_generation(self, config: Any, population: dict[int, Any], species_set: Any) -> None:
        is_old = getattr(config, "written_for_0_92", False)
        number = self.current_generation if is_old else self.current_generation + 1
        if self._are_generations_up(number, is_old) or self._is_time_up(is_old):
            self.save_checkpoint(config, population, species_set, number)
            self.last_generation_checkpoint = number
            self.last_time_checkpoint = time.time()
            self._has_saved = True

    def _are_generations_up(self, number: int, is_old: bool) -> bool:
        last = self.last_generation_checkpoint
        if is_old and last == 0 and not self._has_saved:
            last = -1  # With 0.92's numbers, generation 0 is one that has passed.
        return self.generation_interval is not None and number - last >= self.generation_interval

    def _is_time_up(self, is_old: bool) -> bool:
        seconds = self.time_interval_seconds
        if seconds is None and is_old and self._has_default_seconds:
            seconds = SECONDS_OF_0_92
        return seconds is not None and time.time() - self.last_time_checkpoint >= seconds

    def save_checkpoint(self, config: Any, population: dict[int, Any], species_set: Any, generation: Any) -> None:
        """Writes a checkpoint now. Attributes that are no data, such as a sprite on a genome, are left out."""
        filename = f"{self.filename_prefix}{generation}"
        print(f"Saving checkpoint to {filename}")
        left_out = write_checkpoint(Path(filename), Saved(config, population, species_set, generation))
        for name, kind in left_out.items():
            if name not in self._warned_of:
                log.warning("Checkpoints leave out `%s`, because they cannot hold %s.", name, kind)
        self._warned_of = self._warned_of.union(left_out)

    @staticmethod
    def restore_checkpoint(filename: str | os.PathLike[str], new_config: Any = None) -> Any:
        """Returns a `Population` that goes on from a checkpoint, with its config or with `new_config`."""
        return restored(Path(filename), Population, new_config)
