"""NEAT's crossover and mutations, on arrays of genes. Section numbers are those of Stanley and Miikkulainen 2002.

Children are written end to end into `bred`. The one in hand is the last, so it can grow and shrink in place.
Where the paper leaves a choice open, this makes neat-python's.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from neuroevo.algorithms.neat.rates import (
    RANDOM,
    Rates,
    chosen,
    happens,
    initialise_node,
    mutated_number,
    new_number,
    one_of,
)
from neuroevo.networks.genes import Genes
from neuroevo.numerics.arrays import Bools, Floats, Ints, Structs
from neuroevo.numerics.compiler import compiled, kernel, macro, subroutine
from neuroevo.numerics.pairs import EMPTY, pair_table, place_of

STAYS_DISABLED = 0.75
"""The chance that a link which is disabled in either parent is disabled in the child outright."""
NO_MATE = -1
MOST_NEW_NODES = 1
MOST_NEW_LINKS = 3
"""A child's mutations can add two links by splitting one, and then one more."""

ADD_NODE, DELETE_NODE, ADD_LINK, DELETE_LINK = range(4)
NEXT_NODE, LAST_INNOVATION = range(2)
"""Places in `Innovations.counters`."""
VALUE = 2
"""The column of a pair table that holds a pair's value."""


class Innovations(NamedTuple):
    """This generation's structural mutations, so that the same one in two genomes gets one marking (3.2)."""

    links: Ints
    """A pair table from a new link's source and target to its innovation number."""
    splits: Ints
    """A pair table from a split link's source and target to the key of the node that split it."""
    counters: Ints


def no_innovations(children: int, next_node: int, last_innovation: int) -> Innovations:
    """Empty tables, with room for all that so many children can add."""
    return Innovations(
        links=pair_table(MOST_NEW_LINKS * children),
        splits=pair_table(MOST_NEW_NODES * children),
        counters=np.array([next_node, last_innovation]),
    )


@compiled
def breed(
    genes: Genes,
    elites: Ints,
    pairs: Ints,
    steps: Floats,
    rates: Rates,
    new: Innovations,
    marks: Bools,
    rng: Generator,
    bred: Genes,
) -> None:
    """Writes copies of the elites into `bred`, and then a mutated child of each pair.

    `marks` is scratch space, with an item for each node of the largest child.
    """
    for child in range(len(elites)):
        _inherit(genes, elites[child], NO_MATE, rng, bred, child)
    for index in range(len(pairs)):
        child = len(elites) + index
        _inherit(genes, pairs[index, 0], pairs[index, 1], rng, bred, child)
        _mutate_structure(bred, child, rates, new, marks, rng)
        _mutate_values(_nodes(bred, child), _links(bred, child), steps[child], rates, rng)


@macro
def _nodes(genes: Genes, genome: int) -> Structs:
    return genes.nodes[genes.node_starts[genome] : genes.node_starts[genome + 1]]


@macro
def _links(genes: Genes, genome: int) -> Structs:
    return genes.links[genes.link_starts[genome] : genes.link_starts[genome + 1]]


@subroutine
def _inherit(genes: Genes, fitter: int, mate: int, rng: Generator, bred: Genes, child: int) -> None:
    """Disjoint and excess genes come from the fitter parent, and matching genes from either at random (3.2)."""
    nodes = _nodes(genes, fitter)
    links = _links(genes, fitter)
    bred.node_starts[child + 1] = bred.node_starts[child] + len(nodes)
    bred.link_starts[child + 1] = bred.link_starts[child] + len(links)
    for index in range(len(nodes)):
        bred.nodes[bred.node_starts[child] + index] = nodes[index]
    for index in range(len(links)):
        bred.links[bred.link_starts[child] + index] = links[index]
    if mate >= 0:
        _cross_nodes(_nodes(bred, child), _nodes(genes, mate), rng)
        _cross_links(_links(bred, child), _links(genes, mate), rng)


@kernel
def _toss_coins(count: int, rng: Generator) -> int:
    """Tosses several coins with one draw. Each is a bit of the result."""
    return one_of(1 << count, rng)


@kernel
def _is_heads(coins: int, coin: int) -> bool:
    return coins & (1 << coin) != 0


