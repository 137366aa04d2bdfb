"""A history that agrees with the checkpoint that a run goes on from."""

import logging
from typing import Any

from neuroevo.storage.ledger import HISTORY_COLUMNS
from neuroevo.storage.run_folder import RunFolder

log = logging.getLogger(__name__)


def whole_history(folder: RunFolder, checkpoint: dict[str, Any]) -> list[list[Any]]:
    """A file that was cut short may end in half a number. The checkpoint knows its own generation's rows."""
    last = checkpoint["generation"]
    rows: list[list[Any]] = list(folder.history.rows_before(last + 1))
    if checkpoint["history"]:
        rows = _without_cut_row([row for row in rows if int(float(row[0])) < last], rows, folder)
        rows += [[row[column] for column in HISTORY_COLUMNS] for row in checkpoint["history"]]
    elif rows and int(float(rows[-1][0])) == last:
        # One of version 1 knows the last column, which is all that a row with every cell can have lost.
        state, scenarios = checkpoint["populations"][rows[-1][1]], list(checkpoint["config"]["scenarios"])
        steps = state["evaluator"]["steps"]
        rows[-1][-1] = steps[scenarios.index(rows[-1][2]) if len(steps) > 1 else 0]
    else:
        rows = _without_cut_row(rows, rows, folder)
    states = checkpoint["populations"].values()
    expected = sum((state["generation"] + 1) * len(state["evaluator"]["steps"]) for state in states)
    if len(rows) < expected:
        log.warning(
            "%s lacks %d of its rows, and the run goes on without them. `neuroevo run` on the folder's config.yaml, "
            "with another --out, repeats the whole run.",
            folder.history.path,
            expected - len(rows),
        )
    return rows


def _without_cut_row(kept: list[list[Any]], everything: list[list[Any]], folder: RunFolder) -> list[list[Any]]:
    ends_the_file = len(kept) == len(everything) and not folder.history.ends_whole()
    return kept[:-1] if ends_the_file and len(kept) > len(folder.history.read()) else kept
