"""The one topology that a generation of neat-cma shares."""

from typing import NamedTuple

import numpy as np

from neuroevo.algorithms.contract import Setup
from neuroevo.networks.genes import LINK, NODE, Genes, repeated, single, with_own_genes
from neuroevo.networks.kinds.kind import Kind
from neuroevo.networks.names import Aggregation, code_of
from neuroevo.numerics.arrays import Bools, Floats, Ints, Structs

BIAS = -(2**30)
"""A term with this in place of a source is its target's bias."""
WEIGHT = 0
AS_ONE_NUMBER = np.array([2**32, 2**4, 1])
"""No key or gene is large enough for two terms to have the same product with this."""


class Topology(NamedTuple):
    """A network without its numbers. Each term takes one: a weight, a bias, or a kind's own gene of a link."""

    nodes: Structs
    """In the order of their keys, so the outputs come first."""
    terms: Ints
    """As [term, source and target and gene]. The gene is WEIGHT, or counts the kind's own link genes from 1."""

    @property
    def is_bias(self) -> Bools:
        return np.equal(self.terms[:, 0], BIAS)

    def genes(self, weights: Floats, kind: Kind) -> Genes:
        """Genomes of this topology, from weights of [genome, term]. A link's numbers that have no term are 0."""
        is_bias = self.is_bias
        link_terms = self.terms[~is_bias]
        link_of_term, ends = _links_among(link_terms)
        template = np.zeros(len(ends), LINK)
        template["source"], template["target"] = ends.T
        template["enabled"] = 1
        template["innovation"] = 1 + np.arange(len(template))
        own = kind.own_genes()._replace(links=dict.fromkeys(kind.link_genes(), 0.0))
        genes = repeated(with_own_genes(single(self.nodes, template), own), len(weights))

        links = genes.links.reshape(len(weights), len(template))
        link_weights = weights[:, ~is_bias]
        for gene, name in enumerate(["weight", *own.links]):
            is_gene = link_terms[:, 2] == gene
            links[name][:, link_of_term[is_gene]] = link_weights[:, is_gene]
        biased_nodes = np.searchsorted(self.nodes["key"], self.terms[is_bias, 1])
        genes.nodes.reshape(len(weights), len(self.nodes))["bias"][:, biased_nodes] = weights[:, is_bias]
        return genes

    def in_use(self, kept: Bools, outputs: int) -> Bools:
        """Which terms are `kept`, and still reach an output through other kept ones."""
        sources, targets = self.terms[:, :2].T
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
        is_needed = (keys < outputs) | np.isin(keys, terms[:, :2])
        return Topology(self.nodes[is_needed], terms)


def _links_among(terms: Ints) -> tuple[Ints, Ints]:
    """Returns each term's link, and each link's source and target.

    Links from the inputs come first, and then those from the nodes, each in their order. That is the order of a
    matrix's rows, which lets the engine run them as one.
    """
    sources = terms[:, 0]
    rows = np.where(sources < 0, -sources, sources - sources.min(initial=0) + 1)
    places = np.stack([rows, terms[:, 1]], axis=1) @ AS_ONE_NUMBER[:2]
    _, first_terms, links = np.unique(places, return_index=True, return_inverse=True)
    return links, terms[first_terms, :2]


def new_nodes(keys: Ints, activation: str, setup: Setup) -> Structs:
    """Nodes that add up their inputs, with no bias yet."""
    nodes = np.zeros(len(keys), NODE)
    nodes["key"] = keys
    nodes["response"] = 1
    nodes["time_constant"] = setup.network.time_constant
    nodes["activation"] = code_of(activation)
    nodes["aggregation"] = Aggregation.sum
    return with_own_genes(single(nodes, np.zeros(0, LINK)), setup.network.kind.own_genes()).nodes


def between(sources: Ints | list[int], targets: Ints | list[int]) -> Ints:
    """A term for the weight from each source to each target."""
    ends = [np.repeat(sources, len(targets)), np.tile(targets, len(sources))]
    return np.stack([*ends, np.full(len(ends[0]), WEIGHT)], axis=1).astype(np.int64)


def own_terms(weight_terms: Ints, kind: Kind) -> Ints:
    """The terms for the genes that the kind adds to these links, gene by gene. Biases have none."""
    links = weight_terms[weight_terms[:, 0] != BIAS]
    terms = np.tile(links, (len(kind.link_genes()), 1))
    terms[:, 2] = np.repeat(1 + np.arange(len(kind.link_genes())), len(links))
    return terms


def without_terms(terms: Ints, removed: Ints) -> Ints:
    return terms[~np.isin(terms @ AS_ONE_NUMBER, removed @ AS_ONE_NUMBER)]


def restored_topology(nodes: Structs, terms: Ints) -> Topology:
    """Release 2 stored only each term's source and target."""
    return Topology(nodes, np.pad(terms, [(0, 0), (0, 3 - terms.shape[1])], constant_values=WEIGHT))


def topology_of(genes: Genes, kind: Kind) -> tuple[Topology, Floats]:
    """Splits one genome into its topology and its weights. Disabled links are left out."""
    nodes = np.sort(genes.nodes, order="key")
    links = genes.links[genes.links["enabled"] != 0]
    link_terms = np.stack([links["source"], links["target"], np.full(len(links), WEIGHT)], axis=1)
    terms = np.vstack([link_terms, between([BIAS], nodes["key"]), own_terms(link_terms, kind)])
    weights = np.concatenate([links["weight"], nodes["bias"], *(links[name] for name in kind.link_genes())])
    nodes["bias"] = 0
    return Topology(nodes, terms), weights
