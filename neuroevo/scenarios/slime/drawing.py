"""How Slime Volleyball looks, and how a mouse plays it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from neuroevo.kernels import Frame
from neuroevo.scenarios.canvas import FAINT, INK, PLAYER, RIVAL, box, caption, disc, series, set_field
from neuroevo.scenarios.slime.rules import BALL_RADIUS, GROUND, HALF_NET, HALF_WIDTH, NET_HEIGHT, SLIME_RADIUS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from neuroevo.scenarios.slime import Slime

JUMP_ABOVE, RALLY_STEPS = 6.0, 300


def draw(game: Slime, axes: Axes, frame: Frame) -> None:
    set_field(axes, (-HALF_WIDTH, HALF_WIDTH), (0, HALF_WIDTH))
    box(axes, ((-HALF_WIDTH, 0), (HALF_WIDTH, GROUND)), FAINT, 0.5)
    box(axes, ((-HALF_NET, GROUND), (HALF_NET, NET_HEIGHT)), FAINT, 1)
    disc(axes, 0, NET_HEIGHT, HALF_NET, FAINT)
    arc = SLIME_RADIUS * np.exp(1j * np.linspace(0, np.pi, 20))
    for x, y, colour in zip(frame.x * [1, -1], frame.y, (PLAYER, RIVAL), strict=True):
        axes.fill(x + arc.real, y + arc.imag, color=colour)
    disc(axes, frame.ball_x, frame.ball_y, BALL_RADIUS, INK)
    caption(axes, f"won {frame.won:.0f}   lost {frame.lost:.0f}")


def draw_paths(game: Slime, axes: Axes, frames: Sequence[Frame]) -> None:
    """Only the ball's last few flights, since a whole match would fill the picture."""
    last = frames[-RALLY_STEPS:]
    axes.plot(np.where(series(last, "pause"), np.nan, series(last, "ball_x")), series(last, "ball_y"), c=FAINT, lw=0.8)
    draw(game, axes, frames[-1])


def towards(game: Slime, frame: Frame, x: float, y: float) -> list[float]:
    """The slime runs to the mouse, and jumps while that is high."""
    return [float(x < frame.x[0] - BALL_RADIUS), float(x > frame.x[0] + BALL_RADIUS), float(y > JUMP_ABOVE)]
