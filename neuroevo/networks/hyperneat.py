"""HyperNEAT (Stanley, D'Ambrosio and Gauci 2009).

A genome is a small network, the CPPN, that gives a link's weight from the coordinates of its two ends. The
substrate holds those coordinates, layer by layer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from neuroevo.networks.batch import outputs_for
from neuroevo.networks.controller import Controller
from neuroevo.networks.layered import LayeredNetworks, parameter_count
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.arrays import Floats, Ints

MOST_WEIGHTS = 10_000_000


@dataclass(frozen=True, eq=False)
class Substrate:
    """The layers of nodes whose weights a CPPN gives, and how its outputs become weights."""

    layers: Sequence[Floats]
    """Each layer's coordinates, as [node, axis]."""
    threshold: float
    most_weight: float
    linear_output: bool

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(map(len, self.layers))

    @property
    def inputs(self) -> list[str]:
        """The names of the CPPN's inputs."""
        axes = "xyz"[: self.layers[0].shape[1]]
        return [f"{part}_{axis}" for part in ("from", "to", "offset") for axis in axes]

    @property
    def outputs(self) -> list[str]:
        """The names of the CPPN's outputs."""
        return [f"{part}_{layer}" for layer in range(1, len(self.layers)) for part in ("weight", "bias")]

    def decode(self, genomes: Controller) -> "SubstrateNetworks":
        """Returns the layered network that each CPPN describes."""
        weights = np.empty((len(genomes), parameter_count(self.sizes)))
        first_weight = 0
        first_bias = weights.shape[1] - sum(self.sizes[1:])
        for index, (before, after) in enumerate(pairwise(self.layers)):
            # A bias is the pattern's value for a link from the origin.
            origin = 0 * before[0]
            sources = np.repeat([*before, origin], len(after), axis=0)
            targets = np.tile(after, (len(before) + 1, 1))
            links = len(before) * len(after)
            pattern = outputs_for(genomes, np.hstack([sources, targets, targets - sources]), len(self.outputs))
            weights[:, first_weight : first_weight + links] = self._weights(pattern[:, :links, 2 * index])
            weights[:, first_bias : first_bias + len(after)] = self._weights(pattern[:, links:, 2 * index + 1])
            first_weight += links
            first_bias += len(after)
        wiring = Wiring.direct(self.sizes[0], self.sizes[-1])
        return SubstrateNetworks(self.sizes, weights, wiring, self.linear_output, cppns=genomes, substrate=self)

    def _weights(self, pattern: Floats) -> Floats:
        """Turns a CPPN's outputs into weights: 0 up to the threshold, and then rising to `most_weight` at 1."""
        beyond = np.clip(pattern, -1, 1) - np.clip(pattern, -self.threshold, self.threshold)
        return np.asarray(beyond * (self.most_weight / (1 - self.threshold)))

    def data(self) -> dict[str, Any]:
        return vars(self) | {"layers": [layer.tolist() for layer in self.layers]}


@dataclass(frozen=True, eq=False)
class SubstrateNetworks(LayeredNetworks):
    """Networks decoded from CPPNs. They play as layered networks, but are counted and saved as their CPPNs."""

    cppns: Controller = field(kw_only=True)
    substrate: Substrate = field(kw_only=True)

    def take(self, indices: Sequence[int] | Ints) -> Any:
        return replace(super().take(indices), cppns=self.cppns.take(indices))

    def sizes(self) -> tuple[Ints, Ints]:
        return self.cppns.sizes()

    def parameters(self) -> int:
        return self.cppns.parameters()

    def genomes(self) -> Any:
        return self.cppns.networks()

    def data(self, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, Any]:
        data = self.cppns.data(self.substrate.inputs, self.substrate.outputs)
        precision = "single" if self.single else None
        return data | {"substrate": self.substrate.data() | {"precision": precision}}
