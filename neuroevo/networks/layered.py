"""Ordinary layered networks, written as genes so that the engine runs them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import Field

from neuroevo.networks.genes import LINK, NODE, Genes, starts
from neuroevo.networks.names import TANH_GAIN, Activation, Aggregation
from neuroevo.networks.network import Networks, Wiring
from neuroevo.numerics.arrays import Floats

Layers = Annotated[tuple[Annotated[int, Field(ge=1, le=256)], ...], Field(max_length=8)]
"""The sizes of hidden layers, as a setting."""


def parameter_count(sizes: Sequence[int]) -> int:
    return sum((before + 1) * after for before, after in pairwise(sizes))


def layered(sizes: Sequence[int], parameters: Floats, linear_output: bool = False) -> Networks:
    """Fully connected tanh networks with `sizes` units per layer, from the inputs to the outputs.

    `parameters` is [network, parameter]: every layer's weights as [before, after], then every layer's biases.
    """
    hidden = np.split(np.arange(sum(sizes[1:-1])) + sizes[-1], np.cumsum(sizes[1:-1], dtype=int))[:-1]
    layers = [-np.arange(1, sizes[0] + 1), *hidden, np.arange(sizes[-1])]
    pairs = np.array([(a, b) for before, after in pairwise(layers) for a in before for b in after], int).reshape(-1, 2)
    keys, count = np.concatenate(layers[1:]), len(parameters)

    links = np.zeros((count, len(pairs)), LINK)
    links["source"], links["target"] = pairs.T
    links["weight"], links["enabled"] = parameters[:, : len(pairs)], True
    links["innovation"] = np.arange(1, len(pairs) + 1)

    linear = (keys < sizes[-1]) & linear_output
    nodes = np.zeros((count, len(keys)), NODE)
    nodes["key"], nodes["time_constant"], nodes["aggregation"] = keys, 1.0, Aggregation.sum
    nodes["activation"] = np.where(linear, Activation.identity, Activation.tanh)
    nodes["response"] = np.where(linear, 1.0, 1 / TANH_GAIN)
    nodes["bias"] = parameters[:, len(pairs) :] * nodes["response"]

    genes = Genes(nodes.ravel(), links.ravel(), starts([len(keys)] * count), starts([len(pairs)] * count))
    return Networks(genes, Wiring.direct(sizes[0], sizes[-1]))
