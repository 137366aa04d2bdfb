"""From a controller named on the command line to the game that it plays."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from neuroevo.engine.scripts import script_of
from neuroevo.errors import InputError, suggest
from neuroevo.networks.controller import Controller
from neuroevo.scenarios.contract import Signature
from neuroevo.scenarios.registry import (
    FUNCTIONS,
    GYM_PREFIX,
    SCENARIOS,
    is_outside_code,
    load_scenario,
    resolve_scenario,
)
from neuroevo.settings.model import validate
from neuroevo.storage.saved_controller import SavedController, read_controller
from neuroevo.training.config import ScenarioSettings
from neuroevo.training.config_file import set_at
from neuroevo.training.game_evaluator import GameEvaluator
from neuroevo.training.problem import Problem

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
) -> Problem:
    """A scenario with its `base` parameters, and changes to them at dotted keys."""
    use, params = resolve_scenario(scenario), deepcopy(dict(base or {}))
    for key, value in (changes or {}).items():
        set_at(params, key.removeprefix("params."), value)
    settings = validate(ScenarioSettings, {"use": use, "episodes": episodes}, "the arguments")
    loaded = load_scenario(use, params, scenario)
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
) -> list[NamedController]:
    """All on one scenario, whose parameters start from those of the first saved controller."""
    files = [Path(name) for name in controllers if not str(name).lower().startswith(SCRIPTED)]
    if files:
        problem = _problem_of(read_controller(files[0]), files[0], scenario, changes, episodes)
    elif scenario:
        problem = problem_named(scenario, changes, episodes)
    else:
        raise InputError("A scripted controller needs a scenario. Add one, as in --scenario pong.")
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
        if not (binding.outside_code or is_outside_code(binding.name)):
            return problem_named(binding.name, changes, episodes, binding.params)
        if scenario is None:
            raise InputError(
                f"{file} plays '{binding.name}', which is outside code, and a controller's file never imports any. "
                "Name that code with --scenario, as in --scenario game.py:Game."
            )
    assert scenario is not None
    name = _name_of(scenario)
    base = next((binding.params for binding in saved.scenarios.values() if binding.name == name), None)
    return problem_named(scenario, changes, episodes, base)


def _name_of(scenario: str) -> str:
    """A scenario's own name, found without building it, which might need its parameters."""
    use = resolve_scenario(scenario)
    if use in FUNCTIONS:
        return use
    if use.startswith(GYM_PREFIX):
        from neuroevo.scenarios.gym_scenario import gym_name

        return gym_name(use)
    kind = SCENARIOS.load(use)
    return str(getattr(kind, "name", getattr(kind, "__name__", use)))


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
    _refuse_mismatch(saved, label, scenario, reference)
    return script_of(problem.game, saved.script) if saved.script else saved.controller(label)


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
