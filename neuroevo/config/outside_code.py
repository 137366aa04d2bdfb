"""The code, other than this package, that a config would import."""

import logging

import numpy as np

from neuroevo.algorithms.contract import ALGORITHMS
from neuroevo.algorithms.neat.settings import FROM_NEAT_CONFIG
from neuroevo.config.schema import Config
from neuroevo.scenarios.registry import is_outside_code, outside_wrappers

log = logging.getLogger(__name__)


def outside_code(config: Config) -> list[str]:
    """The references in a resolved config, each once. Nothing is imported."""
    entries = list(config.scenarios.values())
    named = []
    for entry in entries:
        if is_outside_code(entry.use):
            named.append(entry.use)
        for owner in (entry, *entry.stages):
            named += outside_wrappers(owner.wrappers)
        if entry.fitness and ":" in entry.fitness:  # Otherwise it names a metric.
            named.append(entry.fitness)
    for algorithm in (config.algorithm, *(entry.algorithm for entry in entries)):
        use = str((algorithm or {}).get("use", "neat"))
        if use.lower() not in ALGORITHMS.built_in:
            named.append(use)
    for section in (dict(config.neat), *(entry.neat for entry in entries)):
        values = [str(item) for value in section.values() for item in np.ravel(value)]
        named += [value for value in values if ":" in value and not value.startswith(FROM_NEAT_CONFIG)]
    return list(dict.fromkeys(named))


def announce_outside_code(references: list[str]) -> None:
    if references:
        log.warning("This run names outside code, which is about to be imported: %s", ", ".join(references))
