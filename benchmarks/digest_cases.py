"""Prints, as JSON, a digest of the results of each of a matrix of small runs.

It uses only the public interface, so `benchmarks.digests` can run it against any release from the second on.
"""

import hashlib
import json
import logging
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import neat
import numpy as np

import neuroevo
import neuroevo.api.running

ROOT = Path(__file__).parents[1]
FEW = {"episodes": 4, "validation_episodes": 16, "test_episodes": 8}
XOR_ROWS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
XOR_ANSWERS = np.array([0, 1, 1, 0])

ALGORITHMS: dict[str, Any] = {
    "neat": "neat",
    "neat-python": "neat-python",
    "neat-cma": "neat-cma",
    "novelty": {"use": "novelty", "behaviour": ["fitness", "links"]},
    "map-elites": {"use": "map-elites", "behaviour": {"links": [0, 30], "nodes": [0, 10]}, "cells": 5},
    "nsga2": "nsga2",
    "cmaes": {"use": "cmaes", "layers": [3], "population": 8},
    "mutation": {"use": "mutation", "layers": [3]},
    "random": "random",
}
STAGES = [
    {"params": {"max_wind": 2}, "until": {"generation": 3}},
    {"params": {"max_wind": 4}, "until": {"hit": 0.05}},
    {"params": {"max_wind": 12}},
]
FEATURES: dict[str, dict[str, Any]] = {
    "plain": {"scenarios": {"intercept": FEW, "cartpole": FEW}},
    "recurrent": {"neat": {"feed_forward": False}},
    "ctrnn": {"neat": {"time_step": 0.1}},
    "single": {"precision": "single"},
    "normalise": {"scenarios": {"cartpole": FEW | {"normalise": True}}},
    "auto": {"scenarios": {"intercept": FEW | {"episodes": "auto", "validation_episodes": 200}}},
    "stages": {"scenarios": {"intercept": FEW | {"stages": STAGES}}},
    "self-play": {"scenarios": {"pong-duel": FEW | {"opponent": "self"}}, "generations": 6},
    "generalist": {"scenarios": {"intercept": FEW, "pong": FEW}, "mode": "generalist"},
    "hyperneat": {"encoding": "hyperneat"},
    "budget": {"budget": 1500, "generations": 1000},
    "target": {"scenarios": {"cartpole": FEW}, "target": {"steps": 100}},
    "table": {"scenarios": {"dataset": {"params": {"file": str(ROOT / "configs/wine.csv"), "predict": "cultivar"}}}},
    "gymnasium": {"scenarios": {"gym": FEW | {"use": "gym:CartPole-v1", "episodes": 1}}, "generations": 4},
}


def config_of(algorithm: str, feature: str) -> dict[str, Any]:
    common = {
        "algorithm": ALGORITHMS[algorithm],
        "scenarios": {"intercept": FEW},
        "generations": 14,
        "population": 16,
        "page": False,
        "engine": {"backend": "threads", "workers": 1},
    }
    return common | FEATURES[feature]


def digest_of_run(folder: Path) -> str:
    files = [folder / "history.csv", *sorted(folder.glob("champions/*.json"))]
    content = b"".join(file.read_bytes() for file in files)
    return hashlib.sha256(content).hexdigest()[:12]


def digest_of_values(values: Any) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:12]


def run(algorithm: str, feature: str, out: Path) -> str:
    return digest_of_run(neuroevo.run(config_of(algorithm, feature), out=out).folder)


def warm_start(algorithm: str, out: Path) -> str:
    config = config_of(algorithm, "plain")
    source = neuroevo.run(config, out=out / "source").folder
    return digest_of_run(neuroevo.run(config | {"warm_start": str(source)}, out=out / "warm", seed=2).folder)


def search(algorithm: str, out: Path) -> str:
    searching = neuroevo.Search(2, 1, ALGORITHMS[algorithm], population=16)
    for _ in range(12):
        outputs = searching.ask().activate(XOR_ROWS)[:, :, 0]
        searching.tell(-np.square(outputs - XOR_ANSWERS).sum(axis=1))
    return digest_of_values(searching.save_best(out / "best.json").read_bytes())


def xor(genome: Any, config: Any) -> float:
    network = neat.nn.FeedForwardNetwork.create(genome, config)
    outputs = [network.activate(row)[0] for row in XOR_ROWS.tolist()]
    return -float(np.square(outputs - XOR_ANSWERS).sum())


def xor_generation(genomes: Any, config: Any) -> None:
    for _, genome in genomes:
        genome.fitness = xor(genome, config)


def function(algorithm: str, argument: str, out: Path) -> str:
    scenarios = {"eval-genome": {"params": {"num_inputs": 2, "num_outputs": 1}}}
    functions = {"eval_genome": xor, "eval_genomes": xor_generation}
    config = config_of(algorithm, "plain") | {"scenarios": scenarios}
    return digest_of_run(neuroevo.run(config, out=out, **{argument: functions[argument]}).folder)


def population(out: Path) -> str:
    types = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
    config = neat.Config(*types, str(ROOT / "examples/neat.ini"))
    neuroevo.Population(config, seed=1, out=out).run(xor_generation, 8)
    return digest_of_run(out)


def rival(name: str, feature: str, out: Path) -> str:
    config = config_of("neat", feature) | {"comparators": [name], "seeds": 1}
    neuroevo.compare(config, out=out)
    results = [json.loads(file.read_bytes())["trial"] for file in sorted(out.glob(f"trials/*-{name}-*.result.json"))]
    assert results
    return digest_of_values([(trial["test"], trial["episodes"], trial["curve"]) for trial in results])


def cases() -> dict[str, Callable[[Path], str]]:
    found: dict[str, Callable[[Path], str]] = {"Population": population}
    for algorithm in ALGORITHMS:
        for feature in FEATURES:
            found[f"{algorithm} {feature}"] = partial(run, algorithm, feature)
        found[f"{algorithm} warm-start"] = partial(warm_start, algorithm)
        found[f"{algorithm} Search"] = partial(search, algorithm)
        for argument in ("eval_genome", "eval_genomes"):
            found[f"{algorithm} {argument}"] = partial(function, algorithm, argument)
    for name in ("cmaes", "mutation", "neat-cma", "lookup", "backprop"):
        for feature in ("budget", "stages", "hyperneat"):
            found[f"rival-{name} {feature}"] = partial(rival, name, feature)
    return found


def main(words: list[str]) -> None:
    """Runs the cases whose names hold any of the words, or else all of them."""
    logging.disable(logging.WARNING)
    # Drawing a plot would take longer than any of these runs does.
    neuroevo.api.running.plot = lambda runs, out: Path(runs)
    digests = {}
    for number, (name, case) in enumerate(cases().items()):
        if words and not any(word in name for word in words):
            continue
        try:
            digests[name] = case(Path(f"case-{number}"))
        except neuroevo.InputError:
            digests[name] = "refused"
    print(json.dumps(digests))


if __name__ == "__main__":
    main(sys.argv[1:])
