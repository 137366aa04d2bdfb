"""The style, layout and saving that all figures share. No figure goes through pyplot, so none needs a display."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from neuroevo.errors import InputError
from neuroevo.storage.files import write_atomically

STILL_FORMATS = (".png", ".svg", ".pdf")
MOST_COLUMNS = 3
PANEL_WIDTH_INCHES = 4.2
LEAST_FIGURE_WIDTH_INCHES = 6.5
LEAST_PANEL_HEIGHT_INCHES = 3.1
MOST_PANEL_HEIGHT_INCHES = 40
STRIP_HEIGHT_INCHES = 1.2
LABEL_HEIGHT_INCHES = 0.27
_STYLE = {
    # Names are users' text, in which a dollar sign is a dollar sign.
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.titlesize": 10,
    "legend.frameon": False,
    "savefig.dpi": 110,
    "pdf.fonttype": 42,  # Publishers refuse the default kind of font.
}


@contextmanager
def house_style() -> Iterator[None]:
    """Applies our matplotlib settings, as a context manager or as a decorator."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def checked_suffix(path: Path, allowed: Sequence[str]) -> str:
    if path.is_dir() or path.suffix.lower() not in allowed:
        raise InputError(f"{path}: name a file that ends in {', '.join(allowed)}.")
    return path.suffix.lower()


def colour(index: int) -> str:
    return f"C{index % 10}"


def panels(count: int, rows_each: int = 1, columns: int = 0, lines: int = 0) -> tuple[Figure, list[list[Axes]]]:
    """Returns a figure with `count` panels in a grid, and each panel's stack of `rows_each` axes.

    The first axes of a stack is tall, with room for so many `lines` of labels. Any others are strips under it.
    """
    if not columns:
        columns = 2 if count == 4 else min(count, MOST_COLUMNS)
    rows = math.ceil(count / columns)
    main_height = min(max(LEAST_PANEL_HEIGHT_INCHES, LABEL_HEIGHT_INCHES * lines), MOST_PANEL_HEIGHT_INCHES)
    heights = [main_height] + [STRIP_HEIGHT_INCHES] * (rows_each - 1)
    width = max(PANEL_WIDTH_INCHES * columns, LEAST_FIGURE_WIDTH_INCHES)
    figure = Figure((width, rows * sum(heights) + 0.5), layout="constrained")
    grid = figure.add_gridspec(rows * rows_each, columns, height_ratios=heights * rows)

    stacks = []
    for index in range(count):
        row, column = divmod(index, columns)
        top = row * rows_each
        stacks.append([figure.add_subplot(grid[top + offset, column]) for offset in range(rows_each)])
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, stacks


def legend_entries(figure: Figure) -> dict[str, Any]:
    """Returns an artist for each label that was given through `in_legend`."""
    handles = {}
    for axes in figure.axes:
        for artist in (*axes.lines, *axes.collections):
            if artist.get_gid():
                handles[str(artist.get_label())] = artist
    return handles


def shared_legend(figure: Figure) -> None:
    """Adds one legend under the figure, with each label once."""
    handles = legend_entries(figure)
    longest_label = max(map(len, handles), default=0)
    entry_inches = 0.6 + 0.075 * longest_label
    columns = max(1, int(figure.get_figwidth() / entry_inches))
    rows = math.ceil(len(handles) / columns)
    figure.set_figheight(figure.get_figheight() + 0.2 * rows)
    figure.legend(list(handles.values()), list(handles), loc="outside lower center", ncols=columns)


def in_legend(label: str) -> dict[str, Any]:
    """Returns the arguments that put an artist into the shared legend.

    It is marked with an id, because matplotlib would leave out a user's label that starts with an underscore.
    """
    return {"label": label, "gid": "legend-entry"}


def image(figure: Figure, suffix: str = ".png", dpi: int | None = None) -> bytes:
    buffer = io.BytesIO()
    if suffix == ".png":
        # `savefig` would draw everything twice, the first time only for the layout.
        figure.set_dpi(dpi or matplotlib.rcParams["savefig.dpi"])
        FigureCanvasAgg(figure).print_png(buffer)
    else:
        figure.savefig(buffer, format=suffix.removeprefix("."), dpi=dpi)
    return buffer.getvalue()


def save(figure: Figure, path: Path, dpi: int | None = None) -> None:
    write_atomically(path, image(figure, checked_suffix(path, STILL_FORMATS), dpi))
