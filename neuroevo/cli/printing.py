"""Prints the results of commands on stdout."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table

from neuroevo.reporting.tables import TextTable, name_of, number, with_interval

if TYPE_CHECKING:
    from pathlib import Path

    from neuroevo import RunResult
    from neuroevo.api.games import ScenarioInfo
    from neuroevo.api.listing import RunInfo
    from neuroevo.reporting.comparison import Comparison
    from neuroevo.reporting.sweep import Sweep
    from neuroevo.runs.best import Member, RankedGenome
    from neuroevo.search.evaluation import Evaluation
    from neuroevo.studies.tuning import Tuning

PIPE_WIDTH = 250
"""The width of output that does not go to a terminal. It is enough for whole lines."""
NARROW_TERMINAL = 100
MANY_COLUMNS = 5


def print_table(table: TextTable) -> None:
    """Prints a table. Markup is off, because cells hold names that users chose."""
    table = table.without_empty_columns()
    width = None if sys.stdout.isatty() else PIPE_WIDTH
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    is_cramped = console.width < NARROW_TERMINAL and len(table.header) >= MANY_COLUMNS
    side_padding = 0 if is_cramped else 1
    shown = Table(
        title=table.title,
        title_justify="left",
        title_style="bold",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        padding=(0, side_padding),
        min_width=len(table.title),
    )
    for heading in table.header:
        shown.add_column(heading, overflow="fold")
    for row in table.rows:
        shown.add_row(*row)

    with console.capture() as capture:
        console.print(shown)
    lines = [line.rstrip() for line in capture.get().splitlines()]
    print(*lines, "", sep="\n")


def print_run(result: RunResult) -> None:
    for table in (result.table(), *result.details):
        print_table(table)
    print(f"Run:  {result.folder}\nPlot: {result.plot}")
    page = result.folder / "report.html"
    if page.exists():
        print(f"Page: {page}")


def print_runs(runs: Sequence[RunInfo], folder: Path) -> None:
    if not runs:
        print(f"There are no runs in {folder}.")
        return
    header = ("folder", "state", "generations", "scenario", "algorithm", "on validation")
    print_table(TextTable(f"Runs in {folder}", header, [row for run in runs for row in _rows_of_run(run, folder)]))
    for run in runs:
        if run.state in ("damaged", "unreadable"):
            print(run.reason)


def _rows_of_run(run: RunInfo, folder: Path) -> list[tuple[str, ...]]:
    """Returns a row for each of a run's scenarios. Only the first names the run."""
    name = str(run.folder.relative_to(folder))
    if run.kind != "run":
        return [(name, f"{run.state} {run.kind}", "", "", "", "")]
    state = f"finished ({run.reason})" if run.state == "finished" else run.state
    first_cells = (name, state, f"{run.generations:,}")
    rows: list[tuple[str, ...]] = []
    for label, algorithm in run.algorithms.items():
        metric, score = run.scores.get(label, ("", None))
        rows.append((*first_cells, label, _without_folder(algorithm), f"{metric} {number(score)}".strip()))
        first_cells = ("", "", "")
    return rows or [(name, state, "", "", "", "")]


def _without_folder(reference: str) -> str:
    """Shortens /some/folder/file.py:Object to file.py:Object."""
    return PurePath(reference).name


def print_members(members: Sequence[Member]) -> None:
    names = []
    if members:
        names = [name for name in members[0].values if name not in ("fitness", "links")]
    rows = []
    for member in members:
        values = [number(member.values[name]) for name in names]
        rows.append((member.controller, number(member.fitness), *values, str(member.links)))
    print_table(TextTable("Members, on training episodes", ("controller", "fitness", *names, "links"), rows))


def print_best(ranked: Sequence[RankedGenome], files: Sequence[Path]) -> None:
    header = ("rank", "fitness", "generation", "genome", "nodes", "links")
    rows = []
    for genome in ranked:
        cells = (genome.rank, number(genome.validation), genome.generation, genome.key, genome.nodes, genome.links)
        rows.append(tuple(str(cell) for cell in cells))
    print_table(TextTable("The best on validation", header, rows))
    for file in files:
        print(file)


