"""Tests whether a scenario keeps the contract. Each check yields a sentence for each fault that it finds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from neuroevo.engine.batch import Batch
from neuroevo.engine.checked_game import CheckedGame
from neuroevo.engine.engine import Engine
from neuroevo.engine.episodes import Request
from neuroevo.engine.plain.programs import is_plain_game
from neuroevo.engine.recording import record
from neuroevo.engine.scripts import Script, script_names
from neuroevo.engine.settings import EngineSettings
from neuroevo.errors import ScenarioError
from neuroevo.networks.controller import SPARE_BLOCKS, Controller
from neuroevo.networks.layered import layered, parameter_count
from neuroevo.numerics.arrays import LANES, Floats
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.contract import CompiledScenario
from neuroevo.scenarios.registry import is_outside_code
from neuroevo.search.compile_check import verdict_on_compiling
from neuroevo.search.game_scorer import fitness_of
from neuroevo.search.problem import Problem

LARGEST_OBSERVATION = 1000
UNWRITTEN = -1.234567e200
"""Memory is filled with this unlikely value, to see afterwards which rows were written."""
MOST_ROWS_NAMED = 3


@dataclass(frozen=True)
class Finding:
    """One of `check`'s results.

    Attributes:
        check: What was tested.
        problem: What is wrong, or None if it passed.
        note: Advice that is no fault. For a sound game in plain Python, the last finding's says whether it would
            compile, and what that would gain.
    """

    check: str
    problem: str | None
    note: str | None = None


def check_problem(problem: Problem) -> list[Finding]:
    """Runs the checks in order. It stops at the first failure, since the later checks assume the earlier ones."""
    checks: dict[str, Callable[[Problem], Iterator[str]]] = {
        "shapes": _shapes,
        "finite values": _finite_values,
        "determinism": _determinism,
        "independence from batch size": _independence,
        "bounds": _bounds,
    }
    findings = []
    for name, check in checks.items():
        try:
            first_fault = next(check(problem), None)
            findings.append(Finding(name, first_fault))
        except ScenarioError as error:
            # Any check that plays the game can be the first to meet a value that is not finite.
            failed_check = "finite values" if "finite" in str(error) else name
            findings.append(Finding(failed_check, str(error)))
        if findings[-1].problem:
            return findings
    if is_plain_game(problem.game):
        findings[-1] = replace(findings[-1], note=verdict_on_compiling(problem.game))
    return findings


def _requests(problem: Problem) -> list[Request]:
    """Returns a few training episodes to play, for each scripted controller and for two random networks."""
    scenario = problem.game
    sizes = [len(scenario.observations), len(scenario.actions)]
    weights = np.random.default_rng(0).normal(size=(2, 1, parameter_count(sizes)))
    controllers: dict[str, Controller] = {f"scripted:{name}": Script(name) for name in script_names(scenario)}
    for number, row in enumerate(weights, start=1):
        controllers[f"random network {number}"] = layered(sizes, row).networks()

    # A compiled game gets enough episodes that its lanes are refilled, and end partly empty.
    episodes = 4 * LANES + 3 if isinstance(scenario, CompiledScenario) else 3
    seeds = scenario.seeds(Split.TRAIN, episodes)
    return [Request(scenario, controller, seeds, [name]) for name, controller in controllers.items()]


def _play_alone(request: Request, episode: int) -> Floats:
    """Plays just one of a request's episodes, and returns its metrics."""
    part = request.part(controllers=range(1), episodes=range(episode, episode + 1))
    metrics: Floats = part()[0, 0]
    return metrics


def _shapes(problem: Problem) -> Iterator[str]:
    scenario = problem.game
    if not (isinstance(scenario, CompiledScenario) and is_outside_code(problem.settings.use)):
        yield from _declared_shapes(problem)
        return
    # A stray index could crash this process, so the user's kernels first run in a form that checks each.
    checked = CheckedGame(scenario)
    checked_problem = replace(problem, scenario=checked.scenario)
    checked.allow(1 + SPARE_BLOCKS)  # So that all stray rows can be named together.
    yield from _declared_shapes(checked_problem)
    checked.allow(1)
    for request in _requests(checked_problem):
        request()


