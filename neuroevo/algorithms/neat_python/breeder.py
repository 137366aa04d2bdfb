"""NEAT with neat-python's own mutation and crossover, on its own objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from random import Random
from typing import Any

import numpy as np

from neuroevo.algorithms.contract import Setup
from neuroevo.algorithms.neat.algorithm import Neat
from neuroevo.algorithms.neat.breeder import Breeder, Plan
from neuroevo.algorithms.neat.keys import ALL_KEYS
from neuroevo.algorithms.neat.markings import Markings
from neuroevo.algorithms.neat.variation import NO_MATE
from neuroevo.algorithms.neat_python.conversion import to_genes, to_genomes
from neuroevo.algorithms.neat_python.genome import Genome, Link, Node, adopt
from neuroevo.algorithms.neat_python.neat_config import drawing_from, mutable_config
from neuroevo.networks.genes import Genes
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.numerics.seeds import derive_seed

UNUSED_KEY = 0
"""The key of every genome object here. The algorithm keeps the real ones."""


@contextmanager
def no_cycle_collection() -> Iterator[None]:
    """Pauses the garbage collector. Genomes hold no cycles, and it would scan them again and again as they are made."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def breeding_generator(population: str, seed: int) -> Random:
    """The generator from which a population of this name is bred."""
    return Random(derive_seed("evolution", population, seed))


def random_state(state: tuple[Any, ...]) -> dict[str, Any]:
    """What `Random.getstate` returns, as a checkpoint holds it."""
    _version, words, spare_gaussian = state
    return {"random_words": np.array(words, np.uint32), "spare_gaussian": spare_gaussian}


def restored_random_state(stored: dict[str, Any]) -> tuple[Any, ...]:
    """What `Random.setstate` takes."""
    return Random.VERSION, tuple(stored["random_words"].tolist()), stored["spare_gaussian"]


def pairs_of(plan: Plan, rng: Random) -> Iterator[tuple[int, int]]:
    """Each child's parents. A pair is drawn only once the child before is made, and stored runs rest on that order."""
    yield from plan.pairs.tolist()
    for pool, children in plan.pools:
        candidates = pool.tolist()
        for _ in range(children):
            yield rng.choice(candidates), rng.choice(candidates)


class ObjectBreeder(Breeder):
    """Breeds genome objects, and converts each generation of them to genes."""

    bytes_per_gene = 620

    def __init__(self, setup: Setup, markings: Markings, rng: np.random.Generator) -> None:
        super().__init__(setup, markings, rng)
        self._random = breeding_generator(setup.name, setup.seed)
        self._config = mutable_config(setup.neat, setup.inputs, setup.outputs, setup.population).genome_config
        self._config.node_indexer = markings
        adopt(self._config, self._random)
        self._genes: Genes | None = None
        self._genomes: list[Genome] = []
        """The last generation as genes and as objects, so that it need not be converted back."""

    def breed(self, genes: Genes, fitness: Floats, plan: Plan, steps: Floats | None = None) -> tuple[Genes, Ints]:
        tracker = self._config.innovation_tracker
        tracker.reset_generation()
        tracker.global_counter = self.markings.last_innovation

        with drawing_from(self._random), no_cycle_collection():
            parents = self._parents(genes, fitness)
            genomes = [parents[index] for index in plan.elites]
            pairs = []
            for first, second in pairs_of(plan, self._random):
                genomes.append(self._child(parents, first, second))
                pairs.append((first, second))
            genomes += [self._first_genome() for _ in range(plan.fresh)]
        self.markings.last_innovation = tracker.global_counter

        self._genomes = genomes
        with self.setup.watch("pack"):
            self._genes = to_genes(genomes)
        return self._genes, self.fitter_first(np.array(pairs, np.int64).reshape(-1, 2), fitness)

    def _parents(self, genes: Genes, fitness: Floats) -> list[Genome]:
        parents = self._genomes
        if genes is not self._genes:
            parents = to_genomes(genes, [UNUSED_KEY] * genes.size, (Genome, Node, Link))
        for parent, value in zip(parents, fitness.tolist(), strict=True):
            parent.fitness = value
        return parents

    def _first_genome(self) -> Genome:
        # All first genomes get the same hidden keys. With their own, each would be a species.
        self._config.node_indexer = count(self._config.num_outputs)
        genome = Genome(UNUSED_KEY)
        genome.configure_new(self._config)
        self._config.node_indexer = self.markings
        return genome

    def _child(self, parents: list[Genome], first: int, second: int) -> Genome:
        child = Genome(UNUSED_KEY)
        if second == NO_MATE or not self.setup.neat.crossover:
            child.configure_copy(parents[first], self._config)
        else:
            child.configure_crossover(parents[first], parents[second], self._config)
        child.mutate(self._config)
        return child

    def state(self) -> dict[str, Any]:
        return random_state(self._random.getstate())

    def restore(self, state: dict[str, Any]) -> None:
        self._random.setstate(restored_random_state(state))


class NeatPython(Neat):
    """NEAT, bred with neat-python's own code. It is slower, and it is what runs from release 1 go on with."""

    class Params(Neat.Params):
        # neat-python's mutations have steps of a fixed size.
        neat_keys = ALL_KEYS - {"adapt_steps"}

    breeder_type = ObjectBreeder
