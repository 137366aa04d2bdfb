import numpy as np

import neuroevo
from tests.support import small


def test_a_mutation_and_a_selection_of_ones_own():
    def zero_biases(genome, config, rng):
        for node in genome.nodes.values():
            node.bias = 0.0

    def worst(fitness, count, rng):
        return np.full(count, np.argmin(fitness))

    seen = []
    neat_settings = {"mutation": zero_biases, "selection": worst, "speciation": False}
    neuroevo.run(small("cartpole", neat=neat_settings, generations=2), on_generation=seen.append)
    assert {genome.nodes[0].bias for genome in seen[1].genomes["cartpole"][1:]} == {0}
    (parent,) = set(seen[1].parents["cartpole"][1:].ravel())
    assert seen[0].fitness["cartpole"][seen[0].keys["cartpole"] == parent] == seen[0].fitness["cartpole"].min()
