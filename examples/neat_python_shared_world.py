"""A neat-python script in which all genomes live in one world. One line differs from the original."""

import pickle
import random
from pathlib import Path

from neuroevo import neat  # This was: import neat

generation = 0


class Catcher:
    def __init__(self, genome, config):
        self.genome = genome
        self.network = neat.nn.FeedForwardNetwork.create(genome, config)
        self.position = 0.0
        genome.fitness = 0

    def chase(self, ball):
        for _ in range(12):
            self.position += 0.2 * self.network.activate((ball, self.position))[0]


def eval_genomes(genomes, config):
    """Each catcher moves along a line, and stays in the game while it catches the falling ball."""
    global generation
    generation += 1
    catchers = [Catcher(genome, config) for _, genome in genomes]
    for _ in range(20):
        ball = random.uniform(-1, 1)
        for catcher in catchers:
            catcher.chase(ball)
        catchers = [catcher for catcher in catchers if abs(catcher.position - ball) < 0.2]
        for catcher in catchers:
            catcher.genome.fitness += 1


types = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
config = neat.Config(*types, str(Path(__file__).with_name("neat.ini")))
population = neat.Population(config)
statistics = neat.StatisticsReporter()
population.add_reporter(statistics)
population.add_reporter(neat.StdOutReporter(True))
winner = population.run(eval_genomes, 40)
Path("winner.pickle").write_bytes(pickle.dumps(winner))
assert len(statistics.get_fitness_mean()) == len(statistics.get_species_sizes()) == generation
print(f"The winner caught {winner.fitness:.0f} balls of 20.")
