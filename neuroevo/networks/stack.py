"""Layered networks with any activation, whose layers may be recurrent or gated, given by a matrix of weights."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from neuroevo.networks.activations import COMMON, RareActivations, rare_activations_address
from neuroevo.networks.controller import Controller, Layout, Policy
from neuroevo.networks.dense import RESPONSE, order_of_matrices
from neuroevo.networks.formula import Formula, packed
from neuroevo.networks.genes import LINK, NODE, Genes, repeated, single, with_own_genes
from neuroevo.networks.kinds.feed_forward import FeedForward
from neuroevo.networks.kinds.kind import Kind
from neuroevo.networks.kinds.recurrent_layers import RecurrentLayers
from neuroevo.networks.layered import dense_layout
from neuroevo.networks.names import SIGMOID_GAIN, UNIT_RANGE, Activation, Aggregation, code_of
from neuroevo.networks.network import Networks
from neuroevo.networks.packing import point_at_formulas
from neuroevo.networks.stack_forward import CANDIDATE, GATES, PLAIN, RECURRENT, MixedStack, Shape, SharedStack
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.arrays import LANES, Floats, Ints, Structs, blocks_to_groups, zero_rows

if TYPE_CHECKING:
    from neuroevo.scenarios.contract import Scenario

MATRIX = np.dtype(
    [(name, "i8") for name in ("role", "first_row", "before", "after", "layer_row", "size", "activation")]
    + [("response", "f8")]
)
"""A matrix reads `before` rows of memory from `first_row` on, and gives `after` nodes, for the layer at `layer_row`."""
Cell = Literal["plain", "recurrent", "gated"]


def response_of(activation: str) -> float:
    """Returns the response that cancels neat-python's gain, so that a layer's tanh or sigmoid is the usual one."""
    return {"tanh": RESPONSE, "sigmoid": 1 / SIGMOID_GAIN}.get(activation, 1.0)


@dataclass(frozen=True, eq=False)
class Stack:
    """Fully connected layers without their numbers.

    A row of parameters is each matrix's weights as [before, after], and then each matrix's biases.
    """

    sizes: tuple[int, ...]
    activation: str
    output_activation: str
    cell: Cell
    """That of the hidden layers or, if there are none, of the outputs."""
    formulas: Mapping[str, Formula] = field(default_factory=dict)
    direct_links: bool = False
    """Whether a plain layer reads the inputs and all earlier layers, and not only the one before it."""
    response: float | None = None
    """That of every node. By default it cancels the activation's gain."""

    @property
    def kind(self) -> Kind:
        return FeedForward() if self.cell == "plain" else RecurrentLayers()

    @cached_property
    def matrices(self) -> Structs:
        rows = np.cumsum([0, *self.sizes])
        matrices = []
        for layer in range(1, len(self.sizes)):
            size = self.sizes[layer]
            is_last = layer == len(self.sizes) - 1
            activation = self.output_activation if is_last else self.activation
            cell = "plain" if is_last and layer > 1 else self.cell
            first_row = 0 if self.direct_links else rows[layer - 1]
            before = rows[layer] - first_row + (0 if cell == "plain" else size)
            parts = {
                "plain": [(PLAIN, size, activation)],
                "recurrent": [(RECURRENT, size, activation)],
                "gated": [(GATES, 2 * size, "sigmoid"), (CANDIDATE, size, activation)],
            }
            for role, after, name in parts[cell]:
                response = self.response or response_of(name)
                matrices.append((role, first_row, before, after, rows[layer], size, code_of(name), response))
        return np.array(matrices, MATRIX)

    @property
    def weight_count(self) -> int:
        return int(self.matrices["before"] @ self.matrices["after"])

    @property
    def responses(self) -> Floats:
        """Each bias's gene is its parameter times this."""
        return np.repeat(self.matrices["response"], self.matrices["after"])

    @cached_property
    def template(self) -> Genes:
        """One such network as genes. The links and nodes that take a parameter come first, in the parameters' order."""
        graph = _Graph(self.sizes)
        layer = -1 - np.arange(self.sizes[0])
        for matrix in self.matrices[self.matrices["role"] != CANDIDATE]:
            own = graph.keys_of_layer(matrix["layer_row"], matrix["size"])
            if matrix["role"] == PLAIN:
                graph.add_matrix(matrix, own, now=layer)
            elif matrix["role"] == RECURRENT:
                graph.add_matrix(matrix, own, now=layer, delayed=own)
            else:
                is_candidate = (self.matrices["role"] == CANDIDATE) & (
                    self.matrices["layer_row"] == matrix["layer_row"]
                )
                graph.add_gated_layer(matrix, self.matrices[is_candidate][0], layer, own)
            layer = np.append(layer, own) if self.direct_links else own
        return graph.genes(self.kind)

    def genes(self, parameters: Floats) -> Genes:
        genes = repeated(self.template, len(parameters))
        responses = self.responses
        links = genes.links.reshape(len(parameters), -1)
        nodes = genes.nodes.reshape(len(parameters), -1)
        links["weight"][:, : self.weight_count] = parameters[:, : self.weight_count]
        nodes["bias"][:, : len(responses)] = parameters[:, self.weight_count :] * responses
        return genes

    def parameters_of(self, genes: Genes) -> Floats:
        """Undoes `genes`, for one genome of this shape."""
        responses = self.responses
        return np.append(genes.links["weight"][: self.weight_count], genes.nodes["bias"][: len(responses)] / responses)


