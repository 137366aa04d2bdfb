"""Controllers side by side on one episode, as an animation or a still of the paths."""

import io
import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import FFMpegWriter
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from neuroevo.engine.recording import MOST_PICTURES
from neuroevo.errors import USER_FAULTS, InputError, ScenarioError
from neuroevo.networks.controller import Controller
from neuroevo.reporting.figures import STILL_FORMATS, checked_suffix, house_style, image
from neuroevo.reporting.network_drawing import NetworkDrawing
from neuroevo.reporting.traces import draw_traces
from neuroevo.scenarios.contract import Frame, Scenario
from neuroevo.settings.plugins import describe

FORMATS = (".gif", ".mp4", *STILL_FORMATS)
PANEL_INCHES = 3.2
PICTURES_PER_SECOND = 20
ANIMATION_DPI = 110
LONGEST_TITLE = 44
"""A longer title is a path, of which the end is shown."""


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
    """Reports an exception from a scenario's drawing code as that scenario's fault."""
    try:
        yield
    except USER_FAULTS as error:
        raise ScenarioError(f"{scenario.name}: drawing raised {describe(error)}") from error


def _has_drawing(scenario: Scenario) -> bool:
    return type(scenario).draw is not Scenario.draw


def _frame_at(frames: Sequence[Frame], index: int) -> Frame:
    """Returns a step's frame. An episode that has ended stays at its last."""
    return frames[min(index, len(frames) - 1)]


def show_frame(axes: Axes, scenario: Scenario, frames: Sequence[Frame], index: int) -> None:
    """Replaces what the axes show by one step of an episode."""
    for artist in (*axes.lines, *axes.patches, *axes.texts, *axes.collections, *axes.images):
        artist.remove()
    axes.set_prop_cycle(None)
    if hasattr(frames[0], "_picture"):
        axes.imshow(_frame_at(frames, index)._picture)
        axes.set_axis_off()
    elif _has_drawing(scenario):
        with _drawing(scenario):
            scenario.draw(axes, _frame_at(frames, index))
    else:
        draw_traces(axes, scenario, frames, index)


class _Stage:
    """A figure with a column for each recording: its game and, if asked for, its network under that."""

    def __init__(self, scenario: Scenario, recordings: Sequence[Recording], networks: bool) -> None:
        self._scenario = scenario
        self._recordings = recordings
        rows = 2 if networks else 1
        self.figure = Figure((PANEL_INCHES * len(recordings), PANEL_INCHES * rows + 0.4), layout="constrained")
        self._canvas = FigureCanvasAgg(self.figure)
        self._backdrops: dict[tuple[str, ...], Any] = {}
        grid = self.figure.subplots(rows, len(recordings), squeeze=False)
        self._fields = grid[0]
        self._networks: list[tuple[NetworkDrawing, list[Frame]]] = []
        for column, recording in enumerate(recordings):
            # Without a `y`, matplotlib searches for the title's place in every picture.
            grid[0, column].set_title(recording.title[-LONGEST_TITLE:], fontsize=9, y=1)
            if networks:
                self._add_network(grid[1, column], recording)

    def _add_network(self, axes: Axes, recording: Recording) -> None:
        """Draws a recording's network. The axes stay empty for a controller that has no activations to show."""
        has_activations = recording.frames[0]._memory is not None
        network = recording.controller.networks() if has_activations else None
        if not network:
            axes.set_axis_off()
            return
        drawing = NetworkDrawing(network, self._scenario.observations, self._scenario.actions)
        drawing.draw(axes, (PANEL_INCHES, PANEL_INCHES), with_numbers=False)
        drawing.scale_for([frame._memory for frame in recording.frames])
        self._networks.append((drawing, recording.frames))

    def fix_layout(self) -> None:
        """Works out the layout for an animation's first picture. It then stays."""
        self.figure.set_dpi(ANIMATION_DPI)
        self.show(0)
        self.figure.draw_without_rendering()
        self.figure.set_layout_engine("none")

    def show(self, index: int) -> None:
        for axes, recording in zip(self._fields, self._recordings, strict=True):
            show_frame(axes, self._scenario, recording.frames, index)
        for drawing, frames in self._networks:
            drawing.show(_frame_at(frames, index)._memory)

    def picture(self) -> Any:
        """Returns what is shown, as [height, width, RGBA]. Text is slow to draw, so the titles are drawn only once."""
        titles = [axes.title for axes in self._fields]
        texts = tuple(title.get_text() for title in titles)
        if texts not in self._backdrops:
            self._canvas.get_renderer().clear()
            for artist in (self.figure.patch, *titles):
                artist.set_visible(True)
                self.figure.draw_artist(artist)
                artist.set_visible(False)
            self._backdrops = {texts: self._canvas.copy_from_bbox(self.figure.bbox)}
        self._canvas.restore_region(self._backdrops[texts])
        self.figure.draw(self._canvas.get_renderer())
        return np.asarray(self._canvas.buffer_rgba())

    def show_paths(self) -> None:
        for axes, recording in zip(self._fields, self._recordings, strict=True):
            if _has_drawing(self._scenario):
                with _drawing(self._scenario):
                    self._scenario.draw_paths(axes, recording.frames)
            else:
                show_frame(axes, self._scenario, recording.frames, len(recording.frames))


@house_style()
def render(
    scenario: Scenario,
    recordings: Sequence[Recording],
    suffix: str,
    networks: bool = False,
    pictures: int = MOST_PICTURES,
) -> bytes:
    """Returns the content of a replay's file. A long episode is sped up to fit into so many `pictures`."""
    stage = _Stage(scenario, recordings, networks)
    if suffix in STILL_FORMATS:
        stage.show_paths()
        return image(stage.figure, suffix)

    steps = max(len(recording.frames) for recording in recordings)
    rate = min(PICTURES_PER_SECOND, scenario.steps_per_second)
    stride = max(round(scenario.steps_per_second / rate), math.ceil(steps / pictures))
    # The outcome stays for half a second before the animation loops.
    shown_steps = list(range(0, steps, stride)) + [steps] * round(rate / 2)
    stage.fix_layout()
    animation = _gif if suffix == ".gif" else _mp4
    return animation(stage, shown_steps, round(rate))


def _gif(stage: _Stage, steps: Sequence[int], pictures_per_second: int) -> bytes:
    """Takes the pictures straight from the canvas. matplotlib's writer would save the figure anew for each."""
    pictures = {}
    for index in dict.fromkeys(steps):
        stage.show(index)
        pictures[index] = Image.fromarray(stage.picture()).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    first, *others = [pictures[index] for index in steps]
    file = io.BytesIO()
    first.save(file, "gif", save_all=True, append_images=others, duration=1000 // pictures_per_second, loop=0)
    return file.getvalue()


def _mp4(stage: _Stage, steps: Sequence[int], pictures_per_second: int) -> bytes:
    writer = FFMpegWriter(pictures_per_second)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "replay.mp4"
        with writer.saving(stage.figure, str(path), dpi=ANIMATION_DPI):
            for index in steps:
                stage.show(index)
                writer.grab_frame()
        return path.read_bytes()


@house_style()
def pixels(scenario: Scenario, frame: Frame) -> Any:
    """Draws one frame, and returns it as [height, width, RGB]."""
    canvas = FigureCanvasAgg(Figure((4, 4)))
    show_frame(canvas.figure.add_subplot(), scenario, [frame], 0)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[:, :, :3]
