"""Finds the controllers and scenarios that a command names, and checks that they fit each other."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neuroevo.config.raw_config import set_at
from neuroevo.engine.scripts import script_of
from neuroevo.errors import InputError, suggest
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.contract import Scenario, Signature
from neuroevo.scenarios.dataset.stored import DATASET, differs_only_by_rounding, params_to_restore
from neuroevo.scenarios.gym.references import ENVIRONMENT_PREFIXES, environment_name
from neuroevo.scenarios.registry import (
    FUNCTIONS,
    SCENARIOS,
    is_outside_code,
    load_scenario,
    outside_wrappers,
    resolve_scenario,
)
from neuroevo.search.parts.league import SELF
from neuroevo.search.problem import Problem
from neuroevo.search.scenario_settings import ScenarioSettings
from neuroevo.settings.model import validate
from neuroevo.settings.plugins import locate
from neuroevo.storage.saved_controller import Binding, SavedController, read_controller

SCRIPTED = "scripted:"


class NamedController(NamedTuple):
    """A controller, with the name that the user gave for it and the problem that it plays."""

    problem: Problem
    name: str
    controller: Controller


def problem_named(
    scenario: str,
    changes: Mapping[str, Any] | None,
    episodes: int | None = None,
    base: Mapping[str, Any] | None = None,
    binding: Binding | None = None,
) -> Problem:
    """Builds the problem of a named scenario. Its parameters are `base`, with `changes` applied at dotted keys.

    An environment gets the wrappers, metrics and masks of a saved controller's `binding`.
    """
    use = resolve_scenario(scenario)
    params = deepcopy(dict(base or {}))
    for key, value in (changes or {}).items():
        set_at(params, key.removeprefix("params."), value)
    settings = validate(ScenarioSettings, {"use": use, "episodes": episodes}, "the arguments")
    if binding:
        loaded = load_scenario(
            use, params, scenario, wrappers=binding.wrappers, info=binding.info, action_mask=binding.action_mask
        )
    else:
        loaded = load_scenario(use, params, scenario)
    return Problem(loaded.name, loaded, settings.model_copy(update={"test_episodes": settings.episodes}))


def label_in(saved: SavedController, scenario: str | None, source: object) -> str:
    """Returns the label of the controller's scenario that the user means. No scenario's code is imported."""
    if scenario is None and len(saved.scenarios) > 1:
        raise InputError(f"{source} plays several scenarios. Choose one with --scenario: {', '.join(saved.scenarios)}.")
    for label, binding in saved.scenarios.items():
        if scenario is None or scenario.lower() in (label.lower(), binding.name.lower(), binding.id.lower()):
            return label
    raise InputError(f"{source} does not play '{scenario}'. {suggest(scenario, saved.scenarios)}")


def named_controllers(
    controllers: list[str | Path],
    scenario: str | None,
    changes: Mapping[str, Any] | None,
    episodes: int | None = None,
    opponent: str | Path | None = None,
) -> list[NamedController]:
    """Loads controllers for one scenario, whose parameters start from those of the first saved controller."""
    files = [Path(name) for name in controllers if not str(name).lower().startswith(SCRIPTED)]
    if files:
        problem = _problem_of(read_controller(files[0]), files[0], scenario, changes, episodes)
    elif scenario:
        problem = problem_named(scenario, changes, episodes)
    else:
        raise InputError("A scripted controller needs a scenario. Add one, as in --scenario pong.")
    if opponent:
        if str(opponent).lower() == SELF:
            opponent = controllers[0]
        problem.game.opponent = opponent_named(problem.game, str(opponent))
    return [NamedController(problem, str(name), controller_for(problem, str(name), scenario)) for name in controllers]


def _problem_of(
    saved: SavedController,
    file: Path,
    scenario: str | None,
    changes: Mapping[str, Any] | None,
    episodes: int | None,
) -> Problem:
    """Builds the problem that a saved controller is to play. Outside code is imported only if the user names it."""
    if scenario is None or any(label.lower() == scenario.lower() for label in saved.scenarios):
        binding = saved.scenarios[label_in(saved, scenario, file)]
        if not (binding.outside_code or is_outside_code(binding.name, binding.wrappers)):
            return problem_named(binding.name, changes, episodes, _params_of(binding, file), binding)
        if scenario is None:
            raise InputError(
                f"{file} plays '{binding.name}', which is outside code, and a controller's file never imports any. "
                "Name that code with --scenario, as in --scenario game.py:Game."
            )

    # The user has named the scenario itself. If the controller was made for it, the saved parameters still apply.
    assert scenario is not None
    name = _name_of(scenario)
    same_game = [binding for binding in saved.scenarios.values() if binding.name == name]
    if not same_game:
        return problem_named(scenario, changes, episodes)
    binding = same_game[0]
    if outside := outside_wrappers(binding.wrappers):
        _refuse_unnamed(outside, changes, file)
    changes = {key: value for key, value in (changes or {}).items() if key != "wrappers"}
    return problem_named(scenario, changes, episodes, _params_of(binding, file), binding)


def _params_of(binding: Binding, file: Path) -> dict[str, Any]:
    if binding.name != DATASET:
        return binding.params
    return binding.params | params_to_restore(binding.id, binding.params, file)


def _refuse_unnamed(wrappers: list[str], changes: Mapping[str, Any] | None, file: Path) -> None:
    """Raises unless the user's changes name exactly these wrappers, which are outside code."""
    given = np.ravel((changes or {}).get("wrappers", []))  # One name or a list.
    named = [locate(str(use), Path()) for use in given]
    if named != wrappers:
        raise InputError(
            f"{file} uses wrappers that are outside code, and a controller's file never imports any. "
            f"Name them with --set 'wrappers=[{', '.join(wrappers)}]'."
        )


