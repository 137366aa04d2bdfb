"""Networks written as plainly as their definitions. The engine's are tested against these, and timed beside them."""

from graphlib import TopologicalSorter
from itertools import pairwise

import numpy as np
from neat.activations import ActivationFunctionSet
from neat.aggregations import AggregationFunctionSet

from neuroevo.networks.names import Aggregation, name_of

ACTIVATIONS = ActivationFunctionSet()
AGGREGATIONS = AggregationFunctionSet()


class PlainPlastic:
    """One plastic network. Its outputs are the nodes from 0 on, and the one after those is the modulating node."""

    def __init__(self, genes, outputs, most_weight):
        self.outputs = outputs
        self.most_weight = most_weight
        enabled = genes.links[genes.links["enabled"] != 0]
        self.weights = {
            (source, target): weight for source, target, weight in enabled[["source", "target", "weight"]].tolist()
        }
        self.rules = dict(zip(self.weights, enabled[["A", "B", "C", "D"]].tolist(), strict=True))

        nodes = {}
        for key, bias, response, _, activation, aggregation in genes.nodes.tolist():
            sources = [source for source, target in self.weights if target == key]
            functions = ACTIVATIONS.get(name_of(activation)), AGGREGATIONS.get(name_of(aggregation, Aggregation))
            nodes[key] = (key, sources, bias, response, *functions)
        order = TopologicalSorter({key: node[1] for key, node in nodes.items()}).static_order()
        self.nodes = [nodes[key] for key in order if key >= 0]

    def __call__(self, observation):
        values = {-1 - index: value for index, value in enumerate(observation)}
        for key, sources, bias, response, activation, aggregation in self.nodes:
            terms = [values[source] * self.weights[source, key] for source in sources]
            values[key] = activation(bias + response * aggregation(terms))

        modulation = values[self.outputs]
        for (source, target), (a, b, c, d) in self.rules.items():
            pre = values[source]
            post = values[target]
            weight = self.weights[source, target] + modulation * (a * pre * post + b * pre + c * post + d)
            self.weights[source, target] = min(max(weight, -self.most_weight), self.most_weight)
        return [values[key] for key in range(self.outputs)]


class PlainLayers:
    """Hidden layers that are recurrent or gated, and then tanh outputs, from one row of parameters."""

    def __init__(self, sizes, parameters, gated, activation=np.tanh):
        shapes = []
        for before, size in pairwise(sizes[:-1]):
            shapes += [(before + size, 2 * size), (before + size, size)] if gated else [(before + size, size)]
        shapes.append((sizes[-2], sizes[-1]))
        lengths = [before * after for before, after in shapes] + [after for _, after in shapes]
        parts = np.split(parameters, np.cumsum(lengths)[:-1])
        self.matrices = [
            (parts[index].reshape(shape), parts[len(shapes) + index]) for index, shape in enumerate(shapes)
        ]
        self.states = [np.zeros(size) for size in sizes[1:-1]]
        self.gated = gated
        self.activation = activation

    def __call__(self, observation):
        matrices = iter(self.matrices)

        def affine(*inputs):
            weights, biases = next(matrices)
            return np.concatenate(inputs) @ weights + biases

        x = np.asarray(observation)
        for layer, last in enumerate(self.states):
            if self.gated:
                update, reset = np.split(1 / (1 + np.exp(-affine(x, last))), 2)
                x = (1 - update) * last + update * self.activation(affine(x, reset * last))
            else:
                x = self.activation(affine(x, last))
            self.states[layer] = x
        return np.tanh(affine(x))
