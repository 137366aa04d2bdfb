"""neat-cma beside NEAT and CMA-ES under equal budgets, and what each of its parts is worth."""

import shutil
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from neuroevo.reporting.sweep import Sweep
from neuroevo.reporting.tables import number
from neuroevo.storage.saved_controller import read_controller
from neuroevo.studies import statistics
from neuroevo.studies.trial import TrialStore
from reports.scripts.pages import headlines, markdown, publish, spread
from reports.scripts.runs import middle_champion, seeds_of

TASKS = {
    "gunner": ({"params": {"inputs": "world"}, "test_episodes": 2000}, 2_000_000),
    "swing-up": ({"test_episodes": 10_000}, 500_000),
    "intercept": ({"test_episodes": 10_000}, 5_000_000),
    "pong": ({"test_episodes": 4000}, 1_500_000),
    "patrol": ({"test_episodes": 2000}, 400_000),
}
CMAES = {"use": "cmaes", "population": 32, "spread": 0.2}
METHODS = {
    "neat-cma": "neat-cma",
    "neat": "neat",
    **{f"cmaes {size}": CMAES | {"layers": [size] * bool(size)} for size in (0, 4, 16)},
}
SEEDS = dict.fromkeys(METHODS, 5) | {"neat-cma": 10}
PARTS = {
    "growth": {"grow": 0},
    "pruning": {"prune": 0},
    "mirrored steps": {"mirrored": False},
    "held steps": {"least_step": 0.001},
    "several starts": {"starts": 1},
}
ABLATED = {"gunner": (2_000_000, 5)}
"""The budget, and the seeds."""


def trained(task: str, method: str) -> Sweep:
    entry, budget = TASKS[task]
    config = {"scenarios": {task: entry | {"episodes": "auto"}}, "algorithm": METHODS[method], "budget": budget}
    return seeds_of("search", f"{task}-{method.replace(' ', '-')}", config, SEEDS[method])


def _weights(sweep: Sweep) -> float:
    networks = [read_controller(Path(row.controller)).network for row in sweep.rows]
    return median(
        sum(link.enabled for link in one.links) + sum(node.bias != 0 for node in one.nodes) for one in networks
    )


def _scores(sweep: Sweep) -> np.ndarray:
    trials = (TrialStore(sweep.folder).read(Path(row.controller).stem) for row in sweep.rows)
    return np.array([trial.test[sweep.arms[0].metric] for trial in trials])


def _comparison() -> None:
    medians, details = [], []
    for task, (_, budget) in TASKS.items():
        sweeps = {method: trained(task, method) for method in METHODS}
        ours, *rivals = statistics.resample(list(map(_scores, sweeps.values())), task, list(sweeps))
        sign, metric = -1 if task == "patrol" else 1, sweeps["neat-cma"].arms[0].metric
        verdicts = [
            "",
            *({1: "worse", 0: "cannot tell", -1: "better"}[sign * one] for one in statistics.winners(ours, rivals)),
        ]
        cells = (f"{number(median(headlines(one.rows)))} ({len(one.rows)})" for one in sweeps.values())
        medians.append([f"{task}: `{metric}`", f"{budget:,}", *cells])
        details += [
            [task, f"`{method}`", spread(headlines(one.rows)), verdict, f"{_weights(one):.0f}"]
            for (method, one), verdict in zip(sweeps.items(), verdicts, strict=True)
        ]
        if task in ("intercept", "pong"):
            shutil.copy(middle_champion(sweeps["neat-cma"]), f"populations/{task}.json")
    names = [method if " " not in method else f"cmaes, {method.split()[1]} hidden" for method in METHODS]
    publish("search", "medians", markdown(("task", "episodes", *names), medians))
    publish("search", "details", markdown(("task", "method", "median (range)", "against neat-cma", "weights"), details))


def ablated(task: str, part: str) -> Sweep:
    algorithm: dict[str, Any] = {"use": "neat-cma", **PARTS.get(part, {})}
    entry = TASKS[task][0] | ({"episodes": 32} if part == "auto episodes" else {})
    budget, seeds = ABLATED[task]
    config = {"scenarios": {task: entry}, "algorithm": algorithm, "budget": budget}
    return seeds_of("search", f"{task}-without-{part.replace(' ', '-')}", config, seeds)


def _ablation() -> None:
    rows = []
    for part in ("nothing", *PARTS, "auto episodes"):
        sweeps = [ablated(task, part) for task in ABLATED]
        rows.append([part, *(cell for one in sweeps for cell in (spread(headlines(one.rows)), f"{_weights(one):.0f}"))])
    header = [cell for task, (budget, _) in ABLATED.items() for cell in (f"{task}, {budget:,} episodes", "weights")]
    publish("search", "ablation", markdown(("without", *header), rows))


def make() -> None:
    _comparison()
    _ablation()
