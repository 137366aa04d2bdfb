"""Ordinary layered networks, given by a matrix of weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from neuroevo.errors import InputError
from neuroevo.networks.controller import USUAL_BLOCKS, Controller, Layout, Policy
from neuroevo.networks.dense import RESPONSE, MixedLayers, Shape, SharedLayers, layer_memory, order_of_use
from neuroevo.networks.genes import LINK, NODE, Genes, starts
from neuroevo.networks.kinds.registry import spelled_in_neat
from neuroevo.networks.names import Activation, Aggregation
from neuroevo.networks.network import Networks
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.arrays import LANES, Floats, Ints, blocks_to_groups, zero_rows
from neuroevo.numerics.registers import ROW_BYTES

if TYPE_CHECKING:
    from neuroevo.scenarios.contract import Scenario

CACHED_BYTES = 600_000
"""The most bytes of weights in use at once. More would fall out of a core's level 2 cache."""
FEW_WEIGHTS = 1500
FEW_EPISODES = 5 * LANES
MOST_MIXED_BLOCKS = 6


def parameter_count(sizes: Sequence[int]) -> int:
    """Returns the number of weights and biases in fully connected layers of these sizes."""
    return sum((before + 1) * after for before, after in pairwise(sizes))


def dense_layout(weights: int, episodes: int, single: bool) -> tuple[bool, int]:
    """Returns whether different networks share the lanes, and how many blocks of lanes are played at once.

    Mixed lanes stay full, while one network's empty out as its episodes end. But they load a row for each weight. So
    they pay where episodes are few, unless the network is large.
    """
    lanes = 2 * LANES if single else LANES
    mixed = 2 * episodes < lanes or (weights < FEW_WEIGHTS and episodes < FEW_EPISODES)
    if not mixed:
        return False, USUAL_BLOCKS
    cached_groups = max(CACHED_BYTES // (weights * ROW_BYTES), 1)
    return True, min(cached_groups * lanes // LANES, MOST_MIXED_BLOCKS)


def layered(sizes: Sequence[int], parameters: Floats, linear_output: bool = False) -> LayeredNetworks:
    """Fully connected tanh networks, as `Task.fitness` and `Task.submit` take them.

    Args:
        sizes: The number of nodes in each layer, from the inputs to the outputs.
        parameters: [network, parameter]: every layer's weights as [before, after], then every layer's biases.
        linear_output: Leaves out the last layer's tanh.
    """
    weights = np.array(parameters, np.float64, order="C")
    needed = parameter_count(sizes)
    if weights.ndim != 2 or weights.shape[1] != needed:
        raise InputError(f"Layers of {list(sizes)} take an array of shape (networks, {needed}), not {weights.shape}.")
    return LayeredNetworks(tuple(map(int, sizes)), weights, Wiring.direct(sizes[0], sizes[-1]), linear_output)


@dataclass(frozen=True, eq=False)
class LayeredNetworks(Controller):
    """Layered networks of one shape.

    Once `genes` has been read, the genes play instead of the weights, since their reader may have changed them.
    """

    layers: tuple[int, ...]
    weights: Floats
    wiring: Wiring
    linear_output: bool = False
    single: bool = False
    recurrent: bool = False

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def remembers(self) -> bool:
        return self.recurrent

    @property
    def _as_genes(self) -> bool:
        """Whether these networks must be run from their genes, and not straight from the weights."""
        return "genes" in vars(self) or self.recurrent

    def take(self, indices: Sequence[int] | Ints) -> Any:
        if self._as_genes:
            return self.networks().take(indices)
        rows = slice(indices.start, indices.stop, indices.step) if isinstance(indices, range) else indices
        return replace(self, weights=np.ascontiguousarray(self.weights[rows]))

    def sizes(self) -> tuple[Ints, Ints]:
        nodes = sum(self.layers[1:])
        return np.full(len(self), nodes), np.full(len(self), self.weights.shape[1] - nodes)

    def parameters(self) -> int:
        return self.between(0, 1).networks().parameters()

    def squared_weights(self) -> Floats:
        biases = sum(self.layers[1:])
        return np.asarray(np.sum(self.weights[:, :-biases] ** 2, axis=1))

    def networks(self) -> Networks:
        genes = self.genes if "genes" in vars(self) else self._expanded()
        return Networks(genes, self.wiring, spelled_in_neat(self.recurrent), self.single)

    def in_precision(self, single: bool) -> Any:
        return replace(self.networks() if self._as_genes else self, single=single)

    def data(self, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, Any]:
        return self.between(0, 1).networks().data(inputs, outputs)

    def layout(self, episodes: int) -> tuple[bool, int]:
        if self._as_genes:
            return self.networks().layout(episodes)
        return dense_layout(self.weights.shape[1], episodes, self.single)

    def policy(self, layout: Layout, scenario: Scenario | None = None) -> Policy:
        if self._as_genes:
            return self.networks().policy(layout)
        groups = blocks_to_groups(layout.blocks, self.single)
        order, scales = order_of_use(self.layers, self.linear_output)
        shape = Shape(
            sizes=np.array(self.layers),
            linear_output=bool(self.linear_output),
            inputs=np.array(self.wiring.inputs, np.int64),
            outputs=np.array(self.wiring.outputs, np.int64),
            observations=self.wiring.observations,
            first_agent=layout.first_agent,
            agents=layout.agents,
            order=order,
            scales=scales,
        )
        memory = layer_memory(groups, max(self.layers), self.single)
        count = self.weights.shape[1]
        loaded = np.full((layout.blocks + 1) * LANES, -1)  # No lane holds a network's weights yet.
        if layout.mixed:
            return MixedLayers(shape, self.weights, memory, zero_rows(groups, count, single=self.single), loaded)
        return SharedLayers(shape, self.weights, memory, np.empty(count, memory.dtype), loaded)

    @cached_property
    def genes(self) -> Genes:
        return self._expanded()

    def _expanded(self) -> Genes:
        """Returns the same networks as genes, with a node for each bias and a link for each weight."""
        sizes = self.layers
        count = len(self)
        hidden_keys = np.arange(sum(sizes[1:-1])) + sizes[-1]
        hidden = np.split(hidden_keys, np.cumsum(sizes[1:-1], dtype=int))[:-1]
        layers = [-np.arange(1, sizes[0] + 1), *hidden, np.arange(sizes[-1])]
        sources = np.concatenate([np.repeat(before, len(after)) for before, after in pairwise(layers)])
        keys = np.concatenate(layers[1:])

        links = np.zeros((count, len(sources)), LINK)
        links["source"] = sources
        links["target"] = np.concatenate([np.tile(after, len(before)) for before, after in pairwise(layers)])
        links["weight"] = self.weights[:, : len(sources)]
        links["enabled"] = True
        links["innovation"] = np.arange(1, len(sources) + 1)

        linear = (keys < sizes[-1]) & self.linear_output
        nodes = np.zeros((count, len(keys)), NODE)
        nodes["key"] = keys
        nodes["time_constant"] = 1.0
        nodes["aggregation"] = Aggregation.sum
        nodes["activation"] = np.where(linear, Activation.identity, Activation.tanh)
        nodes["response"] = np.where(linear, 1.0, RESPONSE)
        nodes["bias"] = self.weights[:, len(sources) :] * nodes["response"]
        return Genes(nodes.ravel(), links.ravel(), starts([len(keys)] * count), starts([len(sources)] * count))
