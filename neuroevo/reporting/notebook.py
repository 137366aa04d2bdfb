"""Results as a notebook shows them: HTML tables, embedded images and DataFrames."""

from __future__ import annotations

import base64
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
    parts = [table._repr_html_() for table in tables]
    parts += [f'<img src="{embedded(path.read_bytes())}">' for path in pictures if path.exists()]
    return "".join(parts)


def data_frame(rows: Any) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows)
