"""Boosted trees as a network with the same outputs, so that the engine plays them and a file holds them as any other.

A test is a steep `clamped` node, which is 1 if an input lies above its threshold and otherwise -1. A split is a `relu`
node, which is 1 if a row gets there and goes right, and otherwise 0. A tree's value is that of its leftmost leaf, plus
the change that each turn to the right makes.
"""

from typing import Any

import numpy as np

from neuroevo.networks.genes import LINK, NODE, single
from neuroevo.networks.names import Activation, Aggregation
from neuroevo.networks.network import Networks
from neuroevo.networks.wiring import Wiring

STEEPNESS = 2.0**40
RESPONSE = 2.0**20
"""Weights are divided by this, and responses multiplied. So a table's penalty on weights does not count the trees'."""
NO_ROW = -30.0
"""The logit of a class that no training row has."""


class _Builder:
    def __init__(self) -> None:
        self.nodes: dict[int, tuple[float, float, Activation]] = {}
        """The bias, the response and the activation, by key."""
        self.links: dict[tuple[int, int], float] = {}
        self._tests: dict[tuple[int, float], int] = {}

    def add(self, bias: float, activation: Activation, terms: dict[int, float], gain: float = 1) -> int:
        key = len(self.nodes)
        self.nodes[key] = (bias, gain * RESPONSE, activation)
        self.links |= {(source, key): weight for source, weight in terms.items()}
        return key

    def test(self, feature: int, threshold: float) -> int:
        if (feature, threshold) not in self._tests:
            bias = -STEEPNESS * threshold - 1  # An input that equals the threshold gives -1.
            self._tests[feature, threshold] = self.add(bias, Activation.clamped, {-1 - feature: 1.0}, STEEPNESS)
        return self._tests[feature, threshold]

    def tree(self, nodes: Any, index: int, output: int, turn: int | None, passed: tuple[int, ...]) -> float:
        """Adds the splits from `index` down, and returns the value of the leftmost leaf among them.

        A row gets to `index` if the split `turn` is 1, and the tests that it has `passed` since then are all -1.
        """
        node = nodes[index]
        if node["is_leaf"]:
            return float(node["value"])
        test = self.test(int(node["feature_idx"]), float(node["num_threshold"]))
        terms = dict.fromkeys(passed, -0.5) | {test: 0.5}
        bias = 0.5 - len(passed) / 2
        if turn is not None:
            terms[turn] = 1.0
            bias -= 1
        split = self.add(bias, Activation.relu, terms)
        left = self.tree(nodes, node["left"], output, turn, (*passed, test))
        right = self.tree(nodes, node["right"], output, split, ())
        self.links[split, output] = right - left
        return left


def network_of(model: Any, rounds: int, outputs: int) -> Networks:
    """Converts the first rounds of a fitted HistGradientBoosting model, whose classes are numbered from 0."""
    builder = _Builder()
    for _ in range(outputs):
        builder.add(0, Activation.identity, {})
    # A model of two classes has one tree a round, for the second. They may be two of more that the table has.
    classes = list(getattr(model, "classes_", [0])) if outputs > 1 else [0]
    biases = np.full(outputs, NO_ROW)
    biases[classes] = 0
    modelled = classes[-model.n_trees_per_iteration_ :]
    biases[modelled] = np.ravel(model._baseline_prediction)
    for trees in model._predictors[:rounds]:
        for output, tree in zip(modelled, trees, strict=True):
            biases[output] += builder.tree(tree.nodes, 0, int(output), None, ())

    nodes = [
        (key, biases[key] if key < outputs else bias, response, 1.0, activation, Aggregation.sum)
        for key, (bias, response, activation) in builder.nodes.items()
    ]
    links = [(*ends, weight / RESPONSE, True, number) for number, (ends, weight) in enumerate(builder.links.items(), 1)]
    genes = single(np.array(nodes, NODE), np.array(links, LINK))
    return Networks(genes, Wiring.direct(model.n_features_in_, outputs))
