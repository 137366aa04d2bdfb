"""Results as a notebook shows them: HTML tables, embedded images and DataFrames."""

from __future__ import annotations

import base64
import html
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from neuroevo.reporting.tables import TextTable


def embedded(content: bytes, kind: str = "png") -> str:
    """Returns an image as a data URL."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def as_html(tables: Iterable[TextTable], pictures: Iterable[Path] = ()) -> str:
    parts = [_html_table(table) for table in tables]
    parts += [f'<img src="{embedded(path.read_bytes())}">' for path in pictures if path.exists()]
    return "".join(parts)


def _html_table(table: TextTable) -> str:
    caption = f"<caption>{html.escape(table.title)}</caption>"
    header = _html_row(table.header, "th")
    rows = "".join(_html_row(cells, "td") for cells in table.rows)
    note = f"<p>{html.escape(table.note)}</p>" if table.note else ""
    return f"<table>{caption}{header}{rows}</table>{note}"


def _html_row(cells: Iterable[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def data_frame(rows: Any) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows)
