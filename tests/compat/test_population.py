import math
import pickle
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import neat
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import neuroevo
from neuroevo import neat as ours
from neuroevo.settings.yaml_file import read_yaml
from neuroevo.storage.run_folder import RunFolder
from tests.neat.scripts import flat, genes_of, new_config, xor, xor_fitness
from tests.samples.games import eval_genome
from tests.support import ROOT, history, promised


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
    last = RunFolder(Path("whole")).timing.read()[-1]
    assert min(last["evaluate"], last["breed"], last["speciate"]) > 0
    assert neuroevo.plot("whole", species=True).exists()


def test_a_genome_class_of_ones_own_is_refused_by_name():
    class Fancy(neat.DefaultGenome):
        pass

    with pytest.raises(neuroevo.InputError, match="genome_type is Fancy"):
        neuroevo.Population(neat_config(Fancy))


def test_a_patched_class_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(neat.DefaultReproduction, "compute_spawn", lambda *_: [])
    with pytest.raises(neuroevo.InputError, match="a patched DefaultReproduction"):
        neuroevo.Population(neat_config())


def files_in(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file() and file.name != "run.log"}


@pytest.mark.parametrize("other_goes_on", ["as a Population", "with resume"])
def test_of_two_populations_on_one_folder_the_one_that_is_behind_is_refused(other_goes_on):
    first = neuroevo.Population(new_config(neat), out="shared")
    first.run(xor, 2)
    if other_goes_on == "with resume":
        neuroevo.resume("shared", eval_genomes=xor, settings={"generations": 4})
    else:
        neuroevo.Population.resume("shared", new_config(neat)).run(xor, 2)
    files = files_in("shared")
    genes = genes_of(first)
    for _ in range(2):
        with pytest.raises(neuroevo.InputError, match=r"shared has changed since.*Population.resume"):
            first.run(xor, 1)
    assert files_in("shared") == files
    assert genes_of(first) == genes

    neuroevo.Population.resume("shared", new_config(neat)).run(xor, 2)
    neuroevo.Population(new_config(neat), out="whole").run(xor, 6)
    assert promised("shared") == promised("whole")


def test_a_population_that_only_looked_does_not_lock_out_the_first():
    first = neuroevo.Population(new_config(neat), out="shared")
    first.run(xor, 2)
    onlooker = neuroevo.Population.resume("shared", new_config(neat))
    first.run(xor, 1)
    with pytest.raises(neuroevo.InputError, match="has changed since"):
        onlooker.run(xor, 1)
    assert [row["generation"] for row in history("shared")] == [0, 1, 2]


def test_changed_settings_are_recorded_and_resume_exactly():
    def annealing(genomes, config):
        xor(genomes, config)
        config.genome_config.weight_mutate_power /= 2
        config.species_set_config.compatibility_threshold -= 0.5

    neuroevo.Population(new_config(neat), out="whole").run(annealing, 5)
    config = new_config(neat)
    neuroevo.Population(config, out="cut").run(annealing, 2)
    assert read_yaml(Path("cut/config.yaml"))["neat"]["weight_mutate_power"] == 0.075
    neuroevo.Population.resume("cut", config).run(annealing, 3)
    assert promised("cut") == promised("whole")
    changes = RunFolder(Path("cut")).changes.read()
    powers = [(row["generation"], float(row["new"])) for row in changes if row["key"] == "neat.weight_mutate_power"]
    assert powers == [(generation, 0.3 / 2 ** (generation + 1)) for generation in range(5)]


def test_a_resume_puts_back_the_scripts_generators_and_its_own_activation():
    def noisy(genomes, config):
        for _, genome in genomes:
            genome.fitness = xor_fitness(genome, config) + np.random.normal() + random.random()

    def own_config():
        config = new_config(neat, activation_default="half", activation_options="half")
        config.genome_config.add_activation("half", lambda z: z / 2)
        return config

    for out, generations in (("whole", 5), ("cut", 2)):
        np.random.seed(3)
        neuroevo.Population(own_config(), out=out).run(noisy, generations)
    np.random.seed(4)
    random.seed(4)
    neuroevo.Population.resume("cut", own_config()).run(noisy, 3)
    assert promised("cut") == promised("whole")


