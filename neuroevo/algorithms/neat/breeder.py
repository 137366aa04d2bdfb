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
from neuroevo.algorithms.neat.variation import NO_MATE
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
    """How many genomes have no parents."""


class Breeder(ABC):
    """A breeder carries out a `Plan`: it copies the elites, and crosses and mutates the parents."""

    bytes_per_gene: ClassVar[int]

    def __init__(self, setup: Setup, markings: Markings, rng: np.random.Generator) -> None:
        self.setup = setup
        self.markings = markings
        self.rng = rng

    @abstractmethod
    def breed(self, genes: Genes, fitness: Floats, plan: Plan, steps: Floats | None = None) -> tuple[Genes, Ints]:
        """Returns the new genomes, and each child's pair of parents with the fitter first.

        `steps` scale the mutations of weights and biases, for each genome of the new generation.
        """

    def ordered(self, genes: Genes) -> Genes:
        """Puts the genes of genomes from elsewhere into the order that `breed` needs."""
        return genes

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: dict[str, Any]) -> None:  # noqa: B027
        pass

    def fitter_first(self, pairs: Ints, fitness: Floats) -> Ints:
        """Orders each pair of parents by fitness. Without crossover, only each pair's first parent stays."""
        first, second = pairs.T
        if not self.setup.neat.crossover:
            return np.stack([first, np.full(len(pairs), NO_MATE)], axis=1)
        in_order = (second == NO_MATE) | (fitness[first] > fitness[second])
        return np.where(in_order[:, None], pairs, pairs[:, ::-1])


class ArrayBreeder(Breeder):
    """Breeds in compiled code. A genome's nodes stay in the order of their keys, and its links in that of history."""

    bytes_per_gene = 260

    def __init__(self, setup: Setup, markings: Markings, rng: np.random.Generator) -> None:
        super().__init__(setup, markings, rng)
        self._rates = rates_of(setup.neat, setup.inputs, setup.outputs)

    def ordered(self, genes: Genes) -> Genes:
        genome_of_node = np.repeat(np.arange(genes.size), np.diff(genes.node_starts))
        genome_of_link = np.repeat(np.arange(genes.size), np.diff(genes.link_starts))
        return genes._replace(
            nodes=genes.nodes[np.lexsort((genes.nodes["key"], genome_of_node))],
            links=genes.links[np.lexsort((genes.links["innovation"], genome_of_link))],
        )

    def breed(self, genes: Genes, fitness: Floats, plan: Plan, steps: Floats | None = None) -> tuple[Genes, Ints]:
        drawn_pairs = [pool[self.rng.integers(len(pool), size=(children, 2))] for pool, children in plan.pools]
        pairs = self.fitter_first(np.concatenate([plan.pairs, *drawn_pairs]), fitness)
        bred = self._elites_and_children(genes, plan.elites, pairs, steps) if genes.size else genes
        if plan.fresh:
            fresh = first_genomes(plan.fresh, self.setup, self._rates, self.markings, self.rng)
            bred = concatenate([bred, fresh])
        return bred, pairs

    def _elites_and_children(self, genes: Genes, elites: Ints, pairs: Ints, steps: Floats | None) -> Genes:
        # Compiled code cannot allocate, so room is made here. A child starts with the genes of its fitter parent.
        copied = np.concatenate([elites, pairs[:, 0]])
        most_nodes = np.diff(genes.node_starts)[copied] + variation.MOST_NEW_NODES
        most_links = np.diff(genes.link_starts)[copied] + variation.MOST_NEW_LINKS
        bred = Genes(
            nodes=np.empty(most_nodes.sum(), NODE),
            links=np.empty(most_links.sum(), LINK),
            node_starts=np.zeros(len(copied) + 1, np.int64),
            link_starts=np.zeros(len(copied) + 1, np.int64),
        )
        marks = np.zeros(most_nodes.max(initial=0), bool)
        if steps is None:
            steps = np.ones(len(copied))

        innovations = variation.no_innovations(len(pairs), self.markings.next_node, self.markings.last_innovation)
        variation.breed(genes, elites, pairs, steps, self._rates, innovations, marks, self.rng, bred)
        self.markings.next_node, self.markings.last_innovation = innovations.counters.tolist()
        return bred.between(0, bred.size)  # Without the room that was not needed.
