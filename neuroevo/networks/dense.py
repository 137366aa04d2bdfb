"""The forward pass of fully connected layers, straight from a matrix of weights.

Each sum is taken in the order that the same network's genes would give, so the two agree to the bit.
"""

from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from neuroevo.networks.activations import tanh_node
from neuroevo.networks.controller import Lanes
from neuroevo.networks.names import TANH_GAIN
from neuroevo.networks.transfer import groups_in, read_observation, write_action
from neuroevo.networks.wiring import ONE
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.numerics.compiler import kernel
from neuroevo.numerics.records import Rows, as_numbers, as_rows, lane, skip, width
from neuroevo.numerics.rows import INT64, add_product

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2]
BLOCK = 8 if "+avx512f" in _FEATURES else 4
"""The number of nodes whose sums are held in registers at once. Narrower registers take two or more for each."""
RESPONSE = 1 / TANH_GAIN
"""The response that cancels neat-python's gain, so that a node computes a plain tanh."""


class Shape(NamedTuple):
    """What the forward pass needs to know about layered networks, apart from their weights."""

    sizes: Ints
    linear_output: bool
    inputs: Ints
    """What feeds each input, as in `Wiring`."""
    outputs: Ints
    """Which output gives each action."""
    observations: int
    first_agent: int
    agents: int
    order: Ints
    """The parameters' indices in the order of their use."""
    scales: Floats
    """What each of those is multiplied by beforehand."""


@cache
def order_of_use(sizes: tuple[int, ...], linear_output: bool) -> tuple[Ints, Floats]:
    """Returns the parameters' indices in the order that the forward pass reads them, and a factor for each.

    It goes layer by layer and block by block: first the block's weights, input after input, and then its biases.
    """
    order = []
    scales = []
    first_weight = 0
    first_bias = sum(before * after for before, after in pairwise(sizes))
    for layer, (before, after) in enumerate(pairwise(sizes), start=2):
        weights = first_weight + np.arange(before * after).reshape(before, after)
        whole = after - after % BLOCK
        # The nodes that do not fill a block are taken one at a time.
        bounds = [*range(0, whole, BLOCK), *range(whole, after + 1)]
        for start, stop in pairwise(bounds):
            order += [weights[:, start:stop].ravel(), first_bias + np.arange(start, stop)]
            response = 1.0 if linear_output and layer == len(sizes) else RESPONSE
            scales += [np.ones(before * (stop - start)), np.full(stop - start, response)]
        first_weight += before * after
        first_bias += after
    return np.concatenate(order), np.concatenate(scales)


class SharedLayers(NamedTuple):
    """The policy that runs the same network in every lane, so each weight is one number for all of them."""

    shape: Shape
    parameters: Floats
    memory: Any
    """[group, two layers' nodes, lane]"""
    weights: Any
    loaded: Ints
    """Its first item is the network whose weights are loaded."""

    def decide(self, lanes: Lanes, blocks: int) -> None:
        if self.loaded[0] != lanes.owners[0]:
            self.loaded[0] = lanes.owners[0]
            _load(self, lanes.owners[0], as_numbers(self.weights))
        _forward(self.shape, as_numbers(self.weights), 0, self.memory, lanes, blocks)

    def admit(self, _position: int, _network: int) -> None:
        pass

    def relocate(self, _origin: int, _position: int) -> None:
        pass


class MixedLayers(NamedTuple):
    """The policy that runs a different network in each lane, so each weight is a row."""

    shape: Shape
    parameters: Floats
    memory: Any
    weights: Any
    """[group, parameter, lane]"""
    loaded: Ints
    """Whose weights each lane holds."""

    def decide(self, lanes: Lanes, blocks: int) -> None:
        _forward(self.shape, as_rows(self.weights), self.weights.shape[1], self.memory, lanes, blocks)

    def admit(self, position: int, network: int) -> None:
        _hold(self, position, network)

    def relocate(self, origin: int, position: int) -> None:
        _hold(self, position, self.loaded[origin])


