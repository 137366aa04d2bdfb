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
from neuroevo.algorithms.neat.markings import Markings
from neuroevo.algorithms.neat_python.conversion import to_genes, to_genomes
from neuroevo.algorithms.neat_python.genome import Genome, Link, Node, adopt
from neuroevo.algorithms.neat_python.neat_config import drawing_from, mutable_config
from neuroevo.networks.genes import Genes
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.numerics.seeds import derive_seed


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


class ObjectBreeder(Breeder):
    bytes_per_gene = 620

    def __init__(self, setup: Setup, markings: Markings, rng: np.random.Generator) -> None:
        super().__init__(setup, markings, rng)
        self._random = Random(derive_seed("evolution", setup.name, setup.seed))
        self._config = mutable_config(setup.neat, setup.inputs, setup.outputs, setup.population).genome_config
        self._config.node_indexer = markings
        adopt(self._config, self._random)
        self._genes: Genes | None = None
        self._genomes: list[Genome] = []
        """The last generation both ways, so that it need not be converted back."""

    def breed(self, genes: Genes, fitness: Floats, plan: Plan, steps: Floats | None = None) -> tuple[Genes, Ints]:
        innovations, choice = self._config.innovation_tracker, self._random.choice
        innovations.reset_generation()
        innovations.global_counter = self.markings.last_innovation
        with drawing_from(self._random), _no_cycle_collection():
            parents = (
                self._genomes if genes is self._genes else to_genomes(genes, [0] * genes.size, (Genome, Node, Link))
            )
            for parent, value in zip(parents, fitness.tolist(), strict=True):
                parent.fitness = value
            pairs = plan.pairs.tolist()
            children = [self._child(parents, *pair) for pair in pairs]
            for pool, size in ((pool.tolist(), size) for pool, size in plan.pools):
                for _ in range(size):
                    pairs.append([choice(pool), choice(pool)])
                    children.append(self._child(parents, *pairs[-1]))
            self._genomes = [*(parents[index] for index in plan.elites), *children, *map(self._new, range(plan.fresh))]
        self.markings.last_innovation = innovations.global_counter
        with self.setup.watch("pack"):
            self._genes = to_genes(self._genomes)
        return self._genes, self.fitter_first(np.array(pairs, np.int64).reshape(-1, 2), fitness)

    def _new(self, key: int) -> Genome:
        # All first genomes get the same hidden keys. With their own, each would be a species.
        self._config.node_indexer = count(self._config.num_outputs)
        genome = Genome(key)
        genome.configure_new(self._config)
        self._config.node_indexer = self.markings
        return genome

    def _child(self, parents: list[Genome], first: int, second: int) -> Genome:
        child = Genome(0)
        if second < 0 or not self.setup.neat.crossover:
            child.configure_copy(parents[first], self._config)
        else:
            child.configure_crossover(parents[first], parents[second], self._config)
        child.mutate(self._config)
        return child

    def state(self) -> dict[str, Any]:
        _, words, spare_gaussian = self._random.getstate()
        return {"random_words": np.array(words, np.uint32), "spare_gaussian": spare_gaussian}

    def restore(self, state: dict[str, Any]) -> None:
        self._random.setstate((Random.VERSION, tuple(state["random_words"].tolist()), state["spare_gaussian"]))


class NeatPython(Neat):
    """NEAT, bred with neat-python's own code. It is slower, and it is what runs from release 1 go on with."""

    breeder_type = ObjectBreeder

    @property
    def _adapts(self) -> bool:
        """neat-python's mutations have steps of a fixed size."""
        return False
