"""The nodes of one network as values of a step. Every kind of network is described with these."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from neuroevo.networks.formula import Formula
from neuroevo.networks.genes import Genes
from neuroevo.networks.names import Aggregation, name_of
from neuroevo.networks.packing import FIRST_OBSERVATION, ONE_SLOT, ZERO_SLOT, Programs
from neuroevo.networks.steps.activations import activation
from neuroevo.networks.steps.values import Function, Value, aggregate, constant, dot, join, sums
from neuroevo.numerics.arrays import Floats

LEAST_LAYER = 48
"""Nodes that read the same sources become one layer, with a table of weights, if they have this many links."""


@dataclass(frozen=True, eq=False)
class Node:
    key: int
    slot: int
    bias: float
    response: float
    activation: Function
    aggregation: str
    sources: tuple[int, ...]
    """The slot that each of its links reads."""
    weights: Floats | Value
    """Those links' weights: their genes' numbers or, where they change, a vector of the step."""


class Graph:
    """The nodes of a network that reach an action, in the order of evaluation. Slots are numbered as in its program."""

    def __init__(self, genes: Genes, programs: Programs, formulas: Mapping[str, Formula], observation: Value) -> None:
        self._programs = programs
        self._first_node = FIRST_OBSERVATION + programs.observations
        self.inputs = {ZERO_SLOT: constant(0.0), ONE_SLOT: constant(1.0)}
        """The value of each slot that is not a node's."""
        self.inputs |= {FIRST_OBSERVATION + index: observation[index] for index in range(programs.observations)}

        activations = {key: name_of(code) for key, code in genes.nodes[["key", "activation"]].tolist()}
        self.nodes: list[Node] = []
        for slot, instruction in enumerate(programs.instructions[: programs.spans["stop"][0]], self._first_node):
            terms = programs.terms[instruction["first_term"] : instruction["stop_term"]]
            node = Node(
                key=int(instruction["key"]),
                slot=slot,
                bias=float(instruction["bias"]),
                response=float(instruction["response"]),
                activation=activation(activations[instruction["key"]], formulas),
                aggregation=Aggregation(instruction["aggregation"]).name,
                sources=tuple(terms["slot"].tolist()),
                weights=terms["weight"],
            )
            self.nodes.append(node)

    def outputs(self, values: Mapping[int, Value]) -> Value:
        """Returns the vector of the network's outputs, given its nodes' values by slot."""
        outputs = []
        for slot, is_rescaled in self._programs.outputs[0].tolist():
            if self._programs.first_older and slot != ZERO_SLOT:
                slot -= self._programs.first_older - self._first_node
            value = self.inputs[slot] if slot in self.inputs else values[slot]
            outputs.append(2 * value - 1 if is_rescaled else value)
        return join(outputs)

    def by_key(self, values: Mapping[int, Value]) -> dict[int, Value]:
        return {node.key: values[node.slot] for node in self.nodes}


def by_slot(nodes: Sequence[Node], vector: Value) -> dict[int, Value]:
    """Returns each node's item of a vector that has one for each."""
    return {node.slot: vector[index] for index, node in enumerate(nodes)}


def activated(nodes: Sequence[Node], known: Mapping[int, Value]) -> dict[int, Value]:
    """Returns each node's new value, by slot. A link reads its source from `known`, or else that node's new value."""
    return _evaluated(nodes, known, lambda node, z: node.activation(z))


def weighted_inputs(nodes: Sequence[Node], known: Mapping[int, Value]) -> dict[int, Value]:
    """Returns bias + response * the aggregated links of each node, by slot. All sources must be `known`."""
    return _evaluated(nodes, known, lambda _node, z: z)


def _evaluated(
    nodes: Sequence[Node], known: Mapping[int, Value], finish: Callable[[Node, Value], Value]
) -> dict[int, Value]:
    values: dict[int, Value] = {}
    layers = 0
    for group in _alike(nodes):
        first = group[0]
        sources = [known[slot] if slot in known else values[slot] for slot in first.sources]
        if first.aggregation == "sum" and len(group) * len(sources) >= LEAST_LAYER:
            layers += 1
            values |= by_slot(group, finish(first, _layer_input(group, join(sources))).named(f"layer_{layers}"))
        else:
            for node in group:
                values[node.slot] = finish(node, _node_input(node, sources)).named(f"node_{node.key}")
    return values


def _alike(nodes: Sequence[Node]) -> list[list[Node]]:
    """Groups the nodes that differ only in their numbers. A group is ready to compute as soon as its first node is."""
    groups = defaultdict(list)
    for node in nodes:
        groups[node.sources, node.activation, node.aggregation].append(node)
    return [sorted(group, key=lambda node: node.key) for group in groups.values()]


def _node_input(node: Node, sources: list[Value]) -> Value:
    if node.aggregation == "sum" and not isinstance(node.weights, Value):
        total = dot(node.weights, join(sources))
    else:
        terms = [node.weights[index] * source for index, source in enumerate(sources)]
        total = aggregate(node.aggregation, join(terms))
    return node.bias + (total if node.response == 1 else node.response * total)


def _layer_input(nodes: Sequence[Node], sources: Value) -> Value:
    if isinstance(nodes[0].weights, Value):
        count = len(nodes[0].sources)
        terms = join(node.weights for node in nodes) * sources[np.tile(np.arange(count), len(nodes))]
        totals = sums(terms, [count] * len(nodes))
    else:
        totals = dot(np.array([node.weights for node in nodes]), sources)
    responses = np.array([node.response for node in nodes])
    if (responses != responses[0]).any():
        totals = constant(responses) * totals
    elif responses[0] != 1:
        totals = float(responses[0]) * totals
    return constant([node.bias for node in nodes]) + totals
