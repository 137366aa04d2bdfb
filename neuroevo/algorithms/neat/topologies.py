"""What the searches over NEAT's genomes share. They differ in who is chosen to breed."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from neuroevo.algorithms.contract import Algorithm, Genealogy, Scores, Setup
from neuroevo.algorithms.neat.breeder import ArrayBreeder, Breeder, Plan
from neuroevo.algorithms.neat.markings import Markings
from neuroevo.algorithms.neat.operators import mutated_by_user
from neuroevo.networks.genes import Genes, concatenate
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
        return cls(genes, first_key + np.arange(genes.size), np.full((genes.size, 2), NO_PARENT), np.zeros(genes.size))

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "Genomes":
        return cls(genes_in(state), *(state[name] for name in cls._fields[1:]))

    def state(self) -> dict[str, Any]:
        return self.genes._asdict() | dict(zip(self._fields[1:], self[1:], strict=True))

    def take(self, indices: Ints) -> "Genomes":
        return Genomes(self.genes.take(indices), self.keys[indices], self.parents[indices], self.fitness[indices])

    def joined(self, other: "Genomes") -> "Genomes":
        arrays = (np.concatenate(pair) for pair in zip(self[1:], other[1:], strict=True))
        return Genomes(concatenate([self.genes, other.genes]), *arrays)


def genes_in(state: dict[str, Any]) -> Genes:
    return Genes(*(state[name] for name in Genes._fields))


class TopologySearch(Algorithm):
    """Arrays in its state are replaced and never changed, since a checkpoint may still be writing them."""

    class Params(Settings):
        other_keys = "NEAT's own settings go in the `neat` section."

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
        self.generation, self.number, self._next_key = Genomes.new(concatenate([]), 0), -1, 1

    def begin(self) -> None:
        """Makes the first generation."""
        founders = Genomes.new(self.breeder.ordered(self._founders), self._next_key)
        given, self._next_key = len(founders.keys), self._next_key + len(founders.keys)
        copied = np.arange(self.population - given) % max(given, 1)
        pairs = np.stack([copied, np.full_like(copied, -1)], axis=1)
        self.breed(founders, Plan(np.arange(given), pairs=pairs) if given else Plan(fresh=self.population))

    def breed(self, parents: Genomes, plan: Plan, steps: Floats | None = None) -> None:
        """Makes the next generation: the elites, then the children, and then any fresh genomes."""
        genes, pairs = self.breeder.breed(parents.genes, parents.fitness, plan, steps)
        elites = len(plan.elites)
        if mutation := self.setup.operators.get("mutation"):
            children = range(elites, elites + len(pairs))
            genes = self.breeder.ordered(
                mutated_by_user(mutation, genes, children, self.setup, self.markings, self.rng)
            )
        if name := self.setup.network.output_activation:
            genes.nodes["activation"][genes.nodes["key"] < self.setup.outputs] = code_of(name)
        bred = Genomes.new(genes, self._next_key - elites)
        bred.keys[:elites], bred.parents[:elites] = parents.keys[plan.elites], parents.parents[plan.elites]
        bred.parents[elites : elites + len(pairs)] = np.where(pairs < 0, NO_PARENT, parents.keys[pairs])
        self.generation, self.number, self._next_key = bred, self.number + 1, self._next_key + genes.size - elites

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
        self.generation, self.number, self._next_key = (
            Genomes.restored(state),
            state["generation"],
            state["next_genome"],
        )
        vars(self.markings).update({name: state[name] for name in vars(self.markings)})
        self.breeder.restore(state)


def listed(names: Any) -> Any:
    """For a setting that is a list of names, and may be written as one name or as `a, b`."""
    return names.replace(",", " ").split() if isinstance(names, str) else names
