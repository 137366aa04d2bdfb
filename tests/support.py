"""What the tests share."""

import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import numpy as np
import psutil
import pytest
from typer.testing import CliRunner

import neuroevo
from neuroevo.algorithms.contract import ALGORITHMS, Scores, Setup
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat_python.neat_config import drawing_from, neat_config
from neuroevo.cli.commands import app
from neuroevo.engine.engine import Engine
from neuroevo.engine.episodes import Request
from neuroevo.engine.settings import EngineSettings
from neuroevo.networks.names import Activation, Aggregation
from neuroevo.numerics.seeds import Split, episode_seeds
from neuroevo.scenarios.registry import load_scenario
from neuroevo.settings.yaml_file import dump_yaml
from neuroevo.storage.run_folder import RunFolder

ROOT = Path(__file__).parents[1]
SAMPLES = Path(__file__).with_name("samples")
COMMAND = [sys.executable, "-m", "neuroevo"]
FEW = {"episodes": 4, "validation_episodes": 16, "test_episodes": 32}
RESTLESS = {"node_add_prob": 0.5, "conn_add_prob": 0.8}


def small(*scenarios, **settings):
    entries = {name: dict(FEW) for name in scenarios or ("pong", "intercept")}
    return {"generations": 6, "population": 20, "scenarios": entries, "neat": dict(RESTLESS), "page": False} | settings


def sample(name):
    return f"{SAMPLES / 'games.py'}:{name}"


def write_config(config, name="config.yaml"):
    Path(name).write_text(dump_yaml(config))
    return name


def command(*arguments, **options):
    """The command line, in a process of its own."""
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=200, **options)


def start(*arguments, **options):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options
    )


def invoke(*arguments):
    """The command line in this process, which is quicker. Errors are raised."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def wait_for_generation(run, generation):
    wait_for(lambda: max(RunFolder(Path(run)).checkpointed_generations(), default=-1) >= generation)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def promised(run):
    """The files that must be byte-identical."""
    files = [Path(run) / "history.csv", *Path(run).glob("champions/*.json")]
    assert len(files) > 1
    return {file.name: file.read_bytes() for file in files}


def history(run):
    return RunFolder(Path(run)).history.read()


def program(name):
    path = shutil.which(name)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def game(name, **params):
    return load_scenario(name, params, name)


def seeds_of(scenario, count):
    return episode_seeds(Split.VALIDATION, scenario.name, count)


def play(scenario, controller, episodes):
    """Each metric of the first controller, per episode."""
    with Engine(EngineSettings(backend="threads")) as engine:
        (outcome,) = engine.evaluate([Request(scenario, controller, seeds_of(scenario, episodes))])
    return {name: values[0] for name, values in outcome.metrics.items()}


def mutated_genome(seed, recurrent, inputs=3, outputs=2, mutations=40):
    """One of neat-python's own genomes after many of its own mutations, and its config."""
    import neat

    settings = NeatSettings(
        feed_forward=not recurrent,
        activation_default="random",
        activation_options=list(Activation.__members__),
        activation_mutate_rate=0.1,
        aggregation_default="random",
        aggregation_options=list(Aggregation.__members__),
        aggregation_mutate_rate=0.1,
        response_mutate_rate=0.3,
        response_mutate_power=0.2,
        node_add_prob=0.4,
        conn_add_prob=0.95,
        conn_delete_prob=0.15,
        enabled_mutate_rate=0.03,
    )
    config, genome = neat_config(settings, inputs, outputs, 1), neat.DefaultGenome(0)
    config.genome_config.innovation_tracker = neat.InnovationTracker()
    with drawing_from(Random(seed)):
        genome.configure_new(config.genome_config)
        for _ in range(mutations):
            genome.mutate(config.genome_config)
    return genome, config


def algorithm_of(name="neat", population=40, inputs=3, outputs=2, seed=1, params=None, sources=(), **neat):
    """Started, and apart from any run."""
    kind = ALGORITHMS.load(name)
    algorithm = kind(
        kind.Params(**params or {}), Setup("test", inputs, outputs, population, seed, NeatSettings(**neat))
    )
    if sources:
        algorithm.start_from(sources)
    algorithm.start()
    return algorithm


def tell(algorithm, fitness, **metrics):
    algorithm.tell(Scores(np.asarray(fitness, float), metrics, np.ones(len(fitness), bool)))


def same_genes(first, second):
    return all(np.array_equal(ours, theirs) for ours, theirs in zip(first, second, strict=True))


def skip_without_box2d():
    """It has no wheel for the newest Python. `make test` installs it, or fails."""
    pytest.importorskip("Box2D")


def limited(kind, limit):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (limit, limit))}


def resumes_exactly(config):
    whole = neuroevo.run(config | {"checkpoints": {"keep_every": 5}}, out="whole", workers=2)
    assert promised(neuroevo.resume("whole", from_generation=5, out="branch", workers=1).folder) == promised("whole")
    return whole


def statistic(run, name):
    return [row["value"] for row in RunFolder(run.folder).statistics.read() if row["name"] == name]
