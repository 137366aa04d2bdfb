"""A comparison as tables, CSV, JSON and one self-contained page."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.config.named import controller_for
from neuroevo.reporting.figures import colour, house_style, image, panels, shared_legend
from neuroevo.reporting.notebook import as_html, data_frame, embedded
from neuroevo.reporting.pages import exhibits, page
from neuroevo.reporting.seed_plots import count_axis, draw_band, draw_scores, explain_seeds
from neuroevo.reporting.tables import TextTable, TextTables, latex, success_columns, with_interval
from neuroevo.storage.files import csv_text, json_text, write_atomically
from neuroevo.storage.saved_controller import read_controller
from neuroevo.studies.statistics import caution
from neuroevo.studies.summary import MethodResult, Overall, ScenarioTrials
from neuroevo.studies.verdicts import CANNOT_TELL, what_would_tell

REPLAY_PICTURES = 50
RIVALS_IN_REPLAY = 2
NO_TEACHER = "needs a teacher, and this scenario has none"


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns.

    Attributes:
        results: A result for each scenario and method.
        overall: A result for each method, over all scenarios.
        untaught: By scenario, the methods that need a teacher where there is none.
        folder: The folder that holds report.html, results.csv, results.json and results.tex.
    """

    results: list[MethodResult]
    overall: list[Overall]
    untaught: dict[str, list[str]]
    folder: Path = field(compare=False)

    @property
    def subject(self) -> str:
        """The name of the method that the others face, as a sentence spells it."""
        return "NEAT" if self.results[0].method == "neat" else self.results[0].method

    def tables(self) -> list[TextTable]:
        """Returns a table for each scenario and, if there are several, one over all of them."""
        tables = [self._scenario_table(scenario) for scenario in self.untaught]
        if self.overall and len(tables) > 1:
            tables.append(self._overall_table())
        return TextTables(tables)

    def to_frame(self) -> Any:
        """Returns the results as a pandas DataFrame."""
        return data_frame([_flat(one) for one in self.results])

    def _repr_html_(self) -> str:
        return as_html(self.tables(), sorted((self.folder / "figures").glob("*.png")))

    def _of(self, scenario: str) -> list[MethodResult]:
        return [result for result in self.results if result.scenario == scenario]

    def _overall_table(self) -> TextTable:
        header = ("method", "interquartile mean [95%]", f"P({self.subject} wins)")
        rows = [
            (one.method, with_interval(one.interquartile_mean), _chance(one.chance_neat_wins)) for one in self.overall
        ]
        return TextTable("All scenarios, on the common scale", header, rows)

    def _scenario_table(self, scenario: str) -> TextTable:
        results = self._of(scenario)
        success_headings, success_rows = success_columns(results)
        header = (
            "method",
            f"{results[0].metric} [95%]",
            f"P({self.subject} wins)",
            "winner",
            *success_headings,
            "episodes",
            "seconds",
            "parameters",
            "remark",
        )
        rows = []
        for result, success_cells in zip(results, success_rows, strict=True):
            row = (
                result.method,
                with_interval(result.score),
                _chance(result.chance_neat_wins),
                result.winner or "",
                *success_cells,
                f"{result.episodes:,.0f}",
                f"{result.seconds:.1f}",
                f"{result.parameters:,.0f}",
                result.remark,
            )
            rows.append(row)
        empty_cells = [""] * (len(header) - 2)
        for method in self.untaught[scenario]:
            rows.append((method, *empty_cells, NO_TEACHER))
        return TextTable(scenario, header, rows)

    def verdict(self, scenario: str) -> str:
        results = self._of(scenario)
        main, *rivals = results
        better = [rival.method for rival in rivals if rival.winner == rival.method]
        worse = [rival.method for rival in rivals if rival.winner == main.method]
        unclear = {rival.method: rival.seeds_to_tell for rival in rivals if rival.winner == CANNOT_TELL}

        sentences = []
        if better:
            sentences.append(f"{self.subject} is beaten by {', '.join(better)}.")
        if worse:
            sentences.append(f"{self.subject} beats {', '.join(worse)}.")
        if unclear:
            sentences.append(f"The data cannot tell {self.subject} from {', '.join(unclear)}.")
        fewest_seeds = min(len(result.per_seed) for result in results)
        if unclear and fewest_seeds > 1:
            sentences.append(what_would_tell(unclear))
        sentences.append(caution(fewest_seeds))
        return " ".join(sentences).strip()


def _chance(probability: float | None) -> str:
    return "" if probability is None else f"{probability:.2f}"


def _flat(result: MethodResult) -> dict[str, Any]:
    """Returns a result as one row of results.csv: what it is of, then its score, and then its other single values."""
    values = {key: value for key, value in asdict(result).items() if key not in ("score", "per_seed", "controllers")}
    names = {key: values.pop(key) for key in ("scenario", "method", "metric")}
    return {**names, **result.score.data(), **values}


