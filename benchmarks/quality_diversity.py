"""`cma-mae` beside pyribs on sphere and arm (Fontaine and Nikolaidis 2023).

python -m benchmarks.quality_diversity [--evaluations N] [--seeds N] [--searches NAME...]
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import neuroevo
from benchmarks.common import print_table
from neuroevo.numerics.arrays import Floats

DIMENSIONS = 100
SIDE = 100
EMITTERS = 15
SAMPLES = 36
PAPERS_EVALUATIONS = 5_400_000
SEEDS = 3


def sphere(x: Floats) -> tuple[Floats, Floats]:
    fitness = 100 * (1 - np.mean((x - 2.048) ** 2, axis=1) / 7.168**2)
    clipped = np.divide(5.12, x, out=x.copy(), where=np.abs(x) > 5.12)
    return fitness, clipped.reshape(len(x), 2, -1).sum(axis=2)


def arm(x: Floats) -> tuple[Floats, Floats]:
    angles = np.cumsum(x, axis=1)
    tip = np.column_stack([np.cos(angles).sum(axis=1), np.sin(angles).sum(axis=1)])
    return 100 * (1 - np.var(x, axis=1)), tip


class Problem(NamedTuple):
    score: Callable[[Floats], tuple[Floats, Floats]]
    """From solutions to their fitness and their behaviours."""
    reach: float
    """Each behaviour lies within plus and minus this."""
    spread: float
    """The paper's first step size."""


PROBLEMS = {"sphere": Problem(sphere, 256, 0.5), "arm": Problem(arm, 100, 0.2)}


class Outcome(NamedTuple):
    fitness: Floats
    """Of each member of the archive."""
    seconds: float
    """Processor time from the first generation to the last, with the scoring."""

    @property
    def qd_score(self) -> float:
        return float(np.maximum(self.fitness, 0).sum() / SIDE**2)

    @property
    def coverage(self) -> float:
        return len(self.fitness) / SIDE**2


def ours(problem: Problem, generations: int, seed: int) -> Outcome:
    """With every default but the first step size."""
    span = [-problem.reach, problem.reach]
    algorithm = {"use": "cma-mae", "behaviour": {"a": span, "b": span}, "cells": SIDE, "spread": problem.spread}
    search = neuroevo.Search(dimensions=DIMENSIONS, algorithm=algorithm, seed=seed)
    start = time.process_time()
    for _ in range(generations):
        fitness, behaviours = problem.score(search.ask().weights)
        search.tell(fitness, metrics={"a": behaviours[:, 0], "b": behaviours[:, 1]})
    seconds = time.process_time() - start
    return Outcome(search.archive.to_frame()["fitness"].to_numpy(), seconds)


def pyribs(problem: Problem, generations: int, seed: int, strategy: str = "cma_es") -> Outcome:
    """With the paper's settings, which are also those of `cma_mae` in pyribs' examples/sphere.py."""
    from ribs.archives import GridArchive
    from ribs.emitters import EvolutionStrategyEmitter
    from ribs.schedulers import Scheduler

    ranges = [(-problem.reach, problem.reach)] * 2
    grid = partial(GridArchive, solution_dim=DIMENSIONS, dims=(SIDE, SIDE), ranges=ranges, seed=seed)
    annealed = grid(learning_rate=0.01, threshold_min=0)
    result = grid()
    emitter = partial(
        EvolutionStrategyEmitter,
        annealed,
        x0=np.zeros(DIMENSIONS),
        sigma0=problem.spread,
        es=strategy,
        ranker="imp",
        selection_rule="mu",
        restart_rule="basic",
        batch_size=SAMPLES,
    )
    emitters = [emitter(seed=own_seed) for own_seed in np.random.SeedSequence(seed).spawn(EMITTERS)]
    scheduler = Scheduler(annealed, emitters, result_archive=result)
    start = time.process_time()
    for _ in range(generations):
        scheduler.tell(*problem.score(scheduler.ask()))
    seconds = time.process_time() - start
    return Outcome(result.data("objective"), seconds)


SEARCHES: dict[str, Callable[[Problem, int, int], Outcome]] = {
    "pyribs": pyribs,
    "pyribs, diagonal": partial(pyribs, strategy="sep_cma_es"),
    "cma-mae": ours,
}


def _rows(evaluations: int, seeds: int, searches: Sequence[str]) -> Iterator[list[str]]:
    generations = evaluations // (EMITTERS * SAMPLES)
    for name, problem in PROBLEMS.items():
        for search in searches:
            SEARCHES[search](problem, 2, 0)  # pyribs compiles at its first call, which is not to be timed.
        outcomes: dict[str, list[Outcome]] = {search: [] for search in searches}
        # They take turns, so that a busy spell of the machine slows all alike.
        for seed in range(1, seeds + 1):
            for search in searches:
                outcomes[search].append(SEARCHES[search](problem, generations, seed))
        for search, runs in outcomes.items():
            scores = [run.qd_score for run in runs]
            yield [
                f"{name}: {search}",
                f"{np.mean(scores):.2f}",
                ", ".join(f"{score:.2f}" for score in scores),
                f"{np.mean([run.coverage for run in runs]):.1%}",
                f"{np.mean([run.seconds for run in runs]):.1f}",
            ]


def quality_diversity(
    evaluations: int = PAPERS_EVALUATIONS, seeds: int = SEEDS, searches: Sequence[str] = tuple(SEARCHES)
) -> None:
    header = ("task: search", "QD score", "by seed", "coverage", "seconds")
    with threadpool_limits(1):
        print_table(f"Sphere and arm, after {evaluations:,} evaluations", header, _rows(evaluations, seeds, searches))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evaluations", type=int, default=PAPERS_EVALUATIONS)
    parser.add_argument("--seeds", type=int, default=SEEDS)
    parser.add_argument("--searches", nargs="+", choices=SEARCHES, default=tuple(SEARCHES))
    quality_diversity(**vars(parser.parse_args()))
