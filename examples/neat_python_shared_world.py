"""A neat-python script in which all genomes live in one world. One line differs from the original."""

import pickle
import random
from pathlib import Path

import neat

import neuroevo

generation = 0


def eval_genomes(genomes, config):
    """Each catcher moves along a line, and stays in the game while it catches the falling ball."""
    global generation
    generation += 1
    catchers = [[genome, neat.nn.FeedForwardNetwork.create(genome, config), 0.0] for _, genome in genomes]
    for genome, _, _ in catchers:
        genome.fitness = 0
    for _ in range(20):
        ball = random.uniform(-1, 1)
        for catcher in catchers:
            for _ in range(12):
                catcher[2] += 0.2 * catcher[1].activate((ball, catcher[2]))[0]
        catchers = [catcher for catcher in catchers if abs(catcher[2] - ball) < 0.2]
        for genome, _, _ in catchers:
            genome.fitness += 1


types = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
config = neat.Config(*types, str(Path(__file__).with_name("neat.ini")))
population = neuroevo.Population(config)  # This was neat.Population(config).
statistics = neat.StatisticsReporter()
population.add_reporter(statistics)
population.add_reporter(neat.StdOutReporter(True))
winner = population.run(eval_genomes, 40)
Path("winner.pickle").write_bytes(pickle.dumps(winner))
assert len(statistics.get_fitness_mean()) == len(statistics.get_species_sizes()) == generation
print(f"The winner caught {winner.fitness:.0f} balls of 20.")
