import gc

import numpy as np

from neuroevo.engine import kernels
from neuroevo.engine.episodes import Request
from neuroevo.engine.scripts import Script
from neuroevo.networks.controller import Layout, decide, empty_lanes
from neuroevo.networks.forward import SharedGenes
from neuroevo.networks.handles import Handle, handle_of
from neuroevo.networks.layered import layered
from neuroevo.scenarios.registry import load_scenario

NETWORK = layered([4, 1], np.array([[0.1, 0.3, 3.0, 1.0, 0.0]]))


def test_one_compiled_rollout_serves_every_kind_of_controller():
    game = load_scenario("cartpole", {}, "cartpole")
    steps = [Request(game, one, np.arange(8.0))()[0, :, 0].min() for one in (Script(), NETWORK, NETWORK.networks())]
    assert steps[0] < 20 and steps[1:] == [500, 500]
    policies = [policy.instance_class for _, policy, *_ in kernels.rollout.signatures]
    # Only generations of NEAT's networks have rollouts of their own.
    assert [policy for policy in policies if policy is not SharedGenes] == [Handle]


def test_a_generations_own_rollout_gives_what_the_shared_one_does():
    game = load_scenario("cartpole", {}, "cartpole")
    generation = layered([4, 2, 1], np.random.default_rng(0).normal(size=(5, 13))).networks()
    together = Request(game, generation, np.arange(16.0))()
    alone = [Request(game, generation.take([index]), np.arange(16.0))()[0] for index in range(5)]
    assert SharedGenes in [policy.instance_class for _, policy, *_ in kernels.rollout.signatures]
    np.testing.assert_array_equal(together, alone)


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
