"""neat-python's reproduction, with our selection and a random generator of its own."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace
from typing import Any

import neat
import numpy as np

from neuroevo.algorithms.contract import Setup
from neuroevo.algorithms.neat.breeder import Plan
from neuroevo.algorithms.neat.selection import plan_generation
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat.species import Species, SpeciesSet
from neuroevo.algorithms.neat_python.breeder import (
    breeding_generator,
    no_cycle_collection,
    pairs_of,
    random_state,
    restored_random_state,
)
from neuroevo.algorithms.neat_python.neat_config import drawing_from
from neuroevo.compat.newcomers import UNNUMBERED
from neuroevo.compat.own_classes import is_standard
from neuroevo.compat.species_set import members_of
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.registry import EVAL_GENOMES

_ELITES_ONLY_IN_SPECIES = NeatSettings.model_validate({"population_elitism": 0})
_WITHOUT_CYCLE_CHECKS = SimpleNamespace(feed_forward=False)
"""All that the standard crossover reads of its config.

Its checks take time with the square of the links, and find nothing: a child has the links of its fitter parent.
"""


class Reproduction(neat.DefaultReproduction):
    """Breeds the script's own genome objects with their own methods, and reads its settings anew each time."""

    genome_indexer: Iterator[int]

    def __init__(self, config: Any, reporters: Any, stagnation: Any, seed: int) -> None:
        super().__init__(config, reporters, stagnation)
        self._random = breeding_generator(EVAL_GENOMES, seed)
        # The config has a counter too, but pickling advances that one, so workers would change the run.
        self._next_node = 0

    def create_new(self, genome_type: Any, genome_config: Any, num_genomes: int) -> dict[int, Any]:
        genomes = {}
        with self._breeding(genome_config):
            for _ in range(num_genomes):
                if _numbers_nodes(genome_config):
                    # All first genomes get the same hidden keys. With their own, each would be a species.
                    genome_config.node_indexer = count(genome_config.num_outputs)
                key = next(self.genome_indexer)
                genomes[key] = genome_type(key)
                genomes[key].configure_new(genome_config)
                self.ancestors[key] = ()
        return genomes

    def reproduce(self, config: Any, species: Any, pop_size: int, generation: int) -> dict[int, Any]:
        self.count_past(members_of(species))
        self._remove_stagnant(species, generation, most=pop_size)
        if not species.species:
            return {}

        members = members_of(species)
        keys = list(members)
        fitness = _finite([float(genome.fitness) for genome in members.values()])
        living = list(species.species.values())
        self._adjust_fitness(living, dict(zip(keys, fitness.tolist(), strict=True)))
        species_of = {key: index for index, one in enumerate(living) for key in one.members}
        plan = self._plan([species_of[key] for key in keys], fitness, pop_size)
        for one in living:
            one.members = {}

        population = {keys[index]: members[keys[index]] for index in plan.elites}
        crossing = _WITHOUT_CYCLE_CHECKS if is_standard(config, "genome_type") else config.genome_config
        with self._breeding(config.genome_config):
            for pair in pairs_of(plan, self._random):
                first, second = (keys[index] for index in pair)
                key = next(self.genome_indexer)
                child = config.genome_type(key)
                child.configure_crossover(members[first], members[second], crossing)
                child.mutate(config.genome_config)
                population[key] = child
                is_first_fitter = members[first].fitness > members[second].fitness
                self.ancestors[key] = (first, second) if is_first_fitter else (second, first)
        return population

    def count_past(self, genomes: dict[Any, Any]) -> None:
        """Moves the counters past the numbers that these genomes use. A script may have brought them from elsewhere."""
        next_genome = max(next(self.genome_indexer), max(genomes, default=0) + 1)
        self.genome_indexer = count(next_genome)
        networks = [genome for genome in genomes.values() if isinstance(genome, neat.DefaultGenome)]
        for genome in networks:
            self._next_node = max(self._next_node, max(genome.nodes, default=0) + 1)
        self._number_links(networks)

    def _number_links(self, genomes: Iterable[Any]) -> None:
        """Gives a new innovation number to each link that has none, or one that already means another link."""
        meanings: dict[int, Any] = {UNNUMBERED: None}
        misnumbered = []
        for genome in genomes:
            for ends, link in genome.connections.items():
                if not isinstance(link, neat.DefaultConnectionGene):
                    continue
                if meanings.setdefault(getattr(link, "innovation", UNNUMBERED), ends) != ends:
                    misnumbered.append((ends, link))
        tracker = self.innovation_tracker
        tracker.global_counter = max(tracker.global_counter, max(meanings))
        tracker.reset_generation()
        for ends, link in misnumbered:
            link.innovation = tracker.get_innovation_number(*ends)

    def _remove_stagnant(self, species_set: Any, generation: int, most: int) -> None:
        living = {}
        for key, species, is_stagnant in self.stagnation.update(species_set, generation):
            if is_stagnant:
                self.reporters.species_stagnant(key, species)
            else:
                living[key] = species
        # They come with the fittest last. There are too many only if the script has shrunk its population.
        kept = list(living)[-most:]
        species_set.species = {key: living[key] for key in sorted(kept)}

    def _adjust_fitness(self, living: list[Any], fitness: dict[Any, float]) -> None:
        """Sets and reports each species' `adjusted_fitness`: its mean, on a scale from the worst genome to the best."""
        # Halved, so that the range from -1e308 to 1e308 cannot overflow.
        lowest = min(fitness.values()) / 2
        span = max(1 / 2, max(fitness.values()) / 2 - lowest)
        for species in living:
            shares = [(fitness[key] / 2 - lowest) / span for key in species.members]
            species.adjusted_fitness = float(np.mean(shares))
        average = np.mean([species.adjusted_fitness for species in living])
        self.reporters.info(f"Average adjusted fitness: {average:.3f}")

    def _plan(self, membership: list[int], fitness: Floats, size: int) -> Plan:
        """Chooses elites and parents. The script's stagnation has had its say, so ours must spare every species."""
        species_count = max(membership) + 1
        chosen = {
            "elitism": self.reproduction_config.elitism,
            "survival_threshold": self.reproduction_config.survival_threshold,
            "min_species_size": max(self.reproduction_config.min_species_size, 1),
            "species_elitism": species_count,
        }
        settings = _ELITES_ONLY_IN_SPECIES.model_copy(update=chosen)
        species_set = SpeciesSet(settings)
        species_set.species = [Species(key, 0, created=0, last_improved=0) for key in range(species_count)]
        species_set.membership = np.array(membership)
        setup = Setup(EVAL_GENOMES, inputs=0, outputs=0, population=size, seed=0, neat=settings)
        return plan_generation(species_set, fitness, size, 0, setup, np.random.default_rng(0))

    def prepare(self, genome_config: Any) -> None:
        """Makes a config hand out numbers that no genome here has, so that the script can mutate one."""
        genome_config.innovation_tracker = self.innovation_tracker
        if _numbers_nodes(genome_config):
            # Another population may share the config, and its counter may be further on.
            next_node = next(genome_config.node_indexer or count(genome_config.num_outputs))
            genome_config.node_indexer = count(max(self._next_node, next_node))

    @contextmanager
    def _breeding(self, genome_config: Any) -> Iterator[None]:
        """Within it, genomes take their random numbers, node keys and innovation numbers from this object."""
        self.prepare(genome_config)
        with drawing_from(self._random), no_cycle_collection():
            if not _numbers_nodes(genome_config):
                yield
                return
            configs_counter = genome_config.node_indexer
            genome_config.node_indexer = count(self._next_node)
            try:
                yield
            finally:
                self._next_node = max(self._next_node, next(genome_config.node_indexer))
                genome_config.node_indexer = configs_counter
                self.prepare(genome_config)

    def state(self) -> dict[str, Any]:
        """The counters and the generator, under the keys that NEAT's checkpoints have for them."""
        next_genome = next(self.genome_indexer)
        self.genome_indexer = count(next_genome)
        counters = {
            "next_genome": next_genome,
            "next_node": self._next_node,
            "last_innovation": self.innovation_tracker.global_counter,
        }
        return counters | random_state(self._random.getstate())

    def restore(self, state: dict[str, Any]) -> None:
        self.genome_indexer = count(state["next_genome"])
        self._next_node = state["next_node"]
        self.innovation_tracker.global_counter = state["last_innovation"]
        self._random.setstate(restored_random_state(state))


def take_over(reproduction: Any, genomes: dict[int, Any], genome_config: Any) -> None:
    """Prepares any reproduction, and the config that the script mutates with, for genomes that were made elsewhere."""
    if isinstance(reproduction, Reproduction):
        reproduction.count_past(genomes)
        reproduction.prepare(genome_config)
    elif hasattr(reproduction, "genome_indexer"):
        reproduction.genome_indexer = count(max(genomes) + 1)


def _numbers_nodes(genome_config: Any) -> bool:
    """Whether a config hands out node keys as the standard one does. A script's own class may have other genes."""
    return isinstance(genome_config, neat.genome.DefaultGenomeConfig)


def _finite(values: Sequence[float]) -> Floats:
    """The fitnesses, with infinite ones moved to just beyond the others. NaN counts as the lowest."""
    fitness = np.array(values)
    finite = fitness[np.isfinite(fitness)] if np.isfinite(fitness).any() else np.zeros(1)
    largest = np.finfo(float).max
    below = np.nextafter(finite.min(), -largest)
    above = np.nextafter(finite.max(), largest)
    return np.asarray(np.nan_to_num(fitness, nan=below, neginf=below, posinf=above))
