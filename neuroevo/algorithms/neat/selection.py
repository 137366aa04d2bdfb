"""Who survives and who breeds. The places always add up to the population."""

import math
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from neat import DefaultStagnation

from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat.species import Species, SpeciesSet
from neuroevo.numerics.arrays import Floats, Ints

LEAST_SHARE_BRED = 0.1


class Plan(NamedTuple):
    """The next generation, in indices into this one. With no species left, the rest start afresh."""

    species: list[Species]
    elites: list[int]
    parents: list[list[int]]
    children: list[int]


def plan_generation(
    species_set: SpeciesSet,
    fitness: Floats,
    population: int,
    generation: int,
    settings: NeatSettings,
    config: Any,
) -> Plan:
    # Of equals the later is ranked first, as in neat-python, so that a plateau lets genomes drift.
    ranking = np.argsort(fitness, kind="stable")[::-1]
    members = [ranking[species_set.membership[ranking] == index] for index in range(len(species_set.species))]
    living = _without_stagnant(species_set.species, [fitness[group] for group in members], generation, config)
    groups = [members[index] for index in living]
    elites = _elites(ranking, groups, population, settings)
    if not living:
        return Plan([], elites, [], [])
    places = _places(groups, fitness, population, settings.min_species_size)
    kept = np.bincount(species_set.membership[elites], minlength=len(members))[list(living)]
    children = apportion(np.maximum(places - kept, 0), population - len(elites))
    parents = [group[: max(2, math.ceil(settings.survival_threshold * len(group)))].tolist() for group in groups]
    return Plan(list(living.values()), elites, parents, children.tolist())


def _without_stagnant(
    species: list[Species], fitnesses: list[Floats], generation: int, config: Any
) -> dict[int, Species]:
    """Asks neat-python's stagnation, which reads only the best of a species' history."""
    views = {
        index: SimpleNamespace(
            get_fitnesses=values.tolist,
            last_improved=one.last_improved,
            fitness_history=[] if one.best_fitness is None else [one.best_fitness],
        )
        for index, (one, values) in enumerate(zip(species, fitnesses, strict=True))
    }
    verdicts = DefaultStagnation(config.stagnation_config, None).update(SimpleNamespace(species=views), generation)
    return {
        index: replace(species[index], last_improved=view.last_improved, best_fitness=max(view.fitness_history))
        for index, view, stagnant in sorted(verdicts, key=lambda verdict: verdict[0])
        if not stagnant
    }


def _elites(ranking: Ints, groups: list[Ints], population: int, settings: NeatSettings) -> list[int]:
    """The population's elites, then each species' best, then each one's second best, while there is room."""
    overall = ranking[: settings.population_elites(population)].tolist()
    ranks = range(min(settings.elitism, max(map(len, groups), default=0)))
    by_species = [int(group[rank]) for rank in ranks for group in groups if rank < len(group)]
    room = max(len(overall), population - math.ceil(LEAST_SHARE_BRED * population))
    return sorted(list(dict.fromkeys(overall + by_species))[:room])


def _places(groups: list[Ints], fitness: Floats, population: int, least: int) -> Ints:
    """Halfway from each species' size to its share of the fitness, so that sizes change gradually."""
    scaled = fitness / max(np.abs(fitness).max(), 1e-300)
    merit = np.array([scaled[group].mean() for group in groups]) - min(scaled[group].min() for group in groups)
    sizes = np.array([len(group) for group in groups])
    shares = sizes / sizes.sum() + (np.maximum(merit, 0) / merit.sum() if merit.sum() > 0 else 1 / len(groups))
    least = min(least, population // len(groups))
    return least + apportion(np.maximum(shares / 2 * population - least, 0), population - least * len(groups))


def apportion(weights: Floats | Ints, total: int) -> Ints:
    """Whole numbers in proportion to the weights that add up to `total`, by largest remainder."""
    exact = total * (weights / weights.sum() if weights.sum() > 0 else np.full(len(weights), 1 / len(weights)))
    counts: Ints = np.floor(exact).astype(np.int64)
    counts[np.argsort(counts - exact, kind="stable")[: total - counts.sum()]] += 1
    return counts