def print_evaluation(evaluation: Evaluation, as_json: bool) -> None:
    if as_json:
        metrics = {name: interval.data() for name, interval in evaluation.metrics.items()}
        result = {"scenario": evaluation.scenario, "episodes": evaluation.episodes, "metrics": metrics}
        if evaluation.failed:
            result["failed"] = evaluation.failed
        if evaluation.confusion:
            result["confusion"] = evaluation.confusion
        print(json.dumps(result))
        return
    title = f"{name_of(evaluation)} on {evaluation.scenario}, {evaluation.episodes:,} test episodes"
    rows = [(name, with_interval(interval)) for name, interval in evaluation.metrics.items()]
    print_table(TextTable(title, ("metric", "mean [95%]"), rows))
    if evaluation.confusion:
        from neuroevo.reporting.dataset_report import confusion_tables

        print_table(*confusion_tables(evaluation))


def print_scenarios(scenarios: Sequence[ScenarioInfo], in_detail: bool) -> None:
    """Prints a table of scenarios. With `in_detail` there is only one, and its details follow."""
    rows = []
    for scenario in scenarios:
        direction = "higher" if scenario.higher_is_better else "lower"
        headline = f"{scenario.metrics[0]} ({direction})"
        rows.append((scenario.name, scenario.summary, headline, ", ".join(scenario.scripted)))
    print_table(TextTable("Scenarios", ("name", "game", "headline metric", "scripted controllers"), rows))
    if in_detail:
        (scenario,) = scenarios
        _print_details(scenario)
    else:
        print("`neuroevo scenarios NAME` shows one's parameters.")


def _print_details(scenario: ScenarioInfo) -> None:
    print(f"Version: {scenario.id}")
    print(f"Observations: {', '.join(scenario.observations)}")
    print(f"Actions: {', '.join(scenario.actions)}")
    print(f"Metrics: {', '.join(scenario.metrics)}")
    print()
    if scenario.params:
        params = [(key, json.dumps(default), meaning) for key, (default, meaning) in scenario.params.items()]
        print_table(TextTable("Parameters", ("name", "default", "meaning"), params))


def print_comparison(comparison: Comparison) -> None:
    print(comparison.terms(), end="\n\n")
    for table in comparison.tables():
        is_scenario_table = table.title in comparison.untaught
        if is_scenario_table:
            _print_with_remarks_below(table)
            print(comparison.verdict(table.title))
            print()
        else:
            print_table(table)
    if comparison.overall_verdict():
        print(comparison.overall_verdict(), end="\n\n")
    print(f"Report: {comparison.folder / 'report.html'}")


def _print_with_remarks_below(table: TextTable) -> None:
    """Prints a table whose last column holds remarks. They go below it, or it would not fit a terminal."""
    print_table(TextTable(table.title, table.header[:-1], [row[:-1] for row in table.rows]))
    for method, *_, remark in table.rows:
        if remark:
            print(f"  {method}: {remark}")


def print_sweep(sweep: Sweep) -> None:
    from neuroevo.reporting.sweep import caution_for

    for table in sweep.tables():
        print_table(table)
    print(f"{sweep.tables()[0].note} {caution_for(sweep)}".strip())
    print(f"Data: {sweep.folder}/sweep.csv")
    print(f"Plot: {sweep.folder}/sweep.png")
    print(f"LaTeX: {sweep.folder}/sweep.tex")


def print_tuning(tuning: Tuning) -> None:
    """Prints the best config. The summary is a YAML comment, so that stdout can be saved as a config file."""
    print(f"# The best of {len(tuning.trials)} trials, with {number(tuning.validation)} on validation: {tuning.config}")
    print(tuning.config.read_text("utf-8"), end="")
