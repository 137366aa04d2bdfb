"""The window in which a person plays with the mouse, beside recordings of controllers on the same episode."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

from neuroevo.engine.batch import Batch
from neuroevo.errors import InputError
from neuroevo.reporting.figures import house_style
from neuroevo.reporting.replay import LONGEST_TITLE, Recording, show_frame
from neuroevo.scenarios.contract import Frame

TICK_MILLISECONDS = 15
MOST_STEPS_PER_TICK = 8
MOST_SECONDS_BEHIND = 0.05
"""A game that falls further behind the clock than this does not catch up on the rest."""
Towards = Callable[[Frame, float, float], list[float]]
"""A game's function from a frame and the mouse's x and y to the actions that move the player there."""


def require_display() -> None:
    try:
        figure = plt.figure()
    except ImportError as error:
        raise InputError(f"Playing needs a display and a window toolkit ({error}).") from None
    interactive = figure.canvas.required_interactive_framework
    plt.close(figure)
    if not interactive:
        raise InputError(
            "Playing needs a display, and Python's tkinter to open a window on it. `neuroevo replay` needs neither."
        )


class _Match:
    """A figure with the person's game in its first panel, and a rival's recording in each of the others."""

    def __init__(self, batch: Batch, towards: Towards, rivals: Sequence[Recording]) -> None:
        self._batch = batch
        self._towards = towards
        self._rivals = rivals
        self._mouse: tuple[float, float] | None = None
        self._steps = 0
        self._last_tick = 0.0

        self.figure, grid = plt.subplots(
            1, 1 + len(rivals), figsize=(4 + 4 * len(rivals), 4.6), squeeze=False, num="neuroevo play"
        )
        self.figure.subplots_adjust(left=0.02, bottom=0.08, right=0.98, top=0.92, wspace=0.05)
        self._panels = grid[0]
        titles = ["you: click to start", *(rival.title[-LONGEST_TITLE:] for rival in rivals)]
        for axes, title in zip(self._panels, titles, strict=True):
            axes.set_title(title)

        self.figure.canvas.mpl_connect("button_press_event", self._start)
        self.figure.canvas.mpl_connect("motion_notify_event", self._aim)
        self._timer = self.figure.canvas.new_timer(interval=TICK_MILLISECONDS)
        self._timer.add_callback(self._tick)
        self._draw()

    def _aim(self, event: Any) -> None:
        pixels_to_field = self._panels[0].transData.inverted()
        self._mouse = tuple(pixels_to_field.transform((event.x, event.y)))

    def _start(self, event: Any) -> None:
        self._aim(event)
        self._panels[0].set_title("you")
        self._last_tick = time.monotonic()
        self._timer.start()

    def _frame(self) -> Frame:
        no_actions = np.zeros((1, 1, len(self._batch.scenario.actions)))
        return self._batch.frame(self._batch.observe(), no_actions)

    def _tick(self) -> None:
        """Plays the steps that are due, so that the game keeps to the clock however long drawing takes."""
        assert self._mouse is not None
        now = time.monotonic()
        steps_per_second = self._batch.scenario.steps_per_second
        due = min(int((now - self._last_tick) * steps_per_second), MOST_STEPS_PER_TICK)
        if due:
            for _ in range(due):
                self._batch.step(np.array(self._towards(self._frame(), *self._mouse)))
            self._steps += due
            self._last_tick = max(self._last_tick + due / steps_per_second, now - MOST_SECONDS_BEHIND)
            self._draw()
        if not self._batch.live[0] and all(self._steps >= len(rival.frames) for rival in self._rivals):
            self._timer.stop()

    def _draw(self) -> None:
        frames_by_panel = [[self._frame()], *(rival.frames for rival in self._rivals)]
        for axes, frames in zip(self._panels, frames_by_panel, strict=True):
            show_frame(axes, self._batch.scenario, frames, self._steps)
        self.figure.canvas.draw_idle()


@house_style()
def play_in_window(batch: Batch, towards: Towards, rivals: Sequence[Recording]) -> None:
    """Opens the window, and returns when it is closed."""
    with plt.rc_context({"toolbar": "none"}):
        match = _Match(batch, towards, rivals)
        plt.show(block=True)
    plt.close(match.figure)
