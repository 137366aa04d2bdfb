"""The public function that converts a neat-python config: import_neat."""

import logging
from pathlib import Path

from neuroevo.compat.ini_import import Imported, import_ini

log = logging.getLogger(__name__)


def import_neat(file: str | Path, *, scenario: str | None = None) -> Imported:
    """Converts a neat-python INI config, for one of our scenarios or else for your own `eval_genome`.

    Whatever does not arrive unchanged is logged as a warning, and listed in the result's `notes`.

    Args:
        file: The INI file.
        scenario: One of our games, instead of your own function.
    """
    if scenario:
        from neuroevo.scenarios.registry import resolve_scenario

        resolve_scenario(scenario)  # Raises if the name is unknown.
    imported = import_ini(Path(file), scenario)
    for note in imported.notes:
        log.warning("%s", note)
    return imported
