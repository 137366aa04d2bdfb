"""PPO's policy: as it explores, and as the ordinary network that is validated and saved."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from neuroevo.algorithms.ppo.distribution import Distribution
from neuroevo.algorithms.ppo.perceptron import Perceptron
from neuroevo.engine.exploring.experience import Singles
from neuroevo.networks.layered import LayeredNetworks, layered
from neuroevo.numerics.arrays import Bools, Floats
from neuroevo.numerics.moments import Moments
from neuroevo.scenarios.contract import Signature

FIRST_OUTPUT_GAIN = 0.01
"""The first policy hardly depends on what it sees."""
MOST_DEVIATIONS = 10
ROUNDING = 1e-12
STEEPNESS = 100.0
"""Of a tanh that stands for a comparison."""

Layer = tuple[Floats, Floats]
"""Weights as [after, before], and biases."""


class Scaler:
    """Centres and scales each input by all that it has been so far."""

    def __init__(self, inputs: int) -> None:
        self.mean = np.zeros(inputs)
        self.deviation = np.ones(inputs)
        self._moments = Moments.empty(inputs)
        self._farthest = np.zeros(inputs)

    def add(self, values: Floats) -> None:
        """Takes values of [input, sample]."""
        mean = values.mean(axis=1)
        distances = values - mean[:, None]
        self._moments = self._moments.merged(Moments(values.shape[1], mean, np.vecdot(distances, distances)))
        self._farthest = np.maximum(self._farthest, np.abs(distances).max(axis=1))
        self.mean = self._moments.mean
        # A saved network cannot clip its inputs, so a rare large value widens the scale instead.
        deviation = np.maximum(np.sqrt(self._moments.variance), self._farthest / MOST_DEVIATIONS)
        self.deviation = np.where(deviation > ROUNDING * (1 + np.abs(self.mean)), deviation, 1)

    def __call__(self, values: Floats) -> Singles:
        return ((values - self.mean[:, None]) / self.deviation[:, None]).astype(np.float32)


class Actor:
    """The policy. With `levels`, each action is a choice between so many values, evenly spaced from -1 to 1."""

    def __init__(
        self,
        scenario: Signature,
        hidden: tuple[int, ...],
        levels: int | None,
        deviation: float,
        rng: np.random.Generator,
    ) -> None:
        outputs = len(scenario.actions)
        choices = getattr(scenario, "choices", [])
        self._levels = None
        if levels:
            self._levels = np.linspace(-1, 1, levels, dtype=np.float32)
            outputs *= levels
            choices = [range(first, first + levels) for first in range(0, outputs, levels)]
        self.scaler = Scaler(len(scenario.observations))
        self.network = Perceptron([len(scenario.observations), *hidden, outputs], FIRST_OUTPUT_GAIN, rng)
        self.distribution = Distribution(outputs, choices, deviation)

    def draw(self, observations: Floats, allowed: Bools | None, rng: np.random.Generator) -> Singles:
        outputs = self.network.forward(self.scaler(observations))[-1]
        return self.distribution.draw(outputs, allowed, rng)

    def actions(self, draws: Singles) -> Singles:
        if self._levels is None:
            return draws
        return self._levels @ draws.reshape(-1, len(self._levels), draws.shape[1])

    def controller(self, normalised: bool) -> LayeredNetworks:
        """Returns the network that always takes the likeliest decision.

        Unless it is to be `normalised`, its first layer takes over the scaling, and reads observations as they come.
        """
        layers = [(weights.astype(float), biases.ravel().astype(float)) for weights, biases in self.network.layers]
        if not normalised:
            weights, biases = layers[0]
            weights = weights / self.scaler.deviation
            layers[0] = (weights, biases - weights @ self.scaler.mean)
        if self._levels is not None:
            layers[-1:] = _likeliest_levels(layers[-1], self._levels.astype(float))

        sizes = [self.network.sizes[0], *(len(biases) for _, biases in layers)]
        parameters = [*(weights.T.ravel() for weights, _ in layers), *(biases for _, biases in layers)]
        network = layered(sizes, np.concatenate(parameters)[None], linear_output=True)
        if not normalised:
            return network
        normalisation = tuple(self.scaler.mean.tolist()), tuple(self.scaler.deviation.tolist())
        return replace(network, wiring=replace(network.wiring, normalisation=normalisation))


def _likeliest_levels(logits: Layer, levels: Floats) -> list[Layer]:
    """Returns three layers to replace that of the logits, which give the level of each action's largest logit.

    The first compares each pair of an action's logits. The second is 1 for the level that wins all its comparisons,
    and -1 for the others. The levels sum to 0, so half the sum of each level times that is the winner's value.
    """
    weights, biases = logits
    count = len(levels)
    actions = len(biases) // count
    one_hot = np.eye(count)
    differences = [one_hot[first] - one_hot[second] for first, second in combinations(range(count), 2)]
    comparing = STEEPNESS * np.kron(np.eye(actions), differences)
    # The winner's comparisons sum to count - 1, and any other's to at most count - 3.
    threshold = np.full(actions * count, STEEPNESS * (count - 2))
    summing = np.kron(np.eye(actions), levels / 2).astype(float)
    return [
        (comparing @ weights, comparing @ biases),
        (comparing.T, -threshold),
        (summing, np.zeros(actions)),
    ]
