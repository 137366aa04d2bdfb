from random import Random

import neat
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuroevo.algorithms.neat.distance import catalogue, distances_from
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat_python.conversion import to_genes, to_genomes
from neuroevo.algorithms.neat_python.evolution import Evolution
from neuroevo.algorithms.neat_python.genome import Genome, Link, Node, adopt
from neuroevo.algorithms.neat_python.neat_config import drawing_from, neat_config
from tests.support import RESTLESS, mutated_genome, same_genes

EVERY_RATE_AT_ONE = {key: 1 for key in NeatSettings.model_fields if key.endswith(("_prob", "_mutate_rate"))}


def evolution_with(population=40, **neat_settings):
    return Evolution(NeatSettings(**neat_settings), population, 3, 2, seed=1)


def advance(evolution, generations, fitness=None):
    rng = np.random.default_rng(evolution.generation + 1)
    for _ in range(generations):
        size = evolution.ask().size
        evolution.tell(fitness(size) if fitness else rng.random(size))
    return evolution


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.booleans())
def test_our_genes_breed_exactly_as_neat_pythons_do(seed, recurrent):
    def lineage(ours):
        (founder, config), rng = mutated_genome(seed, recurrent, mutations=10), Random(seed)
        types = (Genome, Node, Link) if ours else (neat.DefaultGenome, neat.DefaultNodeGene, neat.DefaultConnectionGene)
        family = to_genomes(to_genes([founder, founder]), [0, 1], types)
        if ours:
            adopt(config.genome_config, rng)
        with drawing_from(rng):
            for key in range(2, 30):
                for parent in family[-2:]:
                    parent.fitness = rng.random()
                family.append(types[0](key))
                family[-1].configure_crossover(*family[-3:-1], config.genome_config)
                family[-1].mutate(config.genome_config)
        return to_genes(family)

    assert same_genes(lineage(ours=True), lineage(ours=False))


def test_conversion_keeps_every_field():
    genome, _ = mutated_genome(3, True)
    (copy,) = to_genomes(to_genes([genome]), [0])
    for original, restored in ((genome.nodes, copy.nodes), (genome.connections, copy.connections)):
        assert [vars(gene) for gene in restored.values()] == [vars(gene) for gene in original.values()]


def test_distances_are_neat_pythons():
    genomes, configs = zip(*(mutated_genome(seed, False) for seed in range(12)), strict=True)
    distances = np.empty(12)
    distances_from(catalogue(to_genes(genomes), 1.0, 0.5), 3, np.arange(12), distances)
    assert distances == pytest.approx([genomes[3].distance(other, configs[0].genome_config) for other in genomes])


def test_with_a_fixed_threshold_species_are_neat_pythons():
    chosen = {**RESTLESS, "target_species": None, "compatibility_threshold": 1.35, "max_stagnation": 99}
    evolution, config = evolution_with(120, **chosen), neat_config(NeatSettings(**chosen), 3, 2, 120)
    theirs = neat.DefaultSpeciesSet(config.species_set_config, neat.reporting.ReporterSet())
    for generation in range(8):
        advance(evolution, 1)
        theirs.speciate(
            config, dict(zip(evolution.keys, to_genomes(evolution.genes, evolution.keys), strict=True)), generation
        )
        ours = [evolution.species.species[index].key for index in evolution.species.membership]
        assert ours == [theirs.get_species_id(key) for key in evolution.keys]
    assert len(theirs.species) > 3