@kernel
def _cross_nodes(ours: Structs, theirs: Structs, rng: Generator) -> None:
    """Where both have a node, each of its values comes from either. Both are in the order of their keys."""
    match = 0
    for index in range(len(ours)):
        while match < len(theirs) and theirs[match].key < ours[index].key:
            match += 1
        if match < len(theirs) and theirs[match].key == ours[index].key:
            node = ours[index]
            other = theirs[match]
            coins = _toss_coins(5, rng)
            node.bias = other.bias if _is_heads(coins, 0) else node.bias
            node.response = other.response if _is_heads(coins, 1) else node.response
            node.time_constant = other.time_constant if _is_heads(coins, 2) else node.time_constant
            node.activation = other.activation if _is_heads(coins, 3) else node.activation
            node.aggregation = other.aggregation if _is_heads(coins, 4) else node.aggregation


@kernel
def _cross_links(ours: Structs, theirs: Structs, rng: Generator) -> None:
    """Where both have a link, each of its values comes from either. Both are in the order of their innovations."""
    match = 0
    for index in range(len(ours)):
        while match < len(theirs) and theirs[match].innovation < ours[index].innovation:
            match += 1
        if match < len(theirs) and theirs[match].innovation == ours[index].innovation:
            link = ours[index]
            other = theirs[match]
            coins = _toss_coins(2, rng)
            link.weight = other.weight if _is_heads(coins, 0) else link.weight
            if not (link.enabled and other.enabled):
                inherited = other.enabled if _is_heads(coins, 1) else link.enabled
                link.enabled = 0 if happens(STAYS_DISABLED, rng) else inherited


@kernel
def _mutate_structure(bred: Genes, child: int, rates: Rates, new: Innovations, marks: Bools, rng: Generator) -> None:
    chances = rates.node_add, rates.node_delete, rates.link_add, rates.link_delete
    # With `single_structural_mutation`, one draw falls into at most one of the four chances laid end to end.
    draw = rng.random() * max(1.0, rates.node_add + rates.node_delete + rates.link_add + rates.link_delete)
    for kind in range(len(chances)):
        is_due = (0 <= draw < chances[kind]) if rates.single_structural else happens(chances[kind], rng)
        draw -= chances[kind]
        if not is_due:
            continue

        if kind == ADD_NODE and len(_links(bred, child)):
            _add_node(bred, child, rates, new, rng)
        elif kind == DELETE_NODE:
            _delete_node(bred, child, rates, rng)
        # With `structural_mutation_surer`, a genome that has no link to split gains a link instead.
        elif kind == ADD_LINK or (kind == ADD_NODE and rates.surer):
            _add_link(bred, child, rates, new, marks, rng)
        elif kind == DELETE_LINK:
            _delete_link(bred, child, rng)


@subroutine
def _add_node(bred: Genes, child: int, rates: Rates, new: Innovations, rng: Generator) -> None:
    """A link is disabled. The link into the new node gets a weight of 1, and the one out of it the old weight (3.1)."""
    links = _links(bred, child)
    split = links[one_of(len(links), rng)]
    split.enabled = 0
    # `_connect` moves links about, so these are read first.
    source = split.source
    target = split.target
    weight = split.weight

    place = place_of(new.splits, source, target)
    if new.splits[place, VALUE] == EMPTY:
        new.splits[place, VALUE] = new.counters[NEXT_NODE]
        new.counters[NEXT_NODE] += 1

    node = bred.nodes[bred.node_starts[child + 1]]
    bred.node_starts[child + 1] += 1
    initialise_node(node, rates, rng)
    node.key = new.splits[place, VALUE]
    node.bias = 0.0
    _connect(bred, child, source, node.key, 1.0, True, new)
    _connect(bred, child, node.key, target, weight, True, new)


@subroutine
def _add_link(bred: Genes, child: int, rates: Rates, new: Innovations, marks: Bools, rng: Generator) -> None:
    """Two unconnected nodes are joined, with a random weight (3.1). No link leaves an output."""
    nodes = _nodes(bred, child)
    links = _links(bred, child)
    target = nodes[one_of(len(nodes), rng)].key
    source = _random_source(nodes, rates, rng)
    for index in range(len(links)):
        if links[index].source == source and links[index].target == target:
            if rates.surer:
                links[index].enabled = 1
            return
    if rates.feed_forward and source >= 0 and _reaches(nodes, links, target, source, marks):
        return  # It would close a loop.

    weight = new_number(rates.weight, rng)
    enabled = happens(rates.enabled_chance, rng)
    _connect(bred, child, source, target, weight, enabled, new)


