"""How `association` looks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from neuroevo.kernels import Frame
from neuroevo.scenarios.canvas import FAINT, GOAL, INK, PLAYER, RIVAL, caption, disc, series, set_field

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw(game: Any, axes: Axes, frame: Frame) -> None:
    """Draws the cues in a ring. In its middle stands the guess, once it is made: green if right, and otherwise red."""
    set_field(axes, x=(-1.3, 1.3), y=(-1.3, 1.3))
    cues = game.params.cues
    for cue in range(cues):
        angle = 2 * np.pi * cue / cues
        disc(axes, np.sin(angle), np.cos(angle), min(0.2, 2.5 / cues), PLAYER if cue == frame.cue else FAINT)
    has_guessed = frame.steps % 2 == 1
    colour = GOAL if frame.guess == frame.answer else RIVAL
    text = f"{frame.guess:+.0f}" if has_guessed else "?"
    axes.text(0, 0, text, ha="center", va="center", fontsize=28, color=colour if has_guessed else INK)
    caption(axes, f"{frame.right_guesses:.0f} right of {np.ceil(frame.steps / 2):.0f}")


def draw_paths(game: Any, axes: Axes, frames: Sequence[Frame]) -> None:
    """Marks each trial at its cue: green for a right guess, and red for a wrong one."""
    guessed = frames[1::2]
    is_right = series(guessed, "guess") == series(guessed, "answer")
    axes.scatter(np.arange(len(guessed)), series(guessed, "cue"), s=8, c=np.where(is_right, GOAL, RIVAL).tolist())
    axes.axvline(game.params.trials / 2 - 0.5, color=FAINT, linewidth=0.8)
    axes.set(xlabel="trial", ylabel="cue", yticks=range(game.params.cues))
