"""What a run's callback sees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from neuroevo.algorithms.neat_python.conversion import to_genomes
from neuroevo.config.schema import Config
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.search.trainer import Trainer


class GenomeList(Sequence[Any]):
    """A generation as `neat.DefaultGenome`s with their keys and fitness. Each is a copy, made when it is looked at."""

    def __init__(self, networks: Controller, keys: Ints, fitness: Floats) -> None:
        self._networks = networks
        self._keys = keys
        self._fitness = fitness

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[one] for one in chosen]
        network = self._networks.take([chosen]).genomes()
        assert network
        (genome,) = to_genomes(network.genes, [int(self._keys[chosen])])
        genome.fitness = float(self._fitness[chosen])
        return genome


@dataclass(frozen=True)
class Generation:
    """What a run's callback sees. The dicts are by population, and leave out those that have stopped.

    Attributes:
        number: Counts from 0.
        total: The number of generations in all. Under a budget or a time limit it is an estimate.
        seconds: Spent on the run so far, without compiling.
        time_limit: The config's.
        fitness: Every genome's, on the training episodes.
        validation: The champion's fitness on the validation episodes.
        genomes: Every genome, as a `neat.DefaultGenome`.
        metrics: By name, every genome's mean of each metric, and its `nodes` and `links`.
        keys: Every genome's number. An elite keeps its own.
        species: Every genome's species. An algorithm without species and parents is left out.
        parents: Every genome's two parents' keys, the fitter first, or 0 for none.
        statistics: The algorithm's own figures, by name.
        progress: The share of the run that is over, by the nearest of `generations`, `budget` and `time_limit`.
    """

    number: int
    total: int
    seconds: float
    time_limit: float | None
    fitness: dict[str, Floats]
    validation: dict[str, float]
    genomes: dict[str, Sequence[Any]] = field(default_factory=dict, repr=False)
    metrics: dict[str, dict[str, Floats]] = field(default_factory=dict, repr=False)
    keys: dict[str, Ints] = field(default_factory=dict, repr=False)
    species: dict[str, Ints] = field(default_factory=dict, repr=False)
    parents: dict[str, Ints] = field(default_factory=dict, repr=False)
    statistics: dict[str, dict[str, float]] = field(default_factory=dict, repr=False)
    progress: float = 0.0


OnGeneration = Callable[[Generation], bool | None]
"""Return True to stop the run."""


def report(number: int, played: Sequence[Trainer], config: Config, seconds: float) -> Generation:
    done = number + 1
    progress = progress_of(config, done, seconds, played)
    total = max(round(done / progress), done)
    generation = Generation(number, total, seconds, config.time_limit, {}, {}, progress=progress)
    for trainer in played:
        name = trainer.name
        scores = trainer.scores
        told = trainer.told
        generation.fitness[name] = scores.overall.copy()
        generation.validation[name] = trainer.selector.best.champion.score.overall
        generation.genomes[name] = GenomeList(scores.controllers, told.keys, scores.overall)
        generation.metrics[name] = scores.metrics
        generation.keys[name] = told.keys.copy()
        generation.statistics[name] = trainer.statistics()
        if told.genealogy:
            generation.species[name] = told.genealogy.species.copy()
            generation.parents[name] = told.genealogy.parents.copy()
    return generation


def progress_of(config: Config, generations: int, seconds: float, trainers: Sequence[Trainer]) -> float:
    """The share of a run that is over, by whichever of its limits is nearest."""
    shares = [generations / config.generations]
    if config.time_limit:
        shares.append(seconds / config.time_limit)
    if config.budget:
        shares.append(min(config.budget.share(trainer.task.spending.total) for trainer in trainers))
    return min(max(shares), 1.0)
