"""Sorting genomes into species, as neat-python does, with a threshold that adapts."""

from dataclasses import dataclass, replace

import numpy as np

from neuroevo.algorithms.neat.distance import distances_from, index_genes
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.networks.genes import Genes, concatenate
from neuroevo.numerics.arrays import Floats, Ints

THRESHOLD_STEP = 1.15
LOWEST_THRESHOLD = 1e-3
HIGHEST_THRESHOLD = 1e3
MOST_OVER_TARGET = 3
"""There are never more species than this many times `target_species`."""


@dataclass(frozen=True)
class Species:
    key: int
    representative: int
    """The index, in the generation, of the genome that others are compared with."""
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
        """The limit on species. Each then has room for its elites and a child, and speciation takes linear time."""
        settings = self.settings
        if not settings.speciation:
            return 1
        most = population // max(settings.min_species_size, settings.elitism + 1)
        if settings.target_species:
            most = min(most, MOST_OVER_TARGET * settings.target_species)
        return max(1, most)

    def speciate(self, previous: Genes, genes: Genes, generation: int) -> None:
        """Sorts `genes` into species. The surviving species' representatives are genomes of `previous`."""
        population = genes.size
        most = self.most_species(population)
        survivors = self.species[:most]
        old_representatives = previous.take(species.representative for species in survivors)
        sorter = _Sorter(concatenate([genes, old_representatives]), population, self.settings)

        self.species = []
        self._carry_over(survivors, sorter, population, most)
        self._found_new(sorter, generation, most)
        self.membership = sorter.membership
        if self.settings.target_species:
            self._adapt_threshold(min(self.settings.target_species, most))

    def _carry_over(self, survivors: list[Species], sorter: "_Sorter", population: int, most: int) -> None:
        """Each species is now represented by the new genome that is nearest to its old representative."""
        surplus = len(survivors) - (self.settings.target_species or most)
        for index, species in enumerate(survivors):
            successor = sorter.nearest_free(population + index)
            # neat-python's species never merge, so a rising threshold alone would not lower their number.
            if surplus > 0 and sorter.nearest_distance[successor] < self.threshold:
                surplus -= 1
                continue
            sorter.found(successor, species=len(self.species), first_candidate=0)
            self.species.append(replace(species, representative=successor))

    def _found_new(self, sorter: "_Sorter", generation: int, most: int) -> None:
        """Each genome that is too far from all representatives founds a species, while there is room."""
        while len(self.species) < most:
            founder = sorter.first_outsider(self.threshold)
            if founder is None:
                return
            sorter.found(founder, species=len(self.species), first_candidate=founder)
            self.last_key += 1
            self.species.append(Species(self.last_key, founder, created=generation, last_improved=generation))

    def _adapt_threshold(self, target: int) -> None:
        if len(self.species) != target:
            step = THRESHOLD_STEP if len(self.species) > target else 1 / THRESHOLD_STEP
            self.threshold = min(max(self.threshold * step, LOWEST_THRESHOLD), HIGHEST_THRESHOLD)


class _Sorter:
    """Tracks each genome's nearest representative while species are founded one by one.

    Its `genes` are the `population` genomes that are to be sorted, and then the old representatives.
    """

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
        """The genome that is nearest to this one, of those that represent no species yet."""
        return int(np.argmin(np.where(self._represents, np.inf, self._distances(genome))))

    def first_outsider(self, threshold: float) -> int | None:
        """The first genome that is at least `threshold` from every representative, if there is one."""
        outside = self.nearest_distance >= threshold
        return int(np.argmax(outside)) if outside.any() else None

    def found(self, representative: int, species: int, first_candidate: int) -> None:
        """Founds a species, which each genome joins that is nearer to its representative than to any so far.

        Genomes before `first_candidate` have chosen already, as in neat-python's single pass.
        """
        distances = self._distances(representative)
        joins = (distances < self.nearest_distance) & ~self._represents
        joins[:first_candidate] = False
        joins[representative] = True
        self._represents[representative] = True
        self.membership[joins] = species
        self.nearest_distance[joins] = distances[joins]
