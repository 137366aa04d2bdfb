import subprocess
import sys
from importlib import import_module
from pathlib import Path

import neat as original
import pytest

import neuroevo
from neuroevo import neat
from tests.neat.scripts import config_from, ini_text, new_config, xor, xor_fitness
from tests.support import ROOT

TYPES = (neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation)
OF_0_92 = ini_text(no_fitness_termination=None, single_structural_mutation=None, seed=None)


def saved(config):
    config.save("saved.ini")
    return Path("saved.ini").read_text()


def test_a_file_for_2_0_gives_what_neat_python_reads():
    assert saved(new_config(neat)) == saved(new_config(original))
    assert isinstance(new_config(neat), original.Config)


def test_a_file_for_0_92_means_what_it_meant_then(caplog):
    with pytest.raises(RuntimeError, match="no_fitness_termination"):
        config_from(original, OF_0_92)
    config = config_from(neat, OF_0_92)
    assert config.no_fitness_termination is False
    assert config.genome_config.single_structural_mutation is False
    assert saved(neat.Config(*TYPES, Path("config.txt"))) == saved(config) == saved(neat.Config(*TYPES, "saved.ini"))
    assert not caplog.text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "  # réglé, 50%\n"),
        ("\n", "\t; a note\n"),
        ("\n", "\n    "),
        ("\nnum_inputs", "\n  num_inputs"),
        (" = ", ": "),
        (" = ", "="),
        ("pop_size = 16", "POP_SIZE = 16#genomes"),
        ("feed_forward = True", "feed_forward = 1"),
        ("reset_on_extinction = False", "reset_on_extinction = no"),
        ("activation_options = tanh", 'activation_options = "tanh"'),
        ("activation_options = tanh", "activation_options =\n    tanh,"),
        ("aggregation_options = sum\n", ""),
        ("[DefaultStagnation]", "[defaultstagnation]"),
        ("[NEAT]", "#--- parameters ---#\n[NEAT]\nseed = None"),
    ],
)
def test_ways_to_write_a_file_make_no_difference(old, new, caplog):
    assert old in OF_0_92
    assert saved(config_from(neat, OF_0_92.replace(old, new))) == saved(config_from(neat, OF_0_92))
    assert not caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252", "gbk"])
def test_encodings_make_no_difference(encoding):
    Path("encoded").write_bytes(f"# é\n{OF_0_92}".encode(encoding))
    assert saved(neat.Config(*TYPES, "encoded")) == saved(config_from(neat, OF_0_92))


def test_a_default_activation_need_not_be_among_the_options():
    config = new_config(neat, activation_default="relu", activation_options="sigmoid   gauss")
    population = neat.Population(config)
    assert {genome.nodes[0].activation for genome in population.population.values()} == {"relu"}
    config.genome_config.activation_mutate_rate = 1
    population.run(xor, 1)
    children = [genome for genome in population.population.values() if genome.fitness is None]
    assert {genome.nodes[0].activation for genome in children} == {"sigmoid", "gauss"}


@pytest.mark.parametrize(
    ("section", "line", "advice"),
    [
        ("[NEAT]", "generations = 50", "no such setting"),
        ("[DefaultGenome]", "weight_mutate_powr = 1", "Did you mean 'weight_mutate_power'"),
        ("[DefaultSpeciesSet]", "target_num_species = 10", "no such setting"),
        ("[DefaultReproduction]", "fitness_sharing = canonical", "no such setting"),
    ],
)
def test_a_key_without_effect_is_named(section, line, advice, caplog):
    config_from(neat, OF_0_92.replace(section, f"{section}\n{line}"))
    assert f"{section}: {line.split()[0]} has no effect" in caplog.text
    assert advice in caplog.text


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pop_size": "many"}, "pop_size"),
        ({"seed": "1.5"}, "seed"),
        ({"weight_init_mean": None}, "weight_init_mean"),
        ({"initial_connection": "partial"}, "share of links"),
        ({"initial_connection": "fully"}, "'fully'"),
    ],
)
def test_a_bad_file_is_refused_with_its_key(changes, message):
    with pytest.raises(neuroevo.InputError, match=f"config.txt.*{message}"):
        new_config(neat, **changes)


