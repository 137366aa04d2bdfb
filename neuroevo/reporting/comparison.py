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
from neuroevo.reporting.tables import TextTable, latex, success_columns, with_interval
from neuroevo.storage.files import csv_text, json_text, write_atomically
from neuroevo.storage.saved_controller import read_controller
from neuroevo.studies.statistics import caution
from neuroevo.studies.summary import CANNOT_TELL, MethodResult, Overall, ScenarioTrials

REPLAY_PICTURES = 50
NO_TEACHER = "needs a teacher, and this scenario has none"


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns.

    Attributes:
        results: One for each scenario and method.
        overall: One for each method, over all scenarios.
        untaught: By scenario, the methods that need a teacher where there is none.
        folder: Holds report.html, results.csv, results.json and results.tex.
    """

    results: list[MethodResult]
    overall: list[Overall]
    untaught: dict[str, list[str]]
    folder: Path = field(compare=False)

    @property
    def subject(self) -> str:
        """The method that the others face, as prose calls it."""
        return "NEAT" if self.results[0].method == "neat" else self.results[0].method

    def tables(self) -> list[TextTable]:
        """One per scenario, and then one over all of them."""
        tables = [self._scenario_table(scenario) for scenario in self.untaught]
        if self.overall and len(tables) > 1:
            rows = [
                (one.method, with_interval(one.interquartile_mean), _chance(one.chance_neat_wins))
                for one in self.overall
            ]
            tables.append(
                TextTable(
                    "All scenarios, on the common scale",
                    ("method", "interquartile mean [95%]", f"P({self.subject} wins)"),
                    rows,
                )
            )
        return tables

    def to_frame(self) -> Any:
        """The results, as a pandas DataFrame."""
        return data_frame([_flat(one) for one in self.results])

    def _repr_html_(self) -> str:
        return as_html(self.tables(), sorted((self.folder / "figures").glob("*.png")))

    def _of(self, scenario: str) -> list[MethodResult]:
        return [result for result in self.results if result.scenario == scenario]

    def _scenario_table(self, scenario: str) -> TextTable:
        results = self._of(scenario)
        on_target, successes = success_columns(results)
        header = (
            "method",
            f"{results[0].metric} [95%]",
            f"P({self.subject} wins)",
            "winner",
            *on_target,
            "episodes",
            "seconds",
            "parameters",
            "remark",
        )
        rows = [
            (
                *(one.method, with_interval(one.score), _chance(one.chance_neat_wins), one.winner or "", *cells),
                *(f"{one.episodes:,.0f}", f"{one.seconds:.1f}", f"{one.parameters:,.0f}", one.remark),
            )
            for one, cells in zip(results, successes, strict=True)
        ]
        rows += [(method, *[""] * (len(header) - 2), NO_TEACHER) for method in self.untaught[scenario]]
        return TextTable(scenario, header, rows)

    def verdict(self, scenario: str) -> str:
        neat, *rivals = self._of(scenario)
        groups = {
            "is beaten by": [one.method for one in rivals if one.winner == one.method],
            "beats": [one.method for one in rivals if one.winner == neat.method],
        }
        sentences = [f"{self.subject} {verb} {', '.join(methods)}." for verb, methods in groups.items() if methods]
        if unclear := [one.method for one in rivals if one.winner == CANNOT_TELL]:
            sentences.append(f"The data cannot tell {self.subject} from {', '.join(unclear)}.")
        return " ".join([*sentences, caution(min(len(one.per_seed) for one in self._of(scenario)))]).strip()


def _chance(probability: float | None) -> str:
    return "" if probability is None else f"{probability:.2f}"


def _flat(result: MethodResult) -> dict[str, Any]:
    row = {key: value for key, value in asdict(result).items() if key not in ("score", "per_seed", "controllers")}
    return {**{key: row[key] for key in ("scenario", "method", "metric")}, **result.score.data(), **row}


def _for_a_paper(table: TextTable, comparison: Comparison) -> TextTable:
    if table.title not in comparison.untaught:
        return table
    kept = [index for index, heading in enumerate(table.header) if heading not in ("remark", "seconds")]
    seeds = next(len(one.per_seed) for one in comparison.results if one.scenario == table.title)
    note = f"Means of {seeds} seeds on test episodes, with 95% bootstrap intervals. Winners have Holm's correction."
    header, *rows = ([row[index] for index in kept] for row in (table.header, *table.rows) if row[1])
    return TextTable(table.title, header, rows, note)


def write_report(name: str, comparison: Comparison, by_scenario: Sequence[ScenarioTrials]) -> None:
    folder = comparison.folder
    results: list[dict[str, Any]] = [
        asdict(one)
        | {
            "score": one.score.data(),
            "controllers": [Path(file).relative_to(folder).as_posix() for file in one.controllers],
        }
        for one in comparison.results
    ]
    overall = [asdict(one) | {"interquartile_mean": one.interquartile_mean.data()} for one in comparison.overall]
    games = {
        one.problem.label: {"id": one.problem.scenario.id, "params": one.problem.settings.params} for one in by_scenario
    }
    write_atomically(
        folder / "results.json",
        json_text({"scenarios": games, "results": results, "overall": overall, "untaught": comparison.untaught}),
    )
    flat = list(map(_flat, comparison.results))
    write_atomically(folder / "results.csv", csv_text([list(flat[0]), *(list(row.values()) for row in flat)]))
    write_atomically(folder / "results.tex", latex([_for_a_paper(table, comparison) for table in comparison.tables()]))
    write_atomically(folder / "report.html", _page(name, comparison, by_scenario))


@house_style()
def _page(name: str, comparison: Comparison, by_scenario: Sequence[ScenarioTrials]) -> str:
    tables = comparison.tables()
    sections = [
        {
            "table": table,
            "problem": tried.problem,
            "verdict": comparison.verdict(table.title),
            "seeds": len(next(iter(tried.trials.values()))),
            "curves": embedded(_saved_figure(tried, comparison)),
            **_exhibits(tried, [one for one in comparison.results if one.scenario == table.title]),
        }
        for tried, table in zip(by_scenario, tables, strict=False)
    ]
    return page(
        "comparison.html", name=name, subject=comparison.subject, sections=sections, overall=tables[len(by_scenario) :]
    )


def _saved_figure(tried: ScenarioTrials, comparison: Comparison) -> bytes:
    label, headline = tried.problem.label, tried.problem.scenario.headline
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
    for suffix in (".pdf", ".png"):
        write_atomically(comparison.folder / "figures" / f"{label}{suffix}", content := image(figure, suffix))
    return content


def _exhibits(tried: ScenarioTrials, results: Sequence[MethodResult]) -> dict[str, Any]:
    """The main algorithm's network, and a replay of it beside its two strongest rivals."""
    problem, scenario = tried.problem, tried.problem.scenario
    rivals = sorted(results[1:], key=lambda one: one.score.mean, reverse=scenario.higher_is_better)[:2]
    controllers = {
        one.method: controller_for(problem, tried.median_trial(one.method).controller, problem.label)
        for one in (results[0], *rivals)
    }
    saved = read_controller(Path(tried.median_trial(results[0].method).controller))
    return exhibits(problem, saved, controllers, REPLAY_PICTURES)
