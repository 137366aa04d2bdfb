"""Results over several seeds: a dot for each, and curves with confidence bands."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, StrMethodFormatter

from neuroevo.numerics.arrays import Floats
from neuroevo.reporting.figures import in_legend
from neuroevo.search.evaluation import Interval, student_95

MOST_POINTS = 500
GREY = "#555555"
MOST_ROWS_WITH_WRAPPED_LABELS = 6


def held(curves: Sequence[tuple[Floats, Floats]], interpolate: bool = False) -> tuple[Floats, Floats]:
    """Puts curves on a common x, and returns that with their values as [seed, x].

    A run that has stopped keeps its last value, so that no seed drops out.
    """
    x = np.unique(np.concatenate([own_x for own_x, _ in curves]))
    latest_start = max(own_x[0] for own_x, _ in curves)
    x = x[x >= latest_start]
    evenly_spread = np.unique(np.linspace(0, len(x) - 1, MOST_POINTS).round().astype(int))
    x = x[evenly_spread]

    rows = []
    for own_x, values in curves:
        if interpolate:
            rows.append(np.interp(x, own_x, values))
        else:
            latest_known = np.searchsorted(own_x, x, side="right") - 1
            rows.append(values[latest_known])
    return x, np.array(rows)


def draw_band(axes: Axes, curves: Sequence[tuple[Floats, Floats]], label: str, shade: Any) -> None:
    """Draws the seeds' mean, a band for Student's 95% interval of it, and a dot where each seed ends."""
    x, values = held(curves)
    mean = values.mean(axis=0)
    seeds = len(values)
    axes.plot(x, mean, color=shade, linewidth=1.6, drawstyle="steps-post", **in_legend(label))
    last_x = [own_x[-1] for own_x, _ in curves]
    last_values = [own_values[-1] for _, own_values in curves]
    axes.plot(last_x, last_values, "o", color=shade, markersize=3)

    if seeds > 1:
        half = student_95(seeds) * values.std(axis=0, ddof=1) / seeds**0.5
        limits_without_band = axes.dataLim.frozen()
        axes.fill_between(x, mean - half, mean + half, color=shade, alpha=0.1, step="post", linewidth=0)
        # The band of a few seeds can be very wide, so the seeds' own range sets the axis instead.
        axes.dataLim.set(limits_without_band)
        axes.update_datalim([(x[-1], np.nanmin(values)), (x[-1], np.nanmax(values))])
        axes.autoscale_view()


def explain_seeds(axes: Axes, band: bool = False, bars: bool = False) -> None:
    """Adds legend entries that explain the dots and, if there are any, the bands and bars."""
    axes.plot([], [], "o", color=GREY, markersize=3, **in_legend("one seed"))
    if band:
        axes.fill_between([], [], [], color=GREY, alpha=0.2, linewidth=0, **in_legend("mean ± 95% interval"))
    if bars:
        axes.plot([], [], "-D", color="black", linewidth=1.2, markersize=4, **in_legend("mean, with 95% interval"))


def count_axis(axes: Axes) -> None:
    """Writes large counts on the horizontal axis in short form, such as 20k."""
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter("")


def spending_axis(axes: Axes, unit: str) -> None:
    """Labels a logarithmic axis of episodes, steps or seconds in plain text, since our figures parse no mathtext."""
    count_axis(axes)
    if unit == "seconds":
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))


def draw_scores(axes: Axes, rows: Sequence[tuple[str, Interval, Sequence[float]]], shades: Sequence[Any]) -> None:
    """Draws a row for each label: its seeds as dots, and under them its mean and interval."""
    for y, ((_, score, seeds), shade) in enumerate(zip(rows, shades, strict=True)):
        # The dots are staggered, so that seeds with equal scores all show.
        stagger = np.linspace(-0.08, 0.08, len(seeds)) if len(seeds) > 1 else np.zeros(len(seeds))
        axes.plot(seeds, y - 0.12 + stagger, "o", color=shade, markersize=3.5, alpha=0.85)
        bar_y = y + 0.16
        axes.plot([score.low, score.high], [bar_y, bar_y], color="black", linewidth=1.2)
        axes.plot(score.mean, bar_y, "D", color="black", markersize=4)

    labels = [label for label, _, _ in rows]
    if len(rows) <= MOST_ROWS_WITH_WRAPPED_LABELS:
        labels = [label.replace(", ", ",\n") for label in labels]
    axes.set_yticks(range(len(rows)), labels)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(False, axis="y")
