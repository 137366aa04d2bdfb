"""The files that hold what a population has found: its champion, and its archive if it keeps one."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from neuroevo.algorithms.contract import Archive
from neuroevo.networks.wiring import Wiring
from neuroevo.search.hall_of_fame import Entry
from neuroevo.search.trainer import Trainer
from neuroevo.storage.archive import ArchiveFile
from neuroevo.storage.writer import Result


def results_of(trainer: Trainer) -> dict[str, Result]:
    """The files by their paths within the run's folder."""
    champion = trainer.selector.best.champion
    results: dict[str, Result] = {f"champions/{trainer.name}.json": champion}
    archive = trainer.algorithm.archive()
    if archive:
        # The wirings are taken now, because the file is written while later generations change the parts.
        fields = partial(_archive_fields, trainer, archive, champion, trainer.task.wirings())
        results[f"archives/{trainer.name}.npz"] = ArchiveFile(fields)
    return results


def _archive_fields(trainer: Trainer, archive: Archive, champion: Entry, wirings: Sequence[Wiring]) -> dict[str, Any]:
    """The champion's file serves as the template, into which each member's nodes and links can be put."""
    template = champion.saved.data()
    formulas = dict(trainer.algorithm.setup.formulas)
    template["network"] |= {"nodes": [], "links": [], "activations": formulas or None}
    for binding, wiring in zip(template["scenarios"].values(), wirings, strict=True):
        binding.update(wiring.data())
    clipped = {problem.label: problem.scenario.clips_actions for problem in trainer.task.objective.problems}
    return archive._asdict() | {"template": template, "clipped": clipped}
