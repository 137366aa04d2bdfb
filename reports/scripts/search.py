"""neat-cma beside searches over fixed networks under equal budgets, and what each of its parts is worth."""

import json
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from neuroevo.reporting.sweep import Sweep
from neuroevo.reporting.tables import number
from neuroevo.storage.saved_controller import read_controller
from neuroevo.studies import statistics
from neuroevo.studies.trial import TrialStore
from reports.scripts.pages import headlines, markdown, publish, spread
from reports.scripts.runs import middle_champion, seeds_of


class Task(NamedTuple):
    entry: dict[str, Any]
    budget: int
    layers: list[int]
    """The rivals' hidden layers: of none, 4 nodes and 16, those with which `cmaes` had the best median."""


TASKS = {
    "gunner": Task({"params": {"inputs": "world"}, "test_episodes": 2000}, 2_000_000, [16]),
    "swing-up": Task({"test_episodes": 10_000}, 500_000, [16]),
    "intercept": Task({"test_episodes": 10_000}, 5_000_000, []),
    "pong": Task({"test_episodes": 4000}, 1_500_000, [16]),
    "patrol": Task({"test_episodes": 2000}, 400_000, [4]),
}
RIVALS = {"cmaes": {"use": "cmaes", "population": 32, "spread": 0.2}, "pgpe": {"use": "pgpe"}}
SEEDS = {"neat-cma": 10, "cmaes": 3, "pgpe": 3}
CHAMPIONS = ("pong", "intercept")
PARTS = {
    "hidden nodes": {"grow": 0},
    "decay": {"decay": 0},
    "least steps": {"least_step": 0.001},
    "mirrored steps": {"mirrored": False},
    "pruning": {"prune": 0},
}
ABLATION_BUDGETS = {"gunner": 1_000_000, "pong": 300_000, "patrol": 40_000}
ABLATION_SEEDS = 3
SEEDS_WITHOUT_BOLDNESS = 5
LONG_SEEDS = 3
LAST_SPEED = 0.03
"""A tenth of the top speed that `pgpe` has by default."""


def _config(task: str, algorithm: Any, budget: int) -> dict[str, Any]:
    entry = TASKS[task].entry | {"episodes": "auto"}
    return {"scenarios": {task: entry}, "algorithm": algorithm, "budget": budget, "precision": "single"}


def trained(task: str, method: str) -> Sweep:
    algorithm = RIVALS[method] | {"layers": TASKS[task].layers} if method in RIVALS else method
    return seeds_of("search", f"{task}-{method}", _config(task, algorithm, TASKS[task].budget), SEEDS[method])


def _weights(sweep: Sweep) -> float:
    networks = [read_controller(Path(row.controller)).network for row in sweep.rows]
    return median(
        sum(link.enabled for link in one.links) + sum(node.bias != 0 for node in one.nodes) for one in networks
    )


def _scores(sweep: Sweep) -> np.ndarray:
    trials = (TrialStore(sweep.folder).read(Path(row.controller).stem) for row in sweep.rows)
    return np.array([trial.test[sweep.arms[0].metric] for trial in trials])


def _verdicts(task: str, sweeps: dict[str, Sweep]) -> list[str]:
    """How each method does against the first, for which the text is empty."""
    ours, *rivals = statistics.resample(list(map(_scores, sweeps.values())), task, list(sweeps))
    sign = -1 if task == "patrol" else 1
    words = {1: "worse", 0: "cannot tell", -1: "better"}
    return ["", *(words[sign * outcome] for outcome in statistics.winners(ours, rivals))]


def _ship_in_double_precision(champion: Path, name: str) -> None:
    """The manual's examples use these champions, and show the default precision."""
    saved = json.loads(champion.read_text("utf-8"))
    del saved["network"]["precision"]
    Path(f"populations/{name}.json").write_text(json.dumps(saved, indent=1) + "\n", "utf-8")


def _comparison() -> None:
    medians = []
    details = []
    for name, task in TASKS.items():
        sweeps = {method: trained(name, method) for method in SEEDS}
        metric = sweeps["neat-cma"].arms[0].metric
        cells = (f"{number(median(headlines(one.rows)))} ({len(one.rows)})" for one in sweeps.values())
        medians.append([f"{name}: `{metric}`", f"{task.budget:,}", *cells])
        for (method, one), verdict in zip(sweeps.items(), _verdicts(name, sweeps), strict=True):
            details.append([name, f"`{method}`", spread(headlines(one.rows)), verdict, f"{_weights(one):.0f}"])
        if name in CHAMPIONS:
            _ship_in_double_precision(middle_champion(sweeps["neat-cma"]), name)
    publish("search", "medians", markdown(("task", "episodes", *SEEDS), medians))
    publish("search", "details", markdown(("task", "method", "median (range)", "against neat-cma", "weights"), details))


def slowing_down(task: str) -> Sweep:
    algorithm = RIVALS["pgpe"] | {"layers": TASKS[task].layers, "last_speed": LAST_SPEED}
    return seeds_of("search", f"{task}-slowing-pgpe", _config(task, algorithm, TASKS[task].budget), SEEDS["pgpe"])


def _slowing() -> None:
    rows = [[task, spread(headlines(slowing_down(task).rows))] for task in TASKS]
    publish("search", "slowing", markdown(("task", f"`pgpe` with `last_speed: {LAST_SPEED}`: median (range)"), rows))


def ablated(task: str, part: str) -> Sweep:
    config = _config(task, {"use": "neat-cma", **PARTS.get(part, {})}, ABLATION_BUDGETS[task])
    return seeds_of("search", f"{task}-without-{part.replace(' ', '-')}", config, ABLATION_SEEDS)


def _ablation() -> None:
    rows = []
    for part in ("nothing", *PARTS):
        sweeps = [ablated(task, part) for task in ABLATION_BUDGETS]
        rows.append([part, *(f"{spread(headlines(one.rows))}; {_weights(one):.0f}" for one in sweeps)])
    header = [f"{task}, {budget:,} episodes" for task, budget in ABLATION_BUDGETS.items()]
    publish("search", "ablation", markdown(("without", *header), rows))


def without_boldness() -> Sweep:
    config = _config("pong", {"use": "neat-cma", "bold": False}, TASKS["pong"].budget)
    return seeds_of("search", "pong-without-boldness", config, SEEDS_WITHOUT_BOLDNESS)


def _boldness() -> None:
    """It has a table of its own, since the ablation's budgets are too small to make the search bold."""
    sweeps = {"the defaults": trained("pong", "neat-cma"), "`bold: false`": without_boldness()}
    rows = [[name, spread(headlines(one.rows)), len(one.rows)] for name, one in sweeps.items()]
    publish("search", "boldness", markdown(("neat-cma with", "points won: median (range)", "seeds"), rows))


def long_without_boldness() -> Sweep:
    settings = {"algorithm.bold": False, "comparators": []}
    return seeds_of("search", "pong-long-without-boldness", "pong-long", LONG_SEEDS, settings)


def _long_boldness() -> None:
    row = ["300 seconds", spread(headlines(long_without_boldness().rows))]
    publish("search", "long-boldness", markdown(("`bold: false` gets", "points won: median (range)"), [row]))


def make() -> None:
    _comparison()
    _slowing()
    _ablation()
    _boldness()
    _long_boldness()
