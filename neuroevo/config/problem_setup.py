"""From an entry under `scenarios` to its problem: the scenario, its stages, its opponent and its episodes."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from neuroevo.config.choices import load_function
from neuroevo.config.named import SCRIPTED, opponent_named
from neuroevo.config.raw_config import RawConfig
from neuroevo.config.schema import Config, ScenarioSettings, Stage
from neuroevo.errors import InputError
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.contract import OneStepScenario, Scenario, Signature
from neuroevo.scenarios.registry import EVAL_GENOMES, FUNCTIONS, load_scenario, resolve_scenario
from neuroevo.search.function_scorer import FunctionSignature, GenerationEvaluator, GenomeEvaluator
from neuroevo.search.game_scorer import GameEvaluator
from neuroevo.search.parts.curriculum import FITNESS, GENERATION
from neuroevo.search.parts.league import SelfPlayEvaluator
from neuroevo.search.problem import SELF, Problem
from neuroevo.search.task import Evaluator
from neuroevo.settings.model import validate
from neuroevo.settings.plugins import Provenance, locate

VALIDATIONS_IN_BUDGET, MOST_VALIDATION_GROWTH = 300, 20
"""With `episodes: auto`, a large budget enlarges the validation, so that luck does not pick the champion."""


@dataclass(frozen=True)
class Functions:
    """A neat-python fitness function that is passed from Python, since a config cannot hold one."""

    eval_genome: Callable[..., Any] | None = None
    eval_genomes: Callable[..., Any] | None = None
    evaluator_type: type[Evaluator] | None = None
    neat_config: Any = None
    """For `Population` and `Search`, which call the user in their own way."""

    @property
    def argument(self) -> str:
        return "eval_genome" if self.eval_genome else "eval_genomes" if self.eval_genomes or self.evaluator_type else ""


def set_up_problem(
    raw: RawConfig, config: Config, label: str, functions: Functions, recipe: tuple[Any, ...], auto: bool
) -> Problem:
    """`recipe` is what a fitness function's neat.Config is made from, and `auto` the algorithm's wish for episodes."""
    settings, stages = config.scenarios[label], list[Scenario]()
    evaluator_type: type[Evaluator]
    with raw.reporting_at(f"scenarios.{label}.fitness"):
        if settings.fitness and ":" not in settings.fitness:
            raise InputError(
                "name a function as file.py:function. A scenario's own `fitness` parameter goes under `params`."
            )
        reference = settings.fitness and locate(settings.fitness, raw.folder)
        function = load_function(reference) if reference else None
    with raw.reporting_at(f"scenarios.{label}"):
        use, evaluator_type = resolve_scenario(settings.use, raw.folder), GameEvaluator
        if use in FUNCTIONS:
            use = functions.argument.replace("_", "-") or use
            function, evaluator_type = _function(use, function, functions, config)
            params = validate(FunctionSignature.Params, settings.params, raw.source_of, ("scenarios", label, "params"))
            scenario: Signature = FunctionSignature(use, params, *recipe)
            vars(scenario).update({"config": functions.neat_config} if functions.neat_config else {})
        else:
            settings, stages = _games(raw, settings, label, use)
            scenario = stages[-1]
    if settings.opponent == SELF:
        if config.mode != "specialists":
            raise raw.error(f"scenarios.{label}.opponent", "self-play needs `mode: specialists`.")
        evaluator_type = SelfPlayEvaluator
    target = settings.target if settings.target is not None else config.target
    if isinstance(target, dict) and list(target) != [scenario.headline]:
        raise raw.error("target", f"{label} takes a fitness, or {{{scenario.headline}: value}}.")
    resolved = {"use": use, "fitness": reference, "params": scenario.params.model_dump(mode="json")}
    settings = settings.model_copy(update=resolved | _episodes(settings, scenario, auto, config.budget))
    curriculum = stages if settings.stages else []
    return Problem(label, scenario, settings, evaluator_type, function, config.seed, config.fixed_episodes, curriculum)


def _episodes(settings: ScenarioSettings, scenario: Signature, auto: bool, budget: int | None) -> dict[str, Any]:
    train, validation, test = scenario.default_episodes
    is_noisy = train > 1 and not isinstance(scenario, OneStepScenario)
    episodes = settings.episodes or ("auto" if auto and is_noisy else train)
    if episodes == "auto" and is_noisy:
        validation = min(max((budget or 0) // VALIDATIONS_IN_BUDGET, validation), MOST_VALIDATION_GROWTH * validation)
    return {
        "episodes": episodes,
        "validation_episodes": settings.validation_episodes
        or int(min(validation, scenario.most_episodes(Split.VALIDATION))),
        "test_episodes": settings.test_episodes or test,
    }


def _games(raw: RawConfig, settings: ScenarioSettings, label: str, use: str) -> tuple[ScenarioSettings, list[Scenario]]:
    """A scenario for each stage, and the settings as they then stand."""
    at, games, wrappers = ("scenarios", label), [], _located(settings.wrappers, raw.folder)
    for number, stage in enumerate(settings.stages or [Stage()]):
        place = (*at, "stages", str(number), "params") if stage.params else (*at, "params")
        params, around = settings.params | stage.params, wrappers + _located(stage.wrappers, raw.folder)
        games.append(load_scenario(use, params, raw.source_of, place, raw.folder, around))
        if (games[-1].observations, games[-1].actions) != (games[0].observations, games[0].actions):
            raise InputError(f"stages: stage {number + 1} has other observations or actions than the first.")
        allowed = (games[-1].headline, FITNESS, GENERATION)
        for name in stage.until.keys() - allowed if isinstance(stage.until, dict) else ():
            raise InputError(f"stages: `until` takes {', '.join(allowed)}, not '{name}'.")
    stages = [
        stage.model_copy(
            update={"params": game.params.model_dump(mode="json"), "wrappers": _located(stage.wrappers, raw.folder)}
        )
        for stage, game in zip(settings.stages, games, strict=False)
    ]
    with raw.reporting_at(f"scenarios.{label}.opponent"):
        opponent = settings.opponent and _seat_opponent(games, settings.opponent, raw.folder)
    return settings.model_copy(update={"wrappers": wrappers, "stages": stages, "opponent": opponent}), games


def _located(wrappers: list[dict[str, Any]], folder: Path) -> list[dict[str, Any]]:
    return [one | {"use": locate(str(one.get("use", "")), folder)} for one in wrappers]


def _seat_opponent(games: list[Scenario], reference: str, folder: Path) -> str:
    """Returns the reference in a form that works from any folder."""
    is_file = reference.lower() != SELF and not reference.lower().startswith(SCRIPTED)
    reference = str((folder / Path(reference).expanduser()).resolve()) if is_file else reference
    for game in games:
        game.opponent = opponent_named(game, None if reference.lower() == SELF else reference)
        if is_file:
            content = repr(game.opponent.data(game.observations, game.actions)).encode()
            game.provenance |= Provenance({reference: hashlib.sha256(content).hexdigest()})
    return SELF if reference.lower() == SELF else reference


def _function(use: str, named: Any, functions: Functions, config: Config) -> tuple[Any, type[Evaluator]]:
    function, argument = functions.eval_genome or functions.eval_genomes or named, use.replace("-", "_")
    (settings,) = config.scenarios.values()
    if not (function or functions.evaluator_type):
        raise InputError(f"name your function with `fitness: script.py:{argument}`, or pass `{argument}=` in Python.")
    if functions.eval_genome and functions.eval_genomes:
        raise InputError("pass either eval_genome or eval_genomes.")
    game_only = {key: getattr(settings, key) for key in ("normalise", "wrappers", "opponent", "stages")}
    for key, value in (game_only | {"encoding": config.encoding, "neat.time_step": config.neat.time_step}).items():
        if value:
            raise InputError(f"an {argument} builds and plays its own networks, so it takes no `{key}`.")
    if config.precision != "double" and function:
        raise InputError(f"an {argument} builds its own networks, so `precision` must be double.")
    if use == EVAL_GENOMES and settings.episodes not in (None, 1):
        raise InputError("eval_genomes is called once a generation, so `episodes` must be 1.")
    return function, functions.evaluator_type or (GenerationEvaluator if use == EVAL_GENOMES else GenomeEvaluator)
