"""From a controller named on the command line to the game that it plays."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from neuroevo.config.raw_config import set_at
from neuroevo.config.schema import ScenarioSettings
from neuroevo.engine.scripts import script_of
from neuroevo.errors import InputError, suggest
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.contract import Scenario, Signature
from neuroevo.scenarios.registry import (
    FUNCTIONS,
    GYM_PREFIX,
    SCENARIOS,
    is_outside_code,
    load_scenario,
    outside_wrappers,
    resolve_scenario,
)
from neuroevo.search.game_scorer import GameEvaluator
from neuroevo.search.problem import SELF, Problem
from neuroevo.settings.model import validate
from neuroevo.settings.plugins import locate
from neuroevo.storage.saved_controller import SavedController, read_controller

SCRIPTED = "scripted:"


class NamedController(NamedTuple):
    problem: Problem
    name: str
    controller: Controller


def problem_named(
    scenario: str,
    changes: Mapping[str, Any] | None,
    episodes: int | None = None,
    base: Mapping[str, Any] | None = None,
    wrappers: Sequence[Mapping[str, Any]] = (),
) -> Problem:
    """A scenario with its `base` parameters, and changes to them at dotted keys."""
    use, params = resolve_scenario(scenario), deepcopy(dict(base or {}))
    for key, value in (changes or {}).items():
        set_at(params, key.removeprefix("params."), value)
    settings = validate(ScenarioSettings, {"use": use, "episodes": episodes}, "the arguments")
    loaded = load_scenario(use, params, scenario, wrappers=wrappers)
    return Problem(loaded.name, loaded, settings.model_copy(update={"test_episodes": settings.episodes}), GameEvaluator)


def label_in(saved: SavedController, scenario: str | None, source: object) -> str:
    """Which of a controller's scenarios is meant. It imports nothing."""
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
    """All on one scenario, whose parameters start from those of the first saved controller."""
    files = [Path(name) for name in controllers if not str(name).lower().startswith(SCRIPTED)]
    if files:
        problem = _problem_of(read_controller(files[0]), files[0], scenario, changes, episodes)
    elif scenario:
        problem = problem_named(scenario, changes, episodes)
    else:
        raise InputError("A scripted controller needs a scenario. Add one, as in --scenario pong.")
    if opponent:
        own = str(opponent).lower() == SELF
        problem.game.opponent = opponent_named(problem.game, str(controllers[0] if own else opponent))
    return [NamedController(problem, str(name), controller_for(problem, str(name), scenario)) for name in controllers]


def _problem_of(
    saved: SavedController,
    file: Path,
    scenario: str | None,
    changes: Mapping[str, Any] | None,
    episodes: int | None,
) -> Problem:
    labels = [label for label in saved.scenarios if scenario is None or label.lower() == scenario.lower()]
    if labels:
        binding = saved.scenarios[label_in(saved, scenario, file)]
        if not (binding.outside_code or is_outside_code(binding.name, binding.wrappers)):
            return problem_named(binding.name, changes, episodes, binding.params, binding.wrappers)
        if scenario is None:
            raise InputError(
                f"{file} plays '{binding.name}', which is outside code, and a controller's file never imports any. "
                "Name that code with --scenario, as in --scenario game.py:Game."
            )
    assert scenario is not None
    name = _name_of(scenario)
    for binding in (one for one in saved.scenarios.values() if one.name == name):
        if outside := outside_wrappers(binding.wrappers):
            _refuse_unnamed(outside, changes, file)
        changes = {key: value for key, value in (changes or {}).items() if key != "wrappers"}
        return problem_named(scenario, changes, episodes, binding.params, binding.wrappers)
    return problem_named(scenario, changes, episodes)


def _refuse_unnamed(wrappers: list[str], changes: Mapping[str, Any] | None, file: Path) -> None:
    named = [locate(str(use), Path()) for use in np.ravel((changes or {}).get("wrappers", []))]
    if named != wrappers:
        raise InputError(
            f"{file} uses wrappers that are outside code, and a controller's file never imports any. "
            f"Name them with --set 'wrappers=[{', '.join(wrappers)}]'."
        )


def _name_of(scenario: str) -> str:
    """A scenario's own name, found without building it, which might need its parameters."""
    use = resolve_scenario(scenario)
    if use in FUNCTIONS:
        return use
    if use.startswith(GYM_PREFIX):
        from neuroevo.scenarios.gym.scenario import gym_name

        return gym_name(use)
    kind = SCENARIOS.load(use)
    return str(getattr(kind, "name", getattr(kind, "__name__", use)))


def opponent_named(game: Scenario, reference: str | None) -> Controller | None:
    if game.sides < 2:
        raise InputError(f"{game.name} has only one side, so it takes no opponent. Matches are slime and pong-duel.")
    if reference and not reference.lower().startswith(SCRIPTED) and not Path(reference.partition("#")[0]).exists():
        raise InputError(f"the opponent '{reference}' is no file. Give self, scripted:NAME or a saved controller.")
    problem = Problem(game.name, game, ScenarioSettings(use=game.name), GameEvaluator)
    return controller_for(problem, reference) if reference else None


def controller_for(problem: Problem, reference: str, label: str | None = None) -> Controller:
    """`scripted:NAME` or a saved file, checked against the problem's scenario."""
    scenario = problem.scenario
    if reference.lower().startswith(SCRIPTED):
        return script_of(problem.game, reference[len(SCRIPTED) :])
    saved = read_controller(Path(reference))
    if label not in saved.scenarios:
        same_game = [key for key, binding in saved.scenarios.items() if binding.name == scenario.name]
        label = same_game[0] if same_game else label_in(saved, None, reference)
    assert label is not None
    if saved.substrate and (layers := scenario.substrate()) and saved.scenarios[label].name == scenario.name:
        saved = _on_substrate(saved, label, scenario, layers)
    _refuse_mismatch(saved, label, scenario, reference)
    return script_of(problem.game, saved.script) if saved.script else saved.controller(label)


def _on_substrate(saved: SavedController, label: str, scenario: Signature, own: list[Floats]) -> SavedController:
    """A CPPN, decoded again where the scenario now has other numbers of inputs or outputs."""
    data, binding = saved.data(), saved.scenarios[label]
    layers, counts = data["substrate"]["layers"], (len(scenario.observations), len(scenario.actions))
    if counts == (len(layers[0]), len(layers[-1])) or binding.normalisation:
        return saved
    for end in (0, -1):
        if len(layers[end]) != counts[end]:
            layers[end] = np.pad(own[end], ((0, 0), (0, max(len(layers[end][0]) - own[end].shape[1], 0)))).tolist()
    wiring = {
        "inputs": list(range(counts[0])),
        "outputs": list(range(counts[1])),
        "mapping": binding.mapping[:1] * counts[1],
    }
    names = {"observations": list(scenario.observations), "actions": list(scenario.actions)}
    data["scenarios"] = {label: data["scenarios"][label] | wiring | names}
    return validate(SavedController, data, scenario.name)


def _refuse_mismatch(saved: SavedController, label: str, scenario: Signature, source: str) -> None:
    binding = saved.scenarios[label]
    if binding.name == scenario.name and binding.id != scenario.id:
        raise InputError(f"{source} was made for {binding.id}, and this is {scenario.id}.")
    if not saved.script and (binding.observations, binding.actions) != (
        list(scenario.observations),
        list(scenario.actions),
    ):
        raise InputError(
            f"{source} maps {', '.join(binding.observations)} to {', '.join(binding.actions)}. With these parameters, "
            f"{scenario.name} has {', '.join(scenario.observations)} and {', '.join(scenario.actions)}."
        )
