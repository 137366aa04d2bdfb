"""What a stored run or champion says of its table, beside the table as it is now.

A binding is the record of a scenario in a champion's file.
"""

import logging
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from neuroevo.scenarios.dataset.params import FILES

log = logging.getLogger(__name__)
DATASET = "dataset"
_VERSION_1 = "dataset-v1,"
_LONG_NUMBER = re.compile(rb"[\d.]{16}|\d[eE][-+]?\d")


def params_to_restore(scenario_id: str, params: Mapping[str, Any], stored_in: Path) -> dict[str, Any]:
    """Returns the changes to a table's stored `params` that give the same rows again."""
    changes: dict[str, Any] = {}
    if scenario_id.startswith(_VERSION_1):
        changes["version"] = 1
    return changes | _moved_files(params, stored_in)


def _moved_files(params: Mapping[str, Any], stored_in: Path) -> dict[str, str]:
    """Returns the new paths of the files that are gone, and have moved along with a run or a champion.

    They are looked for from each folder above it, under the longest ending of the old path that exists there.
    """
    found = {}
    for key in FILES:
        old = params.get(key)
        if not isinstance(old, str) or Path(old).exists():
            continue
        parts = [part for part in re.split(r"[\\/]", old) if part]
        folders = [stored_in.resolve(), *stored_in.resolve().parents]
        candidates = (folder.joinpath(*parts[first:]) for first in range(len(parts)) for folder in folders)
        new = next(filter(Path.is_file, candidates), None)
        if new:
            found[key] = str(new)
    return found


def differs_only_by_rounding(then: Mapping[str, Any], now: Mapping[str, Any]) -> bool:
    """Whether two bindings of version 1 are of the same rows, though their digests differ.

    That digest is of the numbers that pandas parsed, and its releases round numbers of many digits differently.
    """
    if not (then["id"].startswith(_VERSION_1) and now["id"].startswith(_VERSION_1)):
        return False
    if not (_are_close(then["interface"], now["interface"]) and _LONG_NUMBER.search(_content(now))):
        return False
    log.warning(
        "%s has another digest than it had, and the same means, deviations and categories. It is taken as unchanged, "
        "since another release of pandas has that effect.",
        now["params"]["file"],
    )
    return True


def _content(binding: Mapping[str, Any]) -> bytes:
    return Path(binding["params"]["file"]).read_bytes()


def _are_close(then: Any, now: Any) -> bool:
    if isinstance(then, dict) and isinstance(now, dict):
        return then.keys() == now.keys() and all(_are_close(then[key], now[key]) for key in then)
    if isinstance(then, list) and isinstance(now, list):
        return len(then) == len(now) and all(map(_are_close, then, now))
    if isinstance(then, float) and isinstance(now, float):
        return math.isclose(then, now, rel_tol=1e-12, abs_tol=1e-15)
    return bool(then == now)


def warn_of_other_rows(then_id: str, now_id: str, source: str) -> None:
    """For a warm start: a network that has learnt from other rows may know this run's test rows."""
    if then_id != now_id and then_id.startswith(f"{DATASET}-v") and now_id.startswith(f"{DATASET}-v"):
        log.warning(
            "warm_start: %s was trained on other rows than this run trains on. If some of this run's test rows were "
            "among them, its test score is too high. Keep the file, `split_seed` and the shares, or give a `test_file` "
            "that neither has seen.",
            source,
        )
