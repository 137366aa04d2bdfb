from functools import partial
from random import Random

import neat
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neuroevo
from neuroevo.algorithms.neat.distance import distances_from, index_genes
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat_python.conversion import checked_genes, to_genes, to_genomes
from neuroevo.algorithms.neat_python.genome import Genome, Link, Node, adopt
from neuroevo.algorithms.neat_python.neat_config import drawing_from, neat_config
from tests.support import (
    FEW,
    RESTLESS,
    algorithm_of,
    mutated_genome,
    same_genes,
    statistic,
    tell,
)

EVERY_RATE_AT_ONE = {key: 1 for key in NeatSettings.model_fields if key.endswith(("_prob", "_mutate_rate"))}


@pytest.fixture(params=["neat", "neat-python"])
def evolution_with(request):
    return partial(algorithm_of, request.param)


def advance(evolution, generations, fitness=None):
    rng = np.random.default_rng(evolution.number + 1)
    for _ in range(generations):
        size = evolution.ask().size
        tell(evolution, fitness(size) if fitness else rng.random(size))
    return evolution


def assert_valid(genes, feed_forward):
    config = neat_config(NeatSettings(feed_forward=feed_forward), 3, 2, 1)
    # A duplicate would be lost in a genome's dicts. A dangling link or a loop raises.
    assert same_genes(checked_genes(to_genomes(genes, range(genes.size)), config), genes)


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
    distances_from(index_genes(to_genes(genomes), 1.0, 0.5), 3, np.arange(12), distances)
    assert distances == pytest.approx([genomes[3].distance(other, configs[0].genome_config) for other in genomes])


def test_with_a_fixed_threshold_species_are_neat_pythons(evolution_with):
    chosen = {**RESTLESS, "target_species": None, "compatibility_threshold": 1.35, "max_stagnation": 99}
    evolution, config = evolution_with(120, **chosen), neat_config(NeatSettings(**chosen), 3, 2, 120)
    theirs = neat.DefaultSpeciesSet(config.species_set_config, neat.reporting.ReporterSet())
    for generation in range(8):
        advance(evolution, 1)
        theirs.speciate(
            config,
            dict(
                zip(
                    evolution.generation.keys,
                    to_genomes(evolution.generation.genes, evolution.generation.keys),
                    strict=True,
                )
            ),
            generation,
        )
        ours = [evolution.species.species[index].key for index in evolution.species.membership]
        assert ours == [theirs.get_species_id(key) for key in evolution.generation.keys]
    assert len(theirs.species) > 3


@settings(max_examples=60)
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
def test_any_valid_settings_keep_the_size_and_keep_breeding(evolution_with, population, neat_settings, landscape):
    rng, evolution, seen = np.random.default_rng(0), evolution_with(population, **neat_settings), set()
    fitness = {
        "flat": np.zeros,
        "sparse": lambda size: 1.0 * (rng.random(size) < 0.05),
        "huge": lambda size: rng.normal(0, 1e300, size),
    }
    for _ in range(8):
        advance(evolution, 1, fitness[landscape])
        assert len(set(evolution.generation.keys)) == population
        assert set(evolution.generation.keys) - seen
        seen.update(evolution.generation.keys)
        assert_valid(evolution.generation.genes, neat_settings["feed_forward"])


@pytest.mark.parametrize(("population_elitism", "kept"), [(5, 5), (0.2, 8)])
def test_with_every_rate_at_one_the_elites_pass_unchanged(evolution_with, population_elitism, kept):
    evolution = advance(evolution_with(**EVERY_RATE_AT_ONE, elitism=2, population_elitism=population_elitism), 1)
    for _ in range(8):
        genes, keys, ranking = (
            evolution.generation.genes,
            evolution.generation.keys,
            np.argsort(-evolution.generation.fitness),
        )
        membership = evolution.species.membership[ranking]
        elites = {
            *ranking[:kept],
            *(index for species in set(membership) for index in ranking[membership == species][:2]),
        }
        advance(evolution, 1)
        assert set(keys) & set(evolution.generation.keys) == {keys[index] for index in elites}
        for index in elites:
            assert same_genes(
                genes.take([index]),
                evolution.generation.genes.take([evolution.generation.keys.tolist().index(keys[index])]),
            )


@pytest.mark.parametrize("threshold", [0.01, 30])
def test_the_number_of_species_settles_near_the_target(evolution_with, threshold):
    evolution = advance(evolution_with(150, target_species=6, compatibility_threshold=threshold), 50)
    assert 5 <= np.mean([len(advance(evolution, 1).species.species) for _ in range(20)]) <= 8


def test_extinction_restarts_beside_the_best(evolution_with):
    evolution = advance(
        evolution_with(max_stagnation=2, species_elitism=0, speciation=False, node_add_prob=1), 3, np.zeros
    )
    best = evolution.generation.keys[-1]
    advance(evolution, 1, np.zeros)
    assert evolution.generation.keys[0] == best
    assert np.diff(evolution.generation.genes.node_starts)[1:].tolist() == [2] * 39


def test_first_genomes_share_their_hidden_nodes(evolution_with):
    assert set(evolution_with(num_hidden=30).ask().nodes["key"]) == set(range(32))


@pytest.mark.parametrize("crossover", [True, False])
def test_only_crossover_mixes_parents(evolution_with, crossover):
    evolution = advance(
        evolution_with(
            **dict.fromkeys([*EVERY_RATE_AT_ONE, "weight_replace_rate"], 0), crossover=crossover, speciation=False
        ),
        1,
    )

    def weights():
        return {frozenset(row) for row in evolution.generation.genes.links["weight"].reshape(40, -1)}

    before = weights()
    advance(evolution, 1)
    assert bool(weights() - before) == crossover
    assert len(evolution.species.species) == 1


