"""What is kept of each generation."""

from collections.abc import Sequence
from typing import Any

from neuroevo.stopwatch import Stopwatch
from neuroevo.storage.writer import Finished, Result, Writer
from neuroevo.training.population import Population


class Recorder:
    def __init__(
        self, header: dict[str, Any], watch: Stopwatch, checkpoint: dict[str, Any] | None, seconds: float
    ) -> None:
        """`header` is what every checkpoint of the run holds, and `seconds` were spent before `checkpoint`."""
        self._header, self._watch, self.seconds = header, watch, seconds
        self.generations = int(checkpoint["generation"]) + 1 if checkpoint else 0
        self._snapshots: dict[str, Any] = dict(checkpoint["populations"]) if checkpoint else {}
        self._results: dict[str, Result] = {}

    def begin(self, writer: Writer) -> None:
        self._writer = writer
        self._watch.lap()

    def record(self, played: Sequence[Population]) -> None:
        """A population that has stopped keeps its last snapshot."""
        with self._watch("checkpoint"):
            history = [row for population in played for row in population.history()]
            statistics = [row for population in played for row in population.statistics()]
            self._snapshots = self._snapshots | {population.name: population.snapshot() for population in played}
            self._results = self._results | {
                name: one for population in played for name, one in results_of(population).items()
            }
            own = {"generation": self.generations, "history": history, "populations": self._snapshots}
            self._writer.make_room()
        timing = self._watch.lap()
        timing["generation"] = self.generations
        self._writer.save(Finished(self.generations, history, statistics, timing, self._results, self._header | own))
        self.generations, self.seconds = self.generations + 1, self.seconds + timing["seconds"]


def results_of(population: Population) -> dict[str, Result]:
    """By their paths within the run's folder."""
    return {f"champions/{population.name}.json": population.best.champion}
