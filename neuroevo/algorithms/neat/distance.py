"""neat-python's genome distance, compiled."""

from typing import NamedTuple

import numpy as np

from neuroevo.networks.genes import Genes, without_own_genes
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.numerics.compiler import compiled, kernel
from neuroevo.numerics.pairs import EMPTY, pair_table, place_of

VALUE = 2
"""The column of a pair table that holds a pair's value."""
ABSENT = -1
TOO_MANY = -1


class GeneIndex(NamedTuple):
    """Genes, with each distinct node key and link key given a small number."""

    genes: Genes
    node_ids: Ints
    link_ids: Ints
    node_lookup: Ints
    link_lookup: Ints
    """Scratch space: where the reference genome keeps the gene of each number, or ABSENT."""
    disjoint_coefficient: float
    weight_coefficient: float


def index_genes(genes: Genes, disjoint_coefficient: float, weight_coefficient: float) -> GeneIndex:
    node_ids = np.empty(len(genes.nodes), np.int64)
    link_ids = np.empty(len(genes.links), np.int64)
    distinct_nodes = _number_pairs(genes.nodes["key"], genes.nodes["key"], node_ids)
    distinct_links = _number_pairs(genes.links["source"], genes.links["target"], link_ids)
    return GeneIndex(
        without_own_genes(genes),
        node_ids,
        link_ids,
        node_lookup=np.full(distinct_nodes, ABSENT),
        link_lookup=np.full(distinct_links, ABSENT),
        disjoint_coefficient=disjoint_coefficient,
        weight_coefficient=weight_coefficient,
    )


def _number_pairs(firsts: Ints, seconds: Ints, ids: Ints) -> int:
    """Gives each distinct pair a number from 0, in `ids`, and returns how many there are.

    That is usually few, so it tries a small table first.
    """
    most = 1024
    while True:
        distinct = _number_up_to(firsts, seconds, pair_table(most), most, ids)
        if distinct != TOO_MANY:
            return distinct
        most *= 8


@compiled
def _number_up_to(firsts: Ints, seconds: Ints, table: Ints, most: int, ids: Ints) -> int:
    distinct = 0
    for index in range(len(ids)):
        place = place_of(table, firsts[index], seconds[index])
        if table[place, VALUE] == EMPTY:
            if distinct == most:
                return TOO_MANY
            table[place, VALUE] = distinct
            distinct += 1
        ids[index] = table[place, VALUE]
    return distinct


@compiled
def distances_from(table: GeneIndex, genome: int, others: Ints, distances: Floats) -> None:
    """Fills `distances` with the distance from one genome to each of `others`."""
    _set_lookups(table, genome, present=True)
    for index in range(len(others)):
        distances[index] = _node_distance(table, genome, others[index]) + _link_distance(table, genome, others[index])
    _set_lookups(table, genome, present=False)


@kernel
def _set_lookups(table: GeneIndex, genome: int, present: bool) -> None:
    """Enters the reference genome's genes in the lookups, or takes them out again."""
    for node in range(table.genes.node_starts[genome], table.genes.node_starts[genome + 1]):
        table.node_lookup[table.node_ids[node]] = node if present else ABSENT
    for link in range(table.genes.link_starts[genome], table.genes.link_starts[genome + 1]):
        table.link_lookup[table.link_ids[link]] = link if present else ABSENT


@kernel
def _per_gene(table: GeneIndex, starts: Ints, first: int, second: int, shared: int, difference: float) -> float:
    """Weighs the shared genes' difference and the number of other genes, per gene of the larger genome."""
    first_size = starts[first + 1] - starts[first]
    second_size = starts[second + 1] - starts[second]
    disjoint = first_size + second_size - 2 * shared
    total = difference * table.weight_coefficient + disjoint * table.disjoint_coefficient
    return float(total / max(first_size, second_size, 1))


@kernel
def _node_distance(table: GeneIndex, reference: int, other: int) -> float:
    nodes = table.genes.nodes
    shared = 0
    difference = 0.0
    for index in range(table.genes.node_starts[other], table.genes.node_starts[other + 1]):
        match = table.node_lookup[table.node_ids[index]]
        if match >= 0:
            a = nodes[index]
            b = nodes[match]
            difference += abs(a.bias - b.bias) + abs(a.response - b.response) + abs(a.time_constant - b.time_constant)
            difference += int(a.activation != b.activation) + int(a.aggregation != b.aggregation)
            shared += 1
    return _per_gene(table, table.genes.node_starts, reference, other, shared, difference)


@kernel
def _link_distance(table: GeneIndex, reference: int, other: int) -> float:
    links = table.genes.links
    shared = 0
    difference = 0.0
    for index in range(table.genes.link_starts[other], table.genes.link_starts[other + 1]):
        match = table.link_lookup[table.link_ids[index]]
        if match >= 0:
            a = links[index]
            b = links[match]
            difference += abs(a.weight - b.weight) + int(a.enabled != b.enabled)
            shared += 1
    return _per_gene(table, table.genes.link_starts, reference, other, shared, difference)
