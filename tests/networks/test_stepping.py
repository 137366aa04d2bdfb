from dataclasses import replace

import numpy as np
import pytest

from neuroevo.networks.genes import repeated
from neuroevo.networks.kinds.plastic import Plastic
from neuroevo.networks.kinds.spiking import Spiking
from neuroevo.networks.stack import Stack
from tests.networks.kinds.support import random_networks
from tests.networks.test_forward import in_every_layout
from tests.networks.test_stack import stacked
from tests.support import game

GAMES = pytest.mark.parametrize(("name", "episodes"), [("cartpole", 3), ("patrol", 1)])
PRECISIONS = pytest.mark.parametrize("single", [False, True])


@GAMES
@PRECISIONS
@pytest.mark.parametrize("kind", [Plastic(), Spiking(steps=4)], ids=lambda kind: kind.use)
def test_no_layout_changes_what_a_kind_with_its_own_step_does(monkeypatch, kind, name, episodes, single):
    scenario = game(name)
    various = random_networks(kind, range(13), len(scenario.observations), len(scenario.actions), mutations=6)
    alike = replace(various, genes=repeated(various.genes.between(3, 4), 13))
    alike.genes.links["weight"] = np.random.default_rng(0).normal(size=len(alike.genes.links))
    for networks in (various, alike):
        assert len(set(in_every_layout(monkeypatch, scenario, networks.in_precision(single), episodes))) == 1


@GAMES
@PRECISIONS
def test_no_layout_changes_what_gated_layers_do(monkeypatch, name, episodes, single):
    scenario = game(name)
    _, networks = stacked(Stack((len(scenario.observations), 3, len(scenario.actions)), "tanh", "tanh", "gated"), 13)
    networks = networks.in_precision(single)
    results = [set(in_every_layout(monkeypatch, scenario, one, episodes)) for one in (networks, networks.networks())]
    assert len(results[0] | results[1]) == 1
