"""How results show in a notebook."""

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
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def as_html(tables: Iterable[TextTable], pictures: Iterable[Path] = ()) -> str:
    def row(cells: Iterable[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    parts = [
        f"<table><caption>{html.escape(table.title)}</caption>{row(table.header, 'th')}"
        f"{''.join(row(cells, 'td') for cells in table.rows)}</table>"
        + (f"<p>{html.escape(table.note)}</p>" if table.note else "")
        for table in tables
    ]
    return "".join(parts + [f'<img src="{embedded(path.read_bytes())}">' for path in pictures if path.exists()])


def data_frame(rows: Any) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows)
