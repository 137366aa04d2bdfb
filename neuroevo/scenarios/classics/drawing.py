"""How a cart with poles looks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

import numpy as np

from neuroevo.kernels import Frame
from neuroevo.scenarios.canvas import FAINT, GOAL, INK, PLAYER, RIVAL, box, caption, series, set_field

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Cart(Protocol):
    def poles(self, frame: Frame) -> list[tuple[float, float]]:
        """Each pole's length, and its angle from upright."""


def draw(game: Cart, axes: Axes, frame: Frame) -> None:
    set_field(axes, (-2.7, 2.7), (-0.8, 1.4))
    axes.plot([-2.4, 2.4], [-0.2, -0.2], color=FAINT)
    box(axes, ((frame.x - 0.25, -0.2), (frame.x + 0.25, 0)), PLAYER, 1)
    for (length, angle), colour in zip(game.poles(frame), (INK, RIVAL), strict=False):
        axes.plot([frame.x, frame.x + length * np.sin(angle)], [0, length * np.cos(angle)], color=colour, lw=2)
    caption(axes, f"step {frame.steps:.0f}")


def draw_paths(game: Cart, axes: Axes, frames: Sequence[Frame]) -> None:
    length, angle = np.transpose([game.poles(frame)[0] for frame in frames])
    axes.plot(series(frames, "x") + length * np.sin(angle), length * np.cos(angle), color=GOAL, linewidth=0.8)
    draw(game, axes, frames[-1])
