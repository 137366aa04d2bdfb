"""How intercept looks: the rocket, its sensor cone, the target and the wind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from neuroevo.kernels import CompiledScenario, Frame
from neuroevo.scenarios.canvas import FAINT, GOAL, INK, PLAYER, RIVAL, box, caption, disc, series, set_field
from neuroevo.scenarios.intercept.rules import GROUND, HEIGHT, HIT_RADIUS, WIDTH

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIDE_MARGIN = 40
TOP_MARGIN = 30
ROCKET_LENGTH = 9
CONE_LENGTH = 90
WIND_VANE = (5, 215)
"""Where the wind's arrow starts."""


def draw(game: CompiledScenario, axes: Axes, frame: Frame) -> None:
    set_field(axes, x=(-SIDE_MARGIN, WIDTH + SIDE_MARGIN), y=(0, HEIGHT + TOP_MARGIN))
    box(axes, ((-SIDE_MARGIN, 0), (WIDTH + SIDE_MARGIN, GROUND)), FAINT, alpha=0.5)
    _draw_sensor(axes, frame, sectors=len(game.observations), width=game.constants()["sector_width"])
    if frame.hit:
        disc(axes, frame.target_x, frame.target_y, 3 * HIT_RADIUS, GOAL)
    else:
        disc(axes, frame.target_x, frame.target_y, HIT_RADIUS, RIVAL)
    _draw_rocket(axes, frame)
    _draw_wind(axes, frame)

    text = f"{'gusty' if frame.gusty else 'steady'} wind {frame.wind:z.1f}"
    if frame.done:
        text += "   hit" if frame.hit else "   miss"
    caption(axes, text)


def draw_paths(game: CompiledScenario, axes: Axes, frames: Sequence[Frame]) -> None:
    axes.plot(series(frames, "x"), series(frames, "y"), color=PLAYER, linewidth=1)
    axes.plot(series(frames, "target_x"), series(frames, "target_y"), color=RIVAL, linewidth=1)
    draw(game, axes, frames[-1])


def _draw_rocket(axes: Axes, frame: Frame) -> None:
    tail_x = frame.x - ROCKET_LENGTH * np.sin(frame.heading)
    tail_y = frame.y - ROCKET_LENGTH * np.cos(frame.heading)
    axes.plot([tail_x, frame.x], [tail_y, frame.y], color=PLAYER, linewidth=3)


def _draw_wind(axes: Axes, frame: Frame) -> None:
    arrow_length = 14 + 2 * min(frame.wind, 15)
    arrow = arrow_length * np.array([np.cos(frame.wind_direction), np.sin(frame.wind_direction)])
    axes.plot(*WIND_VANE, "o", color=FAINT, markersize=3)
    axes.annotate("", xy=tuple(WIND_VANE + arrow), xytext=WIND_VANE, arrowprops={"arrowstyle": "->", "color": INK})


def _draw_sensor(axes: Axes, frame: Frame, sectors: int, width: float) -> None:
    """Draws the whole cone faintly, and the sector that holds the target more strongly."""
    _draw_wedge(axes, frame, -sectors / 2 * width, sectors / 2 * width, alpha=0.1)
    for from_middle in np.flatnonzero(frame.observations[0]) - sectors // 2:
        _draw_wedge(axes, frame, (from_middle - 0.5) * width, (from_middle + 0.5) * width, alpha=0.45)


def _draw_wedge(axes: Axes, frame: Frame, left: float, right: float, alpha: float) -> None:
    """Fills the part of the cone between two angles from the rocket's heading."""
    angles = frame.heading + np.linspace(left, right, 16)
    x = frame.x + CONE_LENGTH * np.sin(angles)
    y = frame.y + CONE_LENGTH * np.cos(angles)
    axes.fill([frame.x, *x], [frame.y, *y], color=PLAYER, alpha=alpha, linewidth=0)
