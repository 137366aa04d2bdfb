"""neat-python's genome distance, compiled."""

from typing import NamedTuple

import numpy as np

from neuroevo.networks.genes import Genes
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.numerics.compiler import compiled, kernel


class Catalogue(NamedTuple):
    """Genes, with each distinct node key and link key given a small number."""

    genes: Genes
    node_ids: Ints
    link_ids: Ints
    node_lookup: Ints
    link_lookup: Ints
    """Scratch space: where the genome in hand keeps the gene of each number, or -1."""
    disjoint_coefficient: float
    weight_coefficient: float


def catalogue(genes: Genes, disjoint_coefficient: float, weight_coefficient: float) -> Catalogue:
    node_keys, node_ids = np.unique(genes.nodes["key"], return_inverse=True)
    span = int(node_keys.max(initial=0)) + 1
    link_keys, link_ids = np.unique(genes.links["source"] * span + genes.links["target"], return_inverse=True)
    lookups = np.full(len(node_keys), -1), np.full(len(link_keys), -1)
    return Catalogue(genes, node_ids, link_ids, *lookups, disjoint_coefficient, weight_coefficient)


@compiled
def distances_from(book: Catalogue, genome: int, others: Ints, distances: Floats) -> None:
    _take_in_hand(book, genome, True)
    for index in range(len(others)):
        distances[index] = _node_distance(book, genome, others[index]) + _link_distance(book, genome, others[index])
    _take_in_hand(book, genome, False)


@kernel
def _take_in_hand(book: Catalogue, genome: int, taking: bool) -> None:
    for node in range(book.genes.node_starts[genome], book.genes.node_starts[genome + 1]):
        book.node_lookup[book.node_ids[node]] = node if taking else -1
    for link in range(book.genes.link_starts[genome], book.genes.link_starts[genome + 1]):
        book.link_lookup[book.link_ids[link]] = link if taking else -1


@kernel
def _per_gene(book: Catalogue, starts: Ints, first: int, second: int, shared: int, difference: float) -> float:
    sizes = starts[first + 1] - starts[first], starts[second + 1] - starts[second]
    disjoint = sizes[0] + sizes[1] - 2 * shared
    return float((difference * book.weight_coefficient + disjoint * book.disjoint_coefficient) / max(*sizes, 1))


@kernel
def _node_distance(book: Catalogue, in_hand: int, other: int) -> float:
    nodes, shared, difference = book.genes.nodes, 0, 0.0
    for index in range(book.genes.node_starts[other], book.genes.node_starts[other + 1]):
        match = book.node_lookup[book.node_ids[index]]
        if match >= 0:
            a, b = nodes[index], nodes[match]
            difference += abs(a.bias - b.bias) + abs(a.response - b.response) + abs(a.time_constant - b.time_constant)
            difference += int(a.activation != b.activation) + int(a.aggregation != b.aggregation)
            shared += 1
    return _per_gene(book, book.genes.node_starts, in_hand, other, shared, difference)


@kernel
def _link_distance(book: Catalogue, in_hand: int, other: int) -> float:
    links, shared, difference = book.genes.links, 0, 0.0
    for index in range(book.genes.link_starts[other], book.genes.link_starts[other + 1]):
        match = book.link_lookup[book.link_ids[index]]
        if match >= 0:
            a, b = links[index], links[match]
            difference += abs(a.weight - b.weight) + (a.enabled != b.enabled)
            shared += 1
    return _per_gene(book, book.genes.link_starts, in_hand, other, shared, difference)
