from dataclasses import replace

import numpy as np
import pytest

from neuroevo.engine import batch
from neuroevo.networks.masked import as_matrices_if_faster
from neuroevo.networks.stack import StackedNetworks
from neuroevo.numerics.seeds import Split, episode_seeds
from neuroevo.scenarios.registry import load_scenario
from tests.support import algorithm_of

GUNNER = {"inputs": "world"}


def generation(hidden=9, kept_share=0.7, **neat):
    """Of neat-cma, with some of its links pruned, and some of those back at the end of its list."""
    search = algorithm_of("neat-cma", inputs=4, outputs=2, params={"hidden": hidden, "spread": 0.5}, **neat)
    kept = np.random.default_rng(0).random(len(search.strategy.mean)) < kept_share
    kept = search.topology.in_use(kept, outputs=2)
    search.strategy.keep(kept)
    search.topology = search.topology.with_terms(kept, outputs=2)
    search._grow(0)
    return search.encoding.decode(search.ask())


@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize("episodes", [2, 40])
@pytest.mark.parametrize(
    "shape", [{}, {"hidden": 0}, {"activation_default": "relu", "output_activation": "sigmoid"}], ids=str
)
def test_matrices_play_as_the_links_do_to_the_bit(shape, episodes, single, monkeypatch):
    networks = generation(**shape).in_precision(single)
    gunner = load_scenario("gunner", GUNNER, "test")
    seeds = episode_seeds(Split.TRAIN, "gunner", episodes)
    assert isinstance(as_matrices_if_faster(networks), StackedNetworks)

    as_matrices = batch.roll_out(gunner, networks, seeds)
    monkeypatch.setattr(batch, "as_matrices_if_faster", lambda controller: controller)
    assert np.array_equal(as_matrices, batch.roll_out(gunner, networks, seeds))


def with_links(networks, change):
    links = networks.genes.links.reshape(len(networks), -1).copy()
    return replace(networks, genes=networks.genes._replace(links=change(links).ravel()))


def linking_two_hidden_nodes(links):
    links["target"][:, -1] = links["source"][0, -1] - 1
    return links


@pytest.mark.parametrize(
    "other",
    [
        lambda: generation(feed_forward=False),
        lambda: with_links(generation(), lambda links: links[:, ::-1]),
        lambda: with_links(generation(kept_share=1), linking_two_hidden_nodes),
    ],
    ids=["recurrent", "summed in another order", "deep"],
)
def test_other_networks_stay_as_they_are(other):
    networks = other()
    assert as_matrices_if_faster(networks) is networks
