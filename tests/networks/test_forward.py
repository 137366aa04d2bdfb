import math

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from neuroevo.algorithms.neat_python.conversion import neat_network, to_genes
from neuroevo.engine import batch as rollouts
from neuroevo.engine.agent import Agent
from neuroevo.networks.batch import NetworkBatch
from neuroevo.networks.controller import Layout
from neuroevo.networks.kinds.registry import spelled_in_neat
from neuroevo.networks.layered import layered, parameter_count
from neuroevo.networks.names import Activation
from neuroevo.networks.network import Networks
from neuroevo.networks.wiring import ONE, ZERO, Wiring, generalist_wirings
from neuroevo.numerics.arrays import LANES
from tests.support import game, mutated_genome, seeds_of


def packed_outputs(genome, recurrent, inputs, single=False):
    """[step, output, lane] before any mapping to actions, for inputs of [step, input, lane]."""
    networks = Networks(to_genes([genome]), Wiring((0, 1, 2), (0, 1), raw=True), spelled_in_neat(recurrent), single)
    batch = NetworkBatch(networks, 3, 2, recurrent)
    return np.array([batch.activate(observations.T)[0].T for observations in inputs])


@settings(max_examples=400)
@given(st.integers(0, 2**32), st.booleans())
def test_packed_networks_agree_with_neat_python(seed, recurrent):
    genome, config = mutated_genome(seed, recurrent)
    inputs = np.random.default_rng(seed).uniform(-2, 2, (5, 3, LANES))
    ours = packed_outputs(genome, recurrent, inputs)
    for lane in range(LANES):
        network, theirs = neat_network(genome, config), []
        try:
            theirs = [network.activate(observation.tolist()) for observation in inputs[:, :, lane]]
        except OverflowError:
            reject()
        assert ours[:, :, lane] == pytest.approx(np.array(theirs), rel=1e-9, abs=1e-9)


def test_those_genomes_have_nodes_without_inputs_and_every_activation():
    instructions = []
    for seed in range(60):
        programs = Networks(to_genes([mutated_genome(seed, False)[0]]), Wiring.direct(3, 2)).programs()
        instructions += list(programs.instructions[: programs.spans["stop"][0]])
    assert sum(node["first_term"] == node["stop_term"] for node in instructions) > 20
    assert {node["activation"] for node in instructions} == set(Activation)
    assert len({node["aggregation"] for node in instructions}) == 7


@pytest.mark.parametrize("activation", Activation.__members__)
def test_each_activation_over_its_whole_range(activation):
    genome, config = mutated_genome(0, False, mutations=0)
    node = genome.nodes[0]
    node.activation, node.aggregation, node.bias, node.response = activation, "sum", 0.0, 1.0
    for (source, _), link in genome.connections.items():
        link.weight = float(source == -1)
    values = np.concatenate([-np.logspace(-12, 3, 199), [0, 1], np.logspace(-12, 3, 199)]).reshape(-1, 1, LANES)
    function = config.genome_config.activation_defs.get(activation)
    ours = packed_outputs(genome, False, values.repeat(3, axis=1))[:, 0].ravel()
    assert ours == pytest.approx([function(value) for value in values.ravel().tolist()], rel=1e-12, abs=1e-15)
    single = packed_outputs(genome, False, values.repeat(3, axis=1), single=True)[:, 0].ravel()
    assert single == pytest.approx(ours, rel=1e-5, abs=1e-5)
    assert (single == single.astype(np.float32)).all()


def test_layered_networks_are_ordinary_tanh_networks():
    parameters = np.random.default_rng(0).normal(size=parameter_count([3, 4, 2]))
    first, second, hidden_bias, output_bias = np.split(parameters, [12, 20, 24])
    observation = np.array([0.3, -0.7, 0.1])
    expected = np.tanh(np.tanh(observation @ first.reshape(3, 4) + hidden_bias) @ second.reshape(4, 2) + output_bias)
    assert Agent(layered([3, 4, 2], parameters[None]), "abc", "xy")(observation) == pytest.approx(expected)


@pytest.mark.parametrize("single", [False, True])
def test_tanh_lets_a_nan_through_and_saturates_at_infinity(single):
    for nodes in (1, 9):  # Too few rows for a bundle, and bundles with a rest.
        dense = layered([1, nodes], np.array([[1.0] * nodes + [0.0] * nodes])).in_precision(single)
        for networks in (dense, dense.networks()):
            outputs = NetworkBatch(networks, 1, nodes, False).activate([[math.nan], [math.inf], [-math.inf]])
            np.testing.assert_allclose(outputs[0], np.repeat([[math.nan], [1], [-1]], nodes, axis=1), rtol=1e-6)


@pytest.mark.parametrize(("activation", "action"), [("sigmoid", 2 / (1 + math.exp(10)) - 1), ("identity", -1)])
def test_outputs_are_rescaled_or_clipped(activation, action):
    network = layered([1, 1], np.array([[1.0, 0.0]]), linear_output=True)
    network.genes.nodes["activation"] = Activation[activation]
    assert Agent(network, "a", "x")([-2]) == pytest.approx([action])


def test_generalist_wirings():
    assert generalist_wirings([(2, 1), (1, 2)], separate=False) == [
        Wiring((0, 1, ONE, ZERO), (0,)),
        Wiring((0, ZERO, ZERO, ONE), (0, 1)),
    ]
    assert generalist_wirings([(2, 1), (1, 2)], separate=True) == [
        Wiring((0, 1, ZERO), (0,)),
        Wiring((ZERO, ZERO, 0), (1, 2)),
    ]


def in_every_layout(monkeypatch, scenario, controller, episodes):
    for blocks, mixed in ((1, False), (3, False), (1, True), (3, True), (4, True)):
        monkeypatch.setattr(rollouts, "choose_layout", lambda *_, b=blocks, m=mixed: Layout(b, m, scenario.agents))
        yield rollouts.roll_out(scenario, controller, seeds_of(scenario, episodes)).tobytes()


@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize(("name", "episodes"), [("cartpole", 1), ("intercept", 19), ("patrol", 3)])
def test_no_layout_of_the_lanes_changes_a_result(monkeypatch, name, episodes, single):
    scenario = game(name)
    shape = len(scenario.observations), len(scenario.actions)
    for recurrent in (False, True):
        genes = to_genes([mutated_genome(seed, recurrent, *shape, mutations=seed)[0] for seed in range(21)])
        networks = Networks(genes, Wiring.direct(*shape), spelled_in_neat(recurrent), single)
        assert len(set(in_every_layout(monkeypatch, scenario, networks, episodes))) == 1
    sizes = [shape[0], 11, 3, shape[1]]
    dense = layered(sizes, np.random.default_rng(0).normal(size=(21, parameter_count(sizes)))).in_precision(single)
    results = [set(in_every_layout(monkeypatch, scenario, one, episodes)) for one in (dense, dense.networks())]
    assert len(results[0] | results[1]) == 1
