"""A neat-python script in which genomes play each other, with an activation of its own. One line differs."""

import itertools
import random
from pathlib import Path

from neuroevo import neat  # This was: import neat


def softsign(z):
    return z / (1 + abs(z))


def miss(network, a, b):
    return abs(network.activate((a, b))[0] - (a - b) / 2)


def eval_genomes(genomes, config):
    """Every pair guesses half the difference of two numbers, and the nearer guess wins a point."""
    networks = {key: neat.nn.FeedForwardNetwork.create(genome, config) for key, genome in genomes}
    for _, genome in genomes:
        genome.fitness = 0
    for pair in itertools.combinations(genomes, 2):
        a, b = random.uniform(-1, 1), random.uniform(-1, 1)
        _, winner = min(pair, key=lambda player: miss(networks[player[0]], a, b))
        winner.fitness += 0.1


types = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
config = neat.Config(*types, str(Path(__file__).with_name("neat.ini")))
config.genome_config.add_activation("softsign", softsign)
config.genome_config.activation_default = "softsign"
population = neat.Population(config)
population.run(eval_genomes, 20)
misses = [miss(neat.nn.FeedForwardNetwork.create(one, config), 0.6, -0.2) for one in population.population.values()]
print(f"The nearest guess misses by {min(misses):.3f}.")
