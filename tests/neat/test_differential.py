"""Each script runs under neat-python and under ours, and must observe the same. Only the random draws may differ."""

import copy
import itertools
import math
import pickle
import random
import re
from pathlib import Path

import neat as original
import numpy as np
import pytest

from neuroevo import neat as ours
from tests.neat.scripts import config_from, flat, genes_of, ini_text, new_config, weights_of, xor, xor_fitness

STILL = {"conn_add_prob": 0, "conn_delete_prob": 0, "node_add_prob": 0, "weight_replace_rate": 0}
"""With these, only `weight_mutate_rate` makes new weights."""


class Witness(original.reporting.BaseReporter):
    """Notes each call that a reporter gets, with all that holds whatever the random draws were."""

    def __init__(self, population):
        self.population = population
        self.calls = []
        self.species_seen = set(population.species.species)
        population.add_reporter(self)

    def note(self, event, *facts):
        self.calls.append((event, self.population.generation, *facts))

    def start_generation(self, generation):
        self.note("start", generation)

    def post_evaluate(self, config, population, species, best_genome):
        is_fittest = best_genome.fitness == max(genome.fitness for genome in population.values())
        is_own = population[best_genome.key] is best_genome
        self.note("scored", is_fittest, is_own, self.population.best_genome is None)
        self.note_shape(config, population, species)

    def end_generation(self, config, population, species_set):
        ancestors = self.population.reproduction.ancestors
        children = [key for key, genome in population.items() if genome.fitness is None]
        self.note("end", bool(children), {len(ancestors[key]) for key in children})
        for key, species in species_set.species.items():
            if key in self.species_seen:
                assert species.fitness == species.fitness_history[-1]
                assert 0 <= round(species.adjusted_fitness, 9) <= 1
            else:
                assert (species.created, species.fitness) == (self.population.generation, None)
        self.species_seen.update(species_set.species)
        self.note_shape(config, population, species_set)

    def note_shape(self, config, population, species_set):
        own = self.population
        assert config is own.config and population is own.population and species_set is own.species
        for key, genome in population.items():
            assert genome.key == key
            assert species_set.get_species(key).members[key] is genome
        for species in species_set.species.values():
            assert species.representative in species.members.values()
        assert sum(len(species.members) for species in species_set.species.values()) == len(population)
        self.note("shape", len(population), {type(genome).__name__ for genome in population.values()})

    def found_solution(self, config, generation, best):
        self.note("solved", generation)

    def complete_extinction(self):
        self.note("extinct")

    def info(self, msg):
        self.note("info", re.sub(r"-?[\d.]+", "N", msg))


def shared_world(neat):
    config = new_config(neat)
    population = neat.Population(config)
    witness = Witness(population)
    statistics = neat.StatisticsReporter()
    population.add_reporter(statistics)
    scored = []

    def catch(genomes, config):
        scored.append(dict(genomes))
        ball = random.uniform(-1, 1)
        for _, genome in genomes:
            genome.miss = abs(neat.nn.FeedForwardNetwork.create(genome, config).activate((ball, 0))[0] - ball)
            genome.fitness = -genome.miss
            genome.lives = getattr(genome, "lives", 0) + 1

    winner = population.run(catch, 6)
    statistics.save()
    loaded = pickle.loads(pickle.dumps(winner))
    before = str(loaded)
    for _ in range(20):
        loaded.mutate(config.genome_config)
    elites = scored[-2].keys() & scored[-1].keys()
    return {
        "calls": witness.calls,
        "winner": (type(winner), sorted(vars(winner)), winner.fitness == -winner.miss),
        "winner was scored": any(winner is genome for one in scored for genome in one.values()),
        "mutates": str(loaded) != before,
        "elites": {(scored[-1][key] is scored[-2][key], scored[-1][key].lives > 1) for key in elites},
        "first keys": list(scored[0]),
        "statistics": (len(statistics.get_species_sizes()), Path("fitness_history.csv").read_text().count("\n")),
        "generation": population.generation,
    }


def duel(neat):
    """Fitness is relative and shrinks, so the winner shows whether `best_genome` is live."""
    population = neat.Population(new_config(neat, species_elitism=9, elitism=1))
    witness = Witness(population)
    arrivals = set()

    def play(genomes, config):
        arrivals.update(type(genome.fitness) for _, genome in genomes)
        for _, genome in genomes:
            genome.fitness = 0.0
        for pair in itertools.combinations([genome for _, genome in genomes], 2):
            max(pair, key=lambda genome: xor_fitness(genome, config)).fitness += 0.5**population.generation

    winner = population.run(play, 4)
    return {"calls": witness.calls, "arrivals": arrivals, "latest": winner.fitness <= 15 * 0.5**3}


