"""From an entry under `scenarios` to its problem: the scenario, its stages, its opponent and its episodes."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from operator import itemgetter
from pathlib import Path
from typing import Any

from neuroevo.config.named import SCRIPTED, opponent_named
from neuroevo.config.neat_section import load_function
from neuroevo.config.raw_config import RawConfig
from neuroevo.config.schema import GENERALIST, Config
from neuroevo.config.validation_size import validation_episodes
from neuroevo.engine.plain.programs import compile_scenario
from neuroevo.errors import InputError, suggest
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.contract import OneStepScenario, Scenario, Signature
from neuroevo.scenarios.registry import EVAL_GENOME, EVAL_GENOMES, FUNCTIONS, load_scenario, resolve_scenario
from neuroevo.search.function_scorer import ConfigRecipe, FunctionSignature, GenerationScorer, GenomeScorer
from neuroevo.search.parts.curriculum import FITNESS, GENERATION, Stage
from neuroevo.search.parts.episode_count import AUTO
from neuroevo.search.parts.league import SELF
from neuroevo.search.problem import Problem
from neuroevo.search.scenario_settings import EPISODE_KEYS, GAME_KEYS, ScenarioSettings
from neuroevo.search.scorer import Scorer
from neuroevo.settings.budget import Budget
from neuroevo.settings.model import validate
from neuroevo.settings.plugins import Provenance, locate


@dataclass(frozen=True)
class Functions:
    """How a program scores networks for the scenario `eval-genome`, since a config cannot hold a function."""

    eval_genome: Callable[..., Any] | None = None
    eval_genomes: Callable[..., Any] | None = None
    scorer_type: type[Scorer] | None = None
    neat_config: Any = None
    """`Population` calls a script's function in its own way, with the script's own `neat.Config`."""
    is_told: bool = False
    """`Search` is told the scores, and calls nothing."""
    dimensions: int | None = None
    """The length of the plain vectors that a `Search` has in place of networks."""
    scenario: Scenario | None = None
    """An estimator's rows are in memory, so it builds its scenario itself."""

    @property
    def argument(self) -> str:
        """The name of the argument of `run` that gives such a function, or "" if there is none."""
        if self.eval_genome:
            return "eval_genome"
        if self.eval_genomes or self.scorer_type or self.is_told:
            return "eval_genomes"
        return ""


def set_up_problem(
    raw: RawConfig, config: Config, label: str, functions: Functions, recipe: ConfigRecipe, defaults: Mapping[str, Any]
) -> Problem:
    """`defaults` are the algorithm's own, for keys of the entry."""
    settings = config.scenarios[label]
    with raw.reporting_at(f"scenarios.{label}.fitness"):
        reference = _located_fitness(settings.fitness, raw.folder)
        function = load_function(reference) if reference and ":" in reference else None
    with raw.reporting_at(f"scenarios.{label}"):
        use = resolve_scenario(settings.use, raw.folder)
        settings = settings.model_copy(update={"use": use, "fitness": reference})
        if use in FUNCTIONS:
            problem = _function_problem(raw, config, label, settings, function, functions, recipe)
        elif functions.scenario:
            problem = Problem(label, functions.scenario, settings, function=function)
        else:
            problem = _game_problem(raw, label, settings, function)

    settings = problem.settings
    scenario = problem.scenario
    if reference and not function:
        with raw.reporting_at(f"scenarios.{label}.fitness"):
            problem = replace(problem, function=_metric_as_fitness(reference, scenario))
    if settings.opponent == SELF and config.mode == GENERALIST:
        raise raw.error(f"scenarios.{label}.opponent", "self-play needs `mode: specialists`.")
    target = config.target if settings.target is None else settings.target
    if isinstance(target, dict) and list(target) != [scenario.headline]:
        raise raw.error("target", f"{label} takes a fitness, or {{{scenario.headline}: value}}.")

    resolved = {"params": scenario.params.model_dump(mode="json")}
    resolved |= _episodes(settings, scenario, defaults.get("episodes"), config.budget)
    settings = settings.model_copy(update=resolved)
    return replace(problem, settings=settings, seed=config.seed, fixed_episodes=config.fixed_episodes)


def _located_fitness(reference: str | None, folder: Path) -> str | None:
    return locate(reference, folder) if reference and ":" in reference else reference


def _metric_as_fitness(name: str, scenario: Signature) -> Callable[..., Any]:
    measures = scenario.measures if isinstance(scenario, Scenario) else []
    if name not in measures:
        raise InputError(
            "name a function as file.py:function. A scenario's own `fitness` parameter goes under `params`. "
            f"It can also be a metric. {suggest(name, measures)}"
        )
    if name == scenario.headline and not scenario.higher_is_better:
        raise InputError(f"a fitness is better when higher, and '{name}' when lower. Leave the key out.")
    return itemgetter(name)


def _episodes(settings: ScenarioSettings, scenario: Signature, preferred: Any, budget: Budget | None) -> dict[str, Any]:
    """The three counts of episodes. The algorithm's `preferred` one applies only where episodes differ by luck."""
    train, validation, test = scenario.default_episodes
    is_noisy = train > 1 and not isinstance(scenario, OneStepScenario)
    if preferred and is_noisy:
        train = preferred
    episodes = settings.episodes or train
    if is_noisy and budget:
        validation = validation_episodes(scenario, budget, may_grow=episodes == AUTO)
    validation = int(min(validation, scenario.most_episodes(Split.VALIDATION)))
    return {
        "episodes": episodes,
        "validation_episodes": settings.validation_episodes or validation,
        "test_episodes": settings.test_episodes or test,
    }


