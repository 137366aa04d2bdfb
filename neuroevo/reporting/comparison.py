"""A comparison as tables, CSV, JSON and one self-contained page."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neuroevo.config.named import controller_for
from neuroevo.reporting import overall_tables
from neuroevo.reporting.archive_tables import archive_data, archive_tables, write_archives_csv
from neuroevo.reporting.figures import colour, house_style, image, panels, shared_legend
from neuroevo.reporting.notebook import as_html, data_frame, embedded
from neuroevo.reporting.overall_figures import OverallFigures
from neuroevo.reporting.pages import exhibits, page
from neuroevo.reporting.seed_plots import draw_band, draw_scores, explain_seeds, spending_axis
from neuroevo.reporting.tables import TextTable, TextTables, latex, success_columns, with_interval
from neuroevo.settings.budget import Unit
from neuroevo.storage.files import csv_text, json_text, write_atomically
from neuroevo.storage.saved_controller import read_controller
from neuroevo.studies.archive_summary import ArchiveResult
from neuroevo.studies.overall import CURVE_UNITS, Overall
from neuroevo.studies.statistics import caution
from neuroevo.studies.summary import MethodResult, ScenarioTrials
from neuroevo.studies.verdicts import CANNOT_TELL, what_would_tell

REPLAY_PICTURES = 50
RIVALS_IN_REPLAY = 2
NO_TEACHER = "needs a teacher, and this scenario has none"
OVERALL_FIGURES = Path("figures", "overall")
OVERALL_DPI = 150


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns.

    Attributes:
        results: A result for each scenario and method.
        overall: A result for each method, over all scenarios.
        archives: The QD score and the coverage of each method that fills cells, on each scenario.
        untaught: By scenario, the methods that need a teacher where there is none.
        folder: The folder that holds report.html, results.csv, results.json and results.tex.
        refused: By scenario, the methods that cannot play it, each with its reason.
        equal: What the methods got equally much of: `episodes`, `steps` or `seconds`.
        budget: How much of that each rival got. None where it got what the config's algorithm used.
    """

    results: list[MethodResult]
    overall: list[Overall]
    untaught: dict[str, list[str]]
    folder: Path = field(compare=False)
    refused: dict[str, dict[str, str]] = field(default_factory=dict)
    equal: Unit = "episodes"
    budget: float | None = None
    archives: list[ArchiveResult] = field(default_factory=list)

    @property
    def subject(self) -> str:
        """The name of the method that the others face, as a sentence spells it."""
        return "NEAT" if self.results[0].method == "neat" else self.results[0].method

    def terms(self) -> str:
        """Returns a sentence that says what the methods got equally much of."""
        if self.budget is None:
            return f"On equal {self.equal}: each search gets as many as {self.subject} used with the same seed."
        return f"On equal {self.equal}: each search gets {self.budget:,.15g}, validation included."

    def tables(self) -> list[TextTable]:
        """Returns a table for each scenario, those of any archives and, with several scenarios, one over them all."""
        tables = [self._scenario_table(scenario) for scenario in self.untaught]
        tables += archive_tables(self.archives)
        if _shows_overall(self):
            tables.append(overall_tables.headline_table(self.overall, self.subject))
        return TextTables(tables)

    def to_frame(self) -> Any:
        """Returns the results as a pandas DataFrame."""
        return data_frame([_flat(one) for one in self.results])

    def _repr_html_(self) -> str:
        pictures = [self.folder / "figures" / f"{scenario}.png" for scenario in self.untaught]
        if _shows_overall(self):
            pictures.insert(0, self.folder / OVERALL_FIGURES / "all.png")
        return as_html(self.tables(), pictures)

    def _of(self, scenario: str) -> list[MethodResult]:
        return [result for result in self.results if result.scenario == scenario]

    def _scenario_table(self, scenario: str) -> TextTable:
        results = self._of(scenario)
        success_headings, success_rows = success_columns(results)
        played = "steps" if self.equal == "steps" else "episodes"
        header = (
            "method",
            f"{results[0].metric} [95%]",
            f"P({self.subject} wins)",
            "winner",
            *success_headings,
            played,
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
                f"{getattr(result, played):,.0f}",
                f"{result.seconds:.1f}",
                f"{result.parameters:,.0f}",
                result.remark,
            )
            rows.append(row)
        empty_cells = [""] * (len(header) - 2)
        for method in self.untaught[scenario]:
            rows.append((method, *empty_cells, NO_TEACHER))
        for method, reason in self.refused.get(scenario, {}).items():
            rows.append((method, *empty_cells, f"cannot play: {reason}"))
        return TextTable(scenario, header, rows, self.terms())

    def verdict(self, scenario: str) -> str:
        """Returns the verdicts on one scenario, in words."""
        results = self._of(scenario)
        seeds = min(len(result.per_seed) for result in results)
        return " ".join(filter(None, [*self._who_wins(results, seeds), caution(seeds)]))

    def overall_verdict(self) -> str:
        """Returns the verdicts over all scenarios in words, with what they leave out. One scenario has none."""
        if len(self.untaught) < 2:
            return ""
        seeds = min(len(result.per_seed) for result in self.results)
        sentences = self._who_wins(self.overall, seeds) if self.overall else []
        return " ".join(sentences + overall_tables.omissions(self.results, self.overall, self.subject))

    def _who_wins(self, results: Sequence[MethodResult] | Sequence[Overall], seeds: int) -> list[str]:
        rivals = results[1:]
        better = [rival.method for rival in rivals if rival.winner == rival.method]
        worse = [rival.method for rival in rivals if rival.winner == results[0].method]
        unclear = {rival.method: rival.seeds_to_tell for rival in rivals if rival.winner == CANNOT_TELL}

        sentences = []
        if better:
            sentences.append(f"{self.subject} is beaten by {', '.join(better)}.")
        if worse:
            sentences.append(f"{self.subject} beats {', '.join(worse)}.")
        if unclear:
            sentences.append(f"The data cannot tell {self.subject} from {', '.join(unclear)}.")
        if unclear and seeds > 1:
            sentences.append(what_would_tell(unclear))
        return sentences


