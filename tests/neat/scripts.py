"""What the scripts of these tests share. Each takes the `neat` that it runs under."""

import re
from pathlib import Path

import neat as original

from tests.support import ROOT

INI = (ROOT / "examples/neat.ini").read_text()
XOR = [((0, 0), 0), ((0, 1), 1), ((1, 0), 1), ((1, 1), 0)]
SMALL = {"pop_size": 16, "compatibility_threshold": 1.5}


def ini_text(**changes):
    """The example's config, made small. A key that is set to None is removed."""
    text = INI
    for key, value in (SMALL | changes).items():
        line = "" if value is None else f"{key} = {value}\n"
        text, found = re.subn(rf"(?m)^{key} = .*\n", line, text)
        assert found, key
    return text


def config_from(neat, text, **own_types):
    types = {
        "DefaultGenome": neat.DefaultGenome,
        "DefaultReproduction": neat.DefaultReproduction,
        "DefaultSpeciesSet": neat.DefaultSpeciesSet,
        "DefaultStagnation": neat.DefaultStagnation,
    }
    for section, kind in own_types.items():
        text = text.replace(f"[{section}]", f"[{kind.__name__}]")
    Path("config.txt").write_text(text)
    return neat.Config(*(types | own_types).values(), "config.txt")


def new_config(neat, **changes):
    return config_from(neat, ini_text(**changes))


def xor_fitness(genome, config):
    network = original.nn.FeedForwardNetwork.create(genome, config)
    return 4 - sum((network.activate(row)[0] - answer) ** 2 for row, answer in XOR)


def xor(genomes, config):
    for _, genome in genomes:
        genome.fitness = xor_fitness(genome, config)


def flat(genomes, config):
    for _, genome in genomes:
        genome.fitness = 1.0


def genes_of(population):
    """Every gene of every genome, in a form that can be compared."""
    return {key: str(genome) for key, genome in population.population.items()}


def weights_of(genomes):
    return {link.weight for genome in genomes for link in genome.connections.values()}
