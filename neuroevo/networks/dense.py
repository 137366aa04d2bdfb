"""The forward pass of fully connected layers, straight from a matrix of weights.

Each sum is taken in the order that the same network's genes would give, so the two agree to the bit.
"""

from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from neuroevo.networks.activations import tanh_node
from neuroevo.networks.controller import Lanes
from neuroevo.networks.names import TANH_GAIN
from neuroevo.networks.transfer import groups_in, read_observation, write_action
from neuroevo.networks.wiring import ONE
from neuroevo.numerics.arrays import Floats, Ints, zero_rows
from neuroevo.numerics.compiler import kernel
from neuroevo.numerics.records import Rows, as_bundles, as_numbers, as_rows, lane, skip, width
from neuroevo.numerics.registers import REGISTERS
from neuroevo.numerics.rows import BUNDLE, INT64, add_product

BLOCK = min(REGISTERS.rows // 2, 8)
"""The number of nodes whose sums are held at once. They take half the registers, and eight keep a processor busy."""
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
    """Returns `order_of_matrices` for tanh layers of these sizes."""
    responses = [RESPONSE] * (len(sizes) - 2) + [1.0 if linear_output else RESPONSE]
    return order_of_matrices(tuple(zip(sizes[:-1], sizes[1:], responses, strict=True)))


@cache
def order_of_matrices(matrices: tuple[tuple[int, int, float], ...]) -> tuple[Ints, Floats]:
    """Returns the parameters' indices in the order that the forward pass reads them, and a factor for each.

    A matrix is its numbers of inputs and of nodes, and its nodes' response. The order goes matrix by matrix and block
    by block: first the block's weights, input after input, and then its biases.
    """
    order = []
    scales = []
    first_weight = 0
    first_bias = sum(before * after for before, after, _ in matrices)
    for before, after, response in matrices:
        weights = first_weight + np.arange(before * after).reshape(before, after)
        whole = after - after % BLOCK
        # The nodes that do not fill a block are taken one at a time.
        bounds = [*range(0, whole, BLOCK), *range(whole, after + 1)]
        for start, stop in pairwise(bounds):
            order += [weights[:, start:stop].ravel(), first_bias + np.arange(start, stop)]
            scales += [np.ones(before * (stop - start)), np.full(stop - start, response)]
        first_weight += before * after
        first_bias += after
    return np.concatenate(order), np.concatenate(scales)


def layer_memory(groups: int, widest_layer: int, single: bool) -> Any:
    """Returns [side, row, lane], where each of two sides has a row for every group's nodes in a layer."""
    return zero_rows(2, groups * widest_layer, single=single)


class SharedLayers(NamedTuple):
    """The policy that runs the same network in every lane, so each weight is one number for all of them."""

    shape: Shape
    parameters: Floats
    memory: Any
    """As `layer_memory` gives it."""
    weights: Any
    loaded: Ints
    """Its first item is the network whose weights are loaded."""

    def decide(self, lanes: Lanes, blocks: int) -> None:
        if self.loaded[0] != lanes.owners[0]:
            self.loaded[0] = lanes.owners[0]
            load(self, lanes.owners[0], as_numbers(self.weights))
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
        hold(self, position, network)

    def relocate(self, origin: int, position: int) -> None:
        hold(self, position, self.loaded[origin])


@kernel
def hold(policy: Any, position: int, network: int) -> None:
    """Loads a network's weights into one lane, unless they are there already."""
    if policy.loaded[position] != network:
        policy.loaded[position] = network
        rows = as_rows(policy.weights)
        group = skip(rows, position // width(rows) * policy.weights.shape[1])
        load(policy, network, lane(group, position % width(rows)))


@kernel
def load(policy: Any, network: int, weights: Any) -> None:
    """Copies a network's parameters into `weights`, scaled and in the order of their use."""
    parameters = skip(as_numbers(policy.parameters), network * policy.parameters.shape[1])
    for index in range(len(policy.shape.order)):
        weights[index] = parameters[policy.shape.order[index]] * policy.shape.scales[index]


@kernel
def _forward(shape: Shape, weights: Any, stride: int, memory: Any, lanes: Lanes, blocks: int) -> None:
    """Runs the networks for every agent. Each group's weights lie `stride` after those of the group before.

    The memory has two sides: a layer reads one and writes the other. On each, the groups' nodes lie end to end, so
    that one loop applies tanh to them all.
    """
    inputs = as_rows(memory)
    results = skip(inputs, memory.shape[1])
    groups = groups_in(inputs, blocks)
    for agent in range(shape.first_agent, shape.first_agent + shape.agents):
        _read_inputs(shape, lanes, agent, groups, inputs)

        weights_used = 0
        for layer in range(1, len(shape.sizes)):
            before = shape.sizes[layer - 1]
            after = shape.sizes[layer]
            linear = shape.linear_output and layer == len(shape.sizes) - 1
            response = 1.0 if linear else RESPONSE
            for group in range(groups):
                own_weights = skip(weights, weights_used + group * stride)
                layer_sums(
                    skip(inputs, group * before), before, own_weights, response, skip(results, group * after), after
                )
            if not linear:
                apply_tanh(results, groups * after)
            weights_used += (before + 1) * after
            inputs, results = results, inputs

        for group in range(groups):
            values = skip(inputs, group * shape.sizes[len(shape.sizes) - 1])
            for action in range(len(shape.outputs)):
                write_action(values[shape.outputs[action]], lanes, group, agent * len(shape.outputs) + action)


@kernel
def _read_inputs(shape: Shape, lanes: Lanes, agent: int, groups: int, inputs: Rows) -> None:
    for group in range(groups):
        values = skip(inputs, group * shape.sizes[0])
        for index in range(shape.sizes[0]):
            source = shape.inputs[index]
            if source >= 0:
                values[index] = read_observation(values, lanes, group, agent * shape.observations + source)
            else:
                values[index] = 1.0 if source == ONE else 0.0


@kernel
def layer_sums(inputs: Rows, before: int, weights: Any, response: float, results: Rows, after: int) -> None:
    """Computes what goes into the activations of a layer of `after` nodes, from `before` inputs."""
    whole = after - after % BLOCK
    for node in range(0, whole, BLOCK):
        _block(inputs, before, skip(weights, node * (before + 1)), response, skip(results, node), BLOCK)
    for node in range(whole, after):
        _block(inputs, before, skip(weights, node * (before + 1)), response, skip(results, node), 1)


@kernel
def apply_tanh(values: Rows, count: int) -> None:
    """Applies tanh to `count` rows."""
    bundles = as_bundles(values)
    for index in range(count // BUNDLE):
        bundles[index] = tanh_node(bundles[index])
    for index in range(count - count % BUNDLE, count):
        values[index] = tanh_node(values[index])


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