def _shows_overall(comparison: Comparison) -> bool:
    return bool(comparison.overall) and len(comparison.untaught) > 1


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
    seeds = _seeds_in_words([one for one in comparison.results if one.scenario == table.title])
    note = f"Means of {seeds} on test episodes, with 95% bootstrap intervals. Winners have Holm's correction."
    return TextTable(table.title, header, rows, f"{table.note} {note}")


def _seeds_in_words(results: Sequence[MethodResult]) -> str:
    counts = sorted({len(result.per_seed) for result in results})
    if len(counts) > 1:
        return f"{counts[0]} to {counts[-1]} seeds"
    return "1 seed" if counts == [1] else f"{counts[0]} seeds"


def _further_tables(comparison: Comparison, by_scenario: Sequence[ScenarioTrials]) -> dict[str, TextTable]:
    """Returns the tables over all scenarios that the terminal leaves out, each by what it shows."""
    if not _shows_overall(comparison):
        return {}
    tables = {"profiles": overall_tables.profile_table(comparison.overall)}
    for unit in CURVE_UNITS:
        if overall_tables.curves_against(comparison.overall, unit):
            tables[unit] = overall_tables.curve_table(comparison.overall, unit)
    return tables | {"scales": overall_tables.scales_table(by_scenario)}


def write_report(name: str, comparison: Comparison, by_scenario: Sequence[ScenarioTrials]) -> None:
    folder = comparison.folder
    write_atomically(folder / "results.json", _json(comparison, by_scenario))
    write_atomically(folder / "results.csv", _csv(comparison))
    write_archives_csv(folder, comparison.archives)
    tables = [_for_a_paper(table, comparison) for table in comparison.tables()]
    write_atomically(folder / "results.tex", latex([*tables, *_further_tables(comparison, by_scenario).values()]))
    write_atomically(folder / "report.html", _page(name, comparison, by_scenario))