def _for_a_paper(table: TextTable, comparison: Comparison) -> TextTable:
    """Returns a scenario's table without remarks, timings and methods that have no score, and with a note added."""
    is_scenario_table = table.title in comparison.untaught
    if not is_scenario_table:
        return table
    kept = [index for index, heading in enumerate(table.header) if heading not in ("remark", "seconds")]
    header = [table.header[index] for index in kept]
    rows = []
    for row in table.rows:
        score = row[1]
        if score:
            rows.append([row[index] for index in kept])
    seeds = next(len(one.per_seed) for one in comparison.results if one.scenario == table.title)
    note = f"Means of {seeds} seeds on test episodes, with 95% bootstrap intervals. Winners have Holm's correction."
    return TextTable(table.title, header, rows, note)


def write_report(name: str, comparison: Comparison, by_scenario: Sequence[ScenarioTrials]) -> None:
    folder = comparison.folder
    write_atomically(folder / "results.json", _json(comparison, by_scenario))
    write_atomically(folder / "results.csv", _csv(comparison))
    write_atomically(folder / "results.tex", latex([_for_a_paper(table, comparison) for table in comparison.tables()]))
    write_atomically(folder / "report.html", _page(name, comparison, by_scenario))


def _json(comparison: Comparison, by_scenario: Sequence[ScenarioTrials]) -> str:
    results = []
    for result in comparison.results:
        controllers = [Path(file).relative_to(comparison.folder).as_posix() for file in result.controllers]
        results.append(asdict(result) | {"score": result.score.data(), "controllers": controllers})
    overall = [asdict(one) | {"interquartile_mean": one.interquartile_mean.data()} for one in comparison.overall]
    problems = [tried.problem for tried in by_scenario]
    games = {problem.label: {"id": problem.scenario.id, "params": problem.settings.params} for problem in problems}
    return json_text({"scenarios": games, "results": results, "overall": overall, "untaught": comparison.untaught})


def _csv(comparison: Comparison) -> str:
    records = [_flat(result) for result in comparison.results]
    header = list(records[0])
    rows = [list(record.values()) for record in records]
    return csv_text([header, *rows])


@house_style()
def _page(name: str, comparison: Comparison, by_scenario: Sequence[ScenarioTrials]) -> str:
    tables = comparison.tables()
    scenario_tables = tables[: len(by_scenario)]
    overall_tables = tables[len(by_scenario) :]

    sections = []
    for tried, table in zip(by_scenario, scenario_tables, strict=True):
        main_trials = next(iter(tried.trials.values()))
        results = [result for result in comparison.results if result.scenario == table.title]
        section = {
            "table": table,
            "problem": tried.problem,
            "verdict": comparison.verdict(table.title),
            "seeds": len(main_trials),
            "curves": embedded(_save_figure(tried, comparison)),
            **_exhibits(tried, results),
        }
        sections.append(section)
    return page("comparison.html", name=name, subject=comparison.subject, sections=sections, overall=overall_tables)


def _save_figure(tried: ScenarioTrials, comparison: Comparison) -> bytes:
    """Saves a scenario's learning curves and final scores in figures/, as PDF and as PNG. Returns the PNG."""
    label = tried.problem.label
    headline = tried.problem.scenario.headline
    methods = list(dict.fromkeys(one.method for one in comparison.results))
    results = [one for one in comparison.results if one.scenario == label]
    figure, [[curves], [scores]] = panels(2, lines=len(results))
    shades = [colour(methods.index(one.method)) for one in results]

    for (method, trials), shade in zip(tried.trials.items(), shades, strict=True):
        draw_band(curves, [tuple(np.transpose(trial.curve)) for trial in trials], method, shade)
    curves.set(title=f"{label}: learning", xscale="log", xlabel="episodes used", ylabel=f"{headline}, on validation")
    count_axis(curves)

    draw_scores(scores, [(one.method, one.score, one.per_seed) for one in results], shades)
    scores.set(title=f"{label}: final result", xlabel=f"{headline}, on test episodes")
    explain_seeds(scores, band=True, bars=True)
    shared_legend(figure)

    figures = comparison.folder / "figures"
    write_atomically(figures / f"{label}.pdf", image(figure, ".pdf"))
    png = image(figure, ".png")
    write_atomically(figures / f"{label}.png", png)
    return png


def _exhibits(tried: ScenarioTrials, results: Sequence[MethodResult]) -> dict[str, Any]:
    """Returns images of the main algorithm's network, and of a replay beside its strongest rivals."""
    problem = tried.problem
    main, *rivals = results
    rivals.sort(key=lambda rival: rival.score.mean, reverse=problem.scenario.higher_is_better)
    controllers = {}
    for result in (main, *rivals[:RIVALS_IN_REPLAY]):
        reference = tried.median_trial(result.method).controller
        controllers[result.method] = controller_for(problem, reference, problem.label)
    saved = read_controller(Path(tried.median_trial(main.method).controller))
    return exhibits(problem, saved, controllers, REPLAY_PICTURES)
