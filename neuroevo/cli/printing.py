"""Results on stdout."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table

from neuroevo.reporting.tables import TextTable, number, with_interval

if TYPE_CHECKING:
    from pathlib import Path

    from neuroevo import RunResult
    from neuroevo.api.comparing import Sweep
    from neuroevo.api.games import ScenarioInfo
    from neuroevo.reporting.comparison import Comparison
    from neuroevo.training.best import RankedGenome
    from neuroevo.training.scoring import Evaluation

STOPS = {
    "generations": "",
    "budget": ", with the budget spent",
    "target": ", on reaching the target",
    "time_limit": ", at the time limit",
    "callback": "",
}


def print_table(table: TextTable) -> None:
    """Without markup, since cells hold users' names. A pipe gets whole lines."""
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 250)
    roomy = console.width >= 100 or len(table.header) < 5
    shown = Table(
        title=table.title,
        title_justify="left",
        title_style="bold",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        padding=(0, int(roomy)),
        min_width=len(table.title),
    )
    for heading in table.header:
        shown.add_column(heading, overflow="fold")
    for row in table.rows:
        shown.add_row(*row)
    with console.capture() as capture:
        console.print(shown)
    print(*map(str.rstrip, capture.get().splitlines()), "", sep="\n")


def _name(evaluation: Evaluation) -> str:
    remarks = ["privileged"] * evaluation.privileged
    remarks += [f"overflowed in {evaluation.overflowed} episodes"] if evaluation.overflowed else []
    return evaluation.controller + "".join(f" ({remark})" for remark in remarks)


def print_run(result: RunResult) -> None:
    rows = [
        (
            label if index == 0 else "",
            _name(one),
            next(iter(one.metrics)),
            with_interval(next(iter(one.metrics.values()))),
            f"{one.episodes:,}",
        )
        for label, evaluations in result.scores.items()
        for index, one in enumerate(evaluations)
    ]
    title = f"After {result.generations} generations{STOPS[result.stopped_by]}"
    print_table(TextTable(title, ("scenario", "controller", "metric", "mean [95%]", "test episodes"), rows))
    print(f"Run:  {result.folder}\nPlot: {result.plot}")


def print_best(ranked: Sequence[RankedGenome], files: Sequence[Path]) -> None:
    rows = [
        tuple(map(str, (one.rank, number(one.validation), one.generation, one.key, one.nodes, one.links)))
        for one in ranked
    ]
    print_table(
        TextTable("The best on validation", ("rank", "fitness", "generation", "genome", "nodes", "links"), rows)
    )
    for file in files:
        print(file)


def print_evaluation(evaluation: Evaluation, as_json: bool) -> None:
    if as_json:
        metrics = {name: interval.data() for name, interval in evaluation.metrics.items()}
        print(json.dumps({"scenario": evaluation.scenario, "episodes": evaluation.episodes, "metrics": metrics}))
        return
    title = f"{_name(evaluation)} on {evaluation.scenario}, {evaluation.episodes:,} test episodes"
    print_table(
        TextTable(
            title,
            ("metric", "mean [95%]"),
            [(name, with_interval(one)) for name, one in evaluation.metrics.items()],
        )
    )


def print_scenarios(scenarios: Sequence[ScenarioInfo], in_detail: bool) -> None:
    rows = [
        (
            one.name,
            one.summary,
            f"{one.metrics[0]} ({'higher' if one.higher_is_better else 'lower'})",
            ", ".join(one.scripted),
        )
        for one in scenarios
    ]
    print_table(TextTable("Scenarios", ("name", "game", "headline metric", "scripted controllers"), rows))
    if not in_detail:
        print("`neuroevo scenarios NAME` shows one's parameters.")
        return
    (one,) = scenarios
    print(
        f"Version: {one.id}",
        *(f"{key.title()}: {', '.join(getattr(one, key))}" for key in ("observations", "actions", "metrics")),
        "",
        sep="\n",
    )
    if one.params:
        params = [(key, json.dumps(default), meaning) for key, (default, meaning) in one.params.items()]
        print_table(TextTable("Parameters", ("name", "default", "meaning"), params))


def print_comparison(comparison: Comparison) -> None:
    """Remarks go under their table, which would not fit a terminal with them."""
    for table in comparison.tables():
        if table.title not in comparison.untaught:
            print_table(table)
            continue
        print_table(TextTable(table.title, table.header[:-1], [row[:-1] for row in table.rows]))
        print(
            *(f"  {row[0]}: {row[-1]}" for row in table.rows if row[-1]), comparison.verdict(table.title), "", sep="\n"
        )
    print(f"Report: {comparison.folder / 'report.html'}")


def print_sweep(sweep: Sweep) -> None:
    scores: dict[tuple[str, ...], list[float]] = {}
    for row in sweep.rows:
        metric, score = next(iter(row.metrics.items()))
        scores.setdefault((*map(str, row.values.values()), row.scenario, metric), []).append(score)
    header = (
        *(key.rpartition(".")[2] for key in sweep.rows[0].values),
        "scenario",
        "metric",
        "median",
        "lowest",
        "highest",
    )
    rows = [(*key, *(number(pick(values)) for pick in (median, min, max))) for key, values in scores.items()]
    print_table(TextTable("On test episodes, over the seeds", header, rows))
    print(f"Data: {sweep.folder / 'sweep.csv'}\nPlot: {sweep.folder / 'sweep.png'}")
