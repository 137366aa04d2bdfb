"""How a cart with poles looks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

import numpy as np

from neuroevo.kernels import Frame
from neuroevo.scenarios.canvas import FAINT, GOAL, INK, PLAYER, RIVAL, box, caption, series, set_field

if TYPE_CHECKING:
    from matplotlib.axes import Axes


HALF_TRACK = 2.4
CART_HEIGHT = 0.2
HALF_CART = 0.25


class Game(Protocol):
    """What the drawing needs of the game."""

    def poles(self, frame: Frame) -> list[tuple[float, float]]:
        """Each pole's length, and its angle from upright."""


def draw(game: Game, axes: Axes, frame: Frame) -> None:
    set_field(axes, x=(-2.7, 2.7), y=(-0.8, 1.4))
    axes.plot([-HALF_TRACK, HALF_TRACK], [-CART_HEIGHT, -CART_HEIGHT], color=FAINT)
    box(axes, ((frame.x - HALF_CART, -CART_HEIGHT), (frame.x + HALF_CART, 0)), PLAYER, alpha=1)
    for (length, angle), colour in zip(game.poles(frame), (INK, RIVAL), strict=False):
        tip_x = frame.x + length * np.sin(angle)
        tip_y = length * np.cos(angle)
        axes.plot([frame.x, tip_x], [0, tip_y], color=colour, linewidth=2)
    caption(axes, f"step {frame.steps:.0f}")


def draw_paths(game: Game, axes: Axes, frames: Sequence[Frame]) -> None:
    """Draws the path of the first pole's tip, under the last frame."""
    length, angle = np.transpose([game.poles(frame)[0] for frame in frames])
    axes.plot(series(frames, "x") + length * np.sin(angle), length * np.cos(angle), color=GOAL, linewidth=0.8)
    draw(game, axes, frames[-1])
