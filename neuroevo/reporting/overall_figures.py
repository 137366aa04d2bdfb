"""Figures of a comparison's results over all its scenarios, in the manner of Agarwal et al. 2021."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuroevo.reporting.figures import in_legend, legend_entries, panels, shared_legend
from neuroevo.reporting.overall_tables import curves_against
from neuroevo.reporting.seed_plots import GREY, spending_axis
from neuroevo.search.evaluation import Interval
from neuroevo.studies.overall import CURVE_UNITS, Overall

MEAN = "interquartile-mean"
IMPROVEMENT = "probability-of-improvement"
PROFILES = "performance-profiles"
BAR_HEIGHT = 0.6
MOST_PANELS = 5
SPARE_PLACE = (0.85, 0.27)
"""Where five panels leave room in their grid of six, as shares of the figure's width and height."""
COLUMN_WIDTH_INCHES = 4.8


@dataclass(frozen=True)
class OverallFigures:
    overall: Sequence[Overall]
    subject: str
    shades: Mapping[str, str]
    """Each method's colour."""

    def drawings(self) -> dict[str, Callable[[Axes], None]]:
        """Returns what draws each panel that there are data for, by the name of its file."""
        found: dict[str, Callable[[Axes], None]] = {MEAN: self._means}
        if len(self.overall) > 1:
            found[IMPROVEMENT] = self._improvements
        found[PROFILES] = self._profiles
        for unit in CURVE_UNITS:
            if curves_against(self.overall, unit):
                found[f"against-{unit}"] = partial(self._curves, unit=unit)
        return found

    def alone(self, name: str) -> Figure:
        figure, [[axes]] = panels(1, lines=len(self.overall))
        figure.set_figwidth(COLUMN_WIDTH_INCHES)
        self.drawings()[name](axes)
        if name not in (MEAN, IMPROVEMENT):
            shared_legend(figure)
        return figure

    def together(self) -> Figure:
        drawings = self.drawings()
        figure, stacks = panels(len(drawings), lines=len(self.overall))
        for draw, [axes] in zip(drawings.values(), stacks, strict=True):
            draw(axes)
        if len(drawings) == MOST_PANELS:
            entries = legend_entries(figure)
            figure.legend(list(entries.values()), list(entries), loc="center", bbox_to_anchor=SPARE_PLACE, fontsize=11)
        else:
            shared_legend(figure)
        return figure

    def _means(self, axes: Axes) -> None:
        self._bars(axes, {one.method: one.interquartile_mean for one in self.overall})
        axes.set(title="Interquartile mean", xlabel="test score on the common scale, with 95% interval")

    def _improvements(self, axes: Axes) -> None:
        chances = {one.method: one.probability_of_improvement for one in self.overall if one.probability_of_improvement}
        self._bars(axes, chances)
        axes.axvline(0.5, color=GREY, linewidth=0.8, linestyle="--")
        axes.set(title="Probability of improvement", xlabel=f"P({self.subject} wins), with 95% interval")
        axes.set_xlim(-0.02, 1.02)

    def _bars(self, axes: Axes, intervals: Mapping[str, Interval]) -> None:
        """Draws each interval as a bar, and its estimate as a line across it."""
        axes.use_sticky_edges = False
        axes.set_axisbelow(True)
        for y, (method, (mean, low, high)) in enumerate(intervals.items()):
            if np.isfinite(low):
                axes.barh(y, high - low, BAR_HEIGHT, left=low, color=self.shades[method], alpha=0.7)
            axes.plot([mean, mean], [y - BAR_HEIGHT / 2, y + BAR_HEIGHT / 2], color="black", solid_capstyle="butt")
        axes.set_yticks(range(len(intervals)), list(intervals))
        axes.set_ylim(len(intervals) - 0.5, -0.5)
        axes.grid(False, axis="y")

    def _profiles(self, axes: Axes) -> None:
        for one in self.overall:
            thresholds, shares = zip(*one.profile, strict=True)
            axes.plot(thresholds, [share.mean for share in shares], **self._line(one.method), **in_legend(one.method))
            self._band(axes, one.method, thresholds, shares)
        axes.set(title="Performance profiles", xlabel="test score on the common scale", ylim=(-0.02, 1.02))
        axes.set_ylabel("share of runs that reach it")

    def _curves(self, axes: Axes, unit: str) -> None:
        curves = curves_against(self.overall, unit)
        for method, curve in curves.items():
            spent = np.array([point.spent for point in curve])
            means = np.array([point.score.mean for point in curve])
            most_still_run = np.array([point.running >= 0.5 for point in curve])
            axes.plot(spent, means, linestyle=":", **self._line(method))
            axes.plot(spent[most_still_run], means[most_still_run], **self._line(method), **in_legend(method))
        axes.plot([], [], ":", color=GREY, **in_legend("most runs have ended"))
        axes.set(title=f"Learning against {unit}", xscale="log", xlabel=f"{unit} used")
        axes.set_ylabel("interquartile mean, on validation")

        # The band of a few seeds can be very wide, so the curves set the axis.
        lowest, highest = axes.get_ylim()
        margin = (highest - lowest) / 20
        axes.set_ylim(lowest - margin, highest + margin)
        for method, curve in curves.items():
            self._band(axes, method, [point.spent for point in curve], [point.score for point in curve])
        spending_axis(axes, unit)

    def _line(self, method: str) -> dict[str, Any]:
        return {"color": self.shades[method], "linewidth": 1.6}

    def _band(self, axes: Axes, method: str, x: Sequence[float], intervals: Sequence[Interval]) -> None:
        _, low, high = np.transpose(intervals)
        if np.isfinite(low).all():
            axes.fill_between(x, low, high, color=self.shades[method], alpha=0.12, linewidth=0)
            axes.fill_between([], [], [], color=GREY, alpha=0.2, linewidth=0, **in_legend("95% interval"))
