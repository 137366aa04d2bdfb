from dataclasses import replace

import numpy as np
import pytest

from benchmarks.plain_networks import PlainPlastic
from neuroevo.engine.recording import record
from neuroevo.networks.kinds.plastic import Plastic
from neuroevo.networks.names import Activation
from neuroevo.reporting.replay import Recording, _Stage
from tests.networks.kinds.support import outputs_over, random_networks
from tests.support import game

OBSERVATIONS = np.random.default_rng(0).uniform(-1, 1, (8, 3))


def test_it_agrees_with_the_plain_reference_for_every_activation_and_aggregation():
    networks = random_networks(Plastic(most_weight=1.5), range(60))
    ours = outputs_over(networks, OBSERVATIONS)
    for index in range(len(networks)):
        plain = PlainPlastic(networks.genes.take([index]), outputs=2, most_weight=1.5)
        assert ours[index] == pytest.approx(np.array([plain(row) for row in OBSERVATIONS.tolist()]), rel=1e-7, abs=1e-7)
    assert set(networks.programs().instructions["aggregation"]) == set(range(7))


def smooth_networks(seeds, **shape):
    networks = random_networks(Plastic(), seeds, **shape)
    networks.genes.nodes["activation"] = Activation.tanh
    return networks


def test_single_precision_stays_close():
    networks = smooth_networks(range(20))
    single = outputs_over(networks.in_precision(True), OBSERVATIONS[:3])
    assert single == pytest.approx(outputs_over(networks, OBSERVATIONS[:3]), abs=1e-3)
    assert (single == single.astype(np.float32)).all()


def test_a_replay_draws_the_weights_as_they_change():
    scenario = game("association", cues=2, trials=4)
    network = smooth_networks([1], outputs=1, mutations=0)
    network = replace(network, wiring=replace(network.wiring, raw=False))
    frames = record(scenario, network, 5.0)

    plain = PlainPlastic(network.genes, outputs=1, most_weight=1)
    for frame in frames[:5]:
        plain(frame.observations[0].tolist())
    shown = frames[4]._memory[network.kind.changing_weights(network)]
    assert sorted(shown) == pytest.approx(sorted(plain.weights.values()))

    stage = _Stage(scenario, [Recording("", network, frames)], networks=True)
    (links, _nodes) = stage.figure.axes[1].collections
    widths = []
    for index in (0, 4):
        stage.show(index)
        widths.append(np.array(links.get_linewidth()))
    assert not np.allclose(*widths)
    assert np.corrcoef(np.sort(widths[1]), np.sort(np.abs(shown)))[0, 1] == pytest.approx(1)
