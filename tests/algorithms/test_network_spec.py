"""The searches over weights build the kind of network that the `neat` section asks for, as NEAT does."""

import numpy as np
import pytest

import neuroevo
from neuroevo.storage.saved_controller import read_controller
from tests.support import ROOT

OWN = f"{ROOT / 'examples/own_algorithm.py'}:CrossEntropy"
LAYERED = [{"use": name, "layers": [2]} for name in ("cmaes", "mutation", "random", OWN)]
every_layered = pytest.mark.parametrize("algorithm", LAYERED, ids=lambda entry: entry["use"].rpartition(":")[2])


def best_network(algorithm, **neat):
    search = neuroevo.Search(2, 1, algorithm, population=6, neat=neat)
    search.tell(search.ask().activate([[1, 0]])[:, 0, 0])
    return read_controller(search.save_best("best.json")).network


@every_layered
def test_the_kind_and_the_activations_are_those_of_the_config(algorithm):
    network = best_network(algorithm, activation_default="relu", output_activation="sigmoid")
    assert {node.key: node.activation for node in network.nodes} == {0: "sigmoid", 1: "relu", 2: "relu"}
    assert not network.recurrent

    network = best_network(algorithm, time_step=0.1, time_constant_init_mean=0.7)
    assert (network.recurrent, network.time_step) == (True, 0.1)
    assert {node.time_constant for node in network.nodes} == {0.7}
    assert {(1, 1), (1, 2), (2, 1), (-1, 0)} <= {(link.source, link.target) for link in network.links}


@every_layered
def test_an_activation_is_the_hidden_layers(algorithm):
    network = best_network(algorithm | {"activation": "ReLU"})
    assert {node.key: node.activation for node in network.nodes} == {0: "tanh", 1: "relu", 2: "relu"}


def test_layer_options_that_cannot_work_are_named(caplog):
    with pytest.raises(neuroevo.InputError, match="`gated` needs `network: recurrent`"):
        best_network({"use": "cmaes", "layers": [2], "gated": True})
    with pytest.raises(neuroevo.InputError, match=r"algorithm\.activation: .* Did you mean 'relu'"):
        best_network({"use": "cmaes", "layers": [2], "activation": "reluu"})
    best_network({"use": "cmaes", "activation": "relu"})
    assert "algorithm.activation has no effect: there are no hidden layers" in caplog.text


def test_a_fitness_function_gets_only_networks_that_neat_python_can_build(caplog):
    import neat

    def third_output(genome, config):
        network = neat.nn.RecurrentNetwork.create(genome, config)
        return [network.activate([1.0])[0] for _ in range(3)][-1]

    def run(**keys):
        scenarios = {"eval-genome": {"params": {"num_inputs": 1, "num_outputs": 1}}}
        config = {"scenarios": scenarios, "generations": 1, "engine": {"workers": 1}}
        return neuroevo.run(config | keys, eval_genome=third_output)

    (champion,) = run(network="recurrent", algorithm={"use": "cmaes", "layers": [2]}).champions.values()
    ours = neuroevo.load(champion)
    assert [ours([1.0])[0] for _ in range(3)][-1] == pytest.approx(third_output(*neuroevo.load_genome(champion)))
    with pytest.raises(neuroevo.InputError, match="cannot be `gated`"):
        run(network="recurrent", algorithm={"use": "cmaes", "gated": True})
    with pytest.raises(neuroevo.InputError, match="cannot be plastic"):
        run(network="plastic")

    best_network({"use": "cmaes", "layers": [2]}, feed_forward=False)
    neuroevo.load_genome("best.json")
    assert "neat-python has no recurrent-layers networks" in caplog.text


def test_recurrent_layers_start_only_a_search_over_weights():
    best_network({"use": "cmaes", "layers": [2], "gated": True}, feed_forward=False)
    with pytest.raises(neuroevo.InputError, match="need a search over weights"):
        neuroevo.Search(2, 1, "neat", network="recurrent", warm_start="best.json")
    with pytest.raises(neuroevo.InputError, match=r"does not have the layers \[2\]"):
        neuroevo.Search(2, 1, {"use": "cmaes", "layers": [2]}, network="recurrent", warm_start="best.json")

    networks = neuroevo.Search(2, 1, "cmaes", network="recurrent", warm_start="best.json").ask()
    source = neuroevo.load("best.json")
    for row in ([1, 0], [0, 1], [0, 0]):
        assert networks.activate([row])[0, 0] == pytest.approx(source(row))


@pytest.mark.parametrize("gated", [False, True])
@pytest.mark.parametrize("layers", [[], [3]])
def test_cmaes_learns_to_remember_with_a_recurrent_network(layers, gated):
    cues = np.array([[1.0], [-1.0]])
    search = neuroevo.Search(1, 1, {"use": "cmaes", "layers": layers, "gated": gated}, network="recurrent")
    for _ in range(60):
        networks = search.ask()
        networks.activate(cues)
        answers = [networks.activate(np.zeros((2, 1))) for _ in range(4)][-1]
        search.tell((answers * cues).mean(axis=(1, 2)))
    assert search.best_fitness > 0.95  # Without memory, both cues get the same answer, which scores 0.


@pytest.mark.parametrize("recurrent", [False, True])
@pytest.mark.parametrize(
    "algorithm", [*LAYERED, {"use": "neat-cma", "spread": 2, "decay": 0}], ids=lambda one: one["use"][-8:]
)
def test_weights_and_biases_stay_within_their_bounds(algorithm, recurrent):
    bounds = {"weight_min_value": 0.1, "weight_max_value": 0.5, "bias_min_value": -0.2, "bias_max_value": 0.05}
    search = neuroevo.Search(2, 1, algorithm, population=8, neat=bounds | {"feed_forward": not recurrent})
    for _ in range(10):
        search.tell(search.ask().activate([[1, 1]])[:, 0, 0])
    network = read_controller(search.save_best("best.json")).network
    weights = [link.weight for link in network.links]
    biases = [node.bias for node in network.nodes]
    assert min(weights) >= 0.1
    assert max(weights) == 0.5
    assert min(biases) >= -0.2 - 1e-12
    assert max(biases) == pytest.approx(0.05)
