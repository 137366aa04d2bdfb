"""How herding looks, and how a mouse plays it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from neuroevo.kernels import Frame
from neuroevo.scenarios.canvas import FAINT, GOAL, INK, PLAYER, RIVAL, box, caption, series, set_field
from neuroevo.scenarios.herding.course import SIZE
from neuroevo.scenarios.herding.field import SHEEP
from neuroevo.scenarios.herding.rules import FLOCK_SCALE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from neuroevo.scenarios.herding import Herding


def draw(game: Herding, axes: Axes, frame: Frame) -> None:
    set_field(axes, (0, SIZE), (SIZE, 0))
    box(axes, game.course.pen, GOAL, 0.25)
    fences = np.array([point for a, b in game.course.segments() for point in (a, b, (np.nan, np.nan))])
    axes.plot(*fences.T, color="#7a5230", linewidth=1.5)
    axes.plot(*np.transpose(game.course.waypoints), "x", color=FAINT, markersize=4)
    if frame.flock:
        x, y = game.course.waypoints[int(frame.waypoint)]
        axes.plot([frame.centre_x, x], [frame.centre_y, y], ":", color=GOAL, linewidth=1)
        axes.plot(frame.centre_x, frame.centre_y, "+", color=RIVAL, markersize=9, zorder=3)
    axes.plot(frame.x, frame.y, "o", color="white", markeredgecolor=INK, markersize=3.5, markeredgewidth=0.7)
    axes.plot(frame.dog_x, frame.dog_y, "o", color=PLAYER, markersize=6)
    caption(axes, f"penned {SHEEP - frame.flock:.0f} of {SHEEP}   step {frame.steps:.0f}")


def draw_paths(game: Herding, axes: Axes, frames: Sequence[Frame]) -> None:
    axes.plot(series(frames, "x"), series(frames, "y"), color=FAINT, linewidth=0.3)
    axes.plot(series(frames, "dog_x"), series(frames, "dog_y"), color=PLAYER, linewidth=0.8)
    draw(game, axes, frames[-1])


def towards(game: Herding, frame: Frame, x: float, y: float) -> list[float]:
    """The action of a player whose mouse is at (x, y)."""
    point, scale = complex(x - frame.centre_x, y - frame.centre_y), SIZE
    if game.params.inputs == "flock":
        point, scale = point / complex(frame.ahead_x, frame.ahead_y), FLOCK_SCALE
    point /= max(scale, abs(point.real), abs(point.imag))
    return [point.real, point.imag]
