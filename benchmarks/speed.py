"""Speed beside neat-python: evaluation, whole generations, time to a target and speciation."""

import operator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import islice
from statistics import median

import neat
import numpy as np

from benchmarks import baseline
from benchmarks.baseline import EPISODES, POPULATION, SHAPES
from benchmarks.common import REPEATS, evolve, evolved, genomes_at, print_table, timed
from neuroevo.algorithms.contract import Scores, Setup
from neuroevo.algorithms.neat.algorithm import Neat
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat.species import SpeciesSet
from neuroevo.algorithms.neat_python.conversion import to_genomes
from neuroevo.engine.engine import Engine
from neuroevo.engine.episodes import Request
from neuroevo.engine.settings import EngineSettings
from neuroevo.networks.genes import Genes
from neuroevo.networks.network import Networks
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.seeds import Split, episode_seeds
from neuroevo.scenarios.registry import load_scenario

SAMPLES = {"pong": (5, 16), "cartpole": (1, 16), "herding": (15, 1), "patrol": (15, 4)}
"""Both sides play every nth genome. neat-python plays this many of the episodes, or it would take hours."""
PHASES = ("evaluate", "validate", "breed", "speciate", "checkpoint")
FIRST, LAST = 20, 59


def _request(game: str, genes: Genes) -> Request:
    networks, seeds = Networks(genes, Wiring.direct(*SHAPES[game])), episode_seeds(Split.TRAIN, game, EPISODES)
    return Request(load_scenario(game, {}, game), networks, seeds, range(genes.size))


def _our_rate(engine: Engine, request: Request) -> float:
    seconds, (outcome,) = timed(partial(engine.evaluate, [request]))
    return outcome.steps / seconds


def _evaluation_row(game: str) -> list[str]:
    stride, episodes = SAMPLES[game]
    genes = evolved(game).take(range(0, POPULATION, stride))
    request, genomes, config = _request(game, genes), to_genomes(genes, range(genes.size)), baseline.config_for(game)
    seeds, ours, theirs = request.seeds[:episodes].tolist(), [], []
    with Engine(EngineSettings(workers=1)) as engine:
        engine.evaluate([request])
        for _ in range(REPEATS):
            ours += [_our_rate(engine, request) for _ in range(3)]
            seconds, played = timed(lambda: [baseline.play(genome, config, game, seeds) for genome in genomes])
            theirs.append(sum(episode["steps"] for one in played for episode in one) / seconds)
    size = f"{len(genes.nodes) / genes.size:.1f} / {genes.links['enabled'].sum() / genes.size:.1f}"
    return [game, size, f"{median(theirs):,.0f}", f"{median(ours):,.0f}", f"{median(ours) / median(theirs):.0f}x"]


def evaluation() -> None:
    header = ("game", "nodes / links", "neat-python", "neuroevo", "ratio")
    print_table("Evaluation on one core, in live steps per second", header, map(_evaluation_row, SAMPLES))


def generations() -> None:
    rates, splits = [], []
    for game in ("pong", "cartpole"):
        ours, theirs, timings = [], [], []
        for seed in range(1, REPEATS + 1):
            folder = evolve(game, seed=seed, generations=LAST + 1, checkpoints={"keep_every": FIRST})
            history, timing = folder.history.read(), folder.timing.read()[FIRST:]
            ours.append((history[LAST]["steps"] - history[FIRST - 1]["steps"]) / sum(row["seconds"] for row in timing))
            timings += timing
            # neat-python goes on from our generation 20, which spares it minutes of getting there.
            with closing(baseline.generations(game, seed, to_genomes(*genomes_at(folder, game, FIRST)))) as run:
                seconds, steps, _ = np.sum(list(islice(run, 2)), axis=0)
            theirs.append(steps / seconds)
        rates.append([game, f"{median(theirs):,.0f}", f"{median(ours):,.0f}", f"{median(ours) / median(theirs):.0f}x"])
        splits.append([game, *(f"{1000 * median(row[key] for row in timings):.1f}" for key in (*PHASES, "seconds"))])
    print_table(
        "Whole generations on two cores, in live steps per second", ("game", "neat-python", "neuroevo", "ratio"), rates
    )
    print_table("Milliseconds per generation", ("game", *PHASES, "all"), splits)


