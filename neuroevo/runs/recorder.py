"""What is kept of each generation."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from neuroevo.algorithms.contract import Archive
from neuroevo.config.experiment import PopulationSpec
from neuroevo.search.hall_of_fame import Entry
from neuroevo.search.trainer import Population
from neuroevo.stopwatch import Stopwatch
from neuroevo.storage.archive import ArchiveFile
from neuroevo.storage.writer import Finished, Result, Writer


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
            species = [row for population in played for row in population.species()]
            self._snapshots = self._snapshots | {population.name: population.snapshot() for population in played}
            self._results = self._results | {
                name: one for population in played for name, one in results_of(population).items()
            }
            own = {"generation": self.generations, "history": history, "populations": self._snapshots}
            self._writer.make_room()
        timing = self._watch.lap()
        timing["generation"] = self.generations
        self._writer.save(
            Finished(self.generations, history, statistics, species, timing, self._results, self._header | own)
        )
        self.generations, self.seconds = self.generations + 1, self.seconds + timing["seconds"]


def results_of(population: Population) -> dict[str, Result]:
    """By their paths within the run's folder."""
    results: dict[str, Result] = {f"champions/{population.name}.json": population.best.champion}
    if archive := population.algorithm.archive():
        evaluator = population.evaluator
        normalisations = list(map(evaluator.normalisation, range(len(evaluator.problems))))
        fields = partial(_archive_fields, archive, population.best.champion, population.spec, normalisations)
        results[f"archives/{population.name}.npz"] = ArchiveFile(fields)
    return results


def _archive_fields(
    archive: Archive, champion: Entry, spec: PopulationSpec, normalisations: list[Any]
) -> dict[str, Any]:
    template = champion.saved.data()
    template["network"] |= {"nodes": [], "links": [], "activations": dict(spec.formulas) or None}
    for binding, normalisation in zip(template["scenarios"].values(), normalisations, strict=True):
        binding["normalisation"] = normalisation
    clipped = {problem.label: problem.scenario.clips_actions for problem in spec.problems}
    return archive._asdict() | {"template": template, "clipped": clipped}
