"""Genomes with no parents, connected as `initial_connection` says."""

import numpy as np

from neuroevo.algorithms.contract import Setup
from neuroevo.algorithms.neat.markings import Markings
from neuroevo.algorithms.neat.rates import Rates, initialise
from neuroevo.networks.genes import LINK, NODE, Genes, starts
from neuroevo.numerics.arrays import Ints


def first_genomes(count: int, setup: Setup, rates: Rates, markings: Markings, rng: np.random.Generator) -> Genes:
    """Makes `count` random genomes.

    They share the keys of their hidden nodes. With keys of its own, each genome would be a species.
    """
    kind, _, share = setup.neat.initial_connection.partition(" ")
    keys = np.arange(setup.outputs + setup.neat.num_hidden)
    possible = _possible_links(kind, setup, keys)
    chosen = _choose_links(kind, share, len(possible), count, setup.inputs, rng)

    nodes = np.zeros(count * len(keys), NODE)
    nodes["key"] = np.tile(keys, count)
    links = np.zeros(chosen.size, LINK)
    links["source"], links["target"] = possible[chosen.ravel()].T
    links["innovation"] = markings.last_innovation + 1 + chosen.ravel()
    markings.last_innovation += len(possible)

    initialise(nodes, links, rates, rng)
    return Genes(nodes, links, starts([len(keys)] * count), starts([chosen.shape[1]] * count))


def _choose_links(kind: str, share: str, possible: int, count: int, inputs: int, rng: np.random.Generator) -> Ints:
    """Each genome's indices into the possible links, as [genome, link]."""
    if kind.startswith("fs_neat"):  # All the links of one random input.
        per_input = possible // inputs
        return per_input * rng.integers(inputs, size=(count, 1)) + np.arange(per_input)
    if share:
        per_genome = round(possible * float(share))
        return np.sort([rng.choice(possible, per_genome, replace=False) for _ in range(count)])
    return np.tile(np.arange(possible), (count, 1))


def _possible_links(kind: str, setup: Setup, keys: Ints) -> Ints:
    """The links that this kind of connection allows, as [link, source and target]."""
    inputs = -1 - np.arange(setup.inputs)
    outputs = keys[: setup.outputs]
    hidden = keys[setup.outputs :]
    if kind == "unconnected":
        return np.zeros((0, 2), np.int64)
    if kind == "fs_neat_hidden":
        return _between(inputs, keys)
    if kind.startswith("fs_neat"):
        return _between(inputs, outputs)

    links = [_between(inputs, hidden), _between(hidden, outputs)]
    if kind.endswith("_direct") or not len(hidden):
        links.append(_between(inputs, outputs))
    if not setup.neat.feed_forward:
        links.append(np.stack([keys, keys], axis=1))  # From each node to itself.
    return np.concatenate(links)


def _between(sources: Ints, targets: Ints) -> Ints:
    """A link from each source to each target."""
    return np.stack([np.repeat(sources, len(targets)), np.tile(targets, len(sources))], axis=1)
