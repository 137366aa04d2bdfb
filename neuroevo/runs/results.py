"""The files that hold what a population has found: its champion, and its archive if it keeps one."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from neuroevo.algorithms.contract import Archive
from neuroevo.algorithms.weight_rows import WeightRows
from neuroevo.networks.encodings import Encoding
from neuroevo.networks.genes import Genes, concatenate
from neuroevo.networks.wiring import Wiring
from neuroevo.search.hall_of_fame import Entry
from neuroevo.search.trainer import Trainer
from neuroevo.storage.archive import ArchiveFile
from neuroevo.storage.same_topology import SameTopology
from neuroevo.storage.writer import Result

WEIGHTS_AT_ONCE = 200_000


def results_of(trainer: Trainer) -> dict[str, Result]:
    """The files by their paths within the run's folder."""
    champion = trainer.selector.best.champion
    results: dict[str, Result] = {f"champions/{trainer.name}.json": champion}
    archive = archive_file(trainer)
    if archive:
        results[f"archives/{trainer.name}.npz"] = archive
    return results


def archive_file(trainer: Trainer) -> ArchiveFile | None:
    archive = trainer.algorithm.archive()
    if not archive:
        return None
    # The wirings are taken now, because the file is written while later generations change the parts.
    champion = trainer.selector.best.champion
    return ArchiveFile(partial(_archive_fields, trainer, archive, champion, trainer.task.wirings()))


def _archive_fields(trainer: Trainer, archive: Archive, champion: Entry, wirings: Sequence[Wiring]) -> dict[str, Any]:
    """The champion's file serves as the template, into which each member's nodes and links can be put."""
    template = champion.saved.data()
    formulas = dict(trainer.algorithm.setup.formulas)
    template["network"] |= {"nodes": [], "links": [], "activations": formulas or None}
    for binding, wiring in zip(template["scenarios"].values(), wirings, strict=True):
        binding.update(wiring.data())
    clipped = {problem.label: problem.scenario.clips_actions for problem in trainer.task.objective.problems}
    genes = archive.genes
    stored = _as_genes(genes, trainer.algorithm.encoding) if isinstance(genes, WeightRows) else genes
    return archive._asdict() | {"genes": stored, "template": template, "clipped": clipped}


def _as_genes(weights: WeightRows, encoding: Encoding) -> SameTopology | Genes:
    """The file holds genes, so that a member can be read without the config that says what its weights mean."""
    if not weights.size:
        return concatenate([])
    count = math.ceil(weights.size * weights.dimensions / WEIGHTS_AT_ONCE)
    groups = np.array_split(np.arange(weights.size), min(count, weights.size))
    parts = (encoding.decode(weights.take(group).matrix()).networks().genes for group in groups)
    return SameTopology.of(parts, weights.size)
