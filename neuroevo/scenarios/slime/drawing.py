"""How Slime Volleyball looks, and how a mouse plays it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from neuroevo.kernels import CompiledScenario, Frame
from neuroevo.scenarios.canvas import FAINT, INK, PLAYER, RIVAL, box, caption, disc, series, set_field
from neuroevo.scenarios.slime.rules import BALL_RADIUS, GROUND, HALF_NET, HALF_WIDTH, NET_HEIGHT, SLIME_RADIUS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

JUMP_ABOVE = 6.0
RALLY_STEPS = 300


def draw(game: CompiledScenario, axes: Axes, frame: Frame) -> None:
    set_field(axes, x=(-HALF_WIDTH, HALF_WIDTH), y=(0, HALF_WIDTH))
    box(axes, ((-HALF_WIDTH, 0), (HALF_WIDTH, GROUND)), FAINT, alpha=0.5)
    box(axes, ((-HALF_NET, GROUND), (HALF_NET, NET_HEIGHT)), FAINT, alpha=1)
    disc(axes, 0, NET_HEIGHT, HALF_NET, FAINT)
    _draw_slime(axes, frame.x[0], frame.y[0], PLAYER)
    _draw_slime(axes, -frame.x[1], frame.y[1], RIVAL)
    disc(axes, frame.ball_x, frame.ball_y, BALL_RADIUS, INK)
    caption(axes, f"won {frame.won:.0f}   lost {frame.lost:.0f}")


def _draw_slime(axes: Axes, x: float, y: float, colour: str) -> None:
    angles = np.linspace(0, np.pi, 20)
    axes.fill(x + SLIME_RADIUS * np.cos(angles), y + SLIME_RADIUS * np.sin(angles), color=colour)


def draw_paths(game: CompiledScenario, axes: Axes, frames: Sequence[Frame]) -> None:
    """Draws only the ball's last few flights, since a whole match would fill the picture."""
    last = frames[-RALLY_STEPS:]
    x = np.where(series(last, "pause"), np.nan, series(last, "ball_x"))
    axes.plot(x, series(last, "ball_y"), color=FAINT, linewidth=0.8)
    draw(game, axes, frames[-1])


def towards(game: CompiledScenario, frame: Frame, x: float, y: float) -> list[float]:
    """The action of a player whose mouse is at (x, y). The slime runs to the mouse, and jumps while that is high."""
    forward = x < frame.x[0] - BALL_RADIUS
    backward = x > frame.x[0] + BALL_RADIUS
    jump = y > JUMP_ABOVE
    return [float(forward), float(backward), float(jump)]
