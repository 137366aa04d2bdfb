from itertools import pairwise

import numpy as np
import pytest

from neuroevo.networks.stack import Stack
from neuroevo.reporting.network_drawing import NetworkDrawing, _curve
from neuroevo.storage.saved_controller import read_controller
from tests.networks.test_stack import stacked
from tests.support import ROOT


@pytest.mark.parametrize("name", ["pong", "patrol", "slime"])
def test_no_link_passes_through_another_node(name):
    saved = read_controller(ROOT / "populations" / f"{name}.json")
    binding = saved.scenarios[name]
    layout = NetworkDrawing(saved.controller(name).networks(), binding.observations, binding.actions).layout
    scale = np.array([layout.columns - 1, layout.rows])
    for link, route in layout.routes.items():
        others = np.array([place for node, place in layout.places.items() if node not in link])
        curve = np.vstack([np.linspace(*pair, 5) for pair in pairwise(_curve(route, 0.3 / scale[0]))])
        assert np.abs((curve[:, None] - others) * scale / (0.05, 0.2)).max(axis=2).min() > 1


def test_a_recurrent_layer_stands_in_one_column():
    _, networks = stacked(Stack((2, 5, 1), "tanh", "tanh", "recurrent"), count=1)
    layout = NetworkDrawing(networks.networks(), "ab", "y").layout
    assert layout.columns == 3
    assert len(layout.routes) == 2 * 5 + 5 * 4 + 5
