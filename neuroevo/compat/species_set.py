"""neat-python's species set, sorted by our compiled code."""

from itertools import count
from typing import Any

import neat
import numpy as np

from neuroevo.algorithms.neat import species as compiled
from neuroevo.algorithms.neat.distance import distances_from, index_genes
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat_python.conversion import to_genes
from neuroevo.compat.neat_settings import LOWEST_THRESHOLD
from neuroevo.compat.newcomers import complete_old_genes
from neuroevo.compat.own_classes import has_standard_genomes, is_standard
from neuroevo.networks.genes import Genes

_FIXED_THRESHOLD = NeatSettings.model_validate({"target_species": None})


def new_species_set(config: Any, reporters: Any) -> Any:
    """An empty species set. Ours limits the number of species for our reproduction, so it comes only with that."""
    is_ours = is_standard(config, "species_set_type") and is_standard(config, "reproduction_type")
    kind = SpeciesSet if is_ours else config.species_set_type
    return kind(config.species_set_config, reporters)


def members_of(species_set: Any) -> dict[Any, Any]:
    """The genomes of all species, in the order of their keys."""
    members = {}
    for one in species_set.species.values():
        members.update(one.members)
    return {key: members[key] for key in sorted(members)}


class SpeciesSet(neat.DefaultSpeciesSet):
    """It finds the species that neat-python's does, but never more than can each have their elites and a child."""

    species: dict[int, Any]
    indexer: Any

    def speciate(self, config: Any, population: dict[Any, Any], generation: int) -> None:
        keys = sorted(population)
        genomes = [population[key] for key in keys]
        for genome in genomes:
            complete_old_genes(genome)
        are_standard = has_standard_genomes(config) and all(type(genome) is neat.DefaultGenome for genome in genomes)
        if not (genomes and are_standard):
            super().speciate(config, population, generation)
            return

        genes = to_genes(genomes)
        found = self._sorted(genes, self._settings(config), generation)
        self.indexer = count(found.last_key + 1)
        earlier = self.species
        self.species = {}
        for one in found.species:
            self.species[one.key] = earlier.get(one.key) or neat.species.Species(one.key, generation)
            self.species[one.key].update(genomes[one.representative], {})
        self.genome_to_species = {}
        for key, index in zip(keys, found.membership.tolist(), strict=True):
            species_key = found.species[index].key
            self.genome_to_species[key] = species_key
            self.species[species_key].members[key] = population[key]

        if self.reporters.reporters and len(genomes) > 1:
            self._report_distances(genes, found)

    def _settings(self, config: Any) -> NeatSettings:
        """Read anew each time, since a script may change them."""
        settings = {
            "compatibility_threshold": max(self.species_set_config.compatibility_threshold, LOWEST_THRESHOLD),
            "compatibility_disjoint_coefficient": float(config.genome_config.compatibility_disjoint_coefficient),
            "compatibility_weight_coefficient": float(config.genome_config.compatibility_weight_coefficient),
            "elitism": config.reproduction_config.elitism,
            "min_species_size": config.reproduction_config.min_species_size,
        }
        return _FIXED_THRESHOLD.model_copy(update=settings)

    def _sorted(self, genes: Genes, settings: NeatSettings, generation: int) -> compiled.SpeciesSet:
        living = [self.species[key] for key in sorted(self.species)]
        found = compiled.SpeciesSet(settings)
        found.last_key = next(self.indexer) - 1
        for index, one in enumerate(living):
            found.species.append(compiled.Species(one.key, index, one.created, one.last_improved))
        found.speciate(to_genes([one.representative for one in living]), genes, generation)
        return found

    def _report_distances(self, genes: Genes, found: compiled.SpeciesSet) -> None:
        """Tells the reporters how far the genomes are from the species' representatives."""
        settings = found.settings
        index = index_genes(
            genes, settings.compatibility_disjoint_coefficient, settings.compatibility_weight_coefficient
        )
        distances = np.empty((len(found.species), genes.size))
        for one, row in zip(found.species, distances, strict=True):
            distances_from(index, one.representative, np.arange(genes.size), row)
        self.reporters.info(f"Mean genetic distance {distances.mean():.3f}, standard deviation {distances.std():.3f}")
