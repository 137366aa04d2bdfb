"""The one topology that a generation of neat-cma shares."""

from typing import NamedTuple

import numpy as np

from neuroevo.algorithms.contract import Setup
from neuroevo.networks.genes import LINK, NODE, Genes, starts
from neuroevo.networks.names import Aggregation, code_of
from neuroevo.numerics.arrays import Bools, Floats, Ints, Structs

BIAS = -(2**30)
"""A term with this in place of a source is its target's bias."""


class Topology(NamedTuple):
    """A network without its numbers. Each of its terms, which is a link or a bias, takes one weight."""

    nodes: Structs
    """In the order of their keys, so the outputs come first."""
    terms: Ints
    """As [term, source and target]."""

    @property
    def is_bias(self) -> Bools:
        return np.equal(self.terms[:, 0], BIAS)

    def genes(self, weights: Floats) -> Genes:
        """Genomes of this topology, from weights of [genome, term]."""
        count = len(weights)
        is_bias = self.is_bias
        template = np.zeros(np.count_nonzero(~is_bias), LINK)
        template["source"], template["target"] = self.terms[~is_bias].T
        template["enabled"] = 1
        template["innovation"] = 1 + np.arange(len(template))

        links = _copies(template, count)
        links["weight"] = weights[:, ~is_bias]
        nodes = _copies(self.nodes, count)
        biased_nodes = np.searchsorted(self.nodes["key"], self.terms[is_bias, 1])
        nodes["bias"][:, biased_nodes] = weights[:, is_bias]
        return Genes(nodes.ravel(), links.ravel(), starts([len(self.nodes)] * count), starts([len(template)] * count))

    def in_use(self, kept: Bools, outputs: int) -> Bools:
        """Which terms are `kept`, and still reach an output through other kept ones."""
        sources, targets = self.terms.T
        reaching = np.arange(outputs)
        while True:
            used = kept & np.isin(targets, reaching)
            widened = np.union1d(reaching, sources[used])
            if len(widened) == len(reaching):
                return used
            reaching = widened

    def with_terms(self, kept: Bools, outputs: int) -> "Topology":
        """The topology with only the `kept` terms, and without the hidden nodes that none of them names."""
        keys = self.nodes["key"]
        terms = self.terms[kept]
        is_needed = (keys < outputs) | np.isin(keys, terms)
        return Topology(self.nodes[is_needed], terms)


def _copies(genes: Structs, count: int) -> Structs:
    """The genes `count` times over, as [copy, gene]. NumPy copies bytes faster than it does records."""
    return np.tile(genes.view(np.uint8), (count, 1)).view(genes.dtype)


def new_nodes(keys: Ints, activation: str, setup: Setup) -> Structs:
    """Nodes that add up their inputs, with no bias yet."""
    nodes = np.zeros(len(keys), NODE)
    nodes["key"] = keys
    nodes["response"] = 1
    nodes["time_constant"] = setup.network.time_constant
    nodes["activation"] = code_of(activation)
    nodes["aggregation"] = Aggregation.sum
    return nodes


def between(sources: Ints | list[int], targets: Ints | list[int]) -> Ints:
    """A term from each source to each target."""
    return np.stack([np.repeat(sources, len(targets)), np.tile(targets, len(sources))], axis=1).astype(np.int64)


def without_terms(terms: Ints, removed: Ints) -> Ints:
    as_one_number = [2**31, 1]  # No key is as large, so two terms have the same number only if they are the same.
    return terms[~np.isin(terms @ as_one_number, removed @ as_one_number)]


def topology_of(genes: Genes) -> tuple[Topology, Floats]:
    """Splits one genome into its topology and its weights. Disabled links are left out."""
    nodes = np.sort(genes.nodes, order="key")
    links = genes.links[genes.links["enabled"] != 0]
    link_terms = np.stack([links["source"], links["target"]], axis=1)
    bias_terms = between([BIAS], nodes["key"])
    weights = np.append(links["weight"], nodes["bias"])
    nodes["bias"] = 0
    return Topology(nodes, np.vstack([link_terms, bias_terms])), weights