@settings(max_examples=120)
@given(
    st.integers(2, 40),
    st.fixed_dictionaries(
        {
            "elitism": st.sampled_from([0, 1, 2, 50]),
            "population_elitism": st.sampled_from([0, 0.2, 0.99, 1]),
            "min_species_size": st.sampled_from([1, 2, 50]),
            "survival_threshold": st.sampled_from([0, 0.2, 1]),
            "target_species": st.sampled_from([None, 1, 5, 1000]),
            "compatibility_threshold": st.sampled_from([1e-9, 1, 1e9]),
            "max_stagnation": st.sampled_from([1, 3]),
            "species_elitism": st.sampled_from([0, 2]),
            "num_hidden": st.sampled_from([0, 3]),
            "initial_connection": st.sampled_from(["unconnected", "full", "fs_neat_hidden", "partial_direct .3"]),
            "conn_delete_prob": st.sampled_from([0, 1]),
            "node_delete_prob": st.sampled_from([0, 1]),
        }
        | dict.fromkeys(["speciation", "crossover", "feed_forward", "single_structural_mutation"], st.booleans())
    ),
    st.sampled_from(["flat", "sparse", "huge"]),
)
def test_any_valid_settings_keep_the_size_and_keep_breeding(population, neat_settings, landscape):
    rng, evolution, seen = np.random.default_rng(0), evolution_with(population, **neat_settings), set()
    fitness = {
        "flat": np.zeros,
        "sparse": lambda size: 1.0 * (rng.random(size) < 0.05),
        "huge": lambda size: rng.normal(0, 1e300, size),
    }
    for _ in range(8):
        advance(evolution, 1, fitness[landscape])
        assert len(set(evolution.keys)) == population
        assert set(evolution.keys) - seen
        seen.update(evolution.keys)


@pytest.mark.parametrize(("population_elitism", "kept"), [(5, 5), (0.2, 8)])
def test_with_every_rate_at_one_the_elites_pass_unchanged(population_elitism, kept):
    evolution = advance(evolution_with(**EVERY_RATE_AT_ONE, elitism=2, population_elitism=population_elitism), 1)
    for _ in range(8):
        genes, keys, ranking = evolution.genes, evolution.keys, np.argsort(-evolution.fitness)
        membership = evolution.species.membership[ranking]
        elites = {
            *ranking[:kept],
            *(index for species in set(membership) for index in ranking[membership == species][:2]),
        }
        advance(evolution, 1)
        assert set(keys) & set(evolution.keys) == {keys[index] for index in elites}
        for index in elites:
            assert same_genes(genes.take([index]), evolution.genes.take([evolution.keys.index(keys[index])]))


@pytest.mark.parametrize("threshold", [0.01, 30])
def test_the_number_of_species_settles_near_the_target(threshold):
    evolution = advance(evolution_with(150, target_species=6, compatibility_threshold=threshold), 50)
    assert 5 <= np.mean([len(advance(evolution, 1).species.species) for _ in range(20)]) <= 8


def test_extinction_restarts_beside_the_best():
    evolution = advance(
        evolution_with(max_stagnation=2, species_elitism=0, speciation=False, node_add_prob=1), 3, np.zeros
    )
    best = evolution.keys[-1]
    advance(evolution, 1, np.zeros)
    assert evolution.keys[0] == best
    assert np.diff(evolution.genes.node_starts)[1:].tolist() == [2] * 39


def test_first_genomes_share_their_hidden_nodes():
    assert set(evolution_with(num_hidden=30).ask().nodes["key"]) == set(range(32))


@pytest.mark.parametrize("crossover", [True, False])
def test_only_crossover_mixes_parents(crossover):
    evolution = advance(
        evolution_with(
            **dict.fromkeys([*EVERY_RATE_AT_ONE, "weight_replace_rate"], 0), crossover=crossover, speciation=False
        ),
        1,
    )

    def weights():
        return {frozenset(row) for row in evolution.genes.links["weight"].reshape(40, -1)}

    before = weights()
    advance(evolution, 1)
    assert bool(weights() - before) == crossover
    assert len(evolution.species.species) == 1


def test_warm_starts_from_different_runs_never_share_a_number():
    sources = [to_genes([mutated_genome(seed, False)[0]]) for seed in (1, 2)]
    evolution, links = evolution_with(node_add_prob=1), {}
    evolution.start_from(sources)
    first, second = (set(advance(evolution, 1 - index).genes.take([index]).nodes["key"]) for index in (0, 1))
    assert first & second == {0, 1}
    for _ in range(10):
        for source, target, _, _, innovation in advance(evolution, 1).genes.links.tolist():
            assert links.setdefault(innovation, (source, target)) == (source, target)