def test_a_seed_also_fixes_numpy_for_a_script_that_does_not_seed_it():
    installed = np.random.get_bit_generator()
    draws = []
    try:
        for _ in range(2):
            np.random.set_bit_generator(np.random.MT19937())  # As in a new process.
            ours.Population(new_config(neat))
            draws.append(np.random.random())
    finally:
        np.random.set_bit_generator(installed)
    assert draws[0] == draws[1]


def test_the_winner_keeps_its_highest_fitness_and_the_attributes_of_that_time():
    population = neuroevo.Population(new_config(neat))

    def fading(genomes, config):
        for key, genome in genomes:
            genome.fitness = -population.generation - key / 1000
            genome.scored_in = population.generation

    winner = population.run(fading, 3)
    assert (winner.key, winner.fitness, winner.scored_in) == (1, -0.001, 0)
    winner.mutate_add_node(population.config.genome_config)
    assert len(winner.nodes) == 2


def test_a_solved_population_resumes_where_it_stopped_even_with_infinite_fitness():
    def perfect_at_last(genomes, config):
        xor(genomes, config)
        if genomes[-1][0] > config.pop_size:
            genomes[-1][1].fitness = math.inf

    population = neuroevo.Population(new_config(neat), out="solved")
    winner = population.run(perfect_at_last, 5)
    resumed = neuroevo.Population.resume("solved", new_config(neat))
    assert (resumed.generation, genes_of(resumed)) == (1, genes_of(population))
    assert (resumed.best_genome.key, resumed.best_genome.fitness) == (winner.key, math.inf)


def test_a_reporter_may_change_fitness_or_stop_the_run_and_nothing_is_lost():
    class Reverser(neat.reporting.BaseReporter):
        def __init__(self, last_generation=None):
            self.last_generation = last_generation

        def start_generation(self, generation):
            self.generation = generation

        def post_evaluate(self, config, population, species, best_genome):
            for genome in population.values():
                genome.fitness *= -1
            if self.generation == self.last_generation:
                raise KeyboardInterrupt

    def run(population, reporter, generations):
        population.add_reporter(reporter)
        population.run(xor, generations)

    run(neuroevo.Population(new_config(neat), out="whole"), Reverser(), 4)
    with pytest.raises(KeyboardInterrupt):
        run(neuroevo.Population(new_config(neat), out="cut"), Reverser(last_generation=1), 4)
    run(neuroevo.Population.resume("cut", new_config(neat)), Reverser(), 2)
    assert promised("cut") == promised("whole")


def test_genomes_from_elsewhere_can_be_put_in_under_any_keys(recwarn):
    """They have node keys and innovation numbers of another run, and lack what genes have gained since 0.92."""
    restless = {"node_add_prob": 0.9, "node_delete_prob": 0, "conn_delete_prob": 0}
    elder = neuroevo.Population(new_config(neat, **restless))
    elder.run(xor, 5)
    stranger, ancient = sorted(elder.population.values(), key=lambda genome: len(genome.nodes))[-2:]
    for gene in (*ancient.nodes.values(), *ancient.connections.values()):
        vars(gene).pop("time_constant", None)
        vars(gene).pop("innovation", None)

    def by_size(genomes, config):
        for _, genome in genomes:
            genome.fitness = len(genome.nodes)

    population = neuroevo.Population(new_config(neat, **restless, seed=2))
    population.run(by_size, 2)
    first, second, third, *_ = population.population
    population.population |= {first: stranger, second: stranger, 500: ancient}
    del population.population[third]
    population.run(by_size, 1)
    assert max(population.population) > 500
    links = [link for genome in population.population.values() for link in genome.connections.values()]
    assert len({link.innovation for link in links}) == len({(link.innovation, link.key) for link in links})
    assert len({link.innovation for link in ancient.connections.values()}) == len(ancient.connections) > 1
    assert len(population.run(by_size, 2).nodes) > len(ancient.nodes)
    assert not recwarn.list
    assert len(history(population.folder)) == 5


def test_a_folder_can_start_from_an_initial_state_and_resume():
    def from_state(out, generations):
        source = ours.Population(new_config(neat))
        source.run(xor, 2)
        neuroevo.Population(source.config, (source.population, source.species, 2), out=out).run(xor, generations)

    from_state("whole", 4)
    from_state("cut", 1)
    resumed = neuroevo.Population.resume("cut", new_config(neat))
    assert resumed.generation == 3
    resumed.run(xor, 3)
    assert promised("cut") == promised("whole")


