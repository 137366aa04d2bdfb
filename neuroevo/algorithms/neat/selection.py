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
"""The species' elites leave at least this share of the population for children."""
LEAST_PARENTS = 2


def plan_generation(
    species_set: SpeciesSet, fitness: Floats, population: int, generation: int, setup: Setup, rng: np.random.Generator
) -> Plan:
    """Chooses the elites and the parents, and removes the stagnant species from `species_set`.

    With no species left, all but the elites start afresh.
    """
    settings = setup.neat
    # Of equals the later is ranked first, as in neat-python, so that a plateau lets genomes drift.
    ranking = np.argsort(fitness, kind="stable")[::-1]
    species_by_rank = species_set.membership[ranking]
    members = [ranking[species_by_rank == index] for index in range(len(species_set.species))]

    living = _without_stagnant(species_set.species, [fitness[group] for group in members], generation, settings)
    species_set.species = list(living.values())
    groups = [members[index] for index in living]  # Each living species' genomes, with the best first.
    elites = np.array(_elites(ranking, groups, population, settings), np.int64)
    if not living:
        return Plan(elites, fresh=population - len(elites))

    places = _places(groups, fitness, population, settings.min_species_size)
    taken_by_elites = np.bincount(species_set.membership[elites], minlength=len(members))[list(living)]
    children = apportion(np.maximum(places - taken_by_elites, 0), population - len(elites))
    breeding = [(group, count) for group, count in zip(groups, children.tolist(), strict=True) if count]

    if selection := setup.operators.get("selection"):
        parents = [group[chosen_by_user(selection, fitness[group], 2 * count, rng)] for group, count in breeding]
        return Plan(elites, pairs=np.concatenate(parents).reshape(-1, 2))
    pools = []
    for group, count in breeding:
        survivors = max(LEAST_PARENTS, math.ceil(settings.survival_threshold * len(group)))
        pools.append((group[:survivors], count))
    return Plan(elites, pools=pools)


def _without_stagnant(
    species: list[Species], fitnesses: list[Floats], generation: int, settings: NeatSettings
) -> dict[int, Species]:
    """The species that live on, by their present index, with their records brought up to date.

    neat-python's stagnation decides. It is given stand-ins for its own species, and reads only the best of a history.
    """
    stand_ins = {}
    for index, (one, values) in enumerate(zip(species, fitnesses, strict=True)):
        stand_ins[index] = SimpleNamespace(
            get_fitnesses=values.tolist,
            last_improved=one.last_improved,
            fitness_history=[] if one.best_fitness is None else [one.best_fitness],
        )
    verdicts = DefaultStagnation(settings, None).update(SimpleNamespace(species=stand_ins), generation)
    stagnant = {index for index, _, is_stagnant in verdicts if is_stagnant}

    living = {}
    for index, stand_in in stand_ins.items():
        if index not in stagnant:
            best_fitness = max(stand_in.fitness_history)
            living[index] = replace(species[index], last_improved=stand_in.last_improved, best_fitness=best_fitness)
    return living


def _elites(ranking: Ints, groups: list[Ints], population: int, settings: NeatSettings) -> list[int]:
    """The population's elites, then each species' best, then each one's second best, while there is room."""
    overall = ranking[: settings.population_elites(population)].tolist()
    largest_species = max(map(len, groups), default=0)
    by_species = []
    for rank in range(min(settings.elitism, largest_species)):
        by_species += [int(group[rank]) for group in groups if rank < len(group)]

    candidates = list(dict.fromkeys(overall + by_species))  # Each once, in order.
    room = max(len(overall), population - math.ceil(LEAST_SHARE_BRED * population))
    return sorted(candidates[:room])


def _places(groups: list[Ints], fitness: Floats, population: int, least: int) -> Ints:
    """Each species' size in the next generation.

    It lies halfway from the present size to the species' share of the fitness, so that sizes change gradually.
    """
    scaled = fitness / max(np.abs(fitness).max(), 1e-300)  # So that no sum overflows.
    worst = min(scaled[group].min() for group in groups)
    merit = np.array([scaled[group].mean() for group in groups]) - worst
    share_of_merit = np.maximum(merit, 0) / merit.sum() if merit.sum() > 0 else 1 / len(groups)

    sizes = np.array([len(group) for group in groups])
    wanted = (sizes / sizes.sum() + share_of_merit) / 2 * population
    least = min(least, population // len(groups))
    return least + apportion(np.maximum(wanted - least, 0), population - least * len(groups))


def apportion(weights: Floats | Ints, total: int) -> Ints:
    """Whole numbers in proportion to the weights that add up to `total`, by largest remainder."""
    shares = weights / weights.sum() if weights.sum() > 0 else np.full(len(weights), 1 / len(weights))
    exact = total * shares
    counts: Ints = np.floor(exact).astype(np.int64)
    by_remainder = np.argsort(counts - exact, kind="stable")
    counts[by_remainder[: total - counts.sum()]] += 1
    return counts
