"""The defaults of a config whose scenarios are all tables. Whatever the config sets itself comes first."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from neuroevo.config.raw_config import RawConfig
from neuroevo.config.schema import Config
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.dataset.stored import DATASET
from neuroevo.search.problem import Problem

ENDS = ("generations", "budget", "patience", "time_limit")
LEAST_PATIENCE = 30
MOST_PATIENCE = 300
PATIENCES_IN_ALL = 10

NEAT_CMA = {"population": 64, "hidden": 24, "grow": 4, "prune": 1.5, "spread": 0.05, "least_step": 0.04, "starts": 1}
"""A table's loss is smooth and has no traps, so one start will do. Its batches are noisy, and would shrink the steps
until the search stops. It needs more nodes than a game does, and they learn faster without tanh's saturation."""
ACTIVATION = "relu"


def default_end(config: Config, problems: Sequence[Problem]) -> dict[str, int]:
    """Returns the settings by which a run on tables trains until validation stops improving, unless it has an end.

    A small table is learnt sooner. Without noise, validation may improve for ever, so there is a limit too.
    """
    has_end = any(key in config.model_fields_set and getattr(config, key) for key in ENDS)
    if has_end or any(problem.settings.use != DATASET for problem in problems):
        return {}
    rows = max(problem.scenario.most_episodes(Split.TRAIN) for problem in problems)
    patience = int(min(max(rows, LEAST_PATIENCE), MOST_PATIENCE))
    return {"patience": patience, "generations": PATIENCES_IN_ALL * patience}


def with_table_defaults(raw: RawConfig) -> RawConfig:
    """Returns the config with the settings of `neat-cma` that suit tables, if that is its algorithm."""
    entries = list((raw.data.get("scenarios") or {}).values())
    if not entries or not all(_uses(entry, DATASET) for entry in entries):
        return raw
    data = deepcopy(raw.data)
    algorithm: Any = data.get("algorithm")
    neat = data.get("neat") or {}
    if _uses(algorithm, "neat-cma") and isinstance(neat, dict) and not _is_resolved(algorithm):
        defaults = dict(NEAT_CMA)
        if any(owner.get("population") for owner in (data, *entries)):
            del defaults["population"]
        data["algorithm"] = algorithm | {key: value for key, value in defaults.items() if key not in algorithm}
        data["neat"] = {"activation_default": ACTIVATION} | neat
    return replace(raw, data=data)


def _uses(entry: Any, name: str) -> bool:
    return isinstance(entry, dict) and str(entry.get("use")).lower() == name


def _is_resolved(algorithm: dict[str, Any]) -> bool:
    """A stored config spells out every setting but `least_step`, whose absence there means that it has none."""
    return algorithm.keys() >= NEAT_CMA.keys() - {"least_step"}
