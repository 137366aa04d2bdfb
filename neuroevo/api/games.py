"""list_scenarios, check, replay and play."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from neuroevo.api.arguments import as_paths
from neuroevo.engine.batch import Batch
from neuroevo.engine.recording import record
from neuroevo.engine.scripts import IDLE, Script, script_names
from neuroevo.errors import InputError
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import Split, episode_seeds
from neuroevo.scenarios.contract import CompiledScenario
from neuroevo.scenarios.registry import SCENARIOS
from neuroevo.storage.files import write_atomically
from neuroevo.training.checks import Finding, check_problem
from neuroevo.training.config import MAX_EPISODES
from neuroevo.training.config_file import shipped
from neuroevo.training.named import NamedController, named_controllers, problem_named


@dataclass(frozen=True)
class ScenarioInfo:
    """A scenario with its default parameters."""

    name: str
    id: str
    summary: str
    observations: list[str]
    actions: list[str]
    metrics: list[str]
    """The headline metric first."""
    higher_is_better: bool
    scripted: list[str]
    params: dict[str, tuple[Any, str]]
    """Each parameter's default and meaning."""


def list_scenarios(name: str | None = None) -> list[ScenarioInfo]:
    """The built-in and installed scenarios, or the one that is named."""
    return [_describe(reference) for reference in ([name] if name else SCENARIOS.names())]


def _describe(reference: str) -> ScenarioInfo:
    scenario = problem_named(reference, None).game
    defaults, fields = to_jsonable_python(dict(scenario.params)), type(scenario.params).model_fields
    return ScenarioInfo(
        name=reference,
        id=scenario.id,
        summary=inspect.cleandoc(type(scenario).__doc__ or "").partition("\n")[0],
        observations=list(scenario.observations),
        actions=list(scenario.actions),
        metrics=list(scenario.metrics),
        higher_is_better=scenario.higher_is_better,
        scripted=script_names(scenario),
        params={key: (defaults[key], field.description or "") for key, field in fields.items()},
    )


def check(scenario: str, *, params: Mapping[str, Any] | None = None) -> list[Finding]:
    """Tests a scenario's shapes, finite values, determinism, independence from batch size and bounds."""
    return check_problem(problem_named(scenario, params))


def _test_episode(named: Sequence[NamedController], episode: int) -> Floats:
    if not 0 <= episode < MAX_EPISODES:
        raise InputError(f"The episode must be from 0 to {MAX_EPISODES - 1:,}, not {episode}.")
    return episode_seeds(Split.TEST, named[0].problem.scenario.name, episode + 1)[-1:]


def replay(
    controllers: str | Path | Sequence[str | Path],
    *,
    out: str | Path,
    scenario: str | None = None,
    params: Mapping[str, Any] | None = None,
    episode: int = 0,
    network: bool = False,
) -> Path:
    """Draws controllers side by side on one test episode: a GIF or MP4, or a PNG, SVG or PDF of the paths."""
    from neuroevo.reporting.replay import Recording, render, replay_format

    suffix, named = replay_format(Path(out)), named_controllers(as_paths(controllers), scenario, params)
    game, (seed,) = named[0].problem.game, _test_episode(named, episode)
    recordings = [Recording(name, controller, record(game, controller, seed)) for _, name, controller in named]
    write_atomically(Path(out), render(game, recordings, suffix, network))
    return Path(out)


def play(
    scenario: str,
    *,
    champion: str | Path | None = None,
    params: Mapping[str, Any] | None = None,
    episode: int = 0,
) -> dict[str, float]:
    """Opens a window to play pong or herding in. Returns each player's headline metric once it is closed."""
    from neuroevo.reporting.replay import Recording
    from neuroevo.reporting.window import play_in_window, require_display

    game = problem_named(scenario, params).game
    if not (isinstance(game, CompiledScenario) and hasattr(game, "towards")):
        raise InputError(f"{game.name} cannot be played with a mouse. Try pong or herding.")
    require_display()
    script = f"scripted:{script_names(game)[0]}"
    named = named_controllers([script, champion or shipped("populations") / f"{game.name}.json"], scenario, params)
    game, seeds = named[0].problem.game, _test_episode(named, episode)
    assert isinstance(game, CompiledScenario) and hasattr(game, "towards")
    rivals = [
        Recording(name, one.controller, record(game, one.controller, seeds[0]))
        for name, one in zip((script, "champion"), named, strict=True)
    ]
    person = Batch(game, seeds, Script(IDLE))
    play_in_window(person, game.towards, rivals)
    scores = {rival.title: float(getattr(rival.frames[-1], game.headline)) for rival in rivals}
    return {"you": float(person.field(game.headline)[0]), **scores}
