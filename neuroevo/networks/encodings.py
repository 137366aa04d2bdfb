"""How genomes become networks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from neuroevo.networks.controller import Controller
from neuroevo.networks.dense import RESPONSE
from neuroevo.networks.formula import Formula
from neuroevo.networks.genes import LINK, Genes, single, starts
from neuroevo.networks.layered import layered, parameter_count
from neuroevo.networks.names import Activation, code_of
from neuroevo.networks.network import Networks
from neuroevo.networks.spec import NetworkSpec
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.arrays import Floats, Ints, Structs


class Encoding(Protocol):
    def decode(self, genomes: Any) -> Controller: ...


@dataclass(frozen=True)
class Direct:
    """Each genome's genes are its network's nodes and links."""

    wiring: Wiring
    recurrent: bool
    formulas: Mapping[str, Formula] = field(default_factory=dict)
    time_step: float = 0

    @classmethod
    def of(cls, network: NetworkSpec) -> "Direct":
        return cls(network.wiring, network.recurrent, network.formulas, network.time_step)

    def decode(self, genomes: Genes) -> Networks:
        return Networks(genomes, self.wiring, self.recurrent, formulas=self.formulas, time_step=self.time_step)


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
        return _weights_if_alike(genes, shape, genes.nodes["bias"] / shape.nodes["response"])


@dataclass(frozen=True)
class FixedTopology:
    """Each genome is a row of weights and biases, for the enabled links and the nodes of one given genome."""

    template: Genes
    direct: Direct

    @property
    def dimensions(self) -> int:
        return int(self.template.links["enabled"].sum()) + len(self.template.nodes)

    def bounds(self, network: NetworkSpec) -> Floats:
        """Returns the lowest and the highest value of each dimension."""
        biases = len(self.template.nodes)
        return _bounds(network, self.dimensions - biases, np.ones(biases))

    def decode(self, genomes: Floats) -> Controller:
        count = len(genomes)
        enabled = self.template.links["enabled"] != 0
        nodes = np.tile(self.template.nodes, (count, 1))
        links = np.tile(self.template.links, (count, 1))
        weights, biases = np.split(genomes, [enabled.sum()], axis=1)
        links["weight"][:, enabled] = weights
        nodes["bias"] = biases
        node_starts = starts([nodes.shape[1]] * count)
        link_starts = starts([links.shape[1]] * count)
        return self.direct.decode(Genes(nodes.ravel(), links.ravel(), node_starts, link_starts))

    def encode(self, genes: Genes) -> Floats | None:
        """Returns the weights of one genome, or None unless it has the template's topology."""
        return _weights_if_alike(genes, self.template, genes.nodes["bias"])


def in_layers(network: NetworkSpec, hidden: Sequence[int]) -> Layered | FixedTopology:
    """Returns the encoding of fully connected networks of the given kind, with hidden layers of these sizes."""
    sizes = (network.inputs, *hidden, network.outputs)
    if network.is_dense:
        return Layered(sizes, network.wiring, linear_output=network.output_activation == "identity")

    genes = layered(sizes, np.zeros((1, parameter_count(sizes)))).genes
    nodes = genes.nodes
    is_output = nodes["key"] < network.outputs
    output_activation = network.output_activation or network.activation
    nodes["activation"] = np.where(is_output, code_of(output_activation), code_of(network.activation))
    # As in a dense network, the response undoes the gain of neat-python's tanh.
    nodes["response"] = np.where(nodes["activation"] == Activation.tanh, RESPONSE, 1)
    nodes["time_constant"] = network.time_constant
    links = genes.links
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


def _weights_if_alike(genes: Genes, shape: Genes, biases: Floats) -> Floats | None:
    """Returns the enabled links' weights and then the biases, or None if the genes differ from `shape` otherwise."""
    for key in ("source", "target", "enabled"):
        if not np.array_equal(genes.links[key], shape.links[key]):
            return None
    for key in ("key", "response", "activation", "aggregation"):
        if not np.array_equal(genes.nodes[key], shape.nodes[key]):
            return None
    enabled = genes.links["enabled"] != 0
    return np.concatenate([genes.links["weight"][enabled], biases])
