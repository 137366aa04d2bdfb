"""Tasks with published counts of evaluations: XOR, double-pole and the hard maze."""

from statistics import fmean, stdev
from typing import Any

import numpy as np

from neuroevo.config.experiment import prepare
from neuroevo.config.limits import episodes_each
from neuroevo.config.raw_config import read_config
from neuroevo.engine.episodes import Request
from neuroevo.networks.layered import layered, parameter_count
from neuroevo.numerics.seeds import Split
from neuroevo.reporting.sweep import Sweep
from neuroevo.scenarios.registry import load_scenario
from neuroevo.storage.run_folder import RunFolder
from reports.scripts.pages import markdown, publish, spread
from reports.scripts.runs import run_folders, seeds_of

POLES = {"scenarios.double-pole.params.start_angle": 4.0107}
GRID = {"use": "map-elites", "behaviour": {"x": [0, 200], "y": [0, 200]}, "cells": 32}
ROWS: dict[str, tuple[str, str, int, dict[str, Any], str]] = {
    "xor-neat": ("xor: `neat`", "xor", 100, {}, "4,755"),
    "xor-python": ("xor: `neat-python`", "xor", 100, {"algorithm": "neat-python"}, ""),
    "poles-neat": ("double-pole: `neat`", "double-pole", 50, POLES | {"algorithm": "neat"}, "3,600"),
    "poles-python": ("double-pole: `neat-python`", "double-pole", 50, POLES | {"algorithm": "neat-python"}, ""),
    "poles-defaults": (
        "double-pole: `neat-cma`, defaults",
        "double-pole",
        30,
        POLES | {"algorithm": "neat-cma"},
        "",
    ),
    "poles-cma": ("double-pole: shipped config", "double-pole", 100, POLES, "683"),
    "damping": ("damping: shipped config", "double-pole-damping", 100, {}, "3,043"),
    "novelty": ("hard maze: `novelty`", "maze", 40, {}, "29,531"),
    "map-elites": ("hard maze: `map-elites`", "maze", 40, {"algorithm": GRID}, ""),
    "maze-neat": ("hard maze: `neat`", "maze", 10, {"algorithm": "neat"}, "never"),
}
"""By name: the row's title, the config, the seeds, settings, and the published mean."""
COVERAGE_BUDGET, COVERAGE_SEEDS = 100_000, 3


def trained(name: str) -> Sweep:
    _, config, seeds, settings, _ = ROWS[name]
    return seeds_of("results", name, config, seeds, settings)


def evaluations(folder: RunFolder) -> int:
    """Every genome that a run trained and, where the search has a distribution, each mean of it that was validated.

    Validating a genome that has been trained only tests whether it solves the task, which the sources leave out.
    """
    experiment = prepare(read_config(folder.config))
    (spec,) = experiment.populations
    checkpoint = folder.newest_checkpoint()
    assert checkpoint
    trained_genomes = int(checkpoint["populations"][spec.name]["trained"])
    if not spec.algorithm.traits.has_favourite:
        return trained_genomes

    # Each validation plays `candidates` networks, of which the mean is one.
    validation_episodes = int(folder.history.read()[-1]["episodes"]) - trained_genomes * episodes_each(
        spec, Split.TRAIN
    )
    means, rest = divmod(validation_episodes, experiment.config.candidates * episodes_each(spec, Split.VALIDATION))
    assert not rest, f"{folder.path} has played episodes that this count does not explain"
    return trained_genomes + means


def _row(name: str) -> list[str]:
    title, _, seeds, _, published = ROWS[name]
    sweep = trained(name)
    (arm,) = sweep.arms
    counts = [evaluations(folder) for folder in run_folders(sweep)]
    return [
        title,
        f"{arm.successes} of {seeds}",
        f"{fmean(counts):,.0f} ± {stdev(counts) / seeds**0.5:,.0f}",
        published,
    ]


def pyribs_cells(seed: int, hidden: tuple[int, ...], sigma: float) -> int:
    from ribs.archives import GridArchive
    from ribs.emitters import GaussianEmitter
    from ribs.schedulers import Scheduler

    maze, sizes = load_scenario("maze", {}, "maze"), (10, *hidden, 2)
    archive = GridArchive(solution_dim=parameter_count(sizes), dims=(32, 32), ranges=[(0, 200)] * 2, seed=seed)
    emitter = GaussianEmitter(archive, sigma=sigma, x0=np.zeros(parameter_count(sizes)), batch_size=150, seed=seed)
    scheduler = Scheduler(archive, [emitter])
    for _ in range(COVERAGE_BUDGET // 150):
        _, distance, x, y = Request(maze, layered(sizes, scheduler.ask()), np.zeros(1))()[:, 0, :4].T
        scheduler.tell(-distance, np.column_stack([x, y]))
    return len(archive)


def coverage() -> None:
    """pyribs gets the best of a grid of its settings, chosen on another seed."""
    best = max(
        ((hidden, sigma) for hidden in ((), (8,)) for sigma in (0.1, 0.3, 1)), key=lambda one: pyribs_cells(100, *one)
    )
    folders = run_folders(seeds_of("results", "coverage", "maze-map-elites", COVERAGE_SEEDS))
    ours = [
        1024 * next(row["value"] for row in one.statistics.read()[::-1] if row["name"] == "coverage") for one in folders
    ]
    theirs = [pyribs_cells(seed, *best) for seed in range(1, COVERAGE_SEEDS + 1)]
    rows = [
        ["`map-elites`", spread(ours)],
        [f"pyribs, with hidden layers {list(best[0])} and steps of {best[1]}", spread(theirs)],
    ]
    publish("results", "coverage", markdown(("method", "cells filled: median (range)"), rows))


def make() -> None:
    publish(
        "results", "published", markdown(("task", "solved", "mean evaluations ± s.e.", "published"), map(_row, ROWS))
    )
    coverage()
