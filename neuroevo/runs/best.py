"""Reading a run's best genomes, their ancestors, its archive and its league."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from neuroevo.algorithms.neat_python.conversion import to_genomes
from neuroevo.errors import InputError, suggest
from neuroevo.runs.migration import upgraded
from neuroevo.search.hall_of_fame import Entry
from neuroevo.search.lineage import line_of
from neuroevo.search.parts import league
from neuroevo.storage.archive import read_archive
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import SavedController

FINAL_BEST = "final_best"
"""In a population's state: the best after the validation that ended the run, if one did. A resume does not read it."""


@dataclass(frozen=True)
class RankedGenome:
    """One of a run's best genomes.

    Attributes:
        rank: 1 for the champion.
        validation: Its fitness on the validation episodes.
        generation: When it was validated.
        key: Its number in the run, or 0 for the mean of a search distribution.
        nodes: Its number of nodes.
        links: Its number of enabled links.
    """

    rank: int
    validation: float
    generation: int
    key: int
    nodes: int
    links: int
    _saved: SavedController = field(repr=False)

    @property
    def genome(self) -> Any:
        """As a `neat.DefaultGenome`."""
        assert self._saved.network
        (genome,) = to_genomes(self._saved.network.genes(), [self.key])
        genome.fitness = self.validation
        return genome

    def save(self, path: str | Path) -> Path:
        """Writes it as a saved controller, which `load`, `evaluate`, `replay` and `export` take."""
        self._saved.write(Path(path))
        return Path(path)


@dataclass(frozen=True)
class Ancestor:
    """One genome in a line of descent.

    Attributes:
        key: Its number in the run.
        generation: When it was born.
        parent: The key of its fitter parent, whose topology it has, or 0 for none.
        mate: The key of its other parent, or 0 for none.
        species: Its species at birth.
        nodes: Its number of nodes.
        links: Its number of enabled links.
        fitness: On its first generation's training episodes.
    """

    key: int
    generation: int
    parent: int
    mate: int
    species: int
    nodes: int
    links: int
    fitness: float


@dataclass(frozen=True)
class Member:
    """One genome of an archive or a front.

    Attributes:
        controller: Its name, `ARCHIVE.npz#NUMBER`, which `evaluate`, `replay`, `export` and `load` take.
        fitness: Its mean on the training episodes that it has played.
        values: Its behaviour or its objectives, by name.
        nodes: Its number of nodes.
        links: Its number of enabled links.
    """

    controller: str
    fitness: float
    values: dict[str, float]
    nodes: int
    links: int


def read_members(folder: RunFolder, population: str | None) -> list[Member]:
    names = sorted(path.stem for path in folder.archive("*").parent.glob("*.npz"))
    if not names:
        raise InputError(f"{folder.path} has no archive. Only cma-mae, map-elites, novelty and nsga2 keep one.")
    if population not in names and (population or len(names) > 1):
        raise InputError(f"Choose one of the archives of {folder.path} with --population: {', '.join(names)}.")
    stored = read_archive(folder.archive(population or names[0]))
    nodes, links = stored.genes.sizes()
    return [
        Member(
            controller=f"{stored.path}#{index}",
            fitness=float(stored.fitness[index]),
            values=dict(zip(stored.names, stored.values[index].tolist(), strict=True)),
            nodes=int(nodes[index]),
            links=int(links[index]),
        )
        for index in range(len(stored.keys))
    ]


def population_state(folder: RunFolder, population: str | None) -> dict[str, Any]:
    checkpoint = folder.newest_checkpoint()
    if not checkpoint:
        raise InputError(f"{folder.path} has not finished a generation yet.")
    states: dict[str, dict[str, Any]] = upgraded(checkpoint)["populations"]
    if population is None and len(states) > 1:
        raise InputError(f"{folder.path} has several populations. Choose one with --population: {', '.join(states)}.")
    if population is not None and population not in states:
        raise InputError(f"{folder.path} has no population '{population}'. {suggest(population, states)}")
    return states[population or next(iter(states))]


def read_best(folder: RunFolder, population: str | None) -> list[RankedGenome]:
    ranked = []
    for rank, entry in enumerate(best_in(population_state(folder, population)), 1):
        network = entry.saved.network
        assert network
        generation = int(entry.saved.origin["generation"])
        links = sum(link.enabled for link in network.links)
        ranked.append(
            RankedGenome(rank, entry.score.overall, generation, entry.key, len(network.nodes), links, entry.saved)
        )
    return ranked


def best_in(state: dict[str, Any]) -> list[Entry]:
    """The entries that validated best, from a population's state in a checkpoint."""
    return [Entry.restored(entry) for entry in state.get(FINAL_BEST, state["best"])]


def read_league(folder: RunFolder, label: str) -> list[league.Member]:
    parts = population_state(folder, label)["task"][label]["parts"]
    return league.members_in(parts[league.League.name])


def read_ancestors(folder: RunFolder, population: str | None, rank: int = 1) -> list[Ancestor]:
    state = population_state(folder, population)
    best = best_in(state)
    if not 1 <= rank <= len(best):
        raise InputError(f"The rank must be from 1 to {len(best)}, not {rank}.")
    line = line_of(state["lineage"], best[rank - 1].key)
    return [Ancestor(*record) for record in line[list(Ancestor.__dataclass_fields__)].tolist()]