@kernel
def _hold(policy: MixedLayers, position: int, network: int) -> None:
    """Loads a network's weights into one lane, unless they are there already."""
    if policy.loaded[position] != network:
        policy.loaded[position] = network
        rows = as_rows(policy.weights)
        group = skip(rows, position // width(rows) * policy.weights.shape[1])
        _load(policy, network, lane(group, position % width(rows)))


@kernel
def _load(policy: Any, network: int, weights: Any) -> None:
    """Copies a network's parameters into `weights`, scaled and in the order of their use."""
    parameters = skip(as_numbers(policy.parameters), network * policy.parameters.shape[1])
    for index in range(len(policy.shape.order)):
        weights[index] = parameters[policy.shape.order[index]] * policy.shape.scales[index]


@kernel
def _forward(shape: Shape, weights: Any, stride: int, memory: Any, lanes: Lanes, blocks: int) -> None:
    """Runs the networks for every agent. Each group's weights lie `stride` after those of the group before.

    Groups take turns at each layer, so that their work overlaps. A group's memory has two sides: a layer reads one and
    writes the other.
    """
    rows = as_rows(memory)
    half = memory.shape[1] // 2
    groups = groups_in(rows, blocks)
    for agent in range(shape.first_agent, shape.first_agent + shape.agents):
        for group in range(groups):
            values = skip(rows, 2 * group * half)
            for index in range(shape.sizes[0]):
                source = shape.inputs[index]
                if source >= 0:
                    values[index] = read_observation(values, lanes, group, agent * shape.observations + source)
                else:
                    values[index] = 1.0 if source == ONE else 0.0

        weights_used = 0
        side = 0
        for layer in range(1, len(shape.sizes)):
            before = shape.sizes[layer - 1]
            after = shape.sizes[layer]
            linear = shape.linear_output and layer == len(shape.sizes) - 1
            for group in range(groups):
                inputs = skip(rows, (2 * group + side) * half)
                results = skip(rows, (2 * group + 1 - side) * half)
                _layer(inputs, before, skip(weights, weights_used + group * stride), results, after, linear)
            weights_used += (before + 1) * after
            side = 1 - side

        for group in range(groups):
            values = skip(rows, (2 * group + side) * half)
            for action in range(len(shape.outputs)):
                write_action(values[shape.outputs[action]], lanes, group, agent * len(shape.outputs) + action)


@kernel
def _layer(inputs: Rows, before: int, weights: Any, results: Rows, after: int, linear: bool) -> None:
    """Computes a layer of `after` nodes from `before` inputs."""
    whole = after - after % BLOCK
    response = 1.0 if linear else RESPONSE
    for node in range(0, whole, BLOCK):
        _block(inputs, before, skip(weights, node * (before + 1)), response, skip(results, node), BLOCK)
    for node in range(whole, after):
        _block(inputs, before, skip(weights, node * (before + 1)), response, skip(results, node), 1)
    if not linear:
        for node in range(after):
            results[node] = tanh_node(results[node])


@intrinsic(prefer_literal=True)
def _block(_typing: Any, inputs: Any, _count: Any, weights: Any, _response: Any, results: Any, nodes: Any) -> Any:
    """Sets results[node] = bias + response * the weighted sum of `count` inputs, for a constant number of nodes."""

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        inputs_pointer, count, weights_pointer, response, results_pointer, _nodes = values

        def item(kind: Any, pointer: Any, index: Any) -> Any:
            value = builder.load(kind.typed(builder, kind.address(builder, pointer, index)), align=4)
            return context.cast(builder, value, kind.item, inputs.item)

        def weight(row: Any, node: int) -> Any:
            index = builder.add(builder.mul(row, INT64(nodes.literal_value)), INT64(node))
            return item(weights, weights_pointer, index)

        sums = [cgutils.alloca_once_value(builder, inputs.item.vector(-0.0)) for _ in range(nodes.literal_value)]
        with cgutils.for_range(builder, count) as loop:
            x = item(inputs, inputs_pointer, loop.index)
            for node, total in enumerate(sums):
                builder.store(add_product(builder, x, weight(loop.index, node), builder.load(total)), total)

        response = context.cast(builder, response, types.float64, inputs.item)
        for node, total in enumerate(sums):
            bias = weight(count, node)  # The biases follow the last input's weights.
            z = add_product(builder, builder.load(total), response, bias)
            address = results.address(builder, results_pointer, INT64(node))
            builder.store(z, results.typed(builder, address), align=4)
        return context.get_dummy_value()

    return types.none(inputs, types.int64, weights, types.float64, results, nodes), lower
