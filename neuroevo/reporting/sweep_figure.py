"""A sweep's figure, in the form that suits its grid: a heat map, lines, or a row for each point."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuroevo.config.dotted import labels_of, value_text
from neuroevo.reporting.figures import colour, in_legend, panels, shared_legend
from neuroevo.reporting.seed_plots import count_axis, draw_band, draw_scores, explain_seeds
from neuroevo.search.evaluation import mean_interval
from neuroevo.studies.arms import Arm
from neuroevo.studies.sweep import CONTROLLER

SMALLEST_HEAT_MAP = 4
"""A heat map needs two keys with at least so many values each."""
FEWEST_ON_A_LINE = 3
MOST_CURVES = 8


def by_scenario(arms: Sequence[Arm]) -> list[list[Arm]]:
    groups: dict[str, list[Arm]] = {}
    for arm in arms:
        groups.setdefault(arm.scenario, []).append(arm)
    return list(groups.values())


def varying_keys(arms: Sequence[Arm]) -> list[str]:
    """Returns the swept keys that have several values, or all of them if none has. `controller` comes first."""
    keys = [key for key in arms[0].values if len(_distinct_values(arms, key)) > 1] or list(arms[0].values)
    return sorted(keys, key=lambda key: key != CONTROLLER)


def short_key(key: str) -> str:
    """Returns the last word of a dotted key."""
    return key.rpartition(".")[2]


def _distinct_values(arms: Sequence[Arm], key: str) -> list[Any]:
    by_text = {value_text(arm.values[key]): arm.values[key] for arm in arms}
    return list(by_text.values())


def sweep_figure(arms: Sequence[Arm]) -> Figure:
    """Draws a large grid of two keys as a heat map, a last key of numbers as lines, and any other grid as rows."""
    keys = varying_keys(arms)
    counts = [len(_distinct_values(arms, key)) for key in keys]
    if len(keys) == 2 and CONTROLLER not in keys and min(counts) >= SMALLEST_HEAT_MAP:
        figure, titled = _panel_per_scenario(arms, keys)
        for axes, own_arms in titled:
            _draw_heat_map(axes, own_arms, keys)
        return figure

    last_values = _distinct_values(arms, keys[-1])
    are_numbers = all(type(value) in (int, float) for value in last_values)
    if are_numbers and len(last_values) >= FEWEST_ON_A_LINE:
        figure, titled = _panel_per_scenario(arms, keys)
        for axes, own_arms in titled:
            _draw_lines(axes, own_arms, keys)
        explain_seeds(figure.axes[-1], bars=True)
    else:
        figure = _rows_figure(arms)
    shared_legend(figure)
    return figure


def _panel_per_scenario(arms: Sequence[Arm], keys: list[str]) -> tuple[Figure, list[tuple[Axes, list[Arm]]]]:
    """Returns a figure, and for each scenario its labelled axes and its arms."""
    scenarios = by_scenario(arms)
    figure, stacks = panels(len(scenarios))
    titled = []
    for own_arms, [axes] in zip(scenarios, stacks, strict=True):
        first = own_arms[0]
        axes.set(title=first.scenario, xlabel=short_key(keys[-1]), ylabel=f"{first.metric}, on test episodes")
        titled.append((axes, own_arms))
    return figure, titled


def _rows_figure(arms: Sequence[Arm]) -> Figure:
    """Draws each point's result as a row. If the points are few, their learning curves stand beside that."""
    scenarios = by_scenario(arms)
    points = len(scenarios[0])
    with_curves = points <= MOST_CURVES and any(arm.curves for arm in arms)
    columns = 2 if with_curves else 1
    figure, stacks = panels(len(scenarios) * columns, columns=columns, lines=points)

    all_axes = [axes for [axes] in stacks]
    for index, own_arms in enumerate(scenarios):
        row = all_axes[index * columns : (index + 1) * columns]
        shades = [colour(position) for position in range(len(own_arms))]
        _draw_results(row[-1], own_arms, shades)
        if with_curves:
            _draw_learning(row[0], own_arms, shades)
    explain_seeds(figure.axes[-1], band=with_curves, bars=True)
    return figure


