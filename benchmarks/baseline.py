"""neat-python 2.0.0, used as its docs advise, with the same settings as ours."""

import contextlib
import io
import multiprocessing
import random
import time
from collections.abc import Iterator
from itertools import count
from typing import Any

import neat

from benchmarks.plain_games import GAMES, Metrics
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat_python.neat_config import neat_config

POPULATION, EPISODES = 150, 16
SHAPES = {"pong": (6, 1), "cartpole": (4, 1), "herding": (5, 2), "patrol": (7, 2)}
_steps: Any = None


def config_for(game: str, population: int = POPULATION) -> Any:
    return neat_config(NeatSettings(), *SHAPES[game], population)


def play(genome: Any, config: Any, game: str, seeds: list[float]) -> list[Metrics]:
    network = neat.nn.FeedForwardNetwork.create(genome, config)
    return [GAMES[game](network.activate, seed) for seed in seeds]


def _share_counter(counter: Any) -> None:
    global _steps
    _steps = counter


def _eval_genome(genome: Any, config: Any) -> float:
    game, seeds = config.config_information
    episodes = play(genome, config, game, seeds)
    with _steps.get_lock():
        _steps.value += sum(episode["steps"] for episode in episodes)
    if game == "pong":
        return sum(5 * one["won"] + 0.5 * one["returns"] - 0.5 * one["lost"] for one in episodes) / len(episodes)
    return sum(episode["steps"] for episode in episodes) / len(episodes)


def generations(game: str, seed: int, genomes: list[Any] | None = None) -> Iterator[tuple[float, int, float]]:
    """Evolves on two workers, from any `genomes`. Yields each generation's seconds, live steps and best fitness."""
    config, steps = config_for(game), multiprocessing.Value("q")
    population = neat.Population(config, seed=seed)
    if genomes:
        _adopt(population, config, genomes)
    with neat.ParallelEvaluator(2, _eval_genome, initializer=_share_counter, initargs=(steps,)) as evaluator:
        while True:
            config.config_information = game, [float(random.getrandbits(50)) for _ in range(EPISODES)]
            steps.value, start = 0, time.perf_counter()
            population.best_genome = None
            with contextlib.redirect_stderr(io.StringIO()):  # Its progress bar, if tqdm is installed.
                best = population.run(evaluator.evaluate, 1)
            yield time.perf_counter() - start, steps.value, best.fitness


def _adopt(population: Any, config: Any, genomes: list[Any]) -> None:
    population.population = {genome.key: genome for genome in genomes}
    population.reproduction.genome_indexer = count(max(population.population) + 1)
    innovations = [link.innovation for genome in genomes for link in genome.connections.values()]
    population.reproduction.innovation_tracker.global_counter = max(innovations)
    config.genome_config.node_indexer = count(max(key for genome in genomes for key in genome.nodes) + 1)
    population.species = neat.DefaultSpeciesSet(config.species_set_config, population.reporters)
    population.species.speciate(config, population.population, 0)
