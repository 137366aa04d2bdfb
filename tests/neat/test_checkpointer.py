import gzip
import math
import pickle
import random
import threading
import zipfile
from pathlib import Path

import neat as original
import numpy as np
import pytest

import neuroevo
from neuroevo import neat
from neuroevo.storage.checkpoint import decode, encode
from tests.neat.scripts import config_from, genes_of, ini_text, new_config, xor

restore = neat.Checkpointer.restore_checkpoint
RESTLESS = {"max_stagnation": 2, "species_elitism": 1, "node_add_prob": 0.5, "compatibility_threshold": 1.0}


def noisy(genomes, config):
    xor(genomes, config)
    for _, genome in genomes:
        genome.fitness += random.random()


def softsign(z):
    return z / (1 + abs(z))


class Diary:
    def __init__(self, genome):
        self.genome = genome
        self.pages = {(1, 2): {3}, "best": np.float32(0.5), "worst": -math.inf, "path": np.arange(3)}


def saved_run(config, function=xor, generations=2, interval=2):
    population = neat.Population(config)
    population.add_reporter(neat.Checkpointer(interval))
    population.run(function, generations)
    return population


def numbers_saved():
    return sorted(int(file.name.rpartition("-")[2]) for file in Path().glob("neat-checkpoint-*"))


@pytest.mark.parametrize(
    ("termination", "numbers"), [(False, [3, 6, 9]), (None, [2, 5, 8])], ids=["for 2.0", "for 0.92"]
)
def test_files_are_numbered_as_the_script_expects_and_go_on_exactly_under_either_number(termination, numbers):
    whole = saved_run(new_config(neat, **RESTLESS, no_fitness_termination=termination), noisy, 9, interval=3)
    assert numbers_saved() == numbers
    for number in (2, 3):
        restored = restore(f"neat-checkpoint-{number}")
        assert restored.generation == number
        restored.run(noisy, 6)
        assert genes_of(restored) == genes_of(whole)
    for number in (1, 4):
        with pytest.raises(FileNotFoundError):
            restore(f"neat-checkpoint-{number}")


def test_a_script_for_0_92_also_saves_every_five_minutes_unless_it_says_otherwise():
    cases = [(False, neat.Checkpointer(), []), (None, neat.Checkpointer(9, None), []), (None, neat.Checkpointer(), [0])]
    for termination, checkpointer, numbers in cases:
        checkpointer.last_time_checkpoint -= 301
        population = neat.Population(new_config(neat, no_fitness_termination=termination))
        population.add_reporter(checkpointer)
        population.run(xor, 1)
        assert numbers_saved() == numbers


def test_a_script_can_save_by_hand_under_any_name():
    population = neat.Population(new_config(neat))
    population.run(xor, 2)
    checkpointer = neat.Checkpointer(filename_prefix=Path("new/folder/run-"))
    checkpointer.save_checkpoint(population.config, population.population, population.species, "2-final")
    restored = restore("new/folder/run-2-final")
    assert restored.generation == 2
    for one in (population, restored):
        one.run(xor, 2)
    assert genes_of(restored) == genes_of(population)


def test_own_activations_and_attributes_come_back_and_what_is_no_data_is_named(caplog):
    def attaching(genomes, config):
        xor(genomes, config)
        for _, genome in genomes:
            genome.diary = Diary(genome)
            genome.network = neat.nn.FeedForwardNetwork.create(genome, config)
            genome.lock = threading.Lock()

    config = new_config(neat, activation_default="softsign", activation_options="softsign")
    config.genome_config.add_activation("softsign", softsign)
    config.genome_config.add_activation("unused", lambda z: z)
    population = saved_run(config, attaching, interval=1)
    assert caplog.text.count("leave out `lock`") == caplog.text.count("leave out `unused`") == 1

    restored = restore("neat-checkpoint-2")
    key = population.best_genome.key
    elite = restored.population[key]
    assert elite.diary.genome is elite
    assert repr(elite.diary.pages) == repr(Diary(None).pages)
    assert elite.network.activate([1, 0]) == population.best_genome.network.activate([1, 0])
    assert restored.run(xor, 1).nodes[0].activation == "softsign"


def test_a_file_is_json_and_arrays():
    saved_run(new_config(neat))
    with gzip.open("neat-checkpoint-2") as file, zipfile.ZipFile(file) as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npy"}


def test_a_pickle_is_not_opened_and_the_advice_works():
    class Trap:
        def __reduce__(self):
            return Path("sprung").touch, ()

    Path("trap").write_bytes(gzip.compress(pickle.dumps(Trap())))
    with pytest.raises(neuroevo.InputError, match="is a pickle"):
        restore("trap")
    assert not Path("sprung").exists()

    theirs = original.Population(new_config(original))
    theirs.add_reporter(original.Checkpointer(2))
    theirs.run(xor, 2)
    with gzip.open("neat-checkpoint-2") as file:
        generation, _, genomes, _, _ = pickle.load(file)
    population = neat.Population(new_config(neat), (genomes, None, generation))
    assert population.run(xor, 2).fitness >= theirs.best_genome.fitness


def rewritten(old, new):
    """A checkpoint in which one stored name has become another."""
    stored = decode(gzip.decompress(Path("neat-checkpoint-2").read_bytes()))

    def replaced(value):
        if isinstance(value, list):
            return list(map(replaced, value))
        if isinstance(value, dict):
            return {key: replaced(item) for key, item in value.items()}
        return new if isinstance(value, type(old)) and value == old else value

    Path("edited").write_bytes(gzip.compress(encode(replaced(stored))))
    return "edited"


def test_only_the_scripts_own_loaded_code_can_be_named(caplog):
    saved_run(new_config(neat))
    for name in ("zipfile:ZipFile", f"{__name__}:Path", "tests.neat.not_imported:Genome"):
        with pytest.raises(neuroevo.InputError, match=f"needs {name}"):
            restore(rewritten("neat.genome:DefaultGenome", name))
    for name in ("os:getcwd", "neat.checkpoint:Checkpointer.restore_checkpoint"):
        config = restore(rewritten("neat.activations:tanh_activation", name)).config
        assert not config.genome_config.activation_defs.is_valid("tanh")
        assert f"names {name}" in caplog.text


def test_damaged_and_newer_files_are_refused_by_name():
    saved_run(new_config(neat))
    whole = Path("neat-checkpoint-2").read_bytes()
    for content in (whole[:-40], b"", b"text", gzip.compress(b"text")):
        Path("broken").write_bytes(content)
        with pytest.raises(neuroevo.InputError, match="broken is damaged"):
            restore("broken")
    Path("newer").write_bytes(gzip.compress(encode(decode(gzip.decompress(whole)) | {"version": 99})))
    with pytest.raises(neuroevo.InputError, match="version 99"):
        restore("newer")


def test_a_class_that_could_not_be_found_again_is_refused_when_saving():
    class Local(neat.DefaultGenome):
        pass

    with pytest.raises(neuroevo.InputError, match=r"cannot hold .*Local"):
        saved_run(config_from(neat, ini_text(), DefaultGenome=Local))
    assert numbers_saved() == []
