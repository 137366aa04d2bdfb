"""How genomes become networks."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from neuroevo.errors import InputError
from neuroevo.networks.controller import Controller
from neuroevo.networks.dense import RESPONSE
from neuroevo.networks.formula import Formula
from neuroevo.networks.genes import LINK, Genes, own_names, repeated, single, with_own_genes
from neuroevo.networks.kinds.feed_forward import FeedForward
from neuroevo.networks.kinds.kind import Kind
from neuroevo.networks.kinds.recurrent import Recurrent
from neuroevo.networks.layered import layered, parameter_count
from neuroevo.networks.network import Networks
from neuroevo.networks.spec import NetworkSpec
from neuroevo.networks.stack import Cell, Stack, StackedNetworks
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.arrays import Floats, Ints, Structs


class Encoding(Protocol):
    def decode(self, genomes: Any) -> Controller: ...


@dataclass(frozen=True)
class Direct:
    """Each genome's genes are its network's nodes and links."""

    wiring: Wiring
    kind: Kind
    formulas: Mapping[str, Formula] = field(default_factory=dict)
    own_outputs: tuple[int, ...] = ()

    @classmethod
    def of(cls, network: NetworkSpec) -> "Direct":
        return cls(network.wiring, network.kind, network.formulas, tuple(range(network.actions, network.outputs)))

    def decode(self, genomes: Genes) -> Networks:
        genes = with_own_genes(genomes, self.kind.own_genes())
        return Networks(genes, self.wiring, self.kind, formulas=self.formulas, own_outputs=self.own_outputs)


@dataclass(frozen=True)
class Layered:
    """Each genome is a row of weights and biases, for fully connected layers of these sizes."""

    sizes: tuple[int, ...]
    wiring: Wiring
    linear_output: bool = False

    @property
    def dimensions(self) -> int:
        return parameter_count(self.sizes)

    def bounds(self, network: NetworkSpec) -> Floats:
        """Returns the lowest and the highest value of each dimension. A bias's gene is its value times the response."""
        responses = np.full(sum(self.sizes[1:]), RESPONSE)
        if self.linear_output:
            responses[-self.sizes[-1] :] = 1
        return _bounds(network, self.dimensions - len(responses), responses)

    def decode(self, genomes: Floats) -> Controller:
        return replace(layered(self.sizes, genomes, self.linear_output), wiring=self.wiring)

    def encode(self, genes: Genes) -> Floats | None:
        """Returns the weights of one genome, or None unless it has this shape."""
        if len(genes.nodes) != sum(self.sizes[1:]) or len(genes.nodes) + len(genes.links) != self.dimensions:
            return None
        shape = layered(self.sizes, np.zeros((1, self.dimensions)), self.linear_output).genes
        if not _are_alike(genes, shape):
            return None
        return np.append(genes.links["weight"], genes.nodes["bias"] / shape.nodes["response"])


@dataclass(frozen=True)
class Stacked:
    """Each genome is a row of weights and biases, for layers that have another activation than tanh, or a memory."""

    stack: Stack
    wiring: Wiring

    @property
    def dimensions(self) -> int:
        return self.stack.weight_count + len(self.stack.responses)

    def bounds(self, network: NetworkSpec) -> Floats:
        """Returns the lowest and the highest value of each dimension."""
        return _bounds(network, self.stack.weight_count, self.stack.responses)

    def decode(self, genomes: Floats) -> Controller:
        return StackedNetworks(self.stack, np.array(genomes, np.float64, order="C"), self.wiring)

    def encode(self, genes: Genes) -> Floats | None:
        """Returns the weights of one genome, or None unless it has this shape."""
        if not _are_alike(genes, self.stack.template):
            return None
        parameters = self.stack.parameters_of(genes)
        # A gated layer also has links whose weights are fixed.
        is_same = np.array_equal(self.stack.genes(parameters[None]).links["weight"], genes.links["weight"])
        return parameters if is_same else None


