"""A sweep as a tidy CSV, and a line plot or heat map."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from neuroevo.reporting.figures import colour, house_style, in_legend, panels, save, shared_legend
from neuroevo.storage.files import csv_text, write_atomically
from neuroevo.studies.sweep import CONTROLLER, SweepRow

SMALLEST_HEAT_MAP, MOST_TICKS = 4, 4


def write_sweep(rows: Sequence[SweepRow], folder: Path) -> None:
    keys, metrics = (
        list(rows[0].values),
        list(dict.fromkeys(metric for row in rows for metric in row.metrics)),
    )
    header = [*keys, "scenario", "seed", *metrics, "validation", "episodes_used", "seconds"]
    cells = [
        [
            *map(str, row.values.values()),
            row.scenario,
            row.seed,
            *map(row.metrics.get, metrics),
            row.validation,
            row.episodes,
            row.seconds,
        ]
        for row in rows
    ]
    write_atomically(folder / "sweep.csv", csv_text([header, *cells]))
    _plot(rows, folder / "sweep.png")


def _distinct(rows: Sequence[SweepRow], key: str) -> list[str]:
    return list(dict.fromkeys(str(row.values[key]) for row in rows))


def _scores(rows: Sequence[SweepRow], **wanted: str) -> list[float]:
    return [
        next(iter(row.metrics.values()))
        for row in rows
        if all(str(row.values[key]) == value for key, value in wanted.items())
    ]


def _short(key: str) -> str:
    return key.rpartition(".")[2]


@house_style()
def _plot(rows: Sequence[SweepRow], path: Path) -> None:
    """Two keys of four or more values make a heat map. Otherwise the last runs along x, and the rest make lines."""
    keys = [key for key in rows[0].values if len(_distinct(rows, key)) > 1] or list(rows[0].values)
    keys.sort(key=lambda key: key != CONTROLLER)
    heat_map = (
        len(keys) == 2
        and CONTROLLER not in keys
        and all(len(_distinct(rows, key)) >= SMALLEST_HEAT_MAP for key in keys)
    )
    scenarios = list(dict.fromkeys(row.scenario for row in rows))
    figure, stacks = panels(len(scenarios))
    for scenario, [axes] in zip(scenarios, stacks, strict=True):
        own = [row for row in rows if row.scenario == scenario]
        axes.set(title=f"{scenario}: {next(iter(own[0].metrics))} on test episodes", xlabel=_short(keys[-1]))
        (_draw_heat_map if heat_map else _draw_lines)(axes, own, keys)
    if len(keys) > 1 and not heat_map:
        shared_legend(figure)
    save(figure, path)


def _draw_heat_map(axes: Axes, rows: Sequence[SweepRow], keys: list[str]) -> None:
    ys, xs = (_distinct(rows, key) for key in keys)
    grid = np.array([[np.median(_scores(rows, **{keys[0]: y, keys[1]: x})) for x in xs] for y in ys])
    axes.imshow(grid, origin="lower", aspect="auto", cmap="viridis")
    for (y, x), value in np.ndenumerate(grid):
        axes.text(
            x,
            y,
            f"{value:.3g}",
            ha="center",
            va="center",
            color="white" if value < (grid.min() + grid.max()) / 2 else "black",
        )
    axes.set_xticks(range(len(xs)), xs)
    axes.set_yticks(range(len(ys)), ys)
    axes.set_ylabel(_short(keys[0]))
    axes.grid(False)


def _draw_lines(axes: Axes, rows: Sequence[SweepRow], keys: list[str]) -> None:
    """The median of the seeds, and their range."""
    *line_keys, x_key = keys
    values: dict[str, Any] = {str(row.values[x_key]): row.values[x_key] for row in rows}
    numeric = all(type(value) in (int, float) for value in values.values())
    labels = sorted(values, key=values.__getitem__) if numeric else list(values)
    x = [values[label] for label in labels] if numeric else list(range(len(labels)))
    for index, line in enumerate(dict.fromkeys(tuple(str(row.values[key]) for key in line_keys) for row in rows)):
        wanted = dict(zip(line_keys, line, strict=True))
        scores = [_scores(rows, **wanted, **{x_key: label}) for label in labels]
        name = ", ".join(value if key == CONTROLLER else f"{_short(key)} = {value}" for key, value in wanted.items())
        axes.plot(
            x,
            list(map(np.median, scores)),
            "o-" if numeric else "o",
            color=colour(index),
            markersize=4,
            **in_legend(name),
        )
        axes.vlines(x, list(map(min, scores)), list(map(max, scores)), color=colour(index), alpha=0.5)
    if not numeric or len(x) <= MOST_TICKS:
        axes.set_xticks(x, labels)
