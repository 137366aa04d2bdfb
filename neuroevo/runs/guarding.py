"""Lets `evaluate` meet failures as a champion's run did. It needs none of a run's slow imports."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from neuroevo.config.named import SCRIPTED
from neuroevo.config.raw_config import read_config
from neuroevo.errors import InputError
from neuroevo.search.parts.failures import Failures
from neuroevo.search.problem import Problem
from neuroevo.settings.model import validate
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import read_controller


def guarded_as_in_its_run(problem: Problem, controller: str | Path, **given: Any) -> Problem:
    """The problem with the `on_error` and `episode_timeout` of the run that holds the controller, unless `given`."""
    keys = _keys_in_run(Path(controller), problem.scenario.name)
    keys |= {key: value for key, value in given.items() if value is not None}
    checked = validate(Failures.Keys, keys, "the arguments")
    return replace(problem, settings=problem.settings.model_copy(update=dict(checked)))


def _keys_in_run(controller: Path, scenario: str) -> dict[str, Any]:
    """It reads the run's config as data, so no code is imported."""
    folder = RunFolder(controller if controller.is_dir() else controller.parent.absolute().parent)
    is_script = str(controller).lower().startswith(SCRIPTED)
    if is_script or not (folder.config.is_file() and folder.summary_file.is_file()):
        return {}
    try:
        entries = read_config(folder.config).data.get("scenarios", {})
    except InputError:  # A champion needs no config, so a damaged one must not keep it from being scored.
        return {}
    for label, binding in read_controller(controller).scenarios.items():
        if binding.name == scenario and label in entries:
            return {key: value for key, value in entries[label].items() if key in Failures.Keys.model_fields}
    return {}
