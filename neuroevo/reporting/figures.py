"""What all figures share. None goes through pyplot, so none needs a display."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neuroevo.errors import InputError
from neuroevo.storage.files import write_atomically

STILL_FORMATS = (".png", ".svg", ".pdf")
MOST_COLUMNS = 3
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
    """`count` panels in a grid. Each is a tall axes, with any further ones as strips under it.

    It is tall enough for so many `lines` of labels.
    """
    columns = columns or (min(count, MOST_COLUMNS) if count != 4 else 2)
    rows, heights = math.ceil(count / columns), [min(max(3.1, 0.27 * lines), 40), *[1.2] * (rows_each - 1)]
    figure = Figure((max(4.2 * columns, 6.5), rows * sum(heights) + 0.5), layout="constrained")
    grid = figure.add_gridspec(rows * rows_each, columns, height_ratios=heights * rows)
    stacks = [
        [figure.add_subplot(grid[index // columns * rows_each + row, index % columns]) for row in range(rows_each)]
        for index in range(count)
    ]
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, stacks


def shared_legend(figure: Figure) -> None:
    handles = {
        str(artist.get_label()): artist
        for axes in figure.axes
        for artist in (*axes.lines, *axes.collections)
        if artist.get_gid()
    }
    columns = max(1, int(figure.get_figwidth() / (0.6 + 0.075 * max(map(len, handles), default=0))))
    figure.set_figheight(figure.get_figheight() + 0.2 * math.ceil(len(handles) / columns))
    figure.legend(list(handles.values()), list(handles), loc="outside lower center", ncols=columns)


def in_legend(label: str) -> dict[str, Any]:
    """Marked, because matplotlib would leave out a user's label that starts with an underscore."""
    return {"label": label, "gid": "legend-entry"}


def image(figure: Figure, suffix: str = ".png", dpi: int | None = None) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=suffix.removeprefix("."), dpi=dpi)
    return buffer.getvalue()


def save(figure: Figure, path: Path, dpi: int | None = None) -> None:
    write_atomically(path, image(figure, checked_suffix(path, STILL_FORMATS), dpi))
