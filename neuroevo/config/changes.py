"""Which settings may change when a run is resumed. One that may not is declared with the marker `Fixed`."""

from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from pydantic import ValidationError

from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.config.dotted import changed_settings
from neuroevo.config.experiment import Experiment
from neuroevo.config.schema import Config
from neuroevo.errors import InputError
from neuroevo.scenarios.dataset.params import FILES
from neuroevo.scenarios.dataset.stored import DATASET, differs_only_by_rounding
from neuroevo.search.scenario_settings import ScenarioSettings
from neuroevo.settings.markers import IN_SCORES, IN_STATE, Fixed, marked

_WAY_ON = "Start a new run instead; `warm_start` can carry the genomes over."
_ACTIVATION_KEYS = ("activation_default", "activation_options", "output_activation")


def with_new_defaults(old: Mapping[str, Any], experiment: Experiment) -> dict[str, Any]:
    """A stored config with the settings that have been added since, so that they do not count as changes."""
    data = Config.model_validate(old).model_dump(mode="json")
    for problem in experiment.problems:
        with suppress(KeyError, ValidationError):  # Then it is another scenario, which is refused as such.
            entry = data["scenarios"][problem.label]
            entry["params"] = problem.scenario.Params.model_validate(entry["params"]).model_dump(mode="json")
    return data


def refuse_breaking_changes(old: Mapping[str, Any], experiment: Experiment) -> None:
    new = experiment.data
    if list(old["scenarios"]) != list(new["scenarios"]):
        raise InputError(
            f"The scenarios cannot change: the genomes were evolved for {', '.join(old['scenarios'])}. {_WAY_ON}"
        )
    # Another algorithm has other settings too, so it is reported before them.
    changes = sorted(changed_settings(old, new), key=lambda change: not change[0].endswith(".use"))
    fixed = _fixed_keys(experiment)
    # A table may move too. `refuse_other_game` tells whether it holds the same rows.
    tables = [problem.label for problem in experiment.problems if problem.settings.use == DATASET]
    table_files = [f"scenarios.{label}.params.{key}" for label in tables for key in FILES]
    for key, before, after in changes:
        if _has_only_moved(key, before, after) or (key in table_files and before and after):
            continue
        for pattern, reason in fixed.items():
            if fnmatchcase(key, pattern) or fnmatchcase(key, f"{pattern}.*"):
                raise InputError(f"{key} cannot change from {before} to {after} on resume: {reason}. {_WAY_ON}")
    for key, before, _ in changes:
        if key.endswith(_ACTIVATION_KEYS):
            lost = _own_functions(before) - _own_functions(new)
            if lost:
                raise InputError(f"{key} cannot lose '{min(lost)}' on resume: genomes may still use it. {_WAY_ON}")


def _fixed_keys(experiment: Experiment) -> dict[str, str]:
    """Patterns of the dotted keys that cannot change, each with the reason."""
    fixed = {"*algorithm.use": "the checkpoint holds another algorithm's state"}
    for spec in experiment.populations:
        fixed |= {f"*algorithm.{key}": IN_STATE.reason for key in spec.algorithm.traits.fixed}
    for label in experiment.config.scenarios:
        fixed[f"scenarios.{label}.params"] = f"the genomes were evolved for another game, and {IN_SCORES.reason}"
        fixed |= {f"scenarios.{label}.{key}": one.reason for key, one in marked(ScenarioSettings, Fixed).items()}
    fixed |= {key: one.reason for key, one in marked(Config, Fixed).items()}
    fixed |= {f"*neat.{key}": one.reason for key, one in marked(NeatSettings, Fixed).items()}
    return fixed


def _has_only_moved(key: str, before: Any, after: Any) -> bool:
    """The user's code may move to another file, as a scenario may. Its digest shows whether it has changed."""
    is_code = key.endswith((".fitness", "algorithm.use")) and ".params." not in key
    return is_code and _object_name(before) == _object_name(after)


def _own_functions(value: Any) -> set[str]:
    """The names of the user's functions anywhere within a setting."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list):
        return set().union(*map(_own_functions, value))
    if isinstance(value, str) and ":" in value:
        return {_object_name(value)}
    return set()


def _object_name(reference: Any) -> str:
    return str(reference).rpartition(":")[2]


def refuse_other_game(label: str, then: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    """`then` is the scenario as the champion recorded it, and `now` as it has just been loaded."""
    for key in ("id", "observations", "actions"):
        if then[key] != now[key] and not (key == "id" and differs_only_by_rounding(then, now)):
            source = now["params"]["file"] if now["name"] == DATASET else label
            raise InputError(
                f"{source} has changed since this run began: its {key} went from {then[key]} to {now[key]}. {_WAY_ON}"
            )