def _game_problem(raw: RawConfig, label: str, settings: ScenarioSettings, function: Any) -> Problem:
    wrappers = _located_wrappers(settings.wrappers, raw.folder)
    games: list[Scenario] = []
    stages = []
    for number, stage in enumerate(settings.stages or [Stage()]):
        within_entry = ("stages", str(number), "params") if stage.params else ("params",)
        own_wrappers = _located_wrappers(stage.wrappers, raw.folder)
        place = ("scenarios", label, *within_entry)
        params = settings.params | stage.params
        around = wrappers + own_wrappers
        game = load_scenario(
            settings.use, params, raw.source_of, place, raw.folder, around, settings.info, settings.action_mask
        )
        games.append(game)
        _check_stage(stage, number, game, games[0])
        resolved = {"params": game.params.model_dump(mode="json"), "wrappers": own_wrappers}
        stages.append(stage.model_copy(update=resolved))

    update: dict[str, Any] = {"wrappers": wrappers}
    if getattr(games[-1], "obeys_action_masks", False):
        update["action_mask"] = True
    if settings.stages:
        update["stages"] = stages
    if settings.opponent:
        with raw.reporting_at(f"scenarios.{label}.opponent"):
            update["opponent"] = _set_opponent(games, settings.opponent, raw.folder)
    if settings.compile:
        with raw.reporting_at(f"scenarios.{label}.compile"):
            for game in games:
                compile_scenario(game, meets_networks=update.get("opponent") == SELF)
    curriculum = games if settings.stages else []
    return Problem(label, games[-1], settings.model_copy(update=update), function=function, stages=curriculum)


def _check_stage(stage: Stage, number: int, game: Scenario, first: Scenario) -> None:
    if game.observations != first.observations or game.actions != first.actions:
        raise InputError(f"stages: stage {number + 1} has other observations or actions than the first.")
    allowed = (game.headline, FITNESS, GENERATION)
    for name in stage.marks():
        if name not in allowed:
            raise InputError(f"stages: `until` takes {', '.join(allowed)}, not '{name}'.")


def _located_wrappers(wrappers: list[dict[str, Any]], folder: Path) -> list[dict[str, Any]]:
    return [one | {"use": locate(str(one.get("use", "")), folder)} for one in wrappers]


def _set_opponent(games: list[Scenario], reference: str, folder: Path) -> str:
    """Gives each game its opponent. Returns the reference in a form that works from any folder."""
    if reference.lower() == SELF:
        # Where the league gives no opponent, the game's default one plays.
        for game in games:
            game.opponent = opponent_named(game, None)
        return SELF
    is_file = not reference.lower().startswith(SCRIPTED)
    if is_file:
        reference = str((folder / Path(reference).expanduser()).resolve())
    for game in games:
        game.opponent = opponent_named(game, reference)
        if is_file:
            content = repr(game.opponent.data(game.observations, game.actions)).encode()
            game.provenance |= Provenance({reference: hashlib.sha256(content).hexdigest()})
    return reference


def _function_problem(
    raw: RawConfig,
    config: Config,
    label: str,
    settings: ScenarioSettings,
    named_function: Any,
    functions: Functions,
    recipe: ConfigRecipe,
) -> Problem:
    """A function that is passed from Python takes the place of one that the config names."""
    use = functions.argument.replace("_", "-") or settings.use
    argument = use.replace("-", "_")
    function = functions.eval_genome or functions.eval_genomes or named_function
    if not (function or functions.argument):
        raise InputError(f"name your function with `fitness: script.py:{argument}`, or pass `{argument}=` in Python.")
    if functions.eval_genome and functions.eval_genomes:
        raise InputError("pass either eval_genome or eval_genomes.")
    _refuse_game_settings(config, settings, argument)
    if use != EVAL_GENOME:
        _refuse_episode_settings(settings)
    if config.neat.time_step and not functions.is_told:
        raise InputError(
            f"an {argument} builds and plays its own networks, so it takes no `neat.time_step` or `network: ctrnn`."
        )
    if (settings.precision or config.precision) != "double" and function:
        raise InputError(f"an {argument} builds its own networks, so `precision` must be double.")
    if use == EVAL_GENOMES and settings.episodes not in (None, 1):
        raise InputError("eval_genomes is called once a generation, so `episodes` must be 1.")

    scorer_type: type[Scorer] | None = functions.scorer_type
    if function:
        scorer_type = GenomeScorer if use == EVAL_GENOME else GenerationScorer
    params = validate(FunctionSignature.Params, settings.params, raw.source_of, ("scenarios", label, "params"))
    signature = FunctionSignature(use, params, recipe, functions.neat_config)
    return Problem(label, signature, settings.model_copy(update={"use": use}), scorer_type, function)


def _refuse_episode_settings(settings: ScenarioSettings) -> None:
    for key in EPISODE_KEYS:
        if getattr(settings, key) != ScenarioSettings.model_fields[key].default:
            raise InputError(
                f"an eval_genomes scores a whole generation in one call, so it takes no `{key}`. An eval_genome does."
            )


def _refuse_game_settings(config: Config, settings: ScenarioSettings, argument: str) -> None:
    for_games = {
        key: getattr(settings, key) for key in (*GAME_KEYS, "wrappers", "info", "action_mask", "opponent", "compile")
    }
    for_games["encoding"] = config.encoding
    for key, value in for_games.items():
        if value:
            raise InputError(f"an {argument} builds and plays its own networks, so it takes no `{key}`.")
