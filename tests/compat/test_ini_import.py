from pathlib import Path

import neat
import pytest

import neuroevo
from tests.samples.games import eval_genome
from tests.support import FEW, SAMPLES, history, invoke, promised, sample

INI = (SAMPLES / "neat-config").read_text("utf-8")


def imported(*replacements, name="config.ini", encoding="utf-8", **options):
    text = INI
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    Path(name).write_bytes(text.encode(encoding))
    return neuroevo.import_neat(name, **options)


@pytest.mark.parametrize(
    ("replacements", "expected"),
    [
        ((), {"initial_connection": "full_nodirect", "conn_add_prob": 0.4, "feed_forward": True, "species_elitism": 0}),
        (("feed_forward            = 1", "feed_forward = 0"), {"feed_forward": False}),
        (("= full", "= partial_direct .1"), {"initial_connection": "partial_direct 0.1"}),
        (
            ("default      = sigmoid", "default = random"),
            {"activation_default": "random", "activation_options": ["sigmoid", "tanh"]},
        ),
        (("num_hidden              = 0", "num_hidden = 30"), {"num_hidden": 30}),
        (
            ("[NEAT]", "[NEAT]\nno_fitness_termination = True\nseed = 4", "[DefaultGenome]", "[MyGenome]"),
            {"elitism": 2},
        ),
    ],
)
def test_real_configs_import_and_evolve_for_twenty_generations(replacements, expected):
    assert imported(*replacements).config["neat"].items() >= expected.items()
    Path("ours.yaml").write_text(invoke("import-neat", "config.ini", "--scenario", "cartpole").stdout)
    assert neuroevo.run("ours.yaml", settings={"generations": 20, "scenarios.cartpole": FEW}).generations == 20


def test_the_population_is_carried_over():
    assert imported("pop_size", "pop_size = 37\n# pop_size").config["population"] == 37


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["config", "config.txt"])
def test_encodings_and_extensions_make_no_difference(encoding, name):
    assert imported("\n", "\r\n", name=name, encoding=encoding) == imported()


def test_what_is_not_carried_over_is_listed():
    result = imported(
        "= max", "= min", "sigmoid  tanh", "sigmoid my_own", "elitism ", "favourite = 3\nelitism ", "= 0.2", "= 7"
    )
    for words in (
        "neat-python 2.1 minimises",
        "'my_own'",
        "favourite",
        "node_add_prob = 7",
        "reset_on_extinction",
        "fitness_threshold",
    ):
        assert words in " ".join(result.notes)
    assert ("target" in result.config, imported().config["target"]) == (False, 3.999999)


def test_every_value_arrives_or_gets_a_true_warning(caplog):
    result = imported(
        "[DefaultSpeciesSet]", "[DefaultSpeciesSet]\ntarget_num_species = 12", "sigmoid  tanh", "sigmoid mine"
    )
    assert (result.config["neat"]["target_species"], "'mine' is not carried over" in caplog.text) == (12, True)


def test_a_spiking_file_runs_with_its_own_fitness_function():
    import neat

    keys = "a_init_mean = 0.03\na_mutate_rate = 0\nd_init_mean = 6\nd_init_stdev = 1\nd_max_value = 7"
    result = imported("[DefaultGenome]", f"[IZGenome]\n{keys}")
    assert not any("class of your own" in note or "init_mean is not" in note for note in result.notes)
    neurons = []

    def spikes(genomes, config):
        for _, genome in genomes:
            network = neat.iznn.IZNN.create(genome, config)
            neurons.append(network.neurons[0])
            network.set_inputs([10, 20])
            genome.fitness = sum(network.advance(0.05)[0] for _ in range(100)) / 10

    run = neuroevo.run(result.config | {"generations": 2, "population": 20}, eval_genomes=spikes)
    assert {neuron.a for neuron in neurons} == {0.03}
    assert min(neuron.d for neuron in neurons) < max(neuron.d for neuron in neurons) == 7

    # The champion that our engine plays is the one that the function built.
    (champion,) = run.champions.values()
    network = neat.iznn.IZNN.create(*neuroevo.load_genome(champion))
    ours = neuroevo.load(champion)
    for inputs in ([0, 0], [10, 20], [-30, -30], [30, 30]):
        network.set_inputs(inputs)
        has_fired = sum(network.advance(0.05)[0] for _ in range(200)) > 0
        assert ours(inputs) == [1 if has_fired else -1]


@pytest.mark.parametrize(
    ("replacements", "message"),
    [
        (("[NEAT]", "[phenotype]"), "older layout"),
        (("[NEAT]", "[other]"), r"no \[NEAT\] section"),
        (("= max", "= max."), "Did you mean 'max'"),
        (("= 0.4 ", "= lots "), "conn_add_prob: must be a valid number"),
        (("elitism ", "elitism = 1\nelitism "), "already exists"),
    ],
)
def test_what_cannot_be_imported_says_why(replacements, message):
    with pytest.raises(neuroevo.InputError, match=message):
        imported(*replacements)


def test_an_eval_genome_gains_workers_and_exact_resume():
    config = imported().config | {"generations": 12}
    whole = neuroevo.run(config, eval_genome=eval_genome, out="whole", workers=2)
    neuroevo.run(
        config,
        eval_genome=lambda genome, config: eval_genome(genome, config),
        out="cut",
        workers=1,
        settings={"generations": 5},
    )
    with pytest.raises(neuroevo.InputError, match="eval_genome="):
        neuroevo.resume("cut")
    neuroevo.resume("cut", eval_genome=eval_genome, settings={"generations": 12, "engine.backend": "threads"})
    neuroevo.run(config, out="named", settings={"scenarios.eval-genome.fitness": sample("eval_genome")})
    assert promised("cut") == promised("whole") == promised("named")
    winner, neat_config = neuroevo.load_genome(whole.champions["eval-genome"])
    assert isinstance(winner, neat.DefaultGenome)
    assert eval_genome(winner, neat_config) == pytest.approx(history("whole")[-1]["validation"], abs=1e-5)
    assert winner.fitness > history("whole")[0]["best"]
