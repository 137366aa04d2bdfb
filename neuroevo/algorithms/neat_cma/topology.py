"""The one topology that a generation of neat-cma shares."""

from typing import NamedTuple

import numpy as np

from neuroevo.algorithms.contract import Setup
from neuroevo.networks.genes import LINK, NODE, Genes, starts
from neuroevo.networks.names import Aggregation, code_of
from neuroevo.numerics.arrays import Bools, Floats, Ints, Structs

BIAS = -(2**30)
"""In place of a link's source."""


class Topology(NamedTuple):
    nodes: Structs
    """The outputs come first."""
    terms: Ints
    """[weight, source and target]"""

    @property
    def is_bias(self) -> Bools:
        return np.equal(self.terms[:, 0], BIAS)

    def genes(self, weights: Floats) -> Genes:
        """From [genome, weight]."""
        count, is_bias = len(weights), self.is_bias
        template = np.zeros(np.count_nonzero(~is_bias), LINK)
        template["source"], template["target"] = self.terms[~is_bias].T
        template["enabled"], template["innovation"] = 1, 1 + np.arange(len(template))
        nodes, links = (np.tile(genes.view(np.uint8), (count, 1)).view(genes.dtype) for genes in (self.nodes, template))
        links["weight"] = weights[:, ~is_bias]
        nodes["bias"][:, np.searchsorted(self.nodes["key"], self.terms[is_bias, 1])] = weights[:, is_bias]
        return Genes(nodes.ravel(), links.ravel(), starts([len(self.nodes)] * count), starts([len(template)] * count))

    def in_use(self, kept: Bools, outputs: int) -> Bools:
        """Of the terms that are kept, those that still reach an output."""
        reaching = np.arange(outputs)
        while len(more := np.union1d(reaching, self.terms[kept & np.isin(self.terms[:, 1], reaching), 0])) > len(
            reaching
        ):
            reaching = more
        return kept & np.isin(self.terms[:, 1], reaching)

    def with_terms(self, kept: Bools, outputs: int) -> "Topology":
        keys = self.nodes["key"]
        return Topology(self.nodes[(keys < outputs) | np.isin(keys, self.terms[kept])], self.terms[kept])


def new_nodes(keys: Ints, activation: str, setup: Setup) -> Structs:
    nodes = np.zeros(len(keys), NODE)
    nodes["key"], nodes["response"], nodes["time_constant"] = keys, 1, dict(setup.neat)["time_constant_init_mean"]
    nodes["activation"], nodes["aggregation"] = code_of(activation), Aggregation.sum
    return nodes


def between(sources: Ints | list[int], targets: Ints | list[int]) -> Ints:
    return np.stack([np.repeat(sources, len(targets)), np.tile(targets, len(sources))], axis=1).astype(np.int64)


def topology_of(genes: Genes) -> tuple[Topology, Floats]:
    """One genome's, with its weights."""
    nodes, links = np.sort(genes.nodes, order="key"), genes.links[genes.links["enabled"] != 0]
    terms = np.vstack([np.stack([links["source"], links["target"]], axis=1), between([BIAS], nodes["key"])])
    weights, nodes["bias"] = np.append(links["weight"], nodes["bias"]), 0
    return Topology(nodes, terms), weights
