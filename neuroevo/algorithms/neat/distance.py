"""neat-python's genome distance, compiled."""

from typing import NamedTuple

import numpy as np

from neuroevo.networks.genes import Genes
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.numerics.compiler import compiled, kernel
from neuroevo.numerics.pairs import EMPTY, pair_table, place_of


class GeneIndex(NamedTuple):
    """Genes, with each distinct node key and link key given a small number."""

    genes: Genes
    node_ids: Ints
    link_ids: Ints
    node_lookup: Ints
    link_lookup: Ints
    """Scratch space: where the reference genome keeps the gene of each number, or -1."""
    disjoint_coefficient: float
    weight_coefficient: float


def index_genes(genes: Genes, disjoint_coefficient: float, weight_coefficient: float) -> GeneIndex:
    node_ids, link_ids = np.empty(len(genes.nodes), np.int64), np.empty(len(genes.links), np.int64)
    nodes = _numbered(genes.nodes["key"], genes.nodes["key"], node_ids)
    lookups = np.full(nodes, -1), np.full(_numbered(genes.links["source"], genes.links["target"], link_ids), -1)
    return GeneIndex(genes, node_ids, link_ids, *lookups, disjoint_coefficient, weight_coefficient)


def _numbered(firsts: Ints, seconds: Ints, ids: Ints) -> int:
    """Gives each distinct pair a number from 0, and returns how many there are. That is usually few."""
    most = 1024
    while (distinct := _number(firsts, seconds, pair_table(most), most, ids)) < 0:
        most *= 8
    return distinct


@compiled
def _number(firsts: Ints, seconds: Ints, table: Ints, most: int, ids: Ints) -> int:
    distinct = 0
    for index in range(len(ids)):
        place = place_of(table, firsts[index], seconds[index])
        if table[place, 2] == EMPTY:
            if distinct == most:
                return -1
            table[place, 2] = distinct
            distinct += 1
        ids[index] = table[place, 2]
    return distinct


@compiled
def distances_from(table: GeneIndex, genome: int, others: Ints, distances: Floats) -> None:
    _mark(table, genome, True)
    for index in range(len(others)):
        distances[index] = _node_distance(table, genome, others[index]) + _link_distance(table, genome, others[index])
    _mark(table, genome, False)


@kernel
def _mark(table: GeneIndex, genome: int, marking: bool) -> None:
    for node in range(table.genes.node_starts[genome], table.genes.node_starts[genome + 1]):
        table.node_lookup[table.node_ids[node]] = node if marking else -1
    for link in range(table.genes.link_starts[genome], table.genes.link_starts[genome + 1]):
        table.link_lookup[table.link_ids[link]] = link if marking else -1


@kernel
def _per_gene(table: GeneIndex, starts: Ints, first: int, second: int, shared: int, difference: float) -> float:
    sizes = starts[first + 1] - starts[first], starts[second + 1] - starts[second]
    disjoint = sizes[0] + sizes[1] - 2 * shared
    return float((difference * table.weight_coefficient + disjoint * table.disjoint_coefficient) / max(*sizes, 1))


@kernel
def _node_distance(table: GeneIndex, reference: int, other: int) -> float:
    nodes, shared, difference = table.genes.nodes, 0, 0.0
    for index in range(table.genes.node_starts[other], table.genes.node_starts[other + 1]):
        match = table.node_lookup[table.node_ids[index]]
        if match >= 0:
            a, b = nodes[index], nodes[match]
            difference += abs(a.bias - b.bias) + abs(a.response - b.response) + abs(a.time_constant - b.time_constant)
            difference += int(a.activation != b.activation) + int(a.aggregation != b.aggregation)
            shared += 1
    return _per_gene(table, table.genes.node_starts, reference, other, shared, difference)


@kernel
def _link_distance(table: GeneIndex, reference: int, other: int) -> float:
    links, shared, difference = table.genes.links, 0, 0.0
    for index in range(table.genes.link_starts[other], table.genes.link_starts[other + 1]):
        match = table.link_lookup[table.link_ids[index]]
        if match >= 0:
            a, b = links[index], links[match]
            difference += abs(a.weight - b.weight) + (a.enabled != b.enabled)
            shared += 1
    return _per_gene(table, table.genes.link_starts, reference, other, shared, difference)
