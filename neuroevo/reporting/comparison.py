"""A comparison as tables, CSV, JSON and one self-contained page."""

import base64
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from neuroevo.engine.recording import record
from neuroevo.numerics.seeds import Split, episode_seeds
from neuroevo.reporting.figures import colour, house_style, image, in_legend, panels, shared_legend
from neuroevo.reporting.network_drawing import network_figure
from neuroevo.reporting.replay import Recording, render
from neuroevo.reporting.tables import TextTable, with_interval
from neuroevo.storage.files import csv_text, json_text, write_atomically
from neuroevo.studies.summary import CANNOT_TELL, MethodResult, Overall, ScenarioTrials
from neuroevo.training.named import controller_for

REPLAY_PICTURES = 50
NO_TEACHER = "needs a teacher, and this scenario has none"


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns."""

    results: list[MethodResult]
    overall: list[Overall]
    untaught: dict[str, list[str]]
    """By scenario, the methods that need a teacher where there is none."""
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

    def _of(self, scenario: str) -> list[MethodResult]:
        return [result for result in self.results if result.scenario == scenario]

    def _scenario_table(self, scenario: str) -> TextTable:
        results = self._of(scenario)
        header = (
            "method",
            f"{results[0].metric} [95%]",
            f"P({self.subject} wins)",
            "winner",
            "episodes",
            "seconds",
            "parameters",
            "remark",
        )
        rows = [
            (
                *(one.method, with_interval(one.score), _chance(one.chance_neat_wins), one.winner or ""),
                *(f"{one.episodes:,.0f}", f"{one.seconds:.1f}", f"{one.parameters:,.0f}", one.remark),
            )
            for one in results
        ]
        return TextTable(
            scenario, header, rows + [(method, *[""] * 6, NO_TEACHER) for method in self.untaught[scenario]]
        )

    def verdict(self, scenario: str) -> str:
        neat, *rivals = self._of(scenario)
        groups = {
            "is beaten by": [one.method for one in rivals if one.winner == one.method],
            "beats": [one.method for one in rivals if one.winner == neat.method],
        }
        sentences = [f"{self.subject} {verb} {', '.join(methods)}." for verb, methods in groups.items() if methods]
        if unclear := [one.method for one in rivals if one.winner == CANNOT_TELL]:
            sentences.append(f"The data cannot tell {self.subject} from {', '.join(unclear)}.")
        return " ".join(sentences)


def _chance(probability: float | None) -> str:
    return "" if probability is None else f"{probability:.2f}"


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
    flat = [{**{key: row[key] for key in ("scenario", "method", "metric")}, **row["score"], **row} for row in results]
    columns = [key for key in flat[0] if key not in ("score", "per_seed", "controllers")]
    write_atomically(folder / "results.csv", csv_text([columns, *([row[key] for key in columns] for row in flat)]))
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
            "curves": _embedded(image(_curves(tried, list(dict.fromkeys(one.method for one in comparison.results))))),
            **_exhibits(tried, [one for one in comparison.results if one.scenario == table.title]),
        }
        for tried, table in zip(by_scenario, tables, strict=False)
    ]
    environment = Environment(loader=PackageLoader("neuroevo.reporting", "."), autoescape=True, trim_blocks=True)
    return environment.get_template("comparison.html").render(
        name=name, subject=comparison.subject, sections=sections, overall=tables[len(by_scenario) :]
    )


def _embedded(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _curves(tried: ScenarioTrials, methods: list[str]) -> Figure:
    figure, [[axes]] = panels(1)
    for method, trials in tried.trials.items():
        curves, shade = [np.transpose(trial.curve) for trial in trials], colour(methods.index(method))
        x = np.unique(np.concatenate([used for used, _ in curves]))
        x = x[x >= max(used[0] for used, _ in curves)]
        scores = np.array([score[np.searchsorted(used, x, "right") - 1] for used, score in curves])
        axes.plot(
            x,
            np.median(scores, axis=0),
            color=shade,
            drawstyle="steps-post",
            marker="o",
            markevery=[-1],
            markersize=5,
            **in_legend(method),
        )
        axes.fill_between(x, scores.min(axis=0), scores.max(axis=0), color=shade, alpha=0.13, step="post", linewidth=0)
    axes.set(xscale="log", xlabel="episodes used", ylabel=f"{tried.problem.scenario.headline}, on validation")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter("")
    shared_legend(figure)
    return figure


def _exhibits(tried: ScenarioTrials, results: Sequence[MethodResult]) -> dict[str, Any]:
    """The main algorithm's network, and a replay of it beside its two strongest rivals."""
    problem, scenario = tried.problem, tried.problem.scenario
    rivals = sorted(results[1:], key=lambda one: one.score.mean, reverse=scenario.higher_is_better)[:2]
    controllers = {
        one.method: controller_for(problem, tried.median_trial(one.method).controller, problem.label)
        for one in (results[0], *rivals)
    }
    champion = controllers[results[0].method].networks()
    assert champion
    exhibits = {"network": _embedded(image(network_figure(champion, scenario.observations, scenario.actions)))}
    if problem.is_game:
        (seed,) = episode_seeds(Split.TEST, scenario.name, 1)
        recordings = [
            Recording(method, controller, record(problem.game, controller, seed))
            for method, controller in controllers.items()
        ]
        exhibits["replay"] = _embedded(render(problem.game, recordings, ".gif", pictures=REPLAY_PICTURES), "gif")
    return exhibits
