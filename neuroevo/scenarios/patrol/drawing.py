"""How patrol looks: both sides, Blue's sight, Red's sight and reach, and the flag."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from neuroevo.kernels import CompiledScenario, Frame
from neuroevo.scenarios.canvas import GOAL, INK, PLAYER, RIVAL, caption, disc, series, set_field
from neuroevo.scenarios.patrol.grid import FLAG, GRID, RED_REACH, RED_SIGHT

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw(game: CompiledScenario, axes: Axes, frame: Frame) -> None:
    set_field(axes, x=(0, GRID), y=(GRID, 0))
    axes.plot(FLAG, FLAG, "*", color=GOAL, markersize=12)

    positions = np.stack([frame.x, frame.y], axis=1)
    reds = positions[game.agents : game.agents + game.params.red]
    blues = positions[: game.agents]
    blues = blues[blues[:, 0] >= 0]  # The removed ones lie outside the grid.
    for x, y in reds:
        disc(axes, x, y, RED_SIGHT, RIVAL, alpha=0.06)
        disc(axes, x, y, RED_REACH, RIVAL, alpha=0.18)
    for x, y in blues:
        disc(axes, x, y, game.params.sensor_range, PLAYER, alpha=0.04)
    axes.plot(*reds.T, "s", color=RIVAL, markersize=3)
    axes.plot(*blues.T, "o", color=PLAYER, markersize=3)
    caption(axes, f"lost {frame.losses:.0f} of {game.agents}   step {frame.steps:.0f}")


def draw_paths(game: CompiledScenario, axes: Axes, frames: Sequence[Frame]) -> None:
    """Draws every agent's path, and a cross where a Blue was removed, under the last frame."""
    x, y = (np.where(path >= 0, path, np.nan) for path in (series(frames, "x"), series(frames, "y")))
    for agent in range(game.agents + game.params.red):
        axes.plot(x[:, agent], y[:, agent], color=PLAYER if agent < game.agents else RIVAL, linewidth=0.5)
    is_removed = np.isnan(x)
    steps, fallen = np.nonzero(is_removed[1:] & ~is_removed[:-1])
    axes.plot(x[steps, fallen], y[steps, fallen], "x", color=INK, markersize=5)
    draw(game, axes, frames[-1])