def _name_of(scenario: str) -> str:
    """Returns a scenario's own name. It does not build the scenario, because that might need parameters."""
    use = resolve_scenario(scenario)
    if use in FUNCTIONS:
        return use
    if use.startswith(ENVIRONMENT_PREFIXES):
        return environment_name(use)
    kind = SCENARIOS.load(use)
    return str(getattr(kind, "name", getattr(kind, "__name__", use)))


def opponent_named(game: Scenario, reference: str | None) -> Controller | None:
    """Loads the opponent for a match, or returns None if none is named."""
    if game.sides < 2:
        raise InputError(f"{game.name} has only one side, so it takes no opponent. Matches are slime and pong-duel.")
    if not reference:
        return None
    file, _, _member = reference.partition("#")
    if not reference.lower().startswith(SCRIPTED) and not Path(file).exists():
        raise InputError(f"the opponent '{reference}' is no file. Give self, scripted:NAME or a saved controller.")
    problem = Problem(game.name, game, ScenarioSettings(use=game.name))
    return controller_for(problem, reference)


def controller_for(problem: Problem, reference: str, label: str | None = None) -> Controller:
    """Loads `scripted:NAME` or a saved controller, and checks it against the problem's scenario."""
    scenario = problem.scenario
    if reference.lower().startswith(SCRIPTED):
        return script_of(problem.game, reference[len(SCRIPTED) :])

    saved = read_controller(Path(reference))
    if label not in saved.scenarios:
        same_game = [key for key, binding in saved.scenarios.items() if binding.name == scenario.name]
        label = same_game[0] if same_game else label_in(saved, None, reference)
    assert label is not None

    if saved.substrate:
        own_layers = scenario.substrate()
        if own_layers and saved.scenarios[label].name == scenario.name:
            saved = _on_substrate(saved, label, scenario, own_layers)
    _refuse_mismatch(saved, label, scenario, reference)
    if saved.script:
        return script_of(problem.game, saved.script)
    return saved.controller(label)


def _on_substrate(saved: SavedController, label: str, scenario: Signature, own_layers: list[Floats]) -> SavedController:
    """Fits a HyperNEAT controller to a scenario that now has other numbers of inputs or outputs.

    The first or last layer is replaced by the scenario's own, and the CPPN then gives the weights for that.
    """
    data = saved.data()
    binding = saved.scenarios[label]
    layers = data["substrate"]["layers"]
    input_count = len(scenario.observations)
    output_count = len(scenario.actions)
    fits_already = len(layers[0]) == input_count and len(layers[-1]) == output_count
    if fits_already or binding.normalisation:
        return saved

    for end, count in ((0, input_count), (-1, output_count)):
        if len(layers[end]) != count:
            saved_axes = len(layers[end][0])
            missing_axes = max(saved_axes - own_layers[end].shape[1], 0)
            layers[end] = np.pad(own_layers[end], ((0, 0), (0, missing_axes))).tolist()

    rewired = {
        "inputs": list(range(input_count)),
        "outputs": list(range(output_count)),
        "mapping": binding.mapping[:1] * output_count,  # A substrate's outputs all have the same activation.
        "observations": list(scenario.observations),
        "actions": list(scenario.actions),
    }
    data["scenarios"] = {label: data["scenarios"][label] | rewired}
    return validate(SavedController, data, scenario.name)


def _refuse_mismatch(saved: SavedController, label: str, scenario: Signature, source: str) -> None:
    """Raises if a controller was made for another version of the scenario, or for other observations or actions."""
    binding = saved.scenarios[label]
    if binding.name == scenario.name and binding.id != scenario.id:
        now = {"id": scenario.id, "interface": scenario.interface(), "params": dict(scenario.params)}
        if not differs_only_by_rounding(dict(binding), now):
            raise InputError(f"{source} was made for {binding.id}, and this is {scenario.id}.")
    if saved.script:
        return
    if binding.observations != list(scenario.observations) or binding.actions != list(scenario.actions):
        raise InputError(
            f"{source} maps {', '.join(binding.observations)} to {', '.join(binding.actions)}. With these parameters, "
            f"{scenario.name} has {', '.join(scenario.observations)} and {', '.join(scenario.actions)}."
        )
