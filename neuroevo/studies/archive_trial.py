"""A search's archive as a study keeps it: each member's scores in training, and again on fresh episodes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from neuroevo.algorithms.cells import Cells, CellSettings
from neuroevo.config.building import new_task
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.schema import Config
from neuroevo.engine.engine import Engine
from neuroevo.networks.controller import Controller
from neuroevo.numerics.seeds import Split
from neuroevo.runs.results import archive_file
from neuroevo.search.trainer import Trainer
from neuroevo.storage.archive import StoredArchive
from neuroevo.storage.saved_controller import members_of

MOST_AT_ONCE = 1_000_000
"""The most episodes, and the most genes, of the members that are played together."""


@dataclass(frozen=True)
class ScoredMembers:
    """Each list has an item per member."""

    fitness: list[float]
    behaviours: list[list[float]]


@dataclass(frozen=True)
class ArchiveTrial:
    """The archive of one search, on one scenario and seed."""

    cells: Cells
    training: ScoredMembers
    fresh: ScoredMembers
    """The means over `episodes` test episodes. A member that was culled in them is left out."""
    episodes: int


def has_cells(spec: PopulationSpec) -> bool:
    """Whether a population keeps an archive whose QD score can be compared. A generalist's spans several games."""
    return isinstance(spec.algorithm.params, CellSettings) and not spec.wirings


def archive_of(trainer: Trainer) -> StoredArchive:
    """A rival has no folder, so its archive is taken as a run would have written it."""
    file = archive_file(trainer)
    assert file
    return StoredArchive(Path(trainer.name), **file.fields())


def scored_again(archive: StoredArchive, spec: PopulationSpec, config: Config, engine: Engine) -> ArchiveTrial:
    """Plays every member on the first test episodes: as many as the scenario validates on by default.

    In a noisy game, a member owes its cell and its fitness partly to luck (Flageat and Cully 2023).
    """
    (problem,) = spec.problems
    episodes = min(problem.episodes(Split.TEST), problem.scenario.default_episodes[Split.VALIDATION])
    problem = replace(problem, settings=problem.settings.model_copy(update={"test_episodes": episodes}))
    task = new_task(replace(spec, problems=[problem]), config, engine)

    algorithm = spec.build(config.seed)
    cells = Cells.of(algorithm.params, algorithm.setup)
    fresh = ScoredMembers([], [])
    for numbers, members in _in_groups(archive, problem.label, episodes):
        scores = task.score(members, [f"member {number} of the archive" for number in numbers], Split.TEST)
        behaviours = algorithm.setup.columns("behaviour", cells.names, scores)
        fresh.fitness.extend(scores.fitness[scores.valid].tolist())
        fresh.behaviours.extend(behaviours[scores.valid].tolist())
    training = ScoredMembers(archive.fitness.tolist(), archive.values.tolist())
    return ArchiveTrial(cells, training, fresh, episodes)


def _in_groups(archive: StoredArchive, label: str, episodes: int) -> Iterator[tuple[range, Controller]]:
    """The members' numbers and their networks, in groups that fit in memory."""
    nodes, links = archive.genes.sizes()
    count = len(archive.keys)
    together = max(MOST_AT_ONCE // int(np.max(nodes + links, initial=episodes)), 1)
    for start in range(0, count, together):
        numbers = range(start, min(start + together, count))
        yield numbers, members_of(archive, numbers, label)
