"""A history that agrees with the checkpoint that a run goes on from."""

import logging
from typing import Any

from neuroevo.storage.ledger import HISTORY_COLUMNS
from neuroevo.storage.run_folder import RunFolder

log = logging.getLogger(__name__)
Cells = list[Any]


def whole_history(folder: RunFolder, checkpoint: dict[str, Any]) -> list[Cells]:
    """The rows up to the checkpoint's generation. A file that was cut short may end in half a number."""
    last = checkpoint["generation"]
    rows: list[Cells] = list(folder.history.rows_before(last + 1))
    if checkpoint["history"]:
        # The checkpoint has its own generation's rows, so the file's are not trusted.
        earlier = [row for row in rows if _generation_of(row) < last]
        own = [[row[column] for column in HISTORY_COLUMNS] for row in checkpoint["history"]]
        rows = _without_cut_row(earlier, rows, folder) + own
    elif rows and _generation_of(rows[-1]) == last:
        # A checkpoint of version 1 has no rows. But a row that has every cell can only have lost digits of its last.
        _, population, scenario, *_ = rows[-1]
        rows[-1][-1] = checkpoint["populations"][population]["task"][scenario]["steps"]
    else:
        rows = _without_cut_row(rows, rows, folder)

    expected = sum((state["generation"] + 1) * len(state["task"]) for state in checkpoint["populations"].values())
    if len(rows) < expected:
        log.warning(
            "%s lacks %d of its rows, and the run goes on without them. `neuroevo run` on the folder's config.yaml, "
            "with another --out, repeats the whole run.",
            folder.history.path,
            expected - len(rows),
        )
    return rows


def _generation_of(row: Cells) -> int:
    return int(float(row[0]))


def _without_cut_row(kept: list[Cells], everything: list[Cells], folder: RunFolder) -> list[Cells]:
    """Drops the last of the `kept` rows if it is the file's last line, and that line has no end."""
    ends_the_file = len(kept) == len(everything) and not folder.history.ends_whole()
    if ends_the_file and len(kept) > len(folder.history.read()):
        return kept[:-1]
    return kept
