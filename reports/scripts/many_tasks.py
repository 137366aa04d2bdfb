"""Five methods over nine tasks, and the simpler methods that copy a script on five of them."""

from typing import Any

import neuroevo
from neuroevo.config.raw_config import read_config
from neuroevo.reporting.comparison import Comparison
from neuroevo.reporting.overall_tables import headline_table
from neuroevo.reporting.tables import number
from reports.scripts.pages import REPORTS, markdown, publish

NAME = "many-tasks"
IMITATORS = {
    "pong": {"backprop": {"layers": [16]}, "lookup": {"size": 16384, "rounds": 2}},
    "herding": {"backprop": {"episodes": 64, "layers": [16]}, "lookup": {"episodes": 64, "size": 1024, "rounds": 2}},
    "intercept": {"backprop": {"layers": [4], "rounds": 2}, "lookup": {"size": 1024}},
    "gunner": {"backprop": {"layers": [16], "rounds": 2}, "lookup": {"size": 16384, "rounds": 2}},
    "patrol": {
        "backprop": {"episodes": 128, "layers": [16], "rounds": 2},
        "lookup": {"episodes": 128, "size": 16384, "rounds": 2},
    },
}


def _against_simpler_methods(config: dict[str, Any]) -> Comparison:
    """It shares the folder of the main comparison, so `neat-cma` is evolved once for both."""
    scenarios = {}
    for game, entry in config["scenarios"].items():
        if game in IMITATORS:
            scenarios[game] = entry | {"comparators": IMITATORS[game]}
    changes = {"scenarios": scenarios, "comparators": ["scripted", "constant", "lookup", "backprop"]}
    return neuroevo.compare(config | changes, out=REPORTS / NAME)


def _by_task(comparison: Comparison) -> str:
    """Returns each method's mean on each task. A rival's is marked if it is surely better or worse than the first's."""
    methods = list(dict.fromkeys(result.method for result in comparison.results))
    cells: dict[str, dict[str, str]] = {}
    for result in comparison.results:
        mark = {result.method: " ▲", methods[0]: " ▼"}.get(result.winner, "")
        cells.setdefault(f"{result.scenario}: `{result.metric}`", {})[result.method] = number(result.score.mean) + mark
    rows = [[task, *(by_method.get(method, "") for method in methods)] for task, by_method in cells.items()]
    return markdown(["task", *methods], rows)


def make(config: dict[str, Any] | None = None) -> None:
    config = config or read_config(NAME).data
    # The main comparison comes last, so that the folder keeps its files.
    publish(NAME, "simpler", _by_task(_against_simpler_methods(config)))
    comparison = neuroevo.compare(config, out=REPORTS / NAME)
    table = headline_table(comparison.overall, comparison.subject)
    parts = [
        "![The results over all tasks](figures/overall/all.png)",
        comparison.overall_verdict(),
        markdown(table.header, table.rows),
        table.note,
        "[results.tex](results.tex) has the tables, and [figures/overall](figures/overall) the figures as PDF. "
        "The command writes each task's curves too, and a page with networks and replays.",
    ]
    publish(NAME, "overall", "\n\n".join(parts))
    publish(NAME, "tasks", _by_task(comparison))
