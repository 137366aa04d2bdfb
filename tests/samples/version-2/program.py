"""The user's own code that these samples were made with. Runs hold its digest, so it must not change."""

import neat
import numpy as np

import neuroevo

XOR_ROWS = [[0, 0], [0, 1], [1, 0], [1, 1]]
XOR_ANSWERS = np.array([0, 1, 1, 0])
FRUIT = [[length, width, colour] for length in (4, 5, 6) for width in (20, 30) for colour in ("red", "green", "blue")]


class Climber(neuroevo.Algorithm):
    """Samples around its last best genome. Its state has an array, a number, a list and a dict."""

    class Params(neuroevo.Algorithm.Params):
        shrink: float = 0.9

    def start(self):
        self.centre = np.zeros(self.dimensions)
        self.step = 1.0
        self.bests = []
        self.counts = {"genomes": 0}

    def ask(self):
        self.samples = self.rng.normal(self.centre, self.step, (self.population, self.dimensions))
        return self.samples

    def tell(self, scores):
        self.centre = self.samples[np.argmax(scores.fitness)]
        self.step *= self.params.shrink
        self.bests.append(float(scores.fitness.max()))
        self.counts["genomes"] += len(self.samples)

    def statistics(self):
        return {"step": self.step, "sum_of_bests": sum(self.bests), "genomes": self.counts["genomes"]}


def eval_genomes(genomes, config):
    for _, genome in genomes:
        network = neat.nn.FeedForwardNetwork.create(genome, config)
        outputs = [network.activate(row)[0] for row in XOR_ROWS]
        genome.fitness = -float(np.square(outputs - XOR_ANSWERS).sum())


def neat_config(file):
    types = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
    config = neat.Config(*types, str(file))
    config.pop_size = 10
    return config


def advance(search, generations):
    """Scores so many generations of a Search on XOR, and returns all their fitnesses."""
    told = []
    for _ in range(generations):
        outputs = search.ask().activate(XOR_ROWS)[:, :, 0]
        fitness = -np.square(outputs - XOR_ANSWERS).sum(axis=1)
        search.tell(fitness)
        told += fitness.tolist()
    return told


def actions_of(champion, scenario):
    """A saved controller's actions over a few steps, so that what it remembers counts too."""
    controller = neuroevo.load(champion, scenario=scenario)
    if scenario == "dataset":
        return controller.predict(FRUIT).tolist()
    observations = 0.2 * np.cos(np.arange(4 * len(controller.observations))).reshape(4, -1)
    return np.ravel([controller(row) for row in observations]).tolist()
