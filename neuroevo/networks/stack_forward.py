"""The forward pass of layers with any activation, which may be recurrent or gated, straight from their matrices.

An agent's memory is its inputs and then each layer's values, so a layer and the one before it lie side by side, as its
matrices read them. Each number is rounded as in the same network's genes, so the two agree.
"""

from typing import Any, NamedTuple

from neuroevo.networks.activations import RareActivations, activate
from neuroevo.networks.controller import Lanes
from neuroevo.networks.dense import apply_tanh, hold, layer_sums, load
from neuroevo.networks.forward import seat_values
from neuroevo.networks.names import Activation
from neuroevo.networks.transfer import groups_in, move_lane, read_observation, write_action
from neuroevo.networks.wiring import ONE
from neuroevo.numerics.arrays import Floats, Ints, Structs
from neuroevo.numerics.compiler import kernel
from neuroevo.numerics.records import Rows, as_numbers, as_rows, skip, width

PLAIN, RECURRENT, GATES, CANDIDATE = range(4)
"""What a matrix is for. A gated layer has one of each of the last two."""


class Shape(NamedTuple):
    """What the forward pass needs to know about a stack of layers, apart from their weights."""

    matrices: Structs
    rare: RareActivations
    inputs: Ints
    """What feeds each input, as in `Wiring`."""
    outputs: Ints
    """The row of the memory that gives each action."""
    rescaled: bool
    observations: int
    first_agent: int
    order: Ints
    """The parameters' indices in the order of their use."""
    scales: Floats
    """What each of those is multiplied by beforehand."""


class SharedStack(NamedTuple):
    """The policy that runs the same network in every lane, so each weight is one number for all of them."""

    shape: Shape
    parameters: Floats
    memory: Any
    """[group, agent, row, lane]"""
    scratch: Any
    """[group, row, lane]: room for four times the largest layer."""
    weights: Any
    loaded: Ints
    """Its first item is the network whose weights are loaded."""

    def decide(self, lanes: Lanes, blocks: int) -> None:
        if self.loaded[0] != lanes.owners[0]:
            self.loaded[0] = lanes.owners[0]
            load(self, lanes.owners[0], as_numbers(self.weights))
        _forward(self, as_numbers(self.weights), 0, lanes, blocks)

    def admit(self, position: int, _network: int) -> None:
        _forget(self.memory, position)

    def relocate(self, origin: int, position: int) -> None:
        move_lane(self.memory, origin, position)


class MixedStack(NamedTuple):
    """The policy that runs a different network in each lane, so each weight is a row."""

    shape: Shape
    parameters: Floats
    memory: Any
    scratch: Any
    weights: Any
    """[group, parameter, lane]"""
    loaded: Ints
    """Whose weights each lane holds."""

    def decide(self, lanes: Lanes, blocks: int) -> None:
        _forward(self, as_rows(self.weights), self.weights.shape[1], lanes, blocks)

    def admit(self, position: int, network: int) -> None:
        hold(self, position, network)
        _forget(self.memory, position)

    def relocate(self, origin: int, position: int) -> None:
        hold(self, position, self.loaded[origin])
        move_lane(self.memory, origin, position)


@kernel
def _forget(memory: Any, position: int) -> None:
    size = width(as_rows(memory))
    for agent in range(memory.shape[1]):
        for row in range(memory.shape[2]):
            memory[position // size, agent, row, position % size] = 0.0


@kernel
def _forward(policy: Any, weights: Any, stride: int, lanes: Lanes, blocks: int) -> None:
    """Runs the networks for every agent. Each group's weights lie `stride` after those of the group before.

    Groups take turns at each matrix, so that their work overlaps.
    """
    shape = policy.shape
    groups = groups_in(as_rows(policy.memory), blocks)
    agents = policy.memory.shape[1]
    for agent in range(agents):
        player = shape.first_agent + agent
        for group in range(groups):
            values = seat_values(policy, group * agents + agent)
            for index in range(len(shape.inputs)):
                source = shape.inputs[index]
                if source >= 0:
                    values[index] = read_observation(values, lanes, group, player * shape.observations + source)
                else:
                    values[index] = 1.0 if source == ONE else 0.0

        weights_used = 0
        for index in range(len(shape.matrices)):
            matrix = shape.matrices[index]
            for group in range(groups):
                scratch = skip(as_rows(policy.scratch), group * policy.scratch.shape[1])
                its_weights = skip(weights, weights_used + group * stride)
                _apply(matrix, its_weights, seat_values(policy, group * agents + agent), scratch, shape.rare)
            weights_used += (matrix.before + 1) * matrix.after

        for group in range(groups):
            values = seat_values(policy, group * agents + agent)
            for action in range(len(shape.outputs)):
                value = values[shape.outputs[action]]
                write_action(
                    2 * value - 1 if shape.rescaled else value, lanes, group, player * len(shape.outputs) + action
                )


@kernel
def _apply(matrix: Any, weights: Any, values: Rows, scratch: Rows, rare: RareActivations) -> None:
    """Computes one matrix's nodes, and does with them what its role says.

    A gated layer is Cho et al. 2014's. Its scratch rows are the update gates, the reset gates, the layer's last values
    and the candidates.
    """
    size = matrix.size
    layer = skip(values, matrix.layer_row)
    results = scratch
    if matrix.role == PLAIN:
        results = layer
    elif matrix.role == CANDIDATE:
        results = skip(scratch, 3 * size)
    layer_sums(skip(values, matrix.first_row), matrix.before, weights, matrix.response, results, matrix.after)
    _activate(results, matrix.after, matrix.activation, rare)

    last = skip(scratch, 2 * size)
    if matrix.role == RECURRENT:
        for node in range(size):
            layer[node] = results[node]
    elif matrix.role == GATES:  # The candidates read the last values through the reset gates.
        for node in range(size):
            last[node] = layer[node]
            layer[node] = results[size + node] * last[node]
    elif matrix.role == CANDIDATE:
        for node in range(size):
            layer[node] = last[node] + scratch[node] * (results[node] - last[node])


@kernel
def _activate(nodes: Rows, count: int, activation: int, rare: RareActivations) -> None:
    if activation == Activation.tanh:
        apply_tanh(nodes, count)
    elif activation != Activation.identity:
        for node in range(count):
            nodes[node] = activate(activation, nodes[node], rare)
