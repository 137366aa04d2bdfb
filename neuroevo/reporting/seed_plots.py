"""Results over several seeds: a dot for each, and curves with confidence bands."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter
from scipy.special import stdtrit

from neuroevo.numerics.arrays import Floats
from neuroevo.reporting.figures import in_legend
from neuroevo.search.evaluation import Interval

MOST_POINTS, GREY = 500, "#555555"


def held(curves: Sequence[tuple[Floats, Floats]], interpolate: bool = False) -> tuple[Floats, Floats]:
    """A common x, and [seed, x]. A run that has stopped keeps its last value, so that no seed drops out."""
    x = np.unique(np.concatenate([used for used, _ in curves]))
    x = x[x >= max(used[0] for used, _ in curves)]
    x = x[np.unique(np.linspace(0, len(x) - 1, MOST_POINTS).round().astype(int))]
    rows = (np.interp(x, *one) if interpolate else one[1][np.searchsorted(one[0], x, "right") - 1] for one in curves)
    return x, np.array(list(rows))


def draw_band(axes: Axes, curves: Sequence[tuple[Floats, Floats]], label: str, shade: Any) -> None:
    """The mean, Student's 95% interval of it, and a dot where each seed ends. The seeds' range sets the axis."""
    x, values = held(curves)
    mean, seeds = values.mean(axis=0), len(values)
    axes.plot(x, mean, color=shade, linewidth=1.6, drawstyle="steps-post", **in_legend(label))
    axes.plot(*zip(*((used[-1], score[-1]) for used, score in curves), strict=True), "o", color=shade, markersize=3)
    if seeds > 1:
        half, before = stdtrit(seeds - 1, 0.975) * values.std(axis=0, ddof=1) / seeds**0.5, axes.dataLim.frozen()
        axes.fill_between(x, mean - half, mean + half, color=shade, alpha=0.1, step="post", linewidth=0)
        axes.dataLim.set(before)
        axes.update_datalim([(x[-1], np.nanmin(values)), (x[-1], np.nanmax(values))])
        axes.autoscale_view()


def explain_seeds(axes: Axes, band: bool = False, bars: bool = False) -> None:
    axes.plot([], [], "o", color=GREY, markersize=3, **in_legend("one seed"))
    if band:
        axes.fill_between([], [], [], color=GREY, alpha=0.2, linewidth=0, **in_legend("mean ± 95% interval"))
    if bars:
        axes.plot([], [], "-D", color="black", linewidth=1.2, markersize=4, **in_legend("mean, with 95% interval"))


def count_axis(axes: Axes) -> None:
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter("")


def draw_scores(axes: Axes, rows: Sequence[tuple[str, Interval, Sequence[float]]], shades: Sequence[Any]) -> None:
    """A row for each label: its seeds as dots, and under them its mean and interval."""
    for y, ((_, score, seeds), shade) in enumerate(zip(rows, shades, strict=True)):
        heights = y - 0.12 + np.linspace(-0.08, 0.08, len(seeds)) * (len(seeds) > 1)
        axes.plot(seeds, heights, "o", color=shade, markersize=3.5, alpha=0.85)
        axes.plot(score[1:], [y + 0.16] * 2, color="black", linewidth=1.2)
        axes.plot(score.mean, y + 0.16, "D", color="black", markersize=4)
    axes.set_yticks(range(len(rows)), [label.replace(", ", ",\n" if len(rows) < 7 else ", ") for label, _, _ in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.grid(False, axis="y")
