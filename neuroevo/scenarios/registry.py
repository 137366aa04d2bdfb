"""From a name in a config to a scenario."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from neuroevo.errors import USER_FAULTS, InputError, NeuroevoError
from neuroevo.numerics.records import fields_of
from neuroevo.scenarios.contract import CompiledScenario, OneStepScenario, PythonScenario, Scenario
from neuroevo.scenarios.gym.references import ENVIRONMENT_PREFIXES, is_outside_environment, resolve_environment
from neuroevo.scenarios.gym.references import GYM_PREFIX as GYM_PREFIX
from neuroevo.scenarios.gym.references import outside_wrappers as outside_wrappers
from neuroevo.scenarios.gym.settings import InfoMetric
from neuroevo.settings.model import validate
from neuroevo.settings.plugins import Registry, describe, provenance_of

EVAL_GENOME = "eval-genome"
EVAL_GENOMES = "eval-genomes"
FUNCTIONS = (EVAL_GENOME, EVAL_GENOMES)
"""In a config, these stand for a user's neat-python fitness function in place of a scenario."""
SCENARIOS = Registry(
    "scenario",
    {
        "pong": "neuroevo.scenarios.pong:Pong",
        "intercept": "neuroevo.scenarios.intercept:Intercept",
        "gunner": "neuroevo.scenarios.gunner:Gunner",
        "herding": "neuroevo.scenarios.herding:Herding",
        "patrol": "neuroevo.scenarios.patrol:Patrol",
        "xor": "neuroevo.scenarios.classics.xor:Xor",
        "cartpole": "neuroevo.scenarios.classics.cartpole:Cartpole",
        "double-pole": "neuroevo.scenarios.classics.double_pole:DoublePole",
        "swing-up": "neuroevo.scenarios.classics.swing_up:SwingUp",
        "maze": "neuroevo.scenarios.maze:Maze",
        "slime": "neuroevo.scenarios.slime:Slime",
        "pong-duel": "neuroevo.scenarios.pong.duel:PongDuel",
        "association": "neuroevo.scenarios.association:Association",
        "boxes": "neuroevo.scenarios.boxes:Boxes",
        "dataset": "neuroevo.scenarios.dataset:Dataset",
    },
)


def resolve_scenario(reference: str, folder: Path = Path()) -> str:
    """Returns the one spelling of a scenario's name as it was typed, with any file located from `folder`."""
    if reference.lower().startswith(ENVIRONMENT_PREFIXES):
        return resolve_environment(reference, folder)
    unversioned = reference.lower().removesuffix("-v1")
    if unversioned in SCENARIOS.built_in:
        return unversioned
    typed = reference.lower().replace("_", "-")
    return typed if typed in FUNCTIONS else SCENARIOS.resolve(reference, folder)


def is_outside_code(reference: str, wrappers: Sequence[Mapping[str, Any]] = ()) -> bool:
    """Whether loading a resolved reference imports code that is not ours. `gym:module:Id` does."""
    if reference.startswith(ENVIRONMENT_PREFIXES):
        return is_outside_environment(reference) or bool(outside_wrappers(wrappers))
    return reference not in (*SCENARIOS.built_in, *FUNCTIONS)


def load_scenario(
    reference: str,
    params: Mapping[str, Any],
    source: str | Callable[[str], str],
    at: Sequence[str] = (),
    folder: Path = Path(),
    wrappers: Sequence[Mapping[str, Any]] = (),
    info: Mapping[str, InfoMetric] | None = None,
    action_mask: bool | None = None,
) -> Scenario:
    """Builds the scenario of a resolved reference. Mistakes in `params` are reported at `at` in `source`."""
    if reference in FUNCTIONS:
        raise InputError("Only its own eval_genome can judge this network. `neuroevo.load` and `export` work with it.")
    if reference.startswith(GYM_PREFIX):
        from neuroevo.scenarios.gym.scenario import GymScenario

        return GymScenario(reference, params, wrappers, info or {}, action_mask)
    if reference.startswith(ENVIRONMENT_PREFIXES):
        from neuroevo.scenarios.gym.team import TeamScenario

        return TeamScenario(reference, params, wrappers, info or {}, action_mask)
    for key, value in {"`wrappers` are": wrappers, "`info` is": info, "`action_mask` is": action_mask}.items():
        if value:
            raise InputError(f"{key} for Gymnasium's environments, and {reference} is none.")
    return _build_scenario(reference, params, source, at, folder)


def _build_scenario(
    reference: str, params: Mapping[str, Any], source: str | Callable[[str], str], at: Sequence[str], folder: Path
) -> Scenario:
    """Builds a scenario from its class, which is one of ours or a user's."""
    kind = SCENARIOS.load(reference)
    if not (inspect.isclass(kind) and issubclass(kind, PythonScenario | CompiledScenario | OneStepScenario)):
        raise InputError(f"{reference} must be a subclass of neuroevo.PythonScenario or neuroevo.CompiledScenario.")

    # These two keys are easily put inside `params` by mistake, so their message says where they belong.
    homes = {key: "Put it beside `params`." for key in ("episodes", "neat") if key not in kind.Params.model_fields}
    files: dict[str, bytes] = {}
    settings = validate(kind.Params, params, source, at, homes, folder, files)
    try:
        scenario = kind(settings)
    except NeuroevoError:
        raise
    except USER_FAULTS as error:
        raise InputError(f"{reference} could not be built: {describe(error)}") from error

    if not hasattr(scenario, "name"):
        scenario.name = kind.__name__
    scenario.input_files = files
    scenario.provenance |= provenance_of(SCENARIOS.target(reference))
    _refuse_incomplete(scenario, reference)
    return scenario


def _refuse_incomplete(scenario: Scenario, reference: str) -> None:
    """Raises InputError if the scenario lacks something that the contract requires."""
    for attribute in ("observations", "actions", "metrics"):
        names = getattr(scenario, attribute, None)
        if not (isinstance(names, list | tuple) and names and all(isinstance(name, str) for name in names)):
            raise InputError(f"{reference}: `{attribute}` must be a list of names, with at least one.")
        if len(set(names)) < len(names):
            raise InputError(f"{reference}: `{attribute}` holds a name twice.")
    if scenario.sides not in (1, 2):
        raise InputError(f"{reference}: `sides` must be 1 or 2.")
    if isinstance(scenario, CompiledScenario):
        for attribute in ("State", "max_steps", "reset", "observe", "step"):
            if not hasattr(scenario, attribute):
                raise InputError(f"{reference}: a compiled scenario needs `{attribute}`.")
        for metric in scenario.measures:
            if metric not in fields_of(scenario.State):
                raise InputError(f"{reference}: the metric '{metric}' must be a field of `State`.")
