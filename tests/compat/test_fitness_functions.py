"""neat-python fitness functions, as people write them."""

import math
import runpy
import sqlite3
import subprocess
import sys
from pathlib import Path

import neat
import numpy as np
import pytest

import neuroevo
from tests.support import SAMPLES, command, history, sample, small, write_config


def evolve(function, workers=1, out=None, **settings):
    entry = {"params": {"num_inputs": 2, "num_outputs": 1}}
    config = small(scenarios={"eval-genome": entry}, **settings)
    return neuroevo.run(config, eval_genome=function, workers=workers, out=out)


def output(genome, config):
    return neat.nn.FeedForwardNetwork.create(genome, config).activate([1, 1])[0]


def both_ways(champion):
    exported = runpy.run_path(str(neuroevo.export(champion, out="exported.py")))["Controller"]()
    return [neuroevo.load(champion)([1, 1])[0], exported([1, 1])[0]]


@pytest.mark.parametrize(("activation", "aim"), [("identity", 5), ("sigmoid", 0.6)])
def test_a_champion_gives_the_outputs_that_were_scored(activation, aim):
    result = evolve(lambda *pair: -abs(output(*pair) - aim), neat={"activation_default": activation}, generations=20)
    scored = output(*neuroevo.load_genome(result.champions["eval-genome"]))
    assert scored == pytest.approx(aim, rel=0.1)
    assert both_ways(result.champions["eval-genome"]) == pytest.approx([scored] * 2)


def test_so_does_one_that_release_1_stored():
    champion = SAMPLES / "version-1/eval-genome/champions/eval-genome.json"
    assert both_ways(champion) == pytest.approx([output(*neuroevo.load_genome(champion))] * 2)


def test_a_network_that_we_cannot_reproduce_is_refused():
    def as_ctrnn(genome, config):
        return neat.ctrnn.CTRNN.create(genome, config).advance([1, 1], 0.2, 0.01)[0]

    champion = evolve(as_ctrnn, neat={"feed_forward": False}).champions["eval-genome"]
    for use in (neuroevo.load, lambda file: neuroevo.export(file, out="a.py")):
        with pytest.raises(neuroevo.InputError, match="CTRNN"):
            use(champion)


def test_a_recurrent_network_from_a_feed_forward_config_loads_as_it_was_built():
    def delayed(genome, config):
        return neat.nn.RecurrentNetwork.create(genome, config).activate([1, 1])[0]

    result = evolve(delayed, neat={"num_hidden": 2, "initial_connection": "full_nodirect"})
    assert both_ways(result.champions["eval-genome"]) == pytest.approx([history(result.folder)[-1]["validation"]] * 2)


@pytest.mark.parametrize("workers", [1, 2])
def test_edits_to_a_genome_are_kept(workers):
    def weights(genome):
        return sum(link.weight for link in genome.connections.values())

    def learning(genome, config):
        for link in genome.connections.values():
            link.weight += 1
        return weights(genome)

    result = evolve(learning, workers)
    winner, _ = neuroevo.load_genome(result.champions["eval-genome"])
    assert weights(winner) == pytest.approx(history(result.folder)[-1]["validation"])
    assert weights(winner) == pytest.approx(result.scores["eval-genome"][0].metrics["fitness"].mean)
    assert history(result.folder)[-1]["mean"] > 10


def test_one_worker_is_this_process_and_more_say_why_they_cannot_be():
    database, calls = sqlite3.connect(":memory:"), []

    def with_globals(genome, config):
        calls.append(genome.key)
        return database.execute("select 1").fetchone()[0]

    evolve(with_globals)
    assert len(calls) >= 6 * 20
    with pytest.raises(neuroevo.InputError, match=r"sqlite3.Connection.*Use one worker"):
        evolve(with_globals, workers=2, out="two")


@pytest.mark.parametrize("culled", [-math.inf, -1e308])
def test_a_culled_genome_ranks_last_and_the_history_stays_finite(culled):
    rows = history(evolve(lambda *pair: culled if output(*pair) > 0 else output(*pair) - 5, generations=12).folder)
    assert np.isfinite([[row[key] for key in ("best", "mean", "std", "validation")] for row in rows]).all()
    assert -5.5 < rows[-1]["validation"] <= -5
    assert np.isfinite([row["mean"] for row in history(evolve(lambda *_: culled, out="all").folder)]).all()


@pytest.mark.parametrize("workers", [1, 2])
def test_sys_exit_in_a_game_is_a_failure(workers):
    checked, ran = (
        command("check", sample("Exits")),
        command("run", write_config(small(sample("Exits"))), "--workers", workers),
    )
    assert (checked.returncode, ran.returncode) == (1, 1)
    assert "sys.exit()" in checked.stdout and "sys.exit()" in ran.stderr


def test_unconnected_genomes_may_have_many_inputs():
    config = {"scenarios": {"eval-genome": {"params": {"num_inputs": 21_168, "num_outputs": 12}}}, "generations": 2}
    config |= {"neat": {"initial_connection": "unconnected"}}
    assert neuroevo.run(config, eval_genome=lambda *_: 1, workers=1).generations == 2


def test_a_script_without_a_guard_is_told_so():
    Path("script.py").write_text(
        "import multiprocessing, neuroevo\nmultiprocessing.set_start_method('spawn', force=True)\n"
        f"neuroevo.run({small(sample('Guess'))}, workers=2)"
    )
    errors = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stderr
    assert ('under `if __name__ == "__main__":`' in errors, "crashes" in errors) == (True, False)


def test_the_callers_random_numbers_are_left_alone():
    np.random.seed(4)
    evolve(output, generations=1)
    assert np.random.random() == np.random.RandomState(4).random()


def test_eval_genomes_sees_whole_generations_and_resumes_exactly():
    def ranks(genomes, config):
        for rank, (_, genome) in enumerate(sorted(genomes, key=lambda pair: output(pair[1], config))):
            genome.fitness = output(genome, config) + 0.001 * rank * np.random.random()

    config = small(scenarios={"eval-genome": {"params": {"num_inputs": 2, "num_outputs": 1}}})
    whole = history(neuroevo.run(config, eval_genomes=ranks, out="whole").folder)
    neuroevo.run(config | {"generations": 3}, eval_genomes=ranks, out="cut")
    assert history(neuroevo.resume("cut", eval_genomes=ranks, settings={"generations": 6}).folder) == whole
    assert whole[-1]["mean"] > whole[0]["mean"] + 0.5
