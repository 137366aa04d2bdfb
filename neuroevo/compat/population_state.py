"""Conversions between a script's objects and the state that NEAT keeps in a run's checkpoints."""

import copy
from dataclasses import asdict
from itertools import count
from typing import Any, NamedTuple

import neat
import numpy as np

from neuroevo.algorithms.neat.species import Species
from neuroevo.algorithms.neat.topologies import NO_PARENT, Genomes
from neuroevo.algorithms.neat_python.conversion import to_genes, to_genomes
from neuroevo.compat.own_classes import refuse_own_classes
from neuroevo.compat.reproduction import Reproduction
from neuroevo.compat.species_set import members_of
from neuroevo.errors import InputError
from neuroevo.networks.names import Aggregation, code_of

ORPHAN = (NO_PARENT, NO_PARENT)


class ScriptObjects(NamedTuple):
    """What a `Population` consists of at one moment. The script may have changed or replaced any of them."""

    config: Any
    reproduction: Any
    species_set: Any
    generation: int

    def config_in_force(self) -> Any:
        """The config, with the sections that the other objects read. Giving a population a new config keeps those."""
        refuse_own_classes(self.config)
        self._refuse_own_objects()
        config = copy.copy(self.config)
        config.reproduction_config = self.reproduction.reproduction_config
        config.stagnation_config = self.reproduction.stagnation.stagnation_config
        config.species_set_config = self.species_set.species_set_config
        return config

    def _refuse_own_objects(self) -> None:
        if type(self.reproduction) is not Reproduction:
            own = self.reproduction
        elif type(self.reproduction.stagnation) is not neat.DefaultStagnation:
            own = self.reproduction.stagnation
        else:
            return
        raise InputError(f"The population has been given a {type(own).__name__}, which a run folder cannot hold.")

    def state(self) -> dict[str, Any]:
        """The state of a generation that has been scored, and not yet bred from."""
        members = members_of(self.species_set)
        ancestors = self.reproduction.ancestors
        genomes = Genomes(
            genes=to_genes(list(members.values())),
            keys=np.array(list(members), np.int64),
            parents=np.array([ancestors.get(key) or ORPHAN for key in members], np.int64),
            fitness=np.array([float(genome.fitness) for genome in members.values()]),
        )
        state: dict[str, Any] = genomes.state() | self.reproduction.state() | self._species_state(members)
        return state | {"generation": self.generation}

    def _species_state(self, members: dict[int, Any]) -> dict[str, Any]:
        positions = {id(genome): position for position, genome in enumerate(members.values())}
        membership = np.zeros(len(members), np.int64)
        stored = []
        for index, key in enumerate(sorted(self.species_set.species)):
            species = self.species_set.species[key]
            own = [positions[id(genome)] for genome in species.members.values()]
            membership[own] = index
            representative = positions.get(id(species.representative), min(own, default=0))
            best_fitness = float(max(species.fitness_history)) if species.fitness_history else None
            stored.append(asdict(Species(key, representative, species.created, species.last_improved, best_fitness)))

        next_species = next(self.species_set.indexer)
        self.species_set.indexer = count(next_species)
        threshold = float(self.species_set.species_set_config.compatibility_threshold)
        return {
            "membership": membership,
            "species": stored,
            "last_species": next_species - 1,
            "threshold": threshold,
            "threshold_setting": threshold,
        }

    def restore(self, state: dict[str, Any], fitness: dict[int, float]) -> dict[int, Any]:
        """Fills the reproduction and the empty species set from a state. Returns its genomes, by key."""
        self._register_function_names()
        stored = Genomes.restored(state)
        keys = stored.keys.tolist()
        genomes = to_genomes(stored.genes, keys)
        for genome, parents in zip(genomes, stored.parents.tolist(), strict=True):
            genome.fitness = fitness[genome.key]
            self.reproduction.ancestors[genome.key] = () if tuple(parents) == ORPHAN else tuple(parents)
        self.reproduction.restore(state)

        living = [_species_object(Species(**one), genomes) for one in state["species"]]
        for genome, index in zip(genomes, state["membership"].tolist(), strict=True):
            living[index].members[genome.key] = genome
            self.species_set.genome_to_species[genome.key] = living[index].key
        self.species_set.species = {species.key: species for species in living}
        self.species_set.indexer = count(state["last_species"] + 1)
        return dict(zip(keys, genomes, strict=True))

    def _register_function_names(self) -> None:
        """Genes hold a script's own functions as numbers, which can be read once their names have been seen."""
        for name in self.config.genome_config.activation_defs.functions:
            code_of(name)
        for name in self.config.genome_config.aggregation_function_defs.functions:
            code_of(name, Aggregation)


def _species_object(stored: Species, genomes: list[Any]) -> Any:
    species = neat.species.Species(stored.key, stored.created)
    species.last_improved = stored.last_improved
    species.representative = genomes[stored.representative]
    if stored.best_fitness is not None:
        species.fitness_history = [stored.best_fitness]  # Stagnation reads only the best of them.
    return species