def _baseline_seconds_to(game: str, target: float, seed: int) -> float:
    total = 0.0
    with closing(baseline.generations(game, seed)) as run:
        for seconds, _, best in run:
            total += seconds
            if best >= target:
                break
    return total


def _our_seconds_to(game: str, target: float, seed: int) -> float:
    folder = evolve(
        game, lambda generation: bool(generation.fitness[game].max() >= target), seed=seed, generations=10_000
    )
    return float(sum(row["seconds"] for row in folder.timing.read()))


def target() -> None:
    rows = []
    for game, fitness in (("pong", 12), ("cartpole", 500)):
        theirs, ours = (
            median(measure(game, fitness, seed) for seed in range(1, REPEATS + 1))
            for measure in (_baseline_seconds_to, _our_seconds_to)
        )
        rows.append([game, fitness, f"{theirs:.2f}", f"{ours:.3f}", f"{theirs / ours:.0f}x"])
    print_table(
        "Seconds until a genome's training fitness reaches a target",
        ("game", "target", "neat-python", "neuroevo", "ratio"),
        rows,
    )


def workers() -> None:
    """The ceiling is what this machine gives two threads that share nothing: each plays the whole request."""
    request, rates = _request("herding", evolved("herding")), []
    with (
        Engine(EngineSettings(workers=1)) as one,
        Engine(EngineSettings(workers=2)) as two,
        ThreadPoolExecutor(2) as pool,
    ):
        steps = two.evaluate([request])[0].steps
        for _ in range(2 * REPEATS - 1):
            apart = timed(lambda: list(pool.map(operator.call, [request, request])))[0]
            rates.append((_our_rate(one, request), _our_rate(two, request), 2 * steps / apart))
    single, double, ceiling = np.median(rates, axis=0)
    row = ["herding", f"{single:,.0f}", f"{double:,.0f}", f"{double / single:.2f}x", f"{ceiling / single:.2f}x"]
    header = ("game", "one", "two", "ratio", "two independent threads")
    print_table("Evaluation on one and two workers, in live steps per second", header, [row])


def speciation() -> None:
    """Both sort the same generation from the same representatives, at the same threshold."""
    evolution = Neat(Neat.Params(), Setup("pong", *SHAPES["pong"], 1000, 1, NeatSettings(target_species=30)))
    evolution.start()
    while evolution.number < 30 or len(evolution.species.species) != 30:
        evolution.tell(Scores(evolution.rng.random(evolution.ask().size), {}, np.ones(1000, bool)))
    genes, config = evolution.generation.genes, baseline.config_for("pong", 1000)
    genomes = dict(enumerate(to_genomes(genes, range(genes.size))))
    threshold = config.species_set_config.compatibility_threshold = 1e9
    ours, theirs = [], []
    for _ in range(REPEATS * 2 - 1):
        our_set = SpeciesSet(NeatSettings(target_species=None, compatibility_threshold=threshold))
        our_set.species = evolution.species.species
        their_set = neat.DefaultSpeciesSet(config.species_set_config, neat.reporting.ReporterSet())
        for species in our_set.species:
            their_set.species[species.key] = neat.species.Species(species.key, 0)
            (their_set.species[species.key].representative,) = to_genomes(
                genes.take([species.representative]), [-species.key]
            )
        ours.append(timed(partial(our_set.speciate, genes, genes, 1))[0])
        theirs.append(timed(partial(their_set.speciate, config, genomes, 1))[0])
    row = [
        f"{genes.size:,} genomes, {len(our_set.species)} species",
        f"{1000 * median(theirs):.0f}",
        f"{1000 * median(ours):.1f}",
        f"{median(theirs) / median(ours):.0f}x",
    ]
    print_table("Speciation, in milliseconds", ("population", "neat-python", "neuroevo", "ratio"), [row])
