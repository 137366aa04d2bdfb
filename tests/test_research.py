"""What a researcher can see and replace: callbacks, ancestors, activations, operators, `Search` and `Population`."""

import pickle
import random
import runpy
from pathlib import Path

import neat
import numpy as np
import pytest

import neuroevo
from neuroevo.storage.checkpoint import read_checkpoint
from neuroevo.storage.run_folder import RunFolder
from tests.samples.games import eval_genome
from tests.support import FEW, ROOT, history, invoke, promised, sample, small

pytestmark = pytest.mark.usefixtures("without_final_plot")


def test_a_callback_sees_genomes_metrics_species_and_parents():
    seen = []
    neuroevo.run(small("pong"), on_generation=seen.append)
    before, last = seen[-2:]
    assert [len(genome.nodes) for genome in last.genomes["pong"]] == last.metrics["pong"]["nodes"].tolist()
    assert last.fitness["pong"] == pytest.approx(
        sum(weight * last.metrics["pong"][name] for name, weight in {"won": 5, "lost": -0.5, "returns": 0.5}.items())
    )
    born = ~np.isin(last.keys["pong"], before.keys["pong"])
    assert set(last.parents["pong"][born].ravel()) <= set(before.keys["pong"])
    assert len(set(last.species["pong"])) == history("populations/run")[-1]["species"]


def test_the_best_genomes_and_the_champions_ancestors_are_kept_in_bounded_storage():
    run = neuroevo.run({"scenarios": ["xor"], "generations": 300, "population": 30, "keep_best": 4}).folder
    best, line = neuroevo.best(run), neuroevo.ancestors(run)
    assert [one.validation for one in best] == sorted((one.validation for one in best), reverse=True)
    assert (len({one.key for one in best}), best[0].validation) == (4, history(run)[-1]["validation"])
    assert (line[0].generation, line[-1].key) == (0, best[0].key)
    assert [one.parent for one in line[1:]] == [one.key for one in line[:-1]]
    assert len(read_checkpoint(RunFolder(run).checkpoint(299))["populations"]["xor"]["lineage"]) < 300 * 30 / 8
    assert invoke("best", run, "--out", "best").exit_code == 0
    assert (4 - neuroevo.evaluate("best/4.json").metrics["error"].mean) ** 2 == best[3].validation
    assert neuroevo.plot(run, lineage=True).exists()


def test_an_activation_of_ones_own_is_stored_as_data():
    Path("mine.py").write_text(
        "from neuroevo.kernels import exp, where\nopen('imported', 'w')\n"
        "def swish(z):\n    return where(z > -30, z / (1 + exp(-z)), 0.0)\n"
    )
    neat_settings = {"activation_default": "mine.py:swish", "output_activation": "tanh", "num_hidden": 2}
    result = neuroevo.run(small("pong", neat=neat_settings))
    Path("imported").unlink()
    champion, observation = result.champions["pong"], [0.3, -0.2, 0.1, 0.5, -0.4, 0.2]
    genome, config = neuroevo.load_genome(champion)
    assert [node.activation for node in genome.nodes.values()][:2] == ["tanh", "swish"]
    assert config.genome_config.activation_defs.get("swish")(1.0) == pytest.approx(1 / (1 + np.exp(-1)))
    expected = pytest.approx(neat.nn.FeedForwardNetwork.create(genome, config).activate(observation), abs=1e-9)
    assert neuroevo.load(champion)(observation) == expected
    assert runpy.run_path(str(neuroevo.export(champion, out="a.py")))["Controller"]()(observation) == expected
    assert neuroevo.evaluate(champion, episodes=32).metrics == result.scores["pong"][0].metrics
    assert not Path("imported").exists()


def test_a_mutation_and_a_selection_of_ones_own():
    def zero_biases(genome, config, rng):
        for node in genome.nodes.values():
            node.bias = 0.0

    def worst(fitness, count, rng):
        return np.full(count, np.argmin(fitness))

    seen = []
    neat_settings = {"mutation": zero_biases, "selection": worst, "speciation": False}
    neuroevo.run(small("cartpole", neat=neat_settings, generations=2), on_generation=seen.append)
    assert {genome.nodes[0].bias for genome in seen[1].genomes["cartpole"][1:]} == {0}
    (parent,) = set(seen[1].parents["cartpole"][1:].ravel())
    assert seen[0].fitness["cartpole"][seen[0].keys["cartpole"] == parent] == seen[0].fitness["cartpole"].min()


def test_fitness_sees_size_and_a_warm_start_takes_genome_objects():
    config = small(scenarios={"pong": FEW | {"fitness": lambda metrics: metrics["nodes"] - 0.01 * metrics["links"]}})
    winner, _ = neuroevo.load_genome(neuroevo.run(config, out="first").champions["pong"])
    assert len(winner.nodes) > 3
    neuroevo.run(config | {"warm_start": [winner], "generations": 1}, out="second")
    assert history("second")[0]["best"] >= history("first")[-1]["validation"]
    assert neuroevo.resume("second", settings={"generations": 2}).generations == 2


def test_search_keeps_each_recurrent_networks_state_and_refuses_a_wrong_tell():
    search = neuroevo.Search(2, 1, population=11, neat={"feed_forward": False, "num_hidden": 2})
    networks, rows = search.ask(), np.random.default_rng(0).normal(size=(11, 3, 2))
    steps = [networks.activate(rows) for _ in range(3)]
    networks.reset([4])
    again = networks.activate(rows)
    assert ((again[4] == steps[0][4]).all(), (again[5] == steps[0][5]).any()) == (True, False)
    with pytest.raises(neuroevo.InputError, match=r"length 11, one per network, not shape \(10,\)"):
        search.tell(np.zeros(10))
    search.tell(np.arange(11) == 7)
    best = search.best
    assert [best(rows[7, 2]) for _ in steps] == [step[7, 2].tolist() for step in steps]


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


def test_an_algorithm_that_holds_what_no_checkpoint_can_is_told_so():
    with pytest.raises(neuroevo.InputError, match="`generator` holds a Random"):
        neuroevo.run(small("xor", algorithm=sample("Unstorable")))
