"""Controllers side by side on one episode, as an animation or a still of the paths."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import FFMpegWriter, PillowWriter
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from neuroevo.engine.recording import MOST_PICTURES
from neuroevo.errors import USER_FAULTS, InputError, ScenarioError
from neuroevo.networks.controller import Controller
from neuroevo.reporting.figures import STILL_FORMATS, checked_suffix, house_style, image
from neuroevo.reporting.network_drawing import NetworkDrawing
from neuroevo.scenarios.contract import Frame, Scenario
from neuroevo.settings.plugins import describe

FORMATS = (".gif", ".mp4", *STILL_FORMATS)
PANEL_INCHES, PICTURES_PER_SECOND, MOST_TRACES = 3.2, 20, 8


@dataclass(frozen=True)
class Recording:
    title: str
    controller: Controller
    frames: list[Frame]


def replay_format(out: Path) -> str:
    suffix = checked_suffix(out, FORMATS)
    if suffix == ".mp4" and not FFMpegWriter.isAvailable():
        raise InputError("An MP4 needs ffmpeg, which is not on the PATH. Install it, or write a .gif.")
    return suffix


@contextmanager
def _drawing(scenario: Scenario) -> Iterator[None]:
    try:
        yield
    except USER_FAULTS as error:
        raise ScenarioError(f"{scenario.name}: drawing raised {describe(error)}") from error


def show_frame(axes: Axes, scenario: Scenario, frames: Sequence[Frame], index: int) -> None:
    for artist in (*axes.lines, *axes.patches, *axes.texts, *axes.collections, *axes.images):
        artist.remove()
    axes.set_prop_cycle(None)
    if hasattr(frames[0], "_picture"):
        axes.imshow(frames[min(index, len(frames) - 1)]._picture)
        axes.set_axis_off()
    elif type(scenario).draw is Scenario.draw:
        _draw_traces(axes, scenario, frames, index)
    else:
        with _drawing(scenario):
            scenario.draw(axes, frames[min(index, len(frames) - 1)])


def _draw_traces(axes: Axes, scenario: Scenario, frames: Sequence[Frame], index: int) -> None:
    """For a scenario with no drawing of its own."""
    for key, style in (("observations", "-"), ("actions", ":")):
        values = np.array([getattr(frame, key)[0] for frame in frames])
        for name, trace in zip(getattr(scenario, key)[:MOST_TRACES], values.T, strict=False):
            axes.update_datalim([(0, trace.min()), (len(trace), trace.max())])
            axes.plot(trace[: index + 1], style, linewidth=1, label=name)
    axes.legend(fontsize=6, loc="upper right")
    axes.set_xlabel("step")


class _Stage:
    def __init__(self, scenario: Scenario, recordings: Sequence[Recording], networks: bool) -> None:
        self._scenario, self._recordings = scenario, recordings
        rows = 1 + networks
        self.figure = Figure((PANEL_INCHES * len(recordings), PANEL_INCHES * rows + 0.4), layout="constrained")
        grid = self.figure.subplots(rows, len(recordings), squeeze=False)
        self._fields, self._networks = grid[0], []
        for column, recording in enumerate(recordings):
            grid[0, column].set_title(recording.title[-44:], fontsize=9)
            if networks and recording.frames[0]._memory is not None and (network := recording.controller.networks()):
                drawing = NetworkDrawing(network, scenario.observations, scenario.actions)
                drawing.draw(grid[1, column], (PANEL_INCHES, PANEL_INCHES), with_numbers=False)
                self._networks.append((drawing, recording.frames))
            elif networks:
                grid[1, column].set_axis_off()

    def show(self, index: int) -> None:
        for axes, recording in zip(self._fields, self._recordings, strict=True):
            show_frame(axes, self._scenario, recording.frames, index)
        for drawing, frames in self._networks:
            drawing.show(frames[min(index, len(frames) - 1)]._memory)

    def show_paths(self) -> None:
        for axes, recording in zip(self._fields, self._recordings, strict=True):
            if type(self._scenario).draw is Scenario.draw:
                show_frame(axes, self._scenario, recording.frames, len(recording.frames))
            else:
                with _drawing(self._scenario):
                    self._scenario.draw_paths(axes, recording.frames)


@house_style()
def render(
    scenario: Scenario,
    recordings: Sequence[Recording],
    suffix: str,
    networks: bool = False,
    pictures: int = MOST_PICTURES,
) -> bytes:
    """A long episode is sped up to fit into so many pictures."""
    stage = _Stage(scenario, recordings, networks)
    if suffix in STILL_FORMATS:
        stage.show_paths()
        return image(stage.figure, suffix)
    steps, rate = (
        max(len(recording.frames) for recording in recordings),
        min(PICTURES_PER_SECOND, scenario.steps_per_second),
    )
    stride = max(round(scenario.steps_per_second / rate), math.ceil(steps / pictures))
    writer = PillowWriter(round(rate)) if suffix == ".gif" else FFMpegWriter(round(rate))
    stage.show(0)
    stage.figure.draw_without_rendering()
    stage.figure.set_layout_engine("none")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / f"replay{suffix}"
        with writer.saving(stage.figure, str(path), dpi=90):
            # The outcome stays for a moment before the animation loops.
            for index in [*range(0, steps, stride), *[steps] * round(rate / 2)]:
                stage.show(index)
                writer.grab_frame()
        return path.read_bytes()


@house_style()
def pixels(scenario: Scenario, frame: Frame) -> Any:
    """One frame as [height, width, RGB]."""
    canvas = FigureCanvasAgg(Figure((4, 4)))
    show_frame(canvas.figure.add_subplot(), scenario, [frame], 0)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[:, :, :3]
