"""A sweep as CSV files, a LaTeX table and a figure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuroevo.config.changes import labels_of, value_text
from neuroevo.reporting.figures import colour, house_style, in_legend, panels, save, shared_legend
from neuroevo.reporting.notebook import as_html, data_frame
from neuroevo.reporting.seed_plots import count_axis, draw_band, draw_scores, explain_seeds
from neuroevo.reporting.tables import TextTable, latex, success_columns, with_interval
from neuroevo.search.evaluation import mean_interval
from neuroevo.storage.files import csv_text, write_atomically
from neuroevo.studies.arms import Arm
from neuroevo.studies.statistics import caution
from neuroevo.studies.sweep import CONTROLLER, SweepRow

SMALLEST_HEAT_MAP, FEWEST_ON_A_LINE, MOST_CURVES = 4, 3, 8


@dataclass(frozen=True)
class Sweep:
    """What `sweep` returns.

    Attributes:
        rows: One for each point, scenario and seed.
        folder: Holds sweep.csv, summary.csv, sweep.tex, sweep.png and sweep.pdf.
        arms: One for each point and scenario, with its interval and verdict.
    """

    rows: list[SweepRow]
    folder: Path
    arms: list[Arm] = field(default_factory=list)

    def tables(self) -> list[TextTable]:
        """One per scenario."""
        return [_table(arms) for arms in _by_scenario(self.arms)]

    def to_frame(self) -> Any:
        """The rows of sweep.csv, as a pandas DataFrame."""
        return data_frame(_records(self.rows))

    def _repr_html_(self) -> str:
        return as_html(self.tables(), [self.folder / "sweep.png"])


def _by_scenario(arms: Sequence[Arm]) -> list[list[Arm]]:
    return [[arm for arm in arms if arm.scenario == label] for label in dict.fromkeys(arm.scenario for arm in arms)]


def _records(rows: Sequence[SweepRow]) -> list[dict[str, Any]]:
    metrics = list(dict.fromkeys(metric for row in rows for metric in row.metrics))
    return [
        row.values
        | {"scenario": row.scenario, "seed": row.seed, **{metric: row.metrics.get(metric) for metric in metrics}}
        | {"validation": row.validation, "episodes_used": row.episodes, "seconds": row.seconds}
        for row in rows
    ]


def _table(arms: Sequence[Arm]) -> TextTable:
    keys, (on_target, successes), seeds = _varying(arms), success_columns(arms), max(len(arm.per_seed) for arm in arms)
    words, has_verdicts = [_short(key) for key in keys], any(arm.verdict for arm in arms)
    header = (
        *(word if words.count(word) == 1 else key for key, word in zip(keys, words, strict=True)),
        *(f"{arms[0].metric} [95%]", *on_target, *["verdict"] * has_verdicts),
    )
    rows = [
        (
            *(value_text(arm.values[key]) for key in keys),
            with_interval(arm.score),
            *cells,
            *[arm.verdict] * has_verdicts,
        )
        for arm, cells in zip(arms, successes, strict=True)
    ]
    note = "Means on test episodes, with 95% intervals."
    if any(arm.curves for arm in arms):
        note = f"Means of {seeds} seed{'s' * (seeds > 1)} on test episodes, with 95% bootstrap intervals."
        note += " Verdicts are against the best on validation, with Holm's correction." * has_verdicts
    return TextTable(arms[0].scenario, header, rows, note)


def caution_for(sweep: Sweep) -> str:
    return caution(min(seeds)) if (seeds := [len(arm.curves) for arm in sweep.arms if arm.curves]) else ""


def write_sweep(sweep: Sweep) -> None:
    folder, keys, records = sweep.folder, list(sweep.rows[0].values), _records(sweep.rows)
    cells = [[str(cell) if key in keys else cell for key, cell in record.items()] for record in records]
    write_atomically(folder / "sweep.csv", csv_text([list(records[0]), *cells]))
    header = [*keys, "scenario", "metric", "mean", "low", "high", "verdict", "successes", "episodes_to_target"]
    summary = [
        [
            *(*map(value_text, arm.values.values()), arm.scenario, arm.metric, *arm.score.data().values()),
            *(arm.verdict, arm.successes, arm.episodes_to_target),
        ]
        for arm in sweep.arms
    ]
    write_atomically(folder / "summary.csv", csv_text([header, *summary]))
    write_atomically(folder / "sweep.tex", latex(sweep.tables()))
    with house_style():
        figure = _figure(sweep.arms)
        for suffix in (".png", ".pdf"):
            save(figure, folder / f"sweep{suffix}", dpi=150)


def _distinct(arms: Sequence[Arm], key: str) -> list[Any]:
    return list({value_text(arm.values[key]): arm.values[key] for arm in arms}.values())


def _varying(arms: Sequence[Arm]) -> list[str]:
    keys = [key for key in arms[0].values if len(_distinct(arms, key)) > 1] or list(arms[0].values)
    return sorted(keys, key=lambda key: key != CONTROLLER)


def _short(key: str) -> str:
    return key.rpartition(".")[2]


def _figure(arms: Sequence[Arm]) -> Figure:
    """Numbers make lines or a heat map. Other points make a row each, beside their learning curves."""
    keys, scenarios = _varying(arms), _by_scenario(arms)
    counts, last = [len(_distinct(arms, key)) for key in keys], _distinct(arms, keys[-1])
    is_map = len(keys) == 2 and CONTROLLER not in keys and min(counts) >= SMALLEST_HEAT_MAP
    if is_map or (len(last) >= FEWEST_ON_A_LINE and all(type(value) in (int, float) for value in last)):
        figure, stacks = panels(len(scenarios))
        for own, [axes] in zip(scenarios, stacks, strict=True):
            axes.set(title=own[0].scenario, xlabel=_short(keys[-1]), ylabel=f"{own[0].metric}, on test episodes")
            (_draw_heat_map if is_map else _draw_lines)(axes, own, keys)
        if is_map:
            return figure
        explain_seeds(figure.axes[-1], bars=True)
    else:
        with_curves = len(scenarios[0]) <= MOST_CURVES and any(arm.curves for arm in arms)
        figure, stacks = panels(len(scenarios) * (1 + with_curves), columns=1 + with_curves, lines=len(scenarios[0]))
        for index, own in enumerate(scenarios):
            _draw_rows([axes for [axes] in stacks[index * (1 + with_curves) :][: 1 + with_curves]], own)
        explain_seeds(figure.axes[-1], band=with_curves, bars=True)
    shared_legend(figure)
    return figure


def _draw_rows(row: Sequence[Axes], arms: Sequence[Arm]) -> None:
    shades = [colour(index) for index in range(len(arms))]
    if all(arm.successes == len(arm.per_seed) for arm in arms):  # Then the scores only show where the target was.
        costs = [np.array([curve[-1][0] for curve in arm.curves], float) for arm in arms]
        draw_scores(
            row[-1],
            [(arm.label, mean_interval(one), one.tolist()) for arm, one in zip(arms, costs, strict=True)],
            shades,
        )
        row[-1].set(title=f"{arms[0].scenario}: cost", xlabel="episodes to the target")
        count_axis(row[-1])
    else:
        draw_scores(row[-1], [(arm.label, arm.score, arm.per_seed) for arm in arms], shades)
        row[-1].set(title=f"{arms[0].scenario}: final result", xlabel=f"{arms[0].metric}, on test episodes")
    for axes in row[:-1]:
        for arm, shade in zip(arms, shades, strict=True):
            if arm.curves:
                draw_band(axes, [tuple(np.transpose(curve)) for curve in arm.curves], arm.label, shade)
        axes.set(title=f"{arms[0].scenario}: learning", xlabel="episodes", ylabel=f"{arms[0].metric}, on validation")
        count_axis(axes)


def _draw_heat_map(axes: Axes, arms: Sequence[Arm], keys: list[str]) -> None:
    ys, xs = (list(map(value_text, _distinct(arms, key))) for key in keys)
    means = {tuple(value_text(arm.values[key]) for key in keys): arm.score.mean for arm in arms}
    grid = np.array([[means[y, x] for x in xs] for y in ys])
    picture = axes.imshow(grid, origin="lower", aspect="auto", cmap="viridis")
    axes.figure.colorbar(picture, label=f"mean {axes.get_ylabel()}")
    for (y, x), value in np.ndenumerate(grid):
        ink = "white" if value < (grid.min() + grid.max()) / 2 else "black"
        axes.text(x, y, f"{value:.3g}", ha="center", va="center", color=ink)
    axes.set_xticks(range(len(xs)), xs)
    axes.set_yticks(range(len(ys)), ys)
    axes.set_ylabel(_short(keys[0]))
    axes.grid(False)


def _draw_lines(axes: Axes, arms: Sequence[Arm], keys: list[str]) -> None:
    """The values are evenly spaced, and each line is shifted a little, so that no bar hides another."""
    ticks, labels = (
        sorted(_distinct(arms, keys[-1])),
        labels_of([{key: arm.values[key] for key in keys[:-1]} for arm in arms]),
    )
    lines = list(dict.fromkeys(labels))
    for index, line in enumerate(lines):
        own = sorted(
            (arm for arm, of in zip(arms, labels, strict=True) if of == line), key=lambda arm: arm.values[keys[-1]]
        )
        shift, shade = 0.5 * (index - (len(lines) - 1) / 2) / len(lines), colour(index)
        x = [ticks.index(arm.values[keys[-1]]) + shift for arm in own]
        axes.plot(
            x, [arm.score.mean for arm in own], "D-", color=shade, markersize=4, **in_legend(line) if line else {}
        )
        for at, arm in zip(x, own, strict=True):
            axes.plot([at, at], arm.score[1:], color=shade, linewidth=1.2)
            axes.plot([at + 0.03] * len(arm.per_seed), arm.per_seed, "o", color=shade, markersize=2.5, alpha=0.6)
    axes.set_xticks(range(len(ticks)), list(map(value_text, ticks)))
