"""How a maze looks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

import numpy as np

from neuroevo.kernels import Frame
from neuroevo.scenarios.canvas import GOAL, INK, PLAYER, caption, disc, series, set_field
from neuroevo.scenarios.maze.maps import RADIUS, Map
from neuroevo.scenarios.maze.rules import GOAL_RADIUS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MARGIN = 3


class Game(Protocol):
    """What the drawing needs of the game."""

    map: Map


def draw_map(game: Game, axes: Axes) -> None:
    """Draws the walls, the start and the goal."""
    (left, right), (top, bottom) = game.map.ranges
    set_field(axes, x=(left - MARGIN, right + MARGIN), y=(bottom + MARGIN, top - MARGIN))
    axes.plot(*np.transpose(game.map.segments()), color=INK, linewidth=1.5)
    axes.plot(*game.map.start, "o", color=INK, markerfacecolor="white")
    axes.plot(*game.map.goal, "*", color=INK, markersize=5)
    disc(axes, *game.map.goal, GOAL_RADIUS, GOAL)


def draw(game: Game, axes: Axes, frame: Frame) -> None:
    draw_map(game, axes)
    disc(axes, frame.x, frame.y, RADIUS, PLAYER, alpha=0.7)
    nose_x = frame.x + RADIUS * frame.ahead_x
    nose_y = frame.y + RADIUS * frame.ahead_y
    axes.plot([frame.x, nose_x], [frame.y, nose_y], color=INK)
    outcome = "   solved" if frame.solved else ""
    caption(axes, f"step {frame.steps:.0f}{outcome}")


def draw_paths(game: Game, axes: Axes, frames: Sequence[Frame]) -> None:
    axes.plot(series(frames, "x"), series(frames, "y"), color=PLAYER, linewidth=1)
    draw(game, axes, frames[-1])