def _declared_shapes(problem: Problem) -> Iterator[str]:
    scenario = problem.game
    for request in _requests(problem):
        _play_alone(request, episode=0)  # It raises if an array has the wrong shape.
        if isinstance(scenario, CompiledScenario):
            batch = Batch(scenario, request.seeds[:1], request.controllers)
            yield from _wrong_rows("observe", batch.lanes.observations, batch.observe)
            yield from _wrong_rows(str(request.names[0]), batch.lanes.actions, batch.decide)


def _wrong_rows(writer: str, rows: Floats, write: Callable[[], object]) -> Iterator[str]:
    """Checks that a kernel writes every declared row and none beyond them."""
    with_spare_memory = np.lib.stride_tricks.as_strided(rows, (1 + SPARE_BLOCKS, *rows.shape[1:]))
    with_spare_memory[:] = UNWRITTEN
    write()
    written = (with_spare_memory[:, :, 0] != UNWRITTEN).ravel()

    declared = rows.shape[1]
    left_out = np.flatnonzero(~written[:declared])
    beyond = declared + np.flatnonzero(written[declared:])
    faults = [f"left out row {row}" for row in left_out[:MOST_ROWS_NAMED]]
    faults += [f"wrote row {row}" for row in beyond[:MOST_ROWS_NAMED]]
    if faults:
        yield f"{writer} {' and '.join(faults)}, where the scenario declares rows 0 to {declared - 1}."


def _finite_values(problem: Problem) -> Iterator[str]:
    with Engine(EngineSettings(backend="threads", workers=1)) as engine:
        requests = _requests(problem)
        for request, outcome in zip(requests, engine.evaluate(requests), strict=True):
            fitness_of(problem.function, request, outcome.metrics)  # It raises if a fitness is not finite.
            if outcome.overflowed.any():
                yield f"{request.names[0]} gave an action that is not finite."


def _determinism(problem: Problem) -> Iterator[str]:
    for request in _requests(problem):
        if not np.array_equal(request(), request()):
            yield f"{request.names[0]} got other results from the same episodes. Draw only from the episode's seed."


def _independence(problem: Problem) -> Iterator[str]:
    for request in _requests(problem):
        together = request()
        for episode in reversed(range(len(request.seeds))):
            if not np.array_equal(_play_alone(request, episode), together[0, episode]):
                yield f"{request.names[0]} got another result from episode {episode} alone than among others."


def _bounds(problem: Problem) -> Iterator[str]:
    for request in _requests(problem):
        for largest_observation, largest_action in _magnitudes(request):
            if largest_observation > LARGEST_OBSERVATION:
                yield f"An observation reached {largest_observation:.3g}. Scale them to about 1, or networks saturate."
            is_script = bool(request.controllers.name)
            if is_script and largest_action > 1:
                yield f"{request.names[0]} gave an action of size {largest_action:.3g}. Actions lie in [-1, 1]."


def _magnitudes(request: Request) -> Iterator[tuple[float, float]]:
    """Yields each step's largest observation, and its largest action before clipping."""
    scenario = request.scenario
    controller = request.controllers
    if isinstance(scenario, CompiledScenario):
        batch = Batch(scenario, request.seeds[:LANES], controller)
        while batch.live.any():
            observations = batch.observe()[batch.live]
            batch.decide()
            actions = batch.lanes.actions[0][:, batch.live]
            yield np.abs(observations).max(), np.abs(actions).max()
            batch.step()
    else:
        script = controller.function(scenario)
        for frame in record(scenario, controller, request.seeds[0]):
            largest_observation = np.abs(frame.observations).max()
            largest_action = np.abs(script(frame.observations[0])).max() if script else 0
            yield largest_observation, largest_action
