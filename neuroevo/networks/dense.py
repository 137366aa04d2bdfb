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
"""Nodes whose sums are held in registers at once. Narrower registers take two or more for each."""
RESPONSE = 1 / TANH_GAIN


class Shape(NamedTuple):
    sizes: Ints
    linear_output: bool
    inputs: Ints
    outputs: Ints
    """The wiring."""
    observations: int
    first_agent: int
    agents: int
    order: Ints
    scales: Floats
    """The parameters in the order of their use, and what each is multiplied by beforehand."""


@cache
def order_of_use(sizes: tuple[int, ...], linear_output: bool) -> tuple[Ints, Floats]:
    """Layer by layer and block by block: the block's weights, input after input, and then its biases."""
    order, scales = [], []
    first_weight, first_bias = 0, sum(before * after for before, after in pairwise(sizes))
    for layer, (before, after) in enumerate(pairwise(sizes), 2):
        weights = first_weight + np.arange(before * after).reshape(before, after)
        whole = after - after % BLOCK
        for start, stop in pairwise([*range(0, whole, BLOCK), *range(whole, after + 1)]):
            order += [weights[:, start:stop].ravel(), first_bias + np.arange(start, stop)]
            response = 1.0 if linear_output and layer == len(sizes) else RESPONSE
            scales += [np.ones(before * (stop - start)), np.full(stop - start, response)]
        first_weight, first_bias = first_weight + before * after, first_bias + after
    return np.concatenate(order), np.concatenate(scales)


class SharedLayers(NamedTuple):
    """One network in every lane, so each weight is a number that all of them are multiplied by."""

    shape: Shape
    parameters: Floats
    memory: Any
    """[group, two layers' nodes, lane]"""
    weights: Any
    loaded: Ints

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
    """A network per lane, so each weight is a row."""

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
    if policy.loaded[position] != network:
        policy.loaded[position], rows = network, as_rows(policy.weights)
        group = skip(rows, position // width(rows) * policy.weights.shape[1])
        _load(policy, network, lane(group, position % width(rows)))


@kernel
def _load(policy: Any, network: int, weights: Any) -> None:
    parameters = skip(as_numbers(policy.parameters), network * policy.parameters.shape[1])
    for index in range(len(policy.shape.order)):
        weights[index] = parameters[policy.shape.order[index]] * policy.shape.scales[index]


@kernel
def _forward(shape: Shape, weights: Any, stride: int, memory: Any, lanes: Lanes, blocks: int) -> None:
    """Each group's weights lie `stride` further on. Groups take turns at each layer, so that their work overlaps."""
    rows, half = as_rows(memory), memory.shape[1] // 2
    groups = groups_in(rows, blocks)
    for agent in range(shape.first_agent, shape.first_agent + shape.agents):
        for group in range(groups):
            values = skip(rows, 2 * group * half)
            for index in range(shape.sizes[0]):
                source = shape.inputs[index]
                if source >= 0:
                    values[index] = read_observation(values, lanes, group, agent * shape.observations + source)
                else:
                    values[index] = 1.0 * (source == ONE)
        used, side = 0, 0
        for layer in range(1, len(shape.sizes)):
            before, after = shape.sizes[layer - 1], shape.sizes[layer]
            linear = shape.linear_output and layer == len(shape.sizes) - 1
            for group in range(groups):
                inputs, results = skip(rows, (2 * group + side) * half), skip(rows, (2 * group + 1 - side) * half)
                _layer(inputs, before, skip(weights, used + group * stride), results, after, linear)
            used, side = used + (before + 1) * after, 1 - side
        for group in range(groups):
            values = skip(rows, (2 * group + side) * half)
            for action in range(len(shape.outputs)):
                write_action(values[shape.outputs[action]], lanes, group, agent * len(shape.outputs) + action)


@kernel
def _layer(inputs: Rows, before: int, weights: Any, results: Rows, after: int, linear: bool) -> None:
    whole, response = after - after % BLOCK, 1.0 if linear else RESPONSE
    for node in range(0, whole, BLOCK):
        _block(inputs, before, skip(weights, node * (before + 1)), response, skip(results, node), BLOCK)
    for node in range(whole, after):
        _block(inputs, before, skip(weights, node * (before + 1)), response, skip(results, node), 1)
    for node in range(0 if linear else after):
        results[node] = tanh_node(results[node])


@intrinsic(prefer_literal=True)
def _block(_typing: Any, inputs: Any, _count: Any, weights: Any, _response: Any, results: Any, nodes: Any) -> Any:
    """results[node] = bias + response * the weighted sum of `count` inputs, for a constant number of nodes."""

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        def item(kind: Any, pointer: Any, index: Any) -> Any:
            value = builder.load(kind.typed(builder, kind.address(builder, pointer, index)), align=4)
            return context.cast(builder, value, kind.item, inputs.item)

        def weight(row: Any, node: int) -> Any:
            return item(weights, values[2], builder.add(builder.mul(row, INT64(nodes.literal_value)), INT64(node)))

        sums = [cgutils.alloca_once_value(builder, inputs.item.vector(-0.0)) for _ in range(nodes.literal_value)]
        with cgutils.for_range(builder, values[1]) as loop:
            x = item(inputs, values[0], loop.index)
            for node, total in enumerate(sums):
                builder.store(add_product(builder, x, weight(loop.index, node), builder.load(total)), total)
        response = context.cast(builder, values[3], types.float64, inputs.item)
        for node, total in enumerate(sums):
            z = add_product(builder, builder.load(total), response, weight(values[1], node))
            builder.store(z, results.typed(builder, results.address(builder, values[4], INT64(node))), align=4)
        return context.get_dummy_value()

    return types.none(inputs, types.int64, weights, types.float64, results, nodes), lower