def annealing(neat):
    population = neat.Population(new_config(neat, **STILL))
    witness = Witness(population)
    has_new_weights = []

    class Annealer(neat.reporting.BaseReporter):
        def post_evaluate(self, config, genomes, species, best_genome):
            self.weights = weights_of(genomes.values())
            config.genome_config.weight_mutate_rate = 0 if population.generation in (1, 2) else 0.9
            config.pop_size += 1

        def end_generation(self, config, genomes, species_set):
            has_new_weights.append(bool(weights_of(genomes.values()) - self.weights))

    population.add_reporter(Annealer())
    population.run(xor, 5)
    assert has_new_weights == [True, False, False, True, True]
    return witness.calls


def two_runs(neat):
    config = new_config(neat, compatibility_threshold=1000)
    population = neat.Population(config)
    witness = Witness(population)
    first = population.run(xor, 2)
    one_species = len(population.species.species)

    config.species_set_config.compatibility_threshold = 0.6
    config.reproduction_config.elitism = 0
    config.no_fitness_termination = True
    second = population.run(xor, 1)
    has_elites = any(genome.fitness is not None for genome in population.population.values())
    facts = (one_species, len(population.species.species) > 1, has_elites, second.fitness >= first.fitness)
    assert facts == (1, True, False, True)
    return witness.calls, population.generation, population.run(xor, 0) is second


def threshold(neat):
    """A population that has reached its threshold stays as it was scored, and is scored again by the next run."""
    population = neat.Population(new_config(neat, fitness_threshold=2))
    witness = Witness(population)

    def rising(genomes, config):
        for key, genome in genomes:
            genome.fitness = population.generation + key / 1000

    winner = population.run(rising)
    keys = list(population.population)
    population.run(rising, 5)
    return witness.calls, population.generation, keys == list(population.population), winner.key in keys


def restored_checkpoint(neat):
    config = new_config(neat)
    population = neat.Population(config)
    population.add_reporter(neat.Checkpointer(2, filename_prefix="saved-"))

    def remembering(genomes, config):
        xor(genomes, config)
        for _, genome in genomes:
            genome.scores = [*getattr(genome, "scores", []), genome.fitness]
        config.genome_config.conn_add_prob = 0.45

    population.run(remembering, 4)
    restored = neat.Checkpointer.restore_checkpoint("saved-4")
    facts = {
        "files": sorted(file.name for file in Path().glob("saved-*")),
        "fresh": (restored.generation, restored.best_genome, len(restored.reporters.reporters)),
        "config": (restored.config is config, restored.config.genome_config.conn_add_prob),
        "class": isinstance(restored, neat.Population),
        "genomes": genes_of(restored) == genes_of(population),
        "attributes": {hasattr(genome, "scores") for genome in restored.population.values()},
        "species": restored.species.genome_to_species == population.species.genome_to_species,
    }
    witness = Witness(restored)
    winner = restored.run(remembering, 2)
    assert winner.scores[-1] == winner.fitness
    other = new_config(neat, pop_size=20)
    with_other = neat.Checkpointer.restore_checkpoint("saved-2", other)
    with_other.run(xor, 1)
    return facts, witness.calls, with_other.config is other, len(with_other.population)


def initial_state(neat):
    config = new_config(neat)
    first = neat.Population(config)
    first.run(xor, 2)
    second = neat.Population(config, (first.population, first.species, 7))
    is_same = second.population is first.population and second.species is first.species
    known = set(second.population)
    witness = Witness(second)
    second.run(xor, 2)
    return witness.calls, is_same, second.generation, min(set(second.population) - known) > max(known)


def replaced_genomes(neat):
    config = new_config(neat, **STILL, weight_mutate_rate=0)
    champion = neat.Population(config).run(xor, 2)
    population = neat.Population(config)
    for key in population.population:
        population.population[key] = copy.deepcopy(champion)
        population.population[key].key = key
    population.species.speciate(config, population.population, population.generation)
    witness = Witness(population)
    population.run(xor, 2)
    assert weights_of(population.population.values()) <= weights_of([champion])
    return witness.calls


def by_hand(neat):
    config = new_config(neat)
    population = neat.Population(config)
    sizes = []
    for generation in range(3):
        xor(list(population.population.items()), config)
        population.population = population.reproduction.reproduce(config, population.species, 14, generation)
        population.population |= population.reproduction.create_new(config.genome_type, config.genome_config, 3)
        population.species.speciate(config, population.population, generation)
        population.generation += 1
        sizes.append(len(population.population))
    is_unused = next(population.reproduction.genome_indexer) > max(population.population)
    witness = Witness(population)
    population.run(xor, 1)
    return sizes, is_unused, witness.calls


def own_seeds(neat):
    np.random.seed(5)
    population = neat.Population(new_config(neat))
    draws = []

    def noisy(genomes, config):
        draws.append(np.random.random())
        xor(genomes, config)

    population.run(noisy, 3)
    return [*draws, np.random.random()]


def infinite_fitness(neat):
    results = []
    for value, goes_on in ((math.inf, False), (math.inf, True), (-math.inf, False)):
        population = neat.Population(new_config(neat, no_fitness_termination=goes_on))

        def score(genomes, config, value=value):
            xor(genomes, config)
            dict(genomes).get(3, neat.DefaultGenome(0)).fitness = value

        winner = population.run(score, 3)
        results.append((winner.key == 3, math.isinf(winner.fitness), population.generation, len(population.population)))
    return results


