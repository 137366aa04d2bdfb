"""Who survives and who breeds. The places always add up to the population."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from neat import DefaultStagnation

from neuroevo.algorithms.contract import Setup
from neuroevo.algorithms.neat.breeder import Plan
from neuroevo.algorithms.neat.operators import chosen_by_user
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat.species import Species, SpeciesSet
from neuroevo.numerics.arrays import Floats, Ints

LEAST_SHARE_BRED = 0.1


def plan_generation(
    species_set: SpeciesSet, fitness: Floats, population: int, generation: int, setup: Setup, rng: np.random.Generator
) -> Plan:
    """Also removes the stagnant species. With none left, all but the elites start afresh."""
    settings = setup.neat
    # Of equals the later is ranked first, as in neat-python, so that a plateau lets genomes drift.
    ranking = np.argsort(fitness, kind="stable")[::-1]
    members = [ranking[species_set.membership[ranking] == index] for index in range(len(species_set.species))]
    living = _without_stagnant(species_set.species, [fitness[group] for group in members], generation, settings)
    species_set.species = list(living.values())
    groups = [members[index] for index in living]
    elites = np.array(_elites(ranking, groups, population, settings), np.int64)
    if not living:
        return Plan(elites, fresh=population - len(elites))
    places = _places(groups, fitness, population, settings.min_species_size)
    kept = np.bincount(species_set.membership[elites], minlength=len(members))[list(living)]
    children = apportion(np.maximum(places - kept, 0), population - len(elites))
    broods = [(group, count) for group, count in zip(groups, children.tolist(), strict=True) if count]
    if selection := setup.operators.get("selection"):
        parents = [group[chosen_by_user(selection, fitness[group], 2 * count, rng)] for group, count in broods]
        return Plan(elites, pairs=np.concatenate(parents).reshape(-1, 2))
    share = settings.survival_threshold
    return Plan(elites, [(group[: max(2, math.ceil(share * len(group)))], count) for group, count in broods])


def _without_stagnant(
    species: list[Species], fitnesses: list[Floats], generation: int, settings: NeatSettings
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
    verdicts = DefaultStagnation(settings, None).update(SimpleNamespace(species=views), generation)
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
