"""The public functions about scenarios: list_scenarios, check, replay and play."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from neuroevo.api.arguments import as_paths
from neuroevo.config.named import NamedController, named_controllers, problem_named
from neuroevo.config.raw_config import shipped
from neuroevo.engine.batch import Batch
from neuroevo.engine.recording import record
from neuroevo.engine.scripts import IDLE, Script, script_names
from neuroevo.errors import InputError
from neuroevo.messages import each_warning_once
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.contract import CompiledScenario
from neuroevo.scenarios.registry import SCENARIOS
from neuroevo.search.checks import Finding, check_problem
from neuroevo.search.scenario_settings import MAX_EPISODES
from neuroevo.settings.model import meanings
from neuroevo.storage.files import write_atomically


@dataclass(frozen=True)
class ScenarioInfo:
    """A scenario with its default parameters.

    Attributes:
        name: The name that a config uses.
        id: The name with its version, as in `pong-v1`.
        summary: What the scenario is, in one line.
        observations: The names of a controller's inputs.
        actions: The names of a controller's outputs.
        metrics: What an episode reports, the headline metric first.
        higher_is_better: Whether a higher headline metric is better.
        scripted: The names of its scripted controllers.
        params: Each parameter's default and meaning.
    """

    name: str
    id: str
    summary: str
    observations: list[str]
    actions: list[str]
    metrics: list[str]
    higher_is_better: bool
    scripted: list[str]
    params: dict[str, tuple[Any, str]]


def list_scenarios(name: str | None = None) -> list[ScenarioInfo]:
    """Lists the built-in and installed scenarios.

    Args:
        name: Lists only this scenario, which may also be `gym:Id` or `file.py:Object`.
    """
    return [_describe(reference) for reference in ([name] if name else SCENARIOS.names())]


def _describe(reference: str) -> ScenarioInfo:
    sample = {}
    if reference.lower() == "dataset":
        # This scenario has no observations or actions until it is given a file, so a shipped one serves as a sample.
        sample = {"file": str(shipped("configs") / "wine.csv"), "predict": "cultivar"}
    scenario = problem_named(reference, sample).game
    # The sample's values are no defaults, so they are shown as None.
    defaults = to_jsonable_python(dict(scenario.params)) | dict.fromkeys(sample)
    return ScenarioInfo(
        name=reference,
        id=scenario.id,
        summary=inspect.cleandoc(type(scenario).__doc__ or "").partition("\n")[0],
        observations=list(scenario.observations),
        actions=list(scenario.actions),
        metrics=list(scenario.metrics),
        higher_is_better=scenario.higher_is_better,
        scripted=script_names(scenario),
        params={key: (defaults[key], meaning) for key, meaning in meanings(type(scenario.params)).items()},
    )


@each_warning_once()
def check(scenario: str, *, params: Mapping[str, Any] | None = None) -> list[Finding]:
    """Tests a scenario's shapes, finite values, determinism, independence from batch size and bounds.

    Your own kernels are run with their indices checked, and a plain game is tried with `compile: true`.

    Args:
        scenario: A name, `gym:Id`, `module:Object` or `file.py:Object`.
        params: The scenario's parameters.
    """
    return check_problem(problem_named(scenario, params))


def _test_episode(named: Sequence[NamedController], episode: int) -> Floats:
    """Returns the seeds of one test episode, as a batch of one."""
    scenario = named[0].problem.scenario
    most = min(MAX_EPISODES, scenario.most_episodes(Split.TEST))
    if not 0 <= episode < most:
        raise InputError(f"The episode must be from 0 to {most - 1:,}, not {episode}.")
    return scenario.seeds(Split.TEST, episode + 1)[-1:]


@each_warning_once()
def replay(
    controllers: str | Path | Sequence[str | Path],
    *,
    out: str | Path,
    scenario: str | None = None,
    params: Mapping[str, Any] | None = None,
    episode: int = 0,
    network: bool = False,
    opponent: str | Path | None = None,
) -> Path:
    """Draws controllers side by side on one test episode.

    Args:
        controllers: Each a saved controller's file, `ARCHIVE.npz#MEMBER` or `scripted:NAME`.
        out: A GIF or MP4, or a PNG, SVG or PDF of the paths.
        scenario: The scenario to play. It is needed for a script, a generalist, or a game of your own.
        params: Changes to the scenario's parameters.
        episode: Which test episode, from 0.
        network: Adds each network, with its activations.
        opponent: In a match: a controller, or `self`. By default, the first scripted one.
    """
    from neuroevo.reporting.replay import Recording, render, replay_format

    suffix = replay_format(Path(out))
    named = named_controllers(as_paths(controllers), scenario, params, opponent=opponent)
    game = named[0].problem.game
    (seed,) = _test_episode(named, episode)
    recordings = [Recording(name, controller, record(game, controller, seed)) for _, name, controller in named]
    write_atomically(Path(out), render(game, recordings, suffix, network))
    return Path(out)


def play(
    scenario: str,
    *,
    champion: str | Path | None = None,
    params: Mapping[str, Any] | None = None,
    episode: int = 0,
    opponent: str | Path | None = None,
) -> dict[str, float]:
    """Opens a window to play in with the mouse. Returns each player's headline metric once it is closed.

    Args:
        scenario: `pong`, `herding`, `slime` or `pong-duel`.
        champion: A champion to play beside you. By default, the shipped one.
        params: Changes to the scenario's parameters.
        episode: Which test episode, from 0.
        opponent: In a match, the controller that you play against. By default, the first scripted one.
    """
    from neuroevo.reporting.replay import Recording
    from neuroevo.reporting.window import play_in_window, require_display

    game = problem_named(scenario, params).game
    if not (isinstance(game, CompiledScenario) and hasattr(game, "towards")):
        raise InputError(f"{game.name} cannot be played with a mouse. Try pong, herding, slime or pong-duel.")
    require_display()

    script = f"scripted:{script_names(game)[0]}"
    champion = champion or shipped("populations") / f"{game.name}.json"
    named = named_controllers([script, champion], scenario, params, opponent=opponent)
    game = named[0].problem.game
    seeds = _test_episode(named, episode)
    assert isinstance(game, CompiledScenario) and hasattr(game, "towards")
    rivals = [
        Recording(name, one.controller, record(game, one.controller, seeds[0]))
        for name, one in zip((script, "champion"), named, strict=True)
    ]

    person = Batch(game, seeds, Script(IDLE))
    play_in_window(person, game.towards, rivals)
    scores = {rival.title: float(getattr(rival.frames[-1], game.headline)) for rival in rivals}
    return {"you": float(person.field(game.headline)[0]), **scores}