@kernel
def _random_source(nodes: Structs, rates: Rates, rng: Generator) -> int:
    """The key of an input, which is negative, or of a hidden node."""
    hidden = len(nodes) - rates.outputs
    pick = one_of(rates.inputs + hidden, rng)
    if pick < rates.inputs:
        return -1 - pick
    return int(nodes[rates.outputs + pick - rates.inputs].key)


@subroutine
def _connect(bred: Genes, child: int, source: int, target: int, weight: float, enabled: bool, new: Innovations) -> None:
    """Gives the child a link, at its place in the order of innovations."""
    place = place_of(new.links, source, target)
    if new.links[place, VALUE] == EMPTY:
        new.counters[LAST_INNOVATION] += 1
        new.links[place, VALUE] = new.counters[LAST_INNOVATION]
    innovation = new.links[place, VALUE]

    position = bred.link_starts[child + 1]
    bred.link_starts[child + 1] += 1
    while position > bred.link_starts[child] and bred.links[position - 1].innovation > innovation:
        bred.links[position] = bred.links[position - 1]
        position -= 1

    link = bred.links[position]
    link.source = source
    link.target = target
    link.weight = weight
    link.enabled = enabled
    link.innovation = innovation


@kernel
def _index_of(nodes: Structs, key: int) -> int:
    """Finds a node by binary search."""
    low = 0
    high = len(nodes) - 1
    while low < high:
        middle = (low + high) >> 1
        if nodes[middle].key < key:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _reaches(nodes: Structs, links: Structs, start: int, goal: int, marks: Bools) -> bool:
    """Whether a path leads from `start` to `goal`. Disabled links count, since they may be enabled again."""
    for index in range(len(nodes)):
        marks[index] = nodes[index].key == start
    growing = True
    while growing:
        growing = False
        for index in range(len(links)):
            if links[index].source >= 0 and marks[_index_of(nodes, links[index].source)]:
                target = _index_of(nodes, links[index].target)
                if not marks[target]:
                    marks[target] = True
                    growing = True
    return bool(marks[_index_of(nodes, goal)])


@subroutine
def _delete_node(bred: Genes, child: int, rates: Rates, rng: Generator) -> None:
    """A hidden node goes, with its links. The paper has no deletions."""
    nodes = _nodes(bred, child)
    links = _links(bred, child)
    if len(nodes) == rates.outputs:
        return

    position = rates.outputs + one_of(len(nodes) - rates.outputs, rng)
    key = nodes[position].key
    for index in range(position + 1, len(nodes)):
        nodes[index - 1] = nodes[index]
    bred.node_starts[child + 1] -= 1

    kept = 0
    for index in range(len(links)):
        if links[index].source != key and links[index].target != key:
            links[kept] = links[index]
            kept += 1
    bred.link_starts[child + 1] = bred.link_starts[child] + kept


@kernel
def _delete_link(bred: Genes, child: int, rng: Generator) -> None:
    links = _links(bred, child)
    if len(links):
        position = one_of(len(links), rng)
        for index in range(position + 1, len(links)):
            links[index - 1] = links[index]
        bred.link_starts[child + 1] -= 1


@subroutine
def _mutate_values(nodes: Structs, links: Structs, step: float, rates: Rates, rng: Generator) -> None:
    """Each weight is perturbed or not (3.1), and so is every other value."""
    for index in range(len(links)):
        link = links[index]
        link.weight = mutated_number(link.weight, rates.weight, step, rng)
        toss_chance = rates.toss_if_enabled if link.enabled else rates.toss_if_disabled
        if happens(toss_chance, rng):
            link.enabled = happens(0.5, rng)
    for index in range(len(nodes)):
        node = nodes[index]
        node.bias = mutated_number(node.bias, rates.bias, step, rng)
        node.response = mutated_number(node.response, rates.response, 1.0, rng)
        node.time_constant = mutated_number(node.time_constant, rates.time_constant, 1.0, rng)
        if happens(rates.activation.mutate_rate, rng):
            node.activation = chosen(RANDOM, rates.activation, rng)
        if happens(rates.aggregation.mutate_rate, rng):
            node.aggregation = chosen(RANDOM, rates.aggregation, rng)