def test_a_missing_file_or_section_is_named():
    with pytest.raises(RuntimeError, match=r"No such config file: .*absent"):
        neat.Config(*TYPES, "absent")
    with pytest.raises(neuroevo.InputError, match=r"no section \[DefaultStagnation\]"):
        config_from(neat, OF_0_92.replace("[DefaultStagnation]", "[Stagnation]"))


def test_a_class_that_parses_its_own_section_gets_its_own_keys_as_written(caplog):
    class Coloured(neat.DefaultGenome):
        @classmethod
        def parse_config(cls, given):
            config = super().parse_config(given)
            config.colours = given["colours"]
            return config

    text = OF_0_92.replace("[DefaultGenome]", "[DefaultGenome]\ncolours = red;blue#2")
    assert config_from(neat, text, DefaultGenome=Coloured).genome_config.colours == "red;blue#2"
    assert not caplog.text


def test_genomes_can_be_made_and_mutated_without_a_population():
    config = config_from(neat, OF_0_92)
    genome = neat.DefaultGenome(1)
    genome.configure_new(config.genome_config)
    genome.mutate_add_node(config.genome_config)
    assert genome.size() == (2, 3)


def test_every_name_and_module_of_neat_python_is_there():
    for name in dir(original):
        if not name.startswith("_"):
            is_ours = name.lower() in ("config", "population", "checkpoint", "checkpointer", "ctrnn")
            assert (getattr(neat, name) is getattr(original, name)) != is_ours, name
    assert neat.config.Config is neat.Config
    assert neat.population.Population is neat.Population
    assert neat.checkpoint.Checkpointer is neat.Checkpointer

    assert import_module("neuroevo.neat.nn.feed_forward").FeedForwardNetwork is original.nn.FeedForwardNetwork
    walks = (neat.six_util.iteritems, neat.six_util.iterkeys, neat.six_util.itervalues)
    assert [list(walk({1: 2})) for walk in walks] == [[(1, 2)], [1], [2]]
    with pytest.raises(AttributeError, match=r"DistributedEvaluator.*ParallelEvaluator"):
        _ = neat.DistributedEvaluator


def test_the_installed_package_stays_as_it_is():
    def contents():
        modules = [module for name, module in sys.modules.items() if name.partition(".")[0] == "neat"]
        classes = [thing for module in modules for thing in vars(module).values() if isinstance(thing, type)]
        ignored = ("__slotnames__", "__warningregistry__")  # Python's own caches.
        return {
            (one, name): id(value)
            for one in modules + classes
            for name, value in vars(one).items()
            if name not in ignored
        }

    before = contents()
    neat.Population(new_config(neat)).run(xor, 2)
    assert contents() == before
    assert {original.Config.__module__, original.Population.__module__} == {"neat.config", "neat.population"}


def test_a_script_that_only_plays_loads_no_compiler():
    code = "import sys; from neuroevo import neat; neat.Config, neat.nn; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_a_ctrnn_takes_one_time_constant_as_in_0_92():
    config = new_config(neat, feed_forward=False)
    genome = neat.Population(config).population[1]
    given = neat.ctrnn.CTRNN.create(genome, config, 0.05).advance([1, 1], 0.1, 0.01)
    assert neat.ctrnn.CTRNN.create(genome, config).advance([1, 1], 0.1, 0.01) != given
    genome.nodes[0].time_constant = 0.05
    assert original.ctrnn.CTRNN.create(genome, config).advance([1, 1], 0.1, 0.01) == given


def test_threads_and_processes_give_the_run_that_a_loop_gives():
    def history(function):
        population = neat.Population(new_config(neat, node_add_prob=0.6))
        population.run(function, 6)
        return (population.folder / "history.csv").read_text(), [str(one) for one in population.population.values()]

    threads = neat.ThreadedEvaluator(3, xor_fitness)
    with neat.ParallelEvaluator(2, xor_fitness) as processes:
        assert history(processes.evaluate) == history(threads.evaluate) == history(xor)
    threads.stop()
    with neat.ThreadedEvaluator(2, lambda genome, config: 1 / 0) as failing, pytest.raises(ZeroDivisionError):
        history(failing.evaluate)
