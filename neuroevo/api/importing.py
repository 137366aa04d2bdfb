"""import_neat."""

from pathlib import Path

from neuroevo.interop.ini_import import Imported, import_ini


def import_neat(file: str | Path, *, scenario: str | None = None) -> Imported:
    """Converts a neat-python INI config, for one of our scenarios or else for your own `eval_genome`."""
    if scenario:
        from neuroevo.scenarios.registry import resolve_scenario

        resolve_scenario(scenario)
    return import_ini(Path(file), scenario)