def test_warm_starts_from_different_runs_never_share_a_number(evolution_with):
    sources = [to_genes([mutated_genome(seed, False)[0]]) for seed in (1, 2)]
    evolution, links = evolution_with(node_add_prob=1, sources=sources), {}
    first, second = (set(advance(evolution, 1 - index).generation.genes.take([index]).nodes["key"]) for index in (0, 1))
    assert first & second == {0, 1}
    for _ in range(10):
        for source, target, _, _, innovation in advance(evolution, 1).generation.genes.links.tolist():
            assert links.setdefault(innovation, (source, target)) == (source, target)


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.booleans(), st.booleans())
def test_genomes_stay_valid_under_heavy_mutation(seed, feed_forward, single):
    rates = {"node_add_prob": 0.7, "conn_add_prob": 1, "node_delete_prob": 0.2, "conn_delete_prob": 0.2}
    evolution = algorithm_of(seed=seed, feed_forward=feed_forward, single_structural_mutation=single, **rates)
    for _ in range(4):
        assert_valid(advance(evolution, 8).generation.genes, feed_forward)


def children_of_one(name, **rates):
    """A genome with four hidden nodes, and 4,000 children of it."""
    still = dict.fromkeys([*EVERY_RATE_AT_ONE, "weight_replace_rate", "bias_replace_rate"], 0)
    parent = algorithm_of(population=2, num_hidden=4, initial_connection="full_nodirect").ask().take([0])
    genes = algorithm_of(name, 4001, sources=[parent], **still | rates).ask()
    return genes.take([0]), genes.between(1, 4001)


@pytest.mark.parametrize(
    ("key", "field", "sign"),
    [("node_add", "node", 1), ("node_delete", "node", -1), ("conn_delete", "link", -1), ("conn_add", "link", 1)],
)
def test_structural_mutations_are_as_frequent_as_set_and_as_in_neat_python(key, field, sign):
    shares = []
    for name in ("neat", "neat-python"):
        parent, children = children_of_one(name, **{f"{key}_prob": 0.3})
        before, after = (np.diff(getattr(genes, f"{field}_starts")) for genes in (parent, children))
        shares.append(np.mean(after == before + sign))
    assert shares[0] == pytest.approx(shares[1], abs=0.03)
    # A new link fails where the two nodes are joined already, or where it would close a loop.
    assert 0.1 < shares[0] < 0.2 if key == "conn_add" else shares[0] == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(("genes", "field"), [("links", "weight"), ("nodes", "bias"), ("nodes", "response")])
def test_values_are_nudged_as_often_and_as_far_as_set(genes, field):
    parent, children = children_of_one("neat", **{f"{field}_mutate_rate": 0.25, f"{field}_mutate_power": 0.1})
    nudges = getattr(children, genes)[field].reshape(4000, -1) - getattr(parent, genes)[field]
    assert (np.mean(nudges != 0), nudges[nudges != 0].std()) == pytest.approx((0.25, 0.1), rel=0.05)


def test_the_same_split_in_two_genomes_gets_one_marking():
    parent, children = children_of_one("neat", node_add_prob=1)
    assert len(set(children.nodes["key"])) == len(parent.nodes) + len(parent.links)
    assert len(set(children.links["innovation"])) == 3 * len(parent.links)


def test_a_child_has_the_topology_of_its_fitter_parent(evolution_with):
    evolution = advance(evolution_with(**RESTLESS, speciation=False, survival_threshold=1), 6)
    before, fitness = (
        evolution.generation,
        dict(zip(evolution.generation.keys, evolution.generation.fitness, strict=True)),
    )
    advance(evolution, 1)
    born = ~np.isin(evolution.generation.keys, before.keys)
    assert all(fitness[first] >= fitness[second] for first, second in evolution.generation.parents[born])
    nodes = dict(zip(before.keys, np.diff(before.genes.node_starts), strict=True))
    inherited = [nodes[key] for key in evolution.generation.parents[born, 0]]
    assert np.abs(np.diff(evolution.generation.genes.node_starts)[born] - inherited).max() == 1


def test_only_the_best_share_of_a_species_breeds(evolution_with):
    evolution = advance(evolution_with(100, speciation=False, survival_threshold=0.1), 1, np.arange)
    best = set(evolution.generation.keys[-10:])
    assert set(advance(evolution, 1).generation.parents[1:].ravel()) == best


def test_a_fitter_species_gets_more_offspring(evolution_with):
    evolution = advance(evolution_with(200, target_species=None, compatibility_threshold=0.9), 1)
    membership, keys = evolution.species.membership, evolution.generation.keys
    sizes = np.bincount(membership)
    better, worse = np.argsort(-sizes)[[1, 0]]
    tell(evolution, 1.0 + (membership == better) - (membership == worse))
    parents = advance(evolution, 1).generation.parents[:, 0]
    offspring = np.bincount(membership[np.searchsorted(keys, parents[parents > 0])])
    assert offspring[better] > sizes[better] and offspring[worse] < 0.6 * sizes[worse]


def test_a_species_goes_once_it_has_stagnated_and_not_before(evolution_with):
    evolution = evolution_with(max_stagnation=4, species_elitism=0, speciation=False)
    assert [advance(evolution, 1, np.zeros).species.species[0].key for _ in range(7)] == [1] * 5 + [2] * 2


def test_neat_adapts_its_steps_unless_the_config_sets_them():
    config = {"scenarios": {"gunner": FEW}, "generations": 25}
    assert statistic(neuroevo.run(config, out="free"), "step_size")[-1] < 0.8
    assert statistic(neuroevo.run(config | {"neat": {"weight_mutate_power": 0.3}}, out="set"), "step_size") == []