@dataclass(frozen=True)
class FixedTopology:
    """Each genome is a row of numbers for one given genome: its enabled links' weights, its biases, and then each
    gene that its kind adds to those links."""

    template: Genes
    direct: Direct

    @property
    def _links(self) -> int:
        return int(self.template.links["enabled"].sum())

    @property
    def dimensions(self) -> int:
        return self._links * (1 + len(self.direct.kind.link_genes())) + len(self.template.nodes)

    def bounds(self, network: NetworkSpec) -> Floats:
        """Returns the lowest and the highest value of each dimension."""
        parts = [_bounds(network, self._links, np.ones(len(self.template.nodes)))]
        for gene in self.direct.kind.link_genes().values():
            parts.append(np.outer([gene.min_value, gene.max_value], np.ones(self._links)))
        return np.hstack(parts)

    def decode(self, genomes: Floats) -> Controller:
        kind = self.direct.kind
        genes = repeated(with_own_genes(self.template, kind.own_genes()), len(genomes))
        nodes = genes.nodes.reshape(len(genomes), len(self.template.nodes))
        links = genes.links.reshape(len(genomes), len(self.template.links))
        enabled = self.template.links["enabled"] != 0
        weights, biases, own = np.split(genomes, [self._links, self._links + nodes.shape[1]], axis=1)
        links["weight"][:, enabled] = weights
        nodes["bias"] = biases
        for index, name in enumerate(kind.link_genes()):
            links[name][:, enabled] = own[:, index * self._links : (index + 1) * self._links]
        return self.direct.decode(genes)

    def encode(self, genes: Genes) -> Floats | None:
        """Returns the numbers of one genome, or None unless it has the template's topology."""
        kind = self.direct.kind
        genes = with_own_genes(genes, kind.own_genes())
        template = with_own_genes(self.template, kind.own_genes())
        if not _are_alike(genes, template, searched=kind.link_genes()):
            return None
        links = genes.links[genes.links["enabled"] != 0]
        return np.concatenate([links["weight"], genes.nodes["bias"], *(links[name] for name in kind.link_genes())])


def in_layers(
    network: NetworkSpec, hidden: Sequence[int], activation: str | None = None, gated: bool = False
) -> Layered | Stacked | FixedTopology:
    """Returns the encoding of fully connected networks of the given kind, with hidden layers of these sizes.

    `activation` is the hidden layers', in place of the network's.
    """
    sizes = (network.inputs, *hidden, network.outputs)
    output_activation = network.output_activation or network.activation
    activation = activation if activation and hidden else network.activation
    if gated and network.built_by_neat_python:
        raise InputError("a fitness function builds neat-python's networks, which cannot be `gated`.")
    if isinstance(network.kind, Recurrent) and not network.built_by_neat_python:
        cell: Cell = "gated" if gated else "recurrent"
        return Stacked(Stack(sizes, activation, output_activation, cell, network.formulas), network.wiring)
    if gated:
        raise InputError(f"`gated` needs `network: recurrent`, and this network is {network.kind.use}.")
    if isinstance(network.kind, FeedForward) and activation == "tanh" and output_activation in ("tanh", "identity"):
        return Layered(sizes, network.wiring, linear_output=output_activation == "identity")

    stack = Stack(sizes, activation, output_activation, "plain", network.formulas)
    if isinstance(network.kind, FeedForward):
        return Stacked(stack, network.wiring)

    # The others have no form as matrices, so they run as graphs.
    nodes = stack.template.nodes
    nodes["time_constant"] = network.time_constant
    links = stack.template.links
    if network.recurrent:
        links = np.concatenate([links, *_recurrent_links(nodes["key"], sizes)])
        links["innovation"] = 1 + np.arange(len(links))
    return FixedTopology(single(nodes, links), Direct.of(network))


def _recurrent_links(keys: Ints, sizes: Sequence[int]) -> list[Structs]:
    """Returns the links from each hidden layer to itself or, if there is none, from the outputs to themselves.

    A signal passes one link in each step. So with hidden layers, the inputs are also linked straight to the outputs,
    which can then react at once.
    """
    *hidden, outputs = np.split(keys, np.cumsum(sizes[1:-1], dtype=int))
    if not hidden:
        return [_all_links(outputs, outputs)]
    inputs = -1 - np.arange(sizes[0])
    return [*(_all_links(layer, layer) for layer in hidden), _all_links(inputs, outputs)]


def _all_links(sources: Ints, targets: Ints) -> Structs:
    links = np.zeros(len(sources) * len(targets), LINK)
    links["source"] = np.repeat(sources, len(targets))
    links["target"] = np.tile(targets, len(sources))
    links["enabled"] = True
    return links


def _bounds(network: NetworkSpec, weights: int, bias_factors: Floats) -> Floats:
    """Returns [lowest and highest, dimension] for so many weights, and then a bias for each factor."""
    for_weights = np.outer(network.weight_bounds, np.ones(weights))
    for_biases = np.outer(network.bias_bounds, 1 / bias_factors)
    return np.hstack([for_weights, for_biases])


def _are_alike(genes: Genes, shape: Genes, searched: Collection[str] = ()) -> bool:
    """Whether two genomes differ only in their weights, their biases, and the links' genes that are `searched`."""
    if genes.nodes.dtype != shape.nodes.dtype or genes.links.dtype != shape.links.dtype:
        return False
    link_keys = ["source", "target", "enabled", *(name for name in own_names(shape.links) if name not in searched)]
    node_keys = ["key", "response", "activation", "aggregation", *own_names(shape.nodes)]
    same_links = all(np.array_equal(genes.links[key], shape.links[key]) for key in link_keys)
    return same_links and all(np.array_equal(genes.nodes[key], shape.nodes[key]) for key in node_keys)
