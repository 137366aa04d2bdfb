"""Making a generation from the last one and a plan."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from neuroevo.algorithms.contract import Setup
from neuroevo.algorithms.neat import variation
from neuroevo.algorithms.neat.first_genomes import first_genomes
from neuroevo.algorithms.neat.markings import Markings
from neuroevo.algorithms.neat.rates import rates_of
from neuroevo.networks.genes import LINK, NODE, Genes, concatenate
from neuroevo.numerics.arrays import Floats, Ints

NOBODY = np.zeros(0, np.int64)


class Plan(NamedTuple):
    """The next generation, in indices into this one."""

    elites: Ints = NOBODY
    pools: Sequence[tuple[Ints, int]] = ()
    """Possible parents, and how many children are to be bred from random pairs of them."""
    pairs: Ints = NOBODY.reshape(0, 2)
    """Parents that have been chosen already. The second is -1 for a child of one parent."""
    fresh: int = 0


class Breeder(ABC):
    bytes_per_gene: ClassVar[int]

    def __init__(self, setup: Setup, markings: Markings, rng: np.random.Generator) -> None:
        self.setup, self.markings, self.rng = setup, markings, rng

    @abstractmethod
    def breed(self, genes: Genes, fitness: Floats, plan: Plan, steps: Floats | None = None) -> tuple[Genes, Ints]:
        """The new genomes, and each child's pair of parents with the fitter first.

        `steps` scale the mutations of weights and biases, for each genome of the new generation.
        """

    def ordered(self, genes: Genes) -> Genes:
        """Genomes from elsewhere, as `breed` needs them."""
        return genes

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: dict[str, Any]) -> None:  # noqa: B027
        pass

    def fitter_first(self, pairs: Ints, fitness: Floats) -> Ints:
        if not self.setup.neat.crossover:
            return np.stack([pairs[:, 0], np.full(len(pairs), -1)], axis=1)
        in_order = (pairs[:, 1] < 0) | (fitness[pairs[:, 0]] > fitness[pairs[:, 1]])
        return np.where(in_order[:, None], pairs, pairs[:, ::-1])


class ArrayBreeder(Breeder):
    """Breeds in compiled code. A genome's nodes stay in the order of their keys, and its links in that of history."""

    bytes_per_gene = 260

    def __init__(self, setup: Setup, markings: Markings, rng: np.random.Generator) -> None:
        super().__init__(setup, markings, rng)
        self._rates = rates_of(setup.neat, setup.inputs, setup.outputs)

    def ordered(self, genes: Genes) -> Genes:
        nodes, links = (np.repeat(np.arange(genes.size), np.diff(offsets)) for offsets in genes[2:])
        return genes._replace(
            nodes=genes.nodes[np.lexsort((genes.nodes["key"], nodes))],
            links=genes.links[np.lexsort((genes.links["innovation"], links))],
        )

    def breed(self, genes: Genes, fitness: Floats, plan: Plan, steps: Floats | None = None) -> tuple[Genes, Ints]:
        drawn = [pool[self.rng.integers(len(pool), size=(children, 2))] for pool, children in plan.pools]
        pairs = self.fitter_first(np.concatenate([plan.pairs, *drawn]), fitness)
        bred = self._bred(genes, plan.elites, pairs, steps) if genes.size else genes
        if plan.fresh:
            bred = concatenate([bred, first_genomes(plan.fresh, self.setup, self._rates, self.markings, self.rng)])
        return bred, pairs

    def _bred(self, genes: Genes, elites: Ints, pairs: Ints, steps: Floats | None) -> Genes:
        # A child has the genes of its fitter parent, and at most one node and three links more.
        models = np.concatenate([elites, pairs[:, 0]])
        nodes, links = np.diff(genes.node_starts)[models] + 1, np.diff(genes.link_starts)[models] + 3
        offsets = np.zeros((2, len(models) + 1), np.int64)
        bred = Genes(np.empty(nodes.sum(), NODE), np.empty(links.sum(), LINK), *offsets)
        innovations = variation.no_innovations(len(pairs), self.markings.next_node, self.markings.last_innovation)
        steps, marks = np.ones(len(models)) if steps is None else steps, np.zeros(nodes.max(initial=0), bool)
        variation.breed(genes, elites, pairs, steps, self._rates, innovations, marks, self.rng, bred)
        self.markings.next_node, self.markings.last_innovation = innovations.counters.tolist()
        return bred.between(0, bred.size)
