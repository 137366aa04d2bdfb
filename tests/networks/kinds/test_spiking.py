import neat
import numpy as np
import pytest

import neuroevo
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat_python.conversion import to_genomes
from neuroevo.algorithms.neat_python.neat_config import neat_config
from neuroevo.networks.kinds.spiking import Spiking
from tests.networks.kinds.support import outputs_over, random_networks

CONFIG = neat_config(NeatSettings(feed_forward=False), inputs=3, outputs=2, population=1)


def theirs(networks):
    return [neat.iznn.IZNN.create(genome, CONFIG) for genome in to_genomes(networks.genes, range(len(networks)))]


def spikes_of(network, observation, steps, time_step):
    network.set_inputs(observation)
    return np.sum([network.advance(time_step) for _ in range(steps)], axis=0)


@pytest.mark.parametrize(
    ("time_step", "scale"), [(0.05, 10), (0.5, 10), (0.5, 1e40)], ids=["fine", "coarse", "overflow"]
)
def test_every_spike_is_neat_pythons(time_step, scale):
    kind = Spiking(time_step=time_step, steps=1, gain=1, base_current=0, spike_size=1, most_spikes=1)
    networks = random_networks(kind, range(16))
    networks.genes.links["weight"] *= scale
    observations = np.random.default_rng(0).uniform(-2, 2, (4, 3)).repeat(75, axis=0)
    fired = outputs_over(networks, observations) > 0
    for ours, network in zip(fired, theirs(networks), strict=True):
        assert ours.tolist() == [(spikes_of(network, row, 1, time_step) > 0).tolist() for row in observations.tolist()]
    assert 20 < fired.sum() < 0.9 * fired.size


def test_currents_and_actions_are_as_stated():
    kind = Spiking(gain=8)
    networks = random_networks(kind, range(8))
    observations = np.random.default_rng(1).uniform(-1, 1, (5, 3))
    ours = outputs_over(networks, observations)
    single = outputs_over(networks.in_precision(True), observations)

    links = networks.genes.links
    links["weight"] *= kind.gain * np.where(links["source"] < 0, 1, kind.spike_size)
    networks.genes.nodes["bias"] = kind.base_current + kind.gain * networks.genes.nodes["bias"]
    for actions, network in zip(ours, theirs(networks), strict=True):
        spikes = np.array([spikes_of(network, row, kind.steps, kind.time_step) for row in observations.tolist()])
        assert actions.tolist() == (2 * np.minimum(spikes / kind.most_spikes, 1) - 1).tolist()
    assert len(np.unique(ours)) == kind.most_spikes + 1
    assert (single == ours).mean() > 0.9


@pytest.mark.parametrize(("name", "target"), [("xor", {"solved": 1}), ("cartpole", {"steps": 475})])
def test_it_evolves(name, target):
    config = {"scenarios": [name], "network": "spiking", "target": target, "page": False, "engine": {"workers": 1}}
    assert neuroevo.run(config | {"generations": 150}).generations < 150
