"""Checkpoints of format version 1, as today's."""

import logging
from typing import Any

import numpy as np

from neuroevo.config.schema import RELEASE_1_ALGORITHM
from neuroevo.scenarios.registry import GYM_PREFIX
from neuroevo.search.hall_of_fame import Entry
from neuroevo.search.lineage import no_lineage
from neuroevo.search.task import Score

log = logging.getLogger(__name__)


def upgraded(checkpoint: dict[str, Any]) -> dict[str, Any]:
    if checkpoint["version"] > 1:
        return checkpoint
    return checkpoint | {
        "config": checkpoint["config"] | {"algorithm": dict(RELEASE_1_ALGORITHM)},
        "populations": {name: _population(state) for name, state in checkpoint["populations"].items()},
        "history": [],
        "baselines": None,
    }


def _population(state: dict[str, Any]) -> dict[str, Any]:
    evolution, controller = state["evolution"], state["champion"]["controller"]
    champion = Entry(Score(**state["champion"]["validation"]), controller["origin"]["genome"], lambda: controller)
    return {
        "algorithm": evolution | {"parents": np.zeros((len(evolution["keys"]), 2), np.int64)},
        "random": None,
        "generation": evolution["generation"],
        "evaluator": {key: state[key] for key in ("episodes", "steps")},
        "best": [champion.stored()],
        "validated": state["validated"],
        "trained": len(evolution["keys"]) * (evolution["generation"] + 1),
        "unvalidated": 0,
        "lineage": no_lineage(),
    }


def words_that_were_true(stored: dict[str, Any], resolved: dict[str, Any]) -> dict[str, bool]:
    """Release 1 passed `no` to a Gymnasium environment as text, which is true. Such a run goes on as it was played."""
    words = {
        f"scenarios.{label}.params.{key}": value
        for label, entry in stored["scenarios"].items()
        if entry["use"].startswith(GYM_PREFIX) and label in resolved["scenarios"]
        for key, value in entry["params"].items()
        if isinstance(value, str) and isinstance(resolved["scenarios"][label]["params"].get(key), bool)
    }
    for key, word in words.items():
        log.warning(
            "%s reached the environment as the text '%s', which is true. This run goes on with true.", key, word
        )
    return dict.fromkeys(words, True)
