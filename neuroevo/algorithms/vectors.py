"""Plain vectors in place of networks, for `Search(dimensions=...)`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from neuroevo.networks.controller import Controller, Layout, Policy
from neuroevo.networks.genes import LINK, NODE, Genes, starts
from neuroevo.networks.spec import NetworkSpec
from neuroevo.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Vectors(Controller):
    """A generation of vectors. They are ranked and kept as controllers are, but only the caller can score them."""

    weights: Floats

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, indices: Sequence[int] | Ints) -> Self:
        return type(self)(self.weights[list(indices)])

    def sizes(self) -> tuple[Ints, Ints]:
        none = np.zeros(len(self), np.int64)
        return none, none

    def policy(self, layout: Layout, scenario: Any = None) -> Policy:
        raise TypeError("a plain vector cannot play")

    def data(self, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, Any]:
        return {"vector": self.weights[0].tolist()}


@dataclass(frozen=True)
class VectorEncoding:
    """Each genome is a row of numbers, which have no bounds."""

    dimensions: int

    def bounds(self, network: NetworkSpec) -> Floats:
        return np.array([-np.inf, np.inf])

    def decode(self, genomes: Floats) -> Vectors:
        return Vectors(np.array(genomes, np.float64))

    def encode(self, genes: Genes) -> Floats:
        """Takes back one of the vectors that `as_genes` was given."""
        return np.array(genes.nodes["bias"])


def as_genes(vectors: Floats) -> Genes:
    """Vectors in the form that a warm start has: genomes without links, whose biases are the numbers."""
    count, dimensions = vectors.shape
    nodes = np.zeros(vectors.size, NODE)
    nodes["bias"] = vectors.ravel()
    return Genes(nodes, np.zeros(0, LINK), starts([dimensions] * count), starts([0] * count))
