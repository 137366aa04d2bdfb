"""Results on stdout."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table

from neuroevo.reporting.tables import TextTable, name_of, number, with_interval

if TYPE_CHECKING:
    from pathlib import Path

    from neuroevo import RunResult
    from neuroevo.api.games import ScenarioInfo
    from neuroevo.reporting.comparison import Comparison
    from neuroevo.reporting.sweep import Sweep
    from neuroevo.runs.best import Member, RankedGenome
    from neuroevo.search.evaluation import Evaluation
    from neuroevo.studies.tuning import Tuning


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


def print_run(result: RunResult) -> None:
    print_table(result.table())
    print(f"Run:  {result.folder}\nPlot: {result.plot}")
    if (page := result.folder / "report.html").exists():
        print(f"Page: {page}")


def print_members(members: Sequence[Member]) -> None:
    names = [name for name in members[0].values if name not in ("fitness", "links")] if members else []
    rows = [
        (one.controller, number(one.fitness), *(number(one.values[name]) for name in names), str(one.links))
        for one in members
    ]
    print_table(TextTable("Members, on training episodes", ("controller", "fitness", *names, "links"), rows))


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
    title = f"{name_of(evaluation)} on {evaluation.scenario}, {evaluation.episodes:,} test episodes"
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
    from neuroevo.reporting.sweep import caution_for

    for table in sweep.tables():
        print_table(table)
    print(f"{sweep.tables()[0].note} {caution_for(sweep)}".strip())
    print(
        *(f"{kind}: {sweep.folder}/sweep.{end}" for kind, end in (("Data", "csv"), ("Plot", "png"), ("LaTeX", "tex"))),
        sep="\n",
    )


def print_tuning(tuning: Tuning) -> None:
    """The whole of stdout is a config."""
    print(f"# The best of {len(tuning.trials)} trials, with {number(tuning.validation)} on validation: {tuning.config}")
    print(tuning.config.read_text("utf-8"), end="")
