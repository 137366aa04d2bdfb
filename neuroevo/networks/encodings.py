"""How genomes become networks."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from neuroevo.networks.controller import Controller
from neuroevo.networks.formula import Formula
from neuroevo.networks.genes import Genes, starts
from neuroevo.networks.layered import layered, parameter_count
from neuroevo.networks.network import Networks
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.arrays import Floats


class Encoding(Protocol):
    def decode(self, genomes: Any) -> Controller: ...


@dataclass(frozen=True)
class Direct:
    """Each genome's genes are its network's nodes and links."""

    wiring: Wiring
    recurrent: bool
    formulas: Mapping[str, Formula] = field(default_factory=dict)
    time_step: float = 0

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
