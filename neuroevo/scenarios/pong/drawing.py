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


HALF_THICKNESS = 8
SET_BACK = 18
"""A paddle is drawn this far behind its line, so that its face touches the rim of a ball that it returns."""


def _draw_paddle(axes: Axes, x: float, y: float, colour: str) -> None:
    box(axes, ((x - HALF_PADDLE, y - HALF_THICKNESS), (x + HALF_PADDLE, y + HALF_THICKNESS)), colour, alpha=1)


def draw(game: CompiledScenario, axes: Axes, frame: Frame) -> None:
    set_field(axes, x=(0, SIZE), y=(SIZE, 0))
    axes.plot([0, SIZE], [SIZE / 2, SIZE / 2], ":", color=FAINT, linewidth=1)
    _draw_paddle(axes, frame.paddle, PLAYER_LINE + SET_BACK, PLAYER)
    _draw_paddle(axes, frame.opponent, OPPONENT_LINE - SET_BACK, RIVAL)
    disc(axes, frame.ball_x, frame.ball_y, RADIUS, INK)
    caption(axes, f"won {frame.won:.0f}   lost {frame.lost:.0f}   returns {frame.returns:.0f}")


def draw_paths(game: CompiledScenario, axes: Axes, frames: Sequence[Frame]) -> None:
    """Draws the ball's path, with a gap before each serve, under the last frame."""
    points_played = series(frames, "won") + series(frames, "lost")
    new_serve = np.diff(points_played, prepend=0) > 0
    x = np.where(new_serve, np.nan, series(frames, "ball_x"))
    axes.plot(x, series(frames, "ball_y"), color=FAINT, linewidth=0.8)
    draw(game, axes, frames[-1])


def towards(game: CompiledScenario, frame: Frame, x: float, y: float) -> list[float]:
    """The action of a player whose mouse is at (x, y)."""
    offset = x - frame.paddle
    return [float(np.sign(offset)) if abs(offset) > PLAYER_SPEED / 2 else 0.0]
