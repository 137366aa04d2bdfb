import runpy

import neat
import numpy as np
import pytest

import neuroevo
from tests.support import FEW


def test_a_ctrnn_agrees_with_neat_pythons_when_loaded_and_exported():
    config = {"scenarios": {"cartpole": FEW}, "population": 20, "generations": 8}
    champion = neuroevo.run(config | {"neat": {"time_step": 0.02, "node_add_prob": 0.5}}).champions["cartpole"]
    genome, neat_config = neuroevo.load_genome(champion)
    theirs, ours = neat.ctrnn.CTRNN.create(genome, neat_config), neuroevo.load(champion)
    exported = runpy.run_path(str(neuroevo.export(champion, out="a.py")))["Controller"]()
    assert all(node.time_constant != 1 for node in genome.nodes.values())
    for row in np.random.default_rng(0).normal(0, 0.3, (30, 4)).tolist():
        expected = theirs.advance(row, 0.02, 0.02)
        assert (ours(row), exported(row)) == (pytest.approx(expected, abs=1e-9),) * 2
