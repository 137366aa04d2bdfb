"""A user's own mutation and selection, inside NEAT."""

from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np

from neuroevo.algorithms.contract import Setup
from neuroevo.algorithms.neat.markings import Markings
from neuroevo.algorithms.neat_python.conversion import checked_genes, to_genomes
from neuroevo.algorithms.neat_python.neat_config import drawing_from, mutable_config
from neuroevo.errors import USER_FAULTS, ScenarioError
from neuroevo.networks.genes import Genes
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.settings.plugins import describe


def mutated_by_user(
    mutation: Callable[..., Any],
    genes: Genes,
    children: range,
    setup: Setup,
    markings: Markings,
    rng: np.random.Generator,
) -> Genes:
    """Applies `neat.mutation` to the genomes at `children`. It may change its genome, or return another."""
    genomes = to_genomes(genes, range(genes.size))
    config = mutable_config(setup.neat, setup.inputs, setup.outputs, setup.population, setup.formulas)
    config.genome_config.node_indexer = markings
    config.genome_config.innovation_tracker.global_counter = markings.last_innovation
    try:
        with drawing_from(Random(int(rng.integers(2**63)))):
            for index in children:
                returned = mutation(genomes[index], config, rng)
                if returned:
                    genomes[index] = returned
        return markings.marked(checked_genes(genomes, config, setup.network.kind.own_genes()), genes)
    except USER_FAULTS as error:
        raise ScenarioError(f"neat.mutation failed with {describe(error)}") from error


def chosen_by_user(selection: Callable[..., Any], fitness: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Asks `neat.selection` for `count` parents, as indices into `fitness`."""
    try:
        chosen = np.asarray(selection(fitness.copy(), count, rng))
    except USER_FAULTS as error:
        raise ScenarioError(f"neat.selection failed with {describe(error)}") from error
    has_right_form = chosen.shape == (count,) and chosen.dtype.kind in "iu"
    if not has_right_form or chosen.min() < 0 or chosen.max() >= len(fitness):
        raise ScenarioError(
            f"neat.selection must return {count} indices from 0 to {len(fitness) - 1}, not {str(chosen)[:80]}."
        )
    return chosen.astype(np.int64)
