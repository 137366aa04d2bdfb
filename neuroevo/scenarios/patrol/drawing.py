"""How patrol looks: both sides, Blue's sight, Red's sight and reach, and the flag."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from neuroevo.kernels import Frame
from neuroevo.scenarios.canvas import GOAL, INK, PLAYER, RIVAL, caption, disc, series, set_field
from neuroevo.scenarios.patrol.grid import FLAG, GRID, RED_REACH, RED_SIGHT

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from neuroevo.scenarios.patrol import Patrol


def draw(game: Patrol, axes: Axes, frame: Frame) -> None:
    set_field(axes, (0, GRID), (GRID, 0))
    axes.plot(FLAG, FLAG, "*", color=GOAL, markersize=12)
    positions = np.stack([frame.x, frame.y], axis=1)
    blues, reds = positions[: game.agents], positions[game.agents : game.agents + game.params.red]
    blues = blues[blues[:, 0] >= 0]
    for x, y in reds:
        disc(axes, x, y, RED_SIGHT, RIVAL, 0.06)
        disc(axes, x, y, RED_REACH, RIVAL, 0.18)
    for x, y in blues:
        disc(axes, x, y, game.params.sensor_range, PLAYER, 0.04)
    axes.plot(*reds.T, "s", color=RIVAL, markersize=3)
    axes.plot(*blues.T, "o", color=PLAYER, markersize=3)
    caption(axes, f"lost {frame.losses:.0f} of {game.agents}   step {frame.steps:.0f}")


def draw_paths(game: Patrol, axes: Axes, frames: Sequence[Frame]) -> None:
    x, y = (np.where(path >= 0, path, np.nan) for path in (series(frames, "x"), series(frames, "y")))
    for agent in range(game.agents + game.params.red):
        axes.plot(x[:, agent], y[:, agent], color=PLAYER if agent < game.agents else RIVAL, linewidth=0.5)
    steps, fallen = np.nonzero(np.isnan(x[1:]) & ~np.isnan(x[:-1]))
    axes.plot(x[steps, fallen], y[steps, fallen], "x", color=INK, markersize=5)
    draw(game, axes, frames[-1])