def extinction(neat):
    dying = {"species_elitism": 0, "max_stagnation": 1, "compatibility_threshold": 1000}
    population = neat.Population(new_config(neat, **dying, reset_on_extinction=True))
    witness = Witness(population)
    population.run(flat, 3)
    doomed = neat.Population(new_config(neat, **dying))
    with pytest.raises(neat.CompleteExtinctionException):
        doomed.run(flat, 3)
    return witness.calls, doomed.generation, doomed.population, doomed.best_genome.fitness


def mistakes(neat):
    population = neat.Population(new_config(neat, no_fitness_termination=True))
    with pytest.raises(RuntimeError):
        population.run(xor)
    with pytest.raises(RuntimeError, match="Fitness not assigned to genome 1"):
        population.run(lambda genomes, config: None, 1)
    with pytest.raises(SystemExit):
        population.run(lambda genomes, config: exit(), 1)
    with pytest.raises(RuntimeError, match="fitness_criterion"):
        neat.Population(new_config(neat, fitness_criterion="best"))
    population.run(xor, 1)
    return population.generation


class Discounting(original.DefaultGenome):
    def configure_new(self, config):
        super().configure_new(config)
        self.discount = random.random()

    def configure_crossover(self, first, second, config):
        super().configure_crossover(first, second, config)
        self.discount = random.choice([first.discount, second.discount])


class Merciful(original.DefaultStagnation):
    def update(self, species_set, generation):
        return [(key, species, False) for key, species, _ in super().update(species_set, generation)]


class Counting(original.DefaultReproduction):
    calls = 0

    def reproduce(self, *arguments):
        self.calls += 1
        return super().reproduce(*arguments)


def own_classes(neat):
    results = []
    text = ini_text(species_elitism=0, max_stagnation=1, compatibility_threshold=1000)
    for own in ({"DefaultGenome": Discounting}, {"DefaultReproduction": Counting}):
        population = neat.Population(config_from(neat, text, DefaultStagnation=Merciful, **own))
        population.add_reporter(neat.Checkpointer(3))
        population.run(flat, 3)
        restored = neat.Checkpointer.restore_checkpoint("neat-checkpoint-3")
        witness = Witness(restored)
        winner = restored.run(xor, 2)
        results.append((witness.calls, sorted(vars(winner)), getattr(restored.reproduction, "calls", None)))
    return results


def spiking(neat):
    numbers = {"init_mean": 0.2, "init_stdev": 0.1, "min_value": -70, "max_value": 30}
    numbers |= {"mutate_rate": 0.5, "mutate_power": 0.1, "replace_rate": 0}
    keys = "".join(f"{name}_{key} = {value}\n" for name in "abcd" for key, value in numbers.items())
    text = ini_text().replace("[DefaultGenome]\n", f"[DefaultGenome]\n{keys}")
    population = neat.Population(config_from(neat, text, DefaultGenome=neat.iznn.IZGenome))
    population.add_reporter(neat.Checkpointer(2))

    def voltage(genomes, config):
        for _, genome in genomes:
            network = neat.iznn.IZNN.create(genome, config)
            network.set_inputs([1, 0])
            network.advance(0.05)
            genome.fitness = -abs(network.neurons[0].v)

    population.run(voltage, 2)
    restored = neat.Checkpointer.restore_checkpoint("neat-checkpoint-2")
    witness = Witness(restored)
    restored.run(voltage, 1)
    return witness.calls


def pickled_population(neat):
    population = neat.Population(new_config(neat))
    population.run(xor, 1)
    twins = [pickle.loads(pickle.dumps(population)), copy.deepcopy(population)]
    for one in (*twins, population):
        one.run(xor, 2)
    return [one.generation for one in (*twins, population)]


SCRIPTS = [
    shared_world,
    duel,
    annealing,
    two_runs,
    threshold,
    restored_checkpoint,
    initial_state,
    replaced_genomes,
    by_hand,
    own_seeds,
    infinite_fitness,
    extinction,
    mistakes,
    own_classes,
    spiking,
    pickled_population,
]


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_observes_the_same(script, tmp_path, monkeypatch, caplog):
    observed = {}
    for neat in (original, ours):
        (tmp_path / neat.__name__).mkdir()
        monkeypatch.chdir(tmp_path / neat.__name__)
        observed[neat] = script(neat)
    assert observed[ours] == observed[original]
    assert ("run folder" in caplog.text) == (script in (own_classes, spiking))
    assert "no more generations" not in caplog.text


def test_the_printed_report_has_the_same_lines(capsys):
    printed = []
    for neat in (original, ours):
        population = neat.Population(new_config(neat, compatibility_threshold=1000))
        population.add_reporter(neat.StdOutReporter(True))
        population.add_reporter(neat.Checkpointer(1))
        population.run(xor, 2)
        printed.append(re.sub(r" *-?\d+(\.\d+)?", "N", capsys.readouterr().out))
    assert printed[0] == printed[1]