def _json(comparison: Comparison, by_scenario: Sequence[ScenarioTrials]) -> str:
    results = []
    for result in comparison.results:
        controllers = [Path(file).relative_to(comparison.folder).as_posix() for file in result.controllers]
        results.append(asdict(result) | {"score": result.score.data(), "controllers": controllers})
    games = {}
    for tried in by_scenario:
        problem = tried.problem
        scale = tried.scale._asdict() if tried.scale else None
        games[problem.label] = {"id": problem.scenario.id, "params": problem.settings.params, "scale": scale}
    return json_text(
        {
            "equal": comparison.equal,
            "budget": comparison.budget,
            "scenarios": games,
            "results": results,
            "overall": [overall_tables.as_data(one) for one in comparison.overall],
            "archives": [archive_data(one) for one in comparison.archives],
            "untaught": comparison.untaught,
            "refused": comparison.refused,
        }
    )


def _csv(comparison: Comparison) -> str:
    records = [_flat(result) for result in comparison.results]
    header = list(records[0])
    rows = [list(record.values()) for record in records]
    return csv_text([header, *rows])


@house_style()
def _page(name: str, comparison: Comparison, by_scenario: Sequence[ScenarioTrials]) -> str:
    tables = comparison.tables()
    sections = []
    for tried, table in zip(by_scenario, tables, strict=False):
        results = [result for result in comparison.results if result.scenario == table.title]
        section = {
            "table": table,
            "problem": tried.problem,
            "verdict": comparison.verdict(table.title),
            "seeds": _seeds_in_words(results),
            "archives": archive_tables([one for one in comparison.archives if one.scenario == table.title]),
            "curves": embedded(_save_figure(tried, comparison)),
            **_exhibits(tried, results),
        }
        sections.append(section)

    overall = None
    if _shows_overall(comparison):
        overall = {"headline": tables[-1], **_further_tables(comparison, by_scenario)}
    return page(
        "comparison.html",
        name=name,
        subject=comparison.subject,
        terms=comparison.terms(),
        unit=comparison.equal,
        sections=sections,
        overall=overall,
        overall_verdict=comparison.overall_verdict(),
        figures=_save_overall_figures(comparison) if overall else {},
    )


def _shades(comparison: Comparison) -> dict[str, str]:
    """Returns each method's colour, which is the same in every figure."""
    methods = dict.fromkeys(one.method for one in comparison.results)
    return {method: colour(index) for index, method in enumerate(methods)}


def _save(figure: Figure, folder: Path, name: str, dpi: int | None = None) -> bytes:
    """Saves a figure as PDF and as PNG. Returns the PNG."""
    write_atomically(folder / f"{name}.pdf", image(figure, ".pdf"))
    png = image(figure, ".png", dpi)
    write_atomically(folder / f"{name}.png", png)
    return png


def _save_overall_figures(comparison: Comparison) -> dict[str, str]:
    """Saves each figure over all scenarios, and one with them all. Returns the former as embedded images."""
    folder = comparison.folder / OVERALL_FIGURES
    figures = OverallFigures(comparison.overall, comparison.subject, _shades(comparison))
    _save(figures.together(), folder, "all", OVERALL_DPI)
    return {name: embedded(_save(figures.alone(name), folder, name, OVERALL_DPI)) for name in figures.drawings()}


def _save_figure(tried: ScenarioTrials, comparison: Comparison) -> bytes:
    """Saves a scenario's learning curves and final scores in figures/, as PDF and as PNG. Returns the PNG."""
    label = tried.problem.label
    headline = tried.problem.scenario.headline
    unit = comparison.equal
    results = [one for one in comparison.results if one.scenario == label]
    figure, [[curves], [scores]] = panels(2, lines=len(results))
    shades = [_shades(comparison)[one.method] for one in results]

    for (method, trials), shade in zip(tried.trials.items(), shades, strict=True):
        draw_band(curves, [tuple(np.transpose(trial.curve_against(unit))) for trial in trials], method, shade)
    curves.set(title=f"{label}: learning", xscale="log", xlabel=f"{unit} used", ylabel=f"{headline}, on validation")
    spending_axis(curves, unit)

    draw_scores(scores, [(one.method, one.score, one.per_seed) for one in results], shades)
    scores.set(title=f"{label}: final result", xlabel=f"{headline}, on test episodes")
    explain_seeds(scores, band=True, bars=True)
    shared_legend(figure)
    return _save(figure, comparison.folder / "figures", label)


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
