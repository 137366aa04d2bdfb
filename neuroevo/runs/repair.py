"""Tables that agree with the checkpoint that a run goes on from."""

import logging
from collections.abc import Sequence
from typing import Any

from neuroevo.storage.ledger import HISTORY_COLUMNS, Ledger
from neuroevo.storage.run_folder import RunFolder

log = logging.getLogger(__name__)
Cells = list[Any]


def whole_history(folder: RunFolder, checkpoint: dict[str, Any]) -> list[Cells]:
    """The rows up to the checkpoint's generation. A file that was cut short may end in half a number."""
    last = checkpoint["generation"]
    rows: list[Cells] = list(folder.history.rows_before(last + 1))
    if checkpoint["history"]:
        # The checkpoint has its own generation's rows, so the file's are not trusted.
        own = [[row[column] for column in HISTORY_COLUMNS] for row in checkpoint["history"]]
        own_places = {_place_of(row) for row in own}
        earlier = [row for row in rows if _is_covered(row, checkpoint) and _place_of(row) not in own_places]
        rows = in_order(_without_cut_row(earlier, rows, folder) + own, list(checkpoint["populations"]))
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


def covered_rows(ledger: Ledger, checkpoint: dict[str, Any]) -> list[Cells]:
    """For a table with a row for each generation and population: those that the checkpoint has already played."""
    rows = [row for row in ledger.rows_before(checkpoint["generation"] + 1) if _is_covered(row, checkpoint)]
    return in_order(rows, list(checkpoint["populations"]))


def in_order(rows: list[Cells], populations: Sequence[str]) -> list[Cells]:
    """A population that had stopped and goes on, say with a larger budget, writes its rows behind later ones."""
    positions = {name: position for position, name in enumerate(populations)}
    return sorted(rows, key=lambda row: (_generation_of(row), positions.get(row[1], 0)))


def _is_covered(row: Cells, checkpoint: dict[str, Any]) -> bool:
    state = checkpoint["populations"].get(row[1], checkpoint)
    return bool(_generation_of(row) <= state["generation"])


def _place_of(row: Cells) -> tuple[int, str]:
    return _generation_of(row), row[1]


def _generation_of(row: Cells) -> int:
    return int(float(row[0]))


def _without_cut_row(kept: list[Cells], everything: list[Cells], folder: RunFolder) -> list[Cells]:
    """Drops the last of the `kept` rows if it is the file's last line, and that line has no end."""
    ends_the_file = len(kept) == len(everything) and not folder.history.ends_whole()
    if ends_the_file and len(kept) > len(folder.history.read()):
        return kept[:-1]
    return kept
