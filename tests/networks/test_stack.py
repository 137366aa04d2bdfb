import numpy as np
import pytest

from benchmarks.plain_networks import PlainLayers
from neuroevo.networks.encodings import Stacked
from neuroevo.networks.stack import Stack
from neuroevo.networks.wiring import Wiring
from tests.networks.kinds.support import outputs_over

SIZES = (3, 11, 4, 2)
OBSERVATIONS = np.random.default_rng(0).normal(size=(6, 3))
PLAIN = {"tanh": np.tanh, "relu": lambda z: np.maximum(z, 0), "sigmoid": lambda z: 1 / (1 + np.exp(-z)), "abs": np.abs}


def stacked(stack, count=3):
    encoding = Stacked(stack, Wiring.direct(stack.sizes[0], stack.sizes[-1]))
    return encoding, encoding.decode(np.random.default_rng(1).normal(0, 0.5, (count, encoding.dimensions)))


@pytest.mark.parametrize("activation", PLAIN)
@pytest.mark.parametrize("cell", ["recurrent", "gated"])
def test_recurrent_layers_are_the_usual_ones(cell, activation):
    _, networks = stacked(Stack(SIZES, activation, "tanh", cell))
    for ours, parameters in zip(outputs_over(networks, OBSERVATIONS), networks.weights, strict=True):
        plain = PlainLayers(SIZES, parameters, cell == "gated", PLAIN[activation])
        assert ours == pytest.approx(np.array([plain(row) for row in OBSERVATIONS]), abs=1e-12)


@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize("sizes", [SIZES, (3, 2)], ids=["hidden", "direct"])
@pytest.mark.parametrize("cell", ["plain", "recurrent", "gated"])
def test_the_matrices_and_the_saved_graph_agree_to_the_bit(cell, sizes, single):
    encoding, networks = stacked(Stack(sizes, "relu", "sigmoid", cell))
    networks = networks.in_precision(single)
    assert np.array_equal(outputs_over(networks, OBSERVATIONS), outputs_over(networks.networks(), OBSERVATIONS))
    assert encoding.encode(networks.take([1]).networks().genes) == pytest.approx(networks.weights[1])
