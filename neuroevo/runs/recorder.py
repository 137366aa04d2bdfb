"""What is kept of each generation."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from neuroevo.config.schema import Config
from neuroevo.runs.best import FINAL_BEST
from neuroevo.runs.repair import in_order
from neuroevo.runs.results import results_of
from neuroevo.runs.rows import history_rows, species_rows, standing_rows, statistics_rows
from neuroevo.search.trainer import Trainer
from neuroevo.stopwatch import Stopwatch
from neuroevo.storage.checkpoint import encode
from neuroevo.storage.events import Events
from neuroevo.storage.files import write_atomically
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.writer import SHARE_OF_TIME, Finished, Result, Writer


def training_seconds(timing: Mapping[str, float]) -> float:
    """The seconds in a row of timing.csv, without those spent on recording the generation."""
    return timing["seconds"] - timing["checkpoint"]


class Recorder:
    def __init__(
        self, folder: RunFolder, header: dict[str, Any], watch: Stopwatch, checkpoint: dict[str, Any] | None
    ) -> None:
        """`header` is what every checkpoint of the run holds, and `checkpoint` the one that it goes on from."""
        self.generations = int(checkpoint["generation"]) + 1 if checkpoint else 0
        self.seconds: float = sum(row["seconds"] for row in folder.timing.read())
        self._folder = folder
        self._header = header
        self._watch = watch
        self._states: dict[str, Any] = dict(checkpoint["populations"]) if checkpoint else {}
        self._results: dict[str, Result] = {}
        self._checkpoint = checkpoint or {}
        self._are_rows_in_order = True

    @contextmanager
    def recording(self, config: Config, share_of_time: float = SHARE_OF_TIME) -> Iterator[None]:
        """Within it, `record` can be called. When it ends, everything is on disk.

        Writing goes on in the background, for about `share_of_time` of the run.
        """
        settings = config.checkpoints
        keep = None if settings.keep == "all" else settings.keep
        events = Events(self._folder) if config.tracking else None
        writer = Writer(self._folder, keep, settings.keep_every, events, share_of_time)
        # Sums on several threads would round differently from one machine to the next.
        with writer as self._writer, threadpool_limits(1, "blas"):
            self._watch.lap()
            yield

    def change_config(self, data: dict[str, Any]) -> None:
        """Makes the coming checkpoints hold these settings. A neat-python script may change its own as it runs."""
        self._header = self._header | {"config": data}

    def record(self, played: Sequence[Trainer]) -> None:
        """Takes the populations that played this generation. One that has stopped keeps its last state."""
        history = []
        statistics = []
        species = []
        # The writer may still hold the last generation's dicts, so these are new ones.
        self._states = dict(self._states)
        self._results = dict(self._results)
        with self._watch("checkpoint"):
            for trainer in played:
                if trainer.generations <= self.generations:
                    self._are_rows_in_order = False
                history += history_rows(trainer)
                statistics += statistics_rows(trainer)
                species += species_rows(trainer)
                self._states[trainer.name] = trainer.state()
                self._results |= results_of(trainer)
            self._writer.make_room()

        timing = self._watch.lap()
        timing["generation"] = self.generations
        checkpoint = self._header | {"generation": self.generations, "history": history, "populations": self._states}
        self._writer.save(Finished(self.generations, history, statistics, species, timing, self._results, checkpoint))
        self._checkpoint = checkpoint
        self.generations += 1
        self.seconds += timing["seconds"]

    def finish(self, trainers: Sequence[Trainer]) -> None:
        """Validates what each population learnt last. Call it after `recording`.

        The champions and the history's last rows show the outcome. The checkpoint's state stays as it was before,
        so that a run that goes on from here is the same as one that never stopped.
        """
        if not self._are_rows_in_order:
            for ledger in (self._folder.history, self._folder.statistics, self._folder.species):
                ledger.rewrite(in_order(ledger.rows_before(self.generations), list(self._states)))
        unfinished = [trainer for trainer in trainers if trainer.selector.has_finalists]
        if not unfinished:
            return
        states = dict(self._states)
        self._watch.lap()
        for trainer in unfinished:
            with threadpool_limits(1, "blas"):  # As for the validations within `recording`.
                trainer.finish()
            states[trainer.name] = states[trainer.name] | {FINAL_BEST: trainer.selector.best.entries}
            write_atomically(self._folder.champion(trainer.name), trainer.selector.best.champion.content())
        self._amend_history(unfinished)
        self._add_to_last_timing(self._watch.lap()["validate"])
        checkpoint = self._checkpoint | {"populations": states}
        write_atomically(self._folder.checkpoint(self.generations - 1), encode(checkpoint))

    def _add_to_last_timing(self, validating: float) -> None:
        for last in self._folder.timing.read()[-1:]:
            longer = {column: last[column] + validating for column in ("seconds", "validate")}
            self._folder.timing.amend([longer | {"generation": int(last["generation"])}], found_by=("generation",))

    def take_back_finish(self, trainers: Sequence[Trainer]) -> None:
        """Gives the history's last rows the values of trainers that have just been restored."""
        unfinished = [trainer for trainer in trainers if trainer.selector.has_finalists]
        if unfinished:
            self._amend_history(unfinished)

    def _amend_history(self, trainers: Sequence[Trainer]) -> None:
        rows = [row for trainer in trainers for row in standing_rows(trainer)]
        self._folder.history.amend(rows, found_by=("generation", "population", "scenario"))
