import gc

import numpy as np

from neuroevo.engine import kernels
from neuroevo.engine.episodes import Request
from neuroevo.engine.scripts import Script
from neuroevo.networks.controller import Layout, decide, empty_lanes
from neuroevo.networks.handles import handle_of
from neuroevo.networks.layered import layered
from neuroevo.scenarios.registry import load_scenario

NETWORK = layered([4, 1], np.array([[0.1, 0.3, 3.0, 1.0, 0.0]]))


def test_one_compiled_rollout_serves_every_kind_of_controller():
    game = load_scenario("cartpole", {}, "cartpole")
    steps = [Request(game, one, np.arange(8.0))()[0, :, 0].min() for one in (Script(), NETWORK, NETWORK.networks())]
    assert steps[0] < 20 and steps[1:] == [500, 500]
    assert len(kernels.rollout.signatures) == 1


def test_a_handle_keeps_its_policys_arrays():
    handle = handle_of(NETWORK.networks().policy(Layout(blocks=1)))
    gc.collect()
    _in_any_freed_memory = [np.full(size, np.nan) for size in range(1, 200) for _ in range(8)]
    lanes = empty_lanes(blocks=1, state=0, observations=4, actions=1)
    lanes.observations[0, 2] = 0.1
    decide(handle, lanes)
    np.testing.assert_allclose(lanes.actions, np.tanh(0.3))


def test_networks_of_common_nodes_need_no_rare_kernels():
    programs = NETWORK.networks().policy(Layout(blocks=1)).programs
    assert (programs.rare.address, programs.aggregate_address) == (0, 0)
