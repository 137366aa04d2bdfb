"""How herding looks, and how a mouse plays it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from neuroevo.kernels import Frame
from neuroevo.scenarios.canvas import FAINT, GOAL, INK, PLAYER, RIVAL, box, caption, series, set_field
from neuroevo.scenarios.herding.course import SIZE, Course
from neuroevo.scenarios.herding.field import SHEEP
from neuroevo.scenarios.herding.rules import FLOCK_SCALE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FENCE_COLOUR = "#7a5230"
LINE_BREAK = (np.nan, np.nan)


class Game(Protocol):
    """What the drawing needs of the game."""

    course: Course
    params: Any


def _draw_course(axes: Axes, course: Course) -> None:
    set_field(axes, x=(0, SIZE), y=(SIZE, 0))
    box(axes, course.pen, GOAL, alpha=0.25)
    fence_points = []
    for start, end in course.segments():
        fence_points += [start, end, LINE_BREAK]
    axes.plot(*np.transpose(fence_points), color=FENCE_COLOUR, linewidth=1.5)
    axes.plot(*np.transpose(course.waypoints), "x", color=FAINT, markersize=4)


def draw(game: Game, axes: Axes, frame: Frame) -> None:
    _draw_course(axes, game.course)
    if frame.flock:
        x, y = game.course.waypoints[int(frame.waypoint)]
        axes.plot([frame.centre_x, x], [frame.centre_y, y], ":", color=GOAL, linewidth=1)
        axes.plot(frame.centre_x, frame.centre_y, "+", color=RIVAL, markersize=9, zorder=3)
    axes.plot(frame.x, frame.y, "o", color="white", markeredgecolor=INK, markersize=3.5, markeredgewidth=0.7)
    axes.plot(frame.dog_x, frame.dog_y, "o", color=PLAYER, markersize=6)
    caption(axes, f"penned {SHEEP - frame.flock:.0f} of {SHEEP}   step {frame.steps:.0f}")


def draw_paths(game: Game, axes: Axes, frames: Sequence[Frame]) -> None:
    axes.plot(series(frames, "x"), series(frames, "y"), color=FAINT, linewidth=0.3)
    axes.plot(series(frames, "dog_x"), series(frames, "dog_y"), color=PLAYER, linewidth=0.8)
    draw(game, axes, frames[-1])


def towards(game: Game, frame: Frame, x: float, y: float) -> list[float]:
    """The action of a player whose mouse is at (x, y)."""
    point = complex(x - frame.centre_x, y - frame.centre_y)
    scale = SIZE
    if game.params.inputs == "flock":
        point /= complex(frame.ahead_x, frame.ahead_y)  # Turns it into the frame of the way ahead.
        scale = FLOCK_SCALE
    point /= max(scale, abs(point.real), abs(point.imag))
    return [point.real, point.imag]
