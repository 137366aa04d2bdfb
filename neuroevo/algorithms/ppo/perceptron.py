"""A tanh network in single precision with its backward pass, and Adam. Each column of an array is one sample."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from neuroevo.engine.exploring.experience import Singles
from neuroevo.networks.layered import parameter_count

HIDDEN_GAIN = math.sqrt(2)
SAMPLES_IN_CACHE = 1024
"""More samples at once would push a layer's values out of a core's level 2 cache."""


class Perceptron:
    """Tanh layers and linear outputs. The weights, as [after, before], and the biases are views of `parameters`."""

    def __init__(self, sizes: Sequence[int], output_gain: float, rng: np.random.Generator) -> None:
        self.sizes = tuple(sizes)
        self.parameters = np.zeros(parameter_count(sizes), np.float32)
        self.layers = self._as_layers(self.parameters)
        """Each layer's weights, and its biases as a column."""
        self._gradient = np.zeros_like(self.parameters)
        self._gradient_layers = self._as_layers(self._gradient)
        for layer, (weights, _) in enumerate(self.layers, start=1):
            gain = output_gain if layer == len(sizes) - 1 else HIDDEN_GAIN
            weights[:] = gain * _orthogonal(weights.shape, rng)

    def _as_layers(self, numbers: Singles) -> list[tuple[Singles, Singles]]:
        layers = []
        start = 0
        for before, after in pairwise(self.sizes):
            middle = start + after * before
            layers.append((numbers[start:middle].reshape(after, before), numbers[middle : middle + after, None]))
            start = middle + after
        return layers

    def forward(self, inputs: Singles) -> list[Singles]:
        """Returns every layer's values, from the inputs to the outputs."""
        values = [inputs]
        for weights, biases in self.layers:
            sums = np.dot(weights, values[-1])
            sums += biases
            if len(values) < len(self.layers):
                np.tanh(sums, out=sums)
            values.append(sums)
        return values

    def __call__(self, inputs: Singles) -> Singles:
        starts = range(0, inputs.shape[1], SAMPLES_IN_CACHE)
        return np.hstack([self.forward(inputs[:, start : start + SAMPLES_IN_CACHE])[-1] for start in starts])

    def backward(self, values: list[Singles], slopes: Singles) -> Singles:
        """Returns a loss's gradient, given its slopes at the outputs. It overwrites the hidden layers' values."""
        ones = np.ones((slopes.shape[1], 1), slopes.dtype)
        for layer, (for_weights, for_biases) in reversed(list(enumerate(self._gradient_layers))):
            before = values[layer]
            np.matmul(slopes, before.T, out=for_weights)
            np.matmul(slopes, ones, out=for_biases)  # A product is several times as fast as `sum`.
            if layer:
                weights, _ = self.layers[layer]
                slopes = np.dot(weights.T, slopes)
                np.square(before, out=before)
                slopes *= np.subtract(1, before, out=before)  # The slope of tanh.
        return self._gradient.copy()


def _orthogonal(shape: tuple[int, ...], rng: np.random.Generator) -> Singles:
    """Returns a random matrix whose rows or columns, whichever are fewer, are orthonormal."""
    left, _, right = np.linalg.svd(rng.normal(size=shape), full_matrices=False)
    return np.asarray(left @ right, np.float32)


class Adam:
    """Adam (Kingma and Ba 2015), which changes the given parameters in place."""

    MEAN_DECAY = 0.9
    SQUARE_DECAY = 0.999
    EPSILON = 1e-6
    LONGEST_GRADIENT = 0.5

    def __init__(self, parameters: Singles) -> None:
        self._parameters = parameters
        self._mean = np.zeros_like(parameters)
        self._square = np.zeros_like(parameters)
        self._steps = 0

    def descend(self, gradient: Singles, rate: float) -> None:
        if not gradient.size:
            return
        length = math.sqrt(gradient @ gradient)
        if length > self.LONGEST_GRADIENT:
            gradient = gradient * (self.LONGEST_GRADIENT / length)
        self._steps += 1
        self._mean += (1 - self.MEAN_DECAY) * (gradient - self._mean)
        self._square += (1 - self.SQUARE_DECAY) * (gradient * gradient - self._square)
        mean = self._mean / (1 - self.MEAN_DECAY**self._steps)
        square = self._square / (1 - self.SQUARE_DECAY**self._steps)
        self._parameters -= rate * mean / (np.sqrt(square) + self.EPSILON)
