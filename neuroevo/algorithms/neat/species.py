"""Sorting genomes into species, as neat-python does, with a threshold that adapts."""

from dataclasses import dataclass, replace

import numpy as np

from neuroevo.algorithms.neat.distance import distances_from, index_genes
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.networks.genes import Genes, concatenate
from neuroevo.numerics.arrays import Floats, Ints

THRESHOLD_STEP, THRESHOLD_RANGE = 1.15, (1e-3, 1e3)
MOST_OVER_TARGET = 3


@dataclass(frozen=True)
class Species:
    key: int
    representative: int
    """An index into the generation."""
    created: int
    last_improved: int
    best_fitness: float | None = None


class SpeciesSet:
    def __init__(self, settings: NeatSettings) -> None:
        self.settings = settings
        self.species: list[Species] = []
        self.membership: Ints = np.zeros(0, np.int64)
        """Each genome's index into `species`."""
        self.threshold = settings.compatibility_threshold
        self.last_key = 0

    def most_species(self, population: int) -> int:
        """So few that each has room for its elites and a child, and speciation stays linear in time."""
        settings = self.settings
        room = population // max(settings.min_species_size, settings.elitism + 1)
        return max(1, min(room, MOST_OVER_TARGET * (settings.target_species or room))) if settings.speciation else 1

    def speciate(self, previous: Genes, genes: Genes, generation: int) -> None:
        """Assigns `genes`. The surviving species' representatives are genomes of `previous`."""
        settings, population = self.settings, genes.size
        most = self.most_species(population)
        survivors = self.species[:most]
        both = concatenate([genes, previous.take(species.representative for species in survivors)])
        sorter = _Sorter(both, population, settings)
        surplus = len(survivors) - (settings.target_species or most)
        self.species = []
        for index, species in enumerate(survivors):
            heir = sorter.nearest_free(population + index)
            # neat-python's species never merge, so a rising threshold alone would not lower their number.
            if surplus > 0 and sorter.nearest_distance[heir] < self.threshold:
                surplus -= 1
                continue
            sorter.found(heir, len(self.species), 0)
            self.species.append(replace(species, representative=heir))
        while len(self.species) < most and (founder := sorter.first_outsider(self.threshold)) is not None:
            sorter.found(founder, len(self.species), founder)
            self.last_key += 1
            self.species.append(Species(self.last_key, founder, generation, generation))
        self.membership = sorter.membership
        self._adapt(min(settings.target_species or 0, most))

    def _adapt(self, target: int) -> None:
        if target and len(self.species) != target:
            step = THRESHOLD_STEP if len(self.species) > target else 1 / THRESHOLD_STEP
            self.threshold = min(max(self.threshold * step, THRESHOLD_RANGE[0]), THRESHOLD_RANGE[1])


class _Sorter:
    """Tracks each genome's nearest representative while species are founded one by one."""

    def __init__(self, genes: Genes, population: int, settings: NeatSettings) -> None:
        self._index = index_genes(
            genes, settings.compatibility_disjoint_coefficient, settings.compatibility_weight_coefficient
        )
        self._everyone = np.arange(population)
        self._represents = np.zeros(population, bool)
        self.membership = np.zeros(population, np.int64)
        self.nearest_distance = np.full(population, np.inf)

    def _distances(self, genome: int) -> Floats:
        distances = np.empty(len(self._everyone))
        distances_from(self._index, genome, self._everyone, distances)
        return distances

    def nearest_free(self, genome: int) -> int:
        return int(np.argmin(np.where(self._represents, np.inf, self._distances(genome))))

    def first_outsider(self, threshold: float) -> int | None:
        outside = self.nearest_distance >= threshold
        return int(np.argmax(outside)) if outside.any() else None

    def found(self, representative: int, species: int, first_candidate: int) -> None:
        """Genomes before `first_candidate` have chosen already, as in neat-python's single pass."""
        distances = self._distances(representative)
        joins = (distances < self.nearest_distance) & ~self._represents
        joins[:first_candidate] = False
        joins[representative] = self._represents[representative] = True
        self.membership[joins], self.nearest_distance[joins] = species, distances[joins]
