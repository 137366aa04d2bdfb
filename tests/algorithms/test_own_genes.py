import numpy as np

from neuroevo.algorithms.neat.own_genes import with_inherited_genes
from neuroevo.algorithms.neat.variation import NO_MATE
from neuroevo.networks.genes import without_own_genes
from neuroevo.networks.kinds.plastic import Plastic
from tests.networks.kinds.support import random_networks


def rules(genes, index):
    links = genes.between(index, index + 1).links
    return dict(zip(links[["source", "target"]].tolist(), links[["A", "B", "C", "D"]].tolist(), strict=True))


def bred_with(**rule):
    """Genome 0 as an elite, a child of 1 and 2, a child of 2 alone that has the links of 3, and a fresh genome."""
    kind = Plastic(rule={"init_mean": 7, "init_stdev": 0, "replace_rate": 0, **rule})
    parents = random_networks(kind, range(4), mutations=8).genes
    bred = without_own_genes(parents.take([0, 1, 3, 0]))
    pairs = np.array([[1, 2], [2, NO_MATE]])
    return parents, with_inherited_genes(bred, parents, np.array([0]), pairs, None, kind, np.random.default_rng(0))


def test_each_value_comes_from_a_parent_that_has_the_gene_and_a_new_gene_gets_new_ones():
    parents, bred = bred_with(mutate_rate=0)
    fitter, mate, child = rules(parents, 1), rules(parents, 2), rules(bred, 1)
    origins = [
        (value == fitter[link][index], link in mate and value == mate[link][index])
        for link, rule in child.items()
        for index, value in enumerate(rule)
    ]
    assert set(origins) == {(True, False), (False, True)}
    assert rules(bred, 2) == {link: mate.get(link, (7, 7, 7, 7)) for link in rules(parents, 3)}
    assert set(rules(bred, 3).values()) == {(7, 7, 7, 7)}


def test_children_are_mutated_within_the_bounds_and_elites_are_not():
    parents, bred = bred_with(mutate_rate=1, mutate_power=100, min_value=5, max_value=9)
    assert rules(bred, 0) == rules(parents, 0)
    values = np.array(list(rules(bred, 1).values()))
    assert (values.min(), values.max()) == (5, 9)
