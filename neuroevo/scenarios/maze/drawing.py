"""How a maze looks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from neuroevo.kernels import Frame
from neuroevo.scenarios.canvas import GOAL, INK, PLAYER, caption, disc, series, set_field
from neuroevo.scenarios.maze.maps import RADIUS
from neuroevo.scenarios.maze.rules import GOAL_RADIUS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from neuroevo.scenarios.maze import Maze


def draw_map(game: Maze, axes: Axes) -> None:
    (left, right), (top, bottom) = game.map.ranges
    set_field(axes, (left - 3, right + 3), (bottom + 3, top - 3))
    axes.plot(*np.transpose(game.map.segments()), color=INK, linewidth=1.5)
    axes.plot(*game.map.start, "o", color=INK, markerfacecolor="white")
    axes.plot(*game.map.goal, "*", color=INK, markersize=5)
    disc(axes, *game.map.goal, GOAL_RADIUS, GOAL)


def draw(game: Maze, axes: Axes, frame: Frame) -> None:
    draw_map(game, axes)
    disc(axes, frame.x, frame.y, RADIUS, PLAYER, 0.7)
    axes.plot([frame.x, frame.x + RADIUS * frame.ahead_x], [frame.y, frame.y + RADIUS * frame.ahead_y], color=INK)
    caption(axes, f"step {frame.steps:.0f}" + "   solved" * int(frame.solved))


def draw_paths(game: Maze, axes: Axes, frames: Sequence[Frame]) -> None:
    axes.plot(series(frames, "x"), series(frames, "y"), color=PLAYER, linewidth=1)
    draw(game, axes, frames[-1])