def with_nan_weights(genomes, config):
    for _, genome in genomes:
        genome.fitness = 1
        genome.nodes[0].bias = math.nan


def with_loops_allowed(genomes, config):
    flat(genomes, config)
    config.genome_config.feed_forward = False


@pytest.mark.parametrize(
    ("function", "cause"), [(with_nan_weights, "not finite"), (with_loops_allowed, "feed_forward")]
)
def test_what_a_folder_cannot_hold_is_refused_only_if_a_folder_was_asked_for(function, cause, caplog):
    with pytest.raises(neuroevo.NeuroevoError, match=cause):
        ours.Population(new_config(neat), out="asked").run(function, 2)
    population = ours.Population(new_config(neat))
    population.run(xor, 1)
    population.run(function, 2)
    assert population.generation == 3
    assert caplog.text.count("gets no more generations") == 1
    assert cause in caplog.text
    assert neuroevo.Population.resume(population.folder, new_config(neat)).generation == 1


def test_a_script_gets_folders_only_for_what_it_runs_and_does_not_depend_on_them(caplog, monkeypatch):
    ours.Population(new_config(neat))
    assert not Path("populations").exists()
    first, second = (ours.Population(new_config(neat)) for _ in range(2))
    first.run(xor, 1)
    second.run(xor, 1)
    folders = [first.folder.absolute(), second.folder.absolute()]

    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    first.run(xor, 1)
    assert [len(history(folder)) for folder in folders] == [2, 1]

    Path("populations").touch()
    homeless = ours.Population(new_config(neat))
    assert homeless.run(xor, 1).fitness > 0
    assert homeless.folder is None
    assert "without a run folder" in caplog.text


def test_nan_is_refused_or_for_a_script_culled_with_one_warning(caplog):
    def half_nan(genomes, config):
        for key, genome in genomes:
            genome.fitness = math.nan if key % 2 else np.float64(key / 100)

    with pytest.raises(neuroevo.ScenarioError, match="genome 1, in generation 0, is nan"):
        neuroevo.Population(new_config(neat)).run(half_nan, 2)
    population = ours.Population(new_config(neat))
    assert population.run(half_nan, 2).key % 2 == 0
    assert caplog.text.count("is nan") == 1
    assert history(population.folder)[0]["invalid"] == 8


def test_more_species_than_fit_do_not_stop_a_run_as_they_do_in_neat_python():
    crowded = {"num_hidden": 2, "compatibility_threshold": 0.01}
    with pytest.raises(RuntimeError, match="Configuration conflict"):
        neat.Population(new_config(neat, **crowded)).run(xor, 2)
    population = neuroevo.Population(new_config(neat, **crowded))
    population.run(xor, 2)
    population.config.pop_size = 3
    population.run(xor, 2)
    assert len(population.population) == 3


def test_a_script_keeps_its_blas_threads():
    seen = []

    def looking(genomes, config):
        seen.append({library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"})
        flat(genomes, config)

    with threadpool_limits(2, "blas"):
        neuroevo.Population(new_config(neat)).run(looking, 1)
    assert seen == [{2}]


def test_an_extinction_restarts_the_population_and_names_the_setting(caplog):
    population = neuroevo.Population(new_config(neat, species_elitism=0, max_stagnation=1, compatibility_threshold=99))
    population.run(flat, 3)
    assert population.generation == 3
    assert "although reset_on_extinction is off" in caplog.text


def test_neat_pythons_own_checkpointer_still_works_with_it():
    population = neuroevo.Population(new_config(neat))
    population.add_reporter(neat.Checkpointer(2))
    best = population.run(xor, 2)
    assert neat.Checkpointer.restore_checkpoint("neat-checkpoint-2").run(xor, 2).fitness >= best.fitness


def test_populations_can_run_side_by_side_in_threads():
    both_are_scoring = threading.Barrier(2, timeout=60)

    def waiting(genomes, config):
        both_are_scoring.wait()
        xor(genomes, config)

    constructor = neat.nn.FeedForwardNetwork.__init__
    populations = [neuroevo.Population(new_config(neat), out=out) for out in ("one", "two")]
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda population: population.run(waiting, 3), populations))
    assert promised("one") == promised("two")
    assert neat.nn.FeedForwardNetwork.__init__ is constructor
