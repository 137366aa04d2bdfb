"""What the searches over NEAT's genomes share. They differ in who is chosen to breed."""

from collections.abc import Collection, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from neuroevo.algorithms.contract import Algorithm, Genealogy, Scores, Setup
from neuroevo.algorithms.neat.breeder import ArrayBreeder, Breeder, Plan
from neuroevo.algorithms.neat.keys import VARIATION_KEYS
from neuroevo.algorithms.neat.markings import Markings
from neuroevo.algorithms.neat.operators import mutated_by_user
from neuroevo.algorithms.neat.own_genes import with_inherited_genes
from neuroevo.algorithms.neat.variation import NO_MATE
from neuroevo.networks.genes import Genes, concatenate, without_own_genes
from neuroevo.networks.names import code_of
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.settings.model import Settings

NO_PARENT = 0


class Genomes(NamedTuple):
    """Genes, with an item per genome in the other arrays."""

    genes: Genes
    keys: Ints
    parents: Ints
    fitness: Floats

    @classmethod
    def new(cls, genes: Genes, first_key: int) -> "Genomes":
        """Genomes that have no parents and have not been scored."""
        keys = first_key + np.arange(genes.size)
        return cls(genes, keys, parents=np.full((genes.size, 2), NO_PARENT), fitness=np.zeros(genes.size))

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "Genomes":
        return cls(genes_in(state), state["keys"], state["parents"], state["fitness"])

    def state(self) -> dict[str, Any]:
        return self.genes._asdict() | {"keys": self.keys, "parents": self.parents, "fitness": self.fitness}

    def take(self, indices: Ints) -> "Genomes":
        return Genomes(self.genes.take(indices), self.keys[indices], self.parents[indices], self.fitness[indices])

    def joined(self, other: "Genomes") -> "Genomes":
        return Genomes(
            concatenate([self.genes, other.genes]),
            np.concatenate([self.keys, other.keys]),
            np.concatenate([self.parents, other.parents]),
            np.concatenate([self.fitness, other.fitness]),
        )


def genes_in(state: dict[str, Any]) -> Genes:
    return Genes(*(state[name] for name in Genes._fields))


class TopologySearch(Algorithm):
    """A search that mutates and crosses genomes as NEAT does. A subclass's `ask` chooses the parents.

    Arrays in its state are replaced and never changed, since a checkpoint may still be writing them.
    """

    class Params(Settings):
        other_keys = "NEAT's own settings go in the `neat` section."
        neat_keys: ClassVar[Collection[str]] = VARIATION_KEYS

    breeder_type: ClassVar[type[Breeder]] = ArrayBreeder

    def __init__(self, params: Settings, setup: Setup) -> None:
        super().__init__(params, setup)
        self.encoding = setup.direct
        self.markings = Markings(setup.outputs + setup.neat.num_hidden)
        self._founders = concatenate([])

    def memory(self) -> float:
        neat = self.setup.neat
        genes = neat.first_links(self.setup.inputs, self.setup.outputs) + self.setup.outputs + neat.num_hidden
        return self.population * (genes + 10.0) * self.breeder_type.bytes_per_gene

    def start_from(self, sources: Sequence[Genes]) -> None:
        """Takes genomes from each source in turn. Mutated copies will fill the rest of the first generation."""
        ranks = np.concatenate([np.arange(genes.size) for genes in sources])
        everyone = concatenate(self.markings.renumbered(sources, self.setup.outputs))
        self._founders = everyone.take(np.argsort(ranks, kind="stable")[: self.population])

    def start(self) -> None:
        self.breeder = self.breeder_type(self.setup, self.markings, self.rng)
        self.generation = Genomes.new(concatenate([]), 0)
        self.number = -1
        self._next_key = 1

    def begin(self) -> None:
        """Makes the first generation."""
        founders = Genomes.new(self.breeder.ordered(self._founders), self._next_key)
        given = len(founders.keys)
        if not given:
            self.breed(founders, Plan(fresh=self.population))
            return
        self._next_key += given
        copied = np.arange(self.population - given) % given
        pairs = np.stack([copied, np.full_like(copied, NO_MATE)], axis=1)
        self.breed(founders, Plan(np.arange(given), pairs=pairs))

    def breed(self, parents: Genomes, plan: Plan, steps: Floats | None = None) -> None:
        """Makes the next generation: the elites, then the children, and then any fresh genomes."""
        genes, pairs = self.breeder.breed(without_own_genes(parents.genes), parents.fitness, plan, steps)
        genes = with_inherited_genes(genes, parents.genes, plan.elites, pairs, steps, self.setup.network.kind, self.rng)
        elites = len(plan.elites)
        children = range(elites, elites + len(pairs))
        mutation = self.setup.operators.get("mutation")
        if mutation:
            genes = mutated_by_user(mutation, genes, children, self.setup, self.markings, self.rng)
            genes = self.breeder.ordered(genes)
        output_activation = self.setup.network.output_activation
        if output_activation:
            is_output = genes.nodes["key"] < self.setup.outputs
            genes.nodes["activation"][is_output] = code_of(output_activation)

        bred = Genomes.new(genes, self._next_key - elites)
        bred.keys[:elites] = parents.keys[plan.elites]
        bred.parents[:elites] = parents.parents[plan.elites]
        bred.parents[children] = np.where(pairs == NO_MATE, NO_PARENT, parents.keys[pairs])
        self.generation = bred
        self.number += 1
        self._next_key += genes.size - elites

    def revise(self, genes: Genes) -> None:
        marked = self.markings.marked(genes, self.generation.genes)
        self.generation = self.generation._replace(genes=self.breeder.ordered(marked))

    def tell(self, scores: Scores) -> None:
        self.generation = self.generation._replace(fitness=scores.fitness)

    def genealogy(self) -> Genealogy:
        return Genealogy(self.generation.keys, self.generation.parents, np.ones_like(self.generation.keys))

    def state(self) -> dict[str, Any]:
        counters = {"generation": self.number, "next_genome": self._next_key, **vars(self.markings)}
        return self.generation.state() | counters | self.breeder.state()

    def restore(self, state: dict[str, Any]) -> None:
        self.generation = Genomes.restored(state)
        self.number = state["generation"]
        self._next_key = state["next_genome"]
        vars(self.markings).update({name: state[name] for name in vars(self.markings)})
        self.breeder.restore(state)


def listed(names: Any) -> Any:
    """For a setting that is a list of names, and may be written as one name or as `a, b`."""
    return names.replace(",", " ").split() if isinstance(names, str) else names
