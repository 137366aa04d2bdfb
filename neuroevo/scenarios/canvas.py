"""What the games' drawings share. They get matplotlib axes, and never import matplotlib themselves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.contract import Frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLAYER = "#1f6fd0"
RIVAL = "#d1392e"
GOAL = "#2e9d4f"
INK = "#222222"
FAINT = "#9aa0a6"


def set_field(axes: Axes, x: tuple[float, float], y: tuple[float, float]) -> None:
    """Makes the axes show a playing field with these limits, at equal scales and without ticks."""
    axes.set(xlim=x, ylim=y, aspect="equal", xticks=[], yticks=[])


def disc(axes: Axes, x: float, y: float, radius: float, colour: str, alpha: float = 1) -> None:
    angles = np.linspace(0, 2 * np.pi, 40)
    axes.fill(x + radius * np.cos(angles), y + radius * np.sin(angles), color=colour, alpha=alpha, linewidth=0)


def box(axes: Axes, corners: Any, colour: str, alpha: float) -> None:
    """Fills the rectangle between two opposite corners, each given as (x, y)."""
    (left, top), (right, bottom) = corners
    axes.fill([left, right, right, left], [top, top, bottom, bottom], color=colour, alpha=alpha, linewidth=0)


def caption(axes: Axes, text: str) -> None:
    axes.text(0.5, -0.02, text, transform=axes.transAxes, ha="center", va="top", fontsize=9, color=INK)


def series(frames: Sequence[Frame], name: str) -> Floats:
    """Returns one field's values over an episode, with an item per frame."""
    return np.array([getattr(frame, name) for frame in frames])
