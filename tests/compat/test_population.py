import pickle
import random
from pathlib import Path

import neat
import pytest

import neuroevo
from tests.samples.games import eval_genome
from tests.support import ROOT, history, promised

pytestmark = pytest.mark.usefixtures("without_final_plot")


def neat_config(genome_type=neat.DefaultGenome):
    Path("neat.ini").write_text((ROOT / "examples/neat.ini").read_text().replace("DefaultGenome", genome_type.__name__))
    return neat.Config(
        genome_type, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation, "neat.ini"
    )


def eval_genomes(genomes, config):
    for _, genome in genomes:
        genome.fitness = eval_genome(genome, config) + 0.01 * random.random()


def test_a_population_resumes_exactly_and_feeds_neat_pythons_reporters():
    whole, statistics = neuroevo.Population(neat_config(), out="whole"), neat.StatisticsReporter()
    whole.add_reporter(statistics)
    winner = pickle.loads(pickle.dumps(whole.run(eval_genomes, 8)))
    neuroevo.Population(neat_config(), out="cut").run(eval_genomes, 3)
    assert neuroevo.Population.resume("cut", neat_config()).run(eval_genomes, 5).key == winner.key
    assert promised("cut") == promised("whole")
    assert statistics.get_fitness_mean() == pytest.approx([row["mean"] for row in history("whole")])
    assert (type(winner), winner.fitness) == (neat.DefaultGenome, statistics.best_genome().fitness)
    assert neuroevo.plot("whole", species=True).exists()


def test_a_genome_class_of_ones_own_is_refused_by_name():
    class Fancy(neat.DefaultGenome):
        pass

    with pytest.raises(neuroevo.InputError, match="genome_type is Fancy"):
        neuroevo.Population(neat_config(Fancy))