class _Graph:
    """Gathers a stack's nodes and links. Those of a gated layer's own arithmetic are fixed, and come last."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self._sizes = sizes
        self._next_key = sum(sizes[1:])
        self._nodes: list[Structs] = []
        self._fixed_nodes: list[Structs] = []
        self._links: list[tuple[Ints, Ints, Floats, Floats]] = []
        self._fixed_links: list[tuple[Ints, Ints, Floats, Floats]] = []
        """Sources, targets, weights, and whether each link is delayed."""

    def keys_of_layer(self, row: int, size: int) -> Ints:
        """The outputs have the first keys, and the hidden layers the next."""
        is_output = row == sum(self._sizes[:-1])
        first = 0 if is_output else self._sizes[-1] + row - self._sizes[0]
        return first + np.arange(size)

    def _new_keys(self, count: int) -> Ints:
        self._next_key += count
        return np.arange(self._next_key - count, self._next_key)

    def add_matrix(self, matrix: np.void, targets: Ints, now: Ints, delayed: Ints | None = None) -> None:
        sources = now if delayed is None else np.append(now, delayed)
        is_delayed = np.repeat(np.arange(len(sources)) >= len(now), len(targets))
        links = np.repeat(sources, len(targets)), np.tile(targets, len(sources)), np.zeros(len(is_delayed))
        self._links.append((*links, is_delayed.astype(float)))
        self._nodes.append(_nodes(targets, matrix["activation"], matrix["response"], Aggregation.sum))

    def add_gated_layer(self, gates: np.void, candidate: np.void, before: Ints, own: Ints) -> None:
        """Spells out own = last + update * (candidate - last), where the candidate reads reset * last."""
        updates, resets, gated, candidates, differences, changes = (self._new_keys(len(own)) for _ in range(6))
        self.add_matrix(gates, np.append(updates, resets), now=before, delayed=own)
        self.add_matrix(candidate, candidates, now=np.append(before, gated))
        self._combine(gated, Aggregation.product, resets, own, is_second_delayed=True)
        self._combine(differences, Aggregation.sum, candidates, own, is_second_delayed=True, second_weight=-1)
        self._combine(changes, Aggregation.product, updates, differences)
        self._combine(own, Aggregation.sum, changes, own, is_second_delayed=True)

    def _combine(
        self,
        targets: Ints,
        aggregation: Aggregation,
        first: Ints,
        second: Ints,
        is_second_delayed: bool = False,
        second_weight: float = 1,
    ) -> None:
        ones = np.ones(len(targets))
        self._fixed_nodes.append(_nodes(targets, Activation.identity, 1, aggregation))
        self._fixed_links.append((first, targets, ones, 0 * ones))
        self._fixed_links.append((second, targets, second_weight * ones, is_second_delayed * ones))

    def genes(self, kind: Kind) -> Genes:
        sources, targets, weights, delayed = map(np.concatenate, zip(*self._links, *self._fixed_links, strict=True))
        links = np.zeros(len(sources), LINK)
        links["source"] = sources
        links["target"] = targets
        links["weight"] = weights
        links["enabled"] = True
        links["innovation"] = 1 + np.arange(len(links))
        genes = with_own_genes(single(np.concatenate(self._nodes + self._fixed_nodes), links), kind.own_genes())
        if kind.remembers:
            genes.links["delayed"] = delayed
        return genes


def _nodes(keys: Ints, activation: int, response: float, aggregation: Aggregation) -> Structs:
    nodes = np.zeros(len(keys), NODE)
    nodes["key"] = keys
    nodes["response"] = response
    nodes["time_constant"] = 1
    nodes["activation"] = activation
    nodes["aggregation"] = aggregation
    return nodes


@dataclass(frozen=True, eq=False)
class StackedNetworks(Controller):
    """Networks of one `Stack`, each a row of `weights`."""

    stack: Stack
    weights: Floats
    wiring: Wiring
    single: bool = False

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def remembers(self) -> bool:
        return self.stack.kind.remembers

    def take(self, indices: Sequence[int] | Ints) -> Self:
        rows = slice(indices.start, indices.stop, indices.step) if isinstance(indices, range) else indices
        return replace(self, weights=np.ascontiguousarray(self.weights[rows]))

    def sizes(self) -> tuple[Ints, Ints]:
        template = self.stack.template
        return np.full(len(self), len(template.nodes)), np.full(len(self), len(template.links))

    def parameters(self) -> int:
        return int(self.weights.shape[1])

    def squared_weights(self) -> Floats:
        return np.asarray(np.sum(self.weights[:, : self.stack.weight_count] ** 2, axis=1))

    def networks(self) -> Networks:
        stack = self.stack
        return Networks(stack.genes(self.weights), self.wiring, stack.kind, self.single, stack.formulas)

    def in_precision(self, single: bool) -> Self:
        return replace(self, single=single)

    def data(self, inputs: Sequence[str], outputs: Sequence[str]) -> dict[str, Any]:
        return self.between(0, 1).networks().data(inputs, outputs)

    def layout(self, episodes: int) -> tuple[bool, int]:
        return dense_layout(self.weights.shape[1], episodes, self.single)

    def policy(self, layout: Layout, scenario: Scenario | None = None) -> Policy:
        sizes = self.stack.sizes
        groups = blocks_to_groups(layout.blocks, self.single)
        memory = zero_rows(groups, layout.agents, sum(sizes), single=self.single)
        scratch = zero_rows(groups, 4 * max(sizes[1:]), single=self.single)
        count = self.weights.shape[1]
        loaded = np.full((layout.blocks + 1) * LANES, -1)  # No lane holds a network's weights yet.
        shape = self._shape(layout)
        if layout.mixed:
            return MixedStack(
                shape, self.weights, memory, scratch, zero_rows(groups, count, single=self.single), loaded
            )
        return SharedStack(shape, self.weights, memory, scratch, np.empty(count, memory.dtype), loaded)

    def _shape(self, layout: Layout) -> Shape:
        stack = self.stack
        matrices = stack.matrices.copy()
        order, scales = order_of_matrices(tuple(matrices[["before", "after", "response"]].tolist()))
        # A gated layer's values are sums, whatever its candidates' activation.
        spans_unit_range = matrices[-1]["activation"] in UNIT_RANGE and matrices[-1]["role"] != CANDIDATE
        rare = RareActivations(packed(list(stack.formulas.values())))
        if not np.isin(matrices["activation"], [*COMMON, Activation.identity]).all():
            rare = rare._replace(address=rare_activations_address())
        point_at_formulas(matrices["activation"], stack.formulas)
        return Shape(
            matrices=matrices,
            rare=rare,
            inputs=np.array(self.wiring.inputs, np.int64),
            outputs=sum(stack.sizes[:-1]) + np.array(self.wiring.outputs, np.int64),
            rescaled=bool(spans_unit_range and not self.wiring.raw),
            observations=self.wiring.observations,
            first_agent=layout.first_agent,
            order=order,
            scales=scales,
        )
