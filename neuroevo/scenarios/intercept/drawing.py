"""How intercept looks: the rocket, its sensor cone, the target and the wind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from neuroevo.kernels import Frame
from neuroevo.scenarios.canvas import FAINT, GOAL, INK, PLAYER, RIVAL, box, caption, disc, series, set_field
from neuroevo.scenarios.intercept.rules import GROUND, HEIGHT, HIT_RADIUS, WIDTH

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from neuroevo.scenarios.intercept import Intercept


CONE_LENGTH, WIND_VANE = 90, (5, 215)


def draw(game: Intercept, axes: Axes, frame: Frame) -> None:
    set_field(axes, (-40, WIDTH + 40), (0, HEIGHT + 30))
    box(axes, ((-40, 0), (WIDTH + 40, GROUND)), FAINT, 0.5)
    sectors, width = len(game.observations), game.constants()["sector_width"]
    _wedge(axes, frame, -sectors / 2 * width, sectors / 2 * width, 0.1)
    for lit in np.flatnonzero(frame.observations[0]) - sectors // 2:
        _wedge(axes, frame, (lit - 0.5) * width, (lit + 0.5) * width, 0.45)
    disc(
        axes,
        frame.target_x,
        frame.target_y,
        HIT_RADIUS * (1 + 2 * frame.hit),
        GOAL if frame.hit else RIVAL,
    )
    tail = frame.x - 9 * np.sin(frame.heading), frame.y - 9 * np.cos(frame.heading)
    axes.plot([tail[0], frame.x], [tail[1], frame.y], color=PLAYER, linewidth=3)
    blow = (14 + 2 * min(frame.wind, 15)) * np.array([np.cos(frame.wind_direction), np.sin(frame.wind_direction)])
    axes.plot(*WIND_VANE, "o", color=FAINT, markersize=3)
    axes.annotate("", tuple(WIND_VANE + blow), WIND_VANE, arrowprops={"arrowstyle": "->", "color": INK})
    outcome = ("   hit" if frame.hit else "   miss") if frame.done else ""
    caption(axes, f"{'gusty' if frame.gusty else 'steady'} wind {frame.wind:.1f}{outcome}")


def draw_paths(game: Intercept, axes: Axes, frames: Sequence[Frame]) -> None:
    axes.plot(series(frames, "x"), series(frames, "y"), color=PLAYER, linewidth=1)
    axes.plot(series(frames, "target_x"), series(frames, "target_y"), color=RIVAL, linewidth=1)
    draw(game, axes, frames[-1])


def _wedge(axes: Axes, frame: Frame, left: float, right: float, alpha: float) -> None:
    angles = frame.heading + np.linspace(left, right, 16)
    x, y = frame.x + CONE_LENGTH * np.sin(angles), frame.y + CONE_LENGTH * np.cos(angles)
    axes.fill([frame.x, *x], [frame.y, *y], color=PLAYER, alpha=alpha, linewidth=0)