def _draw_results(axes: Axes, arms: Sequence[Arm], shades: list[str]) -> None:
    """Draws the points' scores. If every seed reached the target, scores only show that target, so costs are drawn."""
    if all(arm.successes == len(arm.per_seed) for arm in arms):
        rows = []
        for arm in arms:
            episodes_used = np.array([curve[-1][0] for curve in arm.curves], float)
            rows.append((arm.label, mean_interval(episodes_used), episodes_used.tolist()))
        draw_scores(axes, rows, shades)
        axes.set(title=f"{arms[0].scenario}: cost", xlabel="episodes to the target")
        count_axis(axes)
    else:
        draw_scores(axes, [(arm.label, arm.score, arm.per_seed) for arm in arms], shades)
        axes.set(title=f"{arms[0].scenario}: final result", xlabel=f"{arms[0].metric}, on test episodes")


def _draw_learning(axes: Axes, arms: Sequence[Arm], shades: list[str]) -> None:
    for arm, shade in zip(arms, shades, strict=True):
        if arm.curves:
            draw_band(axes, [tuple(np.transpose(curve)) for curve in arm.curves], arm.label, shade)
    axes.set(title=f"{arms[0].scenario}: learning", xlabel="episodes", ylabel=f"{arms[0].metric}, on validation")
    count_axis(axes)


def _draw_heat_map(axes: Axes, arms: Sequence[Arm], keys: list[str]) -> None:
    y_key, x_key = keys
    y_labels = [value_text(value) for value in _distinct_values(arms, y_key)]
    x_labels = [value_text(value) for value in _distinct_values(arms, x_key)]
    means = {(value_text(arm.values[y_key]), value_text(arm.values[x_key])): arm.score.mean for arm in arms}
    grid = np.array([[means[y, x] for x in x_labels] for y in y_labels])

    picture = axes.imshow(grid, origin="lower", aspect="auto", cmap="viridis")
    axes.figure.colorbar(picture, label=f"mean {axes.get_ylabel()}")
    middle = (grid.min() + grid.max()) / 2
    for (y, x), value in np.ndenumerate(grid):
        ink = "white" if value < middle else "black"
        axes.text(x, y, f"{value:z.3g}", ha="center", va="center", color=ink)

    axes.set_xticks(range(len(x_labels)), x_labels)
    axes.set_yticks(range(len(y_labels)), y_labels)
    axes.set_ylabel(short_key(y_key))
    axes.grid(False)


def _draw_lines(axes: Axes, arms: Sequence[Arm], keys: list[str]) -> None:
    """Draws the last key's values evenly spaced along x, with a line for each combination of the other keys."""
    *line_keys, x_key = keys
    ticks = sorted(_distinct_values(arms, x_key))
    labels = labels_of([{key: arm.values[key] for key in line_keys} for arm in arms])
    lines: dict[str, list[Arm]] = {}
    for label, arm in zip(labels, arms, strict=True):
        lines.setdefault(label, []).append(arm)

    for index, (label, line) in enumerate(lines.items()):
        line.sort(key=lambda arm: arm.values[x_key])
        # Each line is shifted a little, so that no bar hides another.
        shift = 0.5 * (index - (len(lines) - 1) / 2) / len(lines)
        positions = [ticks.index(arm.values[x_key]) + shift for arm in line]
        shade = colour(index)
        legend = in_legend(label) if label else {}
        axes.plot(positions, [arm.score.mean for arm in line], "D-", color=shade, markersize=4, **legend)
        for x, arm in zip(positions, line, strict=True):
            axes.plot([x, x], [arm.score.low, arm.score.high], color=shade, linewidth=1.2)
            axes.plot([x + 0.03] * len(arm.per_seed), arm.per_seed, "o", color=shade, markersize=2.5, alpha=0.6)
    axes.set_xticks(range(len(ticks)), [value_text(tick) for tick in ticks])
