"""Genomes with no parents, connected as `initial_connection` says."""

import numpy as np

from neuroevo.algorithms.contract import Setup
from neuroevo.algorithms.neat.markings import Markings
from neuroevo.algorithms.neat.rates import Rates, initialise
from neuroevo.networks.genes import LINK, NODE, Genes, starts
from neuroevo.numerics.arrays import Ints


def first_genomes(count: int, setup: Setup, rates: Rates, markings: Markings, rng: np.random.Generator) -> Genes:
    """They share the keys of their hidden nodes. With their own, each would be a species."""
    kind, _, share = setup.neat.initial_connection.partition(" ")
    keys = np.arange(setup.outputs + setup.neat.num_hidden)
    possible = _possible_links(kind, setup, keys)
    if kind.startswith("fs_neat"):
        each = len(possible) // setup.inputs
        chosen = each * rng.integers(setup.inputs, size=(count, 1)) + np.arange(each)
    elif share:
        each = round(len(possible) * float(share))
        chosen = np.sort([rng.choice(len(possible), each, replace=False) for _ in range(count)])
    else:
        chosen = np.tile(np.arange(len(possible)), (count, 1))
    nodes, links = np.zeros(count * len(keys), NODE), np.zeros(chosen.size, LINK)
    nodes["key"] = np.tile(keys, count)
    links["source"], links["target"] = possible[chosen.ravel()].T
    links["innovation"] = markings.last_innovation + 1 + chosen.ravel()
    markings.last_innovation += len(possible)
    initialise(nodes, links, rates, rng)
    return Genes(nodes, links, starts([len(keys)] * count), starts([chosen.shape[1]] * count))


def _possible_links(kind: str, setup: Setup, keys: Ints) -> Ints:
    """[link, source and target]"""
    inputs, outputs, hidden = -1 - np.arange(setup.inputs), keys[: setup.outputs], keys[setup.outputs :]
    if kind == "unconnected":
        return _between(inputs[:0], outputs)
    if kind.startswith("fs_neat"):
        return _between(inputs, keys if kind == "fs_neat_hidden" else outputs)
    direct = inputs if kind.endswith("_direct") or not len(hidden) else inputs[:0]
    loops = np.stack([keys, keys], axis=1)[: 0 if setup.neat.feed_forward else None]
    return np.concatenate([_between(inputs, hidden), _between(hidden, outputs), _between(direct, outputs), loops])


def _between(sources: Ints, targets: Ints) -> Ints:
    return np.stack([np.repeat(sources, len(targets)), np.tile(targets, len(sources))], axis=1)
