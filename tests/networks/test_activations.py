import runpy
from pathlib import Path

import neat
import numpy as np
import pytest

import neuroevo
from tests.support import small


def test_an_activation_of_ones_own_is_stored_as_data():
    Path("mine.py").write_text(
        "from neuroevo.kernels import exp, where\nopen('imported', 'w')\n"
        "def swish(z):\n    return where(z > -30, z / (1 + exp(-z)), 0.0)\n"
    )
    neat_settings = {"activation_default": "mine.py:swish", "output_activation": "tanh", "num_hidden": 2}
    result = neuroevo.run(small("pong", neat=neat_settings))
    Path("imported").unlink()
    champion, observation = result.champions["pong"], [0.3, -0.2, 0.1, 0.5, -0.4, 0.2]
    genome, config = neuroevo.load_genome(champion)
    assert [node.activation for node in genome.nodes.values()][:2] == ["tanh", "swish"]
    assert config.genome_config.activation_defs.get("swish")(1.0) == pytest.approx(1 / (1 + np.exp(-1)))
    expected = pytest.approx(neat.nn.FeedForwardNetwork.create(genome, config).activate(observation), abs=1e-9)
    assert neuroevo.load(champion)(observation) == expected
    assert runpy.run_path(str(neuroevo.export(champion, out="a.py")))["Controller"]()(observation) == expected
    assert neuroevo.evaluate(champion, episodes=32).metrics == result.scores["pong"][0].metrics
    assert not Path("imported").exists()
