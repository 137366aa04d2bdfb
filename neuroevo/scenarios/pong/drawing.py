"""How Pong looks, and how a mouse plays it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from neuroevo.kernels import CompiledScenario, Frame
from neuroevo.scenarios.canvas import FAINT, INK, PLAYER, RIVAL, box, caption, disc, series, set_field
from neuroevo.scenarios.pong.rules import HALF_PADDLE, OPPONENT_LINE, PLAYER_LINE, PLAYER_SPEED, RADIUS, SIZE

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw(game: CompiledScenario, axes: Axes, frame: Frame) -> None:
    set_field(axes, (0, SIZE), (SIZE, 0))
    axes.plot([0, SIZE], [SIZE / 2] * 2, ":", color=FAINT, linewidth=1)
    for x, y, colour in (
        (frame.paddle, PLAYER_LINE + 18, PLAYER),
        (frame.opponent, OPPONENT_LINE - 18, RIVAL),
    ):
        box(axes, ((x - HALF_PADDLE, y - 8), (x + HALF_PADDLE, y + 8)), colour, 1)
    disc(axes, frame.ball_x, frame.ball_y, RADIUS, INK)
    caption(axes, f"won {frame.won:.0f}   lost {frame.lost:.0f}   returns {frame.returns:.0f}")


def draw_paths(game: CompiledScenario, axes: Axes, frames: Sequence[Frame]) -> None:
    new_serve = np.diff(series(frames, "won") + series(frames, "lost"), prepend=0) > 0
    axes.plot(
        np.where(new_serve, np.nan, series(frames, "ball_x")),
        series(frames, "ball_y"),
        color=FAINT,
        lw=0.8,
    )
    draw(game, axes, frames[-1])


def towards(game: CompiledScenario, frame: Frame, x: float, y: float) -> list[float]:
    """The action of a player whose mouse is at (x, y)."""
    offset = x - frame.paddle
    return [float(np.sign(offset)) if abs(offset) > PLAYER_SPEED / 2 else 0.0]
