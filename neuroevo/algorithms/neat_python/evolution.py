"""One population under NEAT, as ask and tell."""

import gc
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from random import Random
from typing import Any

import numpy as np
from neat import InnovationTracker

from neuroevo.algorithms.neat.selection import plan_generation
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat.species import Species, SpeciesSet
from neuroevo.algorithms.neat_python.conversion import to_genes, to_genomes
from neuroevo.algorithms.neat_python.genome import Genome, Link, Node, adopt
from neuroevo.algorithms.neat_python.neat_config import drawing_from, neat_config
from neuroevo.networks.genes import Genes, concatenate
from neuroevo.numerics.arrays import Floats
from neuroevo.stopwatch import Stopwatch

log = logging.getLogger(__name__)


class _Counter:
    """As `itertools.count`, but its position can be read without advancing it."""

    def __init__(self, following: int) -> None:
        self.following = following

    def __next__(self) -> int:
        self.following += 1
        return self.following - 1


@contextmanager
def _no_cycle_collection() -> Iterator[None]:
    """Genomes hold no cycles, and scanning them as they are made takes time that grows faster than they do."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Evolution:
    """`ask` breeds a generation, and `tell` gives it its fitness. A snapshot is taken after `tell`."""

    def __init__(
        self,
        settings: NeatSettings,
        population: int,
        inputs: int,
        outputs: int,
        seed: int,
        watch: Stopwatch | None = None,
    ) -> None:
        self.settings, self.population = settings, population
        self.generation = -1
        self.genes = concatenate([])
        self.fitness: Floats = np.zeros(0)
        self.species = SpeciesSet(settings)
        self._watch = watch or Stopwatch()
        self._rng = Random(seed)
        self._config = neat_config(settings, inputs, outputs, population)
        self._genome_config = self._config.genome_config
        self._genomes: list[Genome] = []
        self._founders: list[Genome] = []
        self._keys = _Counter(1)
        self._node_keys = self._genome_config.node_indexer = _Counter(outputs + settings.num_hidden)
        self._innovations = self._genome_config.innovation_tracker = InnovationTracker()
        adopt(self._genome_config, self._rng)

    @property
    def keys(self) -> list[int]:
        return [genome.key for genome in self._genomes]

    def start_from(self, sources: Sequence[Genes]) -> None:
        """Makes the first generation of these genomes, taken from each source in turn, and mutated copies."""
        groups = [to_genomes(self._renumbered(genes), [0] * genes.size, (Genome, Node, Link)) for genes in sources]
        ranked = [group[rank] for rank in range(max(map(len, groups))) for group in groups if rank < len(group)]
        self._founders = ranked[: self.population]
        for founder in self._founders:
            founder.key = next(self._keys)

    def _renumbered(self, genes: Genes) -> Genes:
        """With new hidden keys and innovation numbers, since another run gave its own to other genes."""
        nodes, links = genes.nodes.copy(), genes.links.copy()
        hidden = np.unique(nodes["key"][nodes["key"] >= self._genome_config.num_outputs])
        for keys in (nodes["key"], links["source"], links["target"]):
            is_hidden = keys >= self._genome_config.num_outputs
            keys[is_hidden] = self._node_keys.following + np.searchsorted(hidden, keys[is_hidden])
        self._node_keys.following += len(hidden)
        links["innovation"] = [
            self._innovations.get_innovation_number(*key) for key in links[["source", "target"]].tolist()
        ]
        return genes._replace(nodes=nodes, links=links)

    def ask(self) -> Genes:
        with self._watch("breed"), drawing_from(self._rng), _no_cycle_collection():
            self._innovations.reset_generation()
            self._genomes = self._bred() if self._genomes else self._first()
        self.generation += 1
        with self._watch("pack"):
            previous, self.genes = self.genes, to_genes(self._genomes)
        with self._watch("speciate"):
            self.species.speciate(previous, self.genes, self.generation)
        return self.genes

    def tell(self, fitness: Floats) -> None:
        """Takes a finite fitness for each genome of the last `ask`. Higher is better."""
        self.fitness = fitness
        for genome, value in zip(self._genomes, fitness.tolist(), strict=True):
            genome.fitness = value

    def _first(self) -> list[Genome]:
        founders, missing = self._founders, self.population - len(self._founders)
        if not founders:
            return [self._new() for _ in range(missing)]
        return founders + [self._child(founders[index % len(founders)]) for index in range(missing)]

    def _bred(self) -> list[Genome]:
        plan = plan_generation(
            self.species, self.fitness, self.population, self.generation, self.settings, self._config
        )
        self.species.species = plan.species
        genomes, choice = [self._genomes[index] for index in plan.elites], self._rng.choice
        if not plan.species:
            log.info(
                "Every species stagnated after generation %d. Starting afresh, beside the elites.",
                self.generation,
            )
            return genomes + [self._new() for _ in range(self.population - len(genomes))]
        for indices, children in zip(plan.parents, plan.children, strict=True):
            parents = [self._genomes[index] for index in indices]
            genomes += [self._child(choice(parents), choice(parents)) for _ in range(children)]
        return genomes

    def _new(self) -> Genome:
        # All first genomes get the same hidden keys. With their own, each would be a species.
        self._genome_config.node_indexer = _Counter(self._genome_config.num_outputs)
        genome = Genome(next(self._keys))
        genome.configure_new(self._genome_config)
        self._genome_config.node_indexer = self._node_keys
        return genome

    def _child(self, parent: Genome, mate: Genome | None = None) -> Genome:
        child = Genome(next(self._keys))
        if mate is None or not self.settings.crossover:
            child.configure_copy(parent, self._genome_config)
        else:
            child.configure_crossover(parent, mate, self._genome_config)
        child.mutate(self._genome_config)
        return child

    def snapshot(self) -> dict[str, Any]:
        """Everything that the next `ask` depends on, as JSON values and arrays that are never changed."""
        _, words, spare_gaussian = self._rng.getstate()
        return {
            **self.genes._asdict(),
            "keys": np.array(self.keys),
            "fitness": self.fitness,
            "membership": self.species.membership,
            "random_words": np.array(words, np.uint32),
            "spare_gaussian": spare_gaussian,
            "generation": self.generation,
            "next_genome": self._keys.following,
            "next_node": self._node_keys.following,
            "last_innovation": self._innovations.global_counter,
            "last_species": self.species.last_key,
            "species": [asdict(species) for species in self.species.species],
            "threshold": self.species.threshold,
            "threshold_setting": self.settings.compatibility_threshold,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.genes, self.generation = genes_in(snapshot), snapshot["generation"]
        with _no_cycle_collection():
            self._genomes = to_genomes(self.genes, snapshot["keys"].tolist(), (Genome, Node, Link))
        self.tell(snapshot["fitness"])
        self._rng.setstate((Random.VERSION, tuple(snapshot["random_words"].tolist()), snapshot["spare_gaussian"]))
        self._keys.following, self._node_keys.following = snapshot["next_genome"], snapshot["next_node"]
        self._innovations.global_counter = snapshot["last_innovation"]
        self.species.last_key, self.species.membership = snapshot["last_species"], snapshot["membership"]
        self.species.species = [Species(**species) for species in snapshot["species"]]
        if self.settings.target_species and snapshot["threshold_setting"] == self.settings.compatibility_threshold:
            self.species.threshold = snapshot["threshold"]


def genes_in(snapshot: dict[str, Any]) -> Genes:
    return Genes(*(snapshot[name] for name in Genes._fields))
