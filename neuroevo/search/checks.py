"""Whether a scenario keeps the contract."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from neuroevo.engine.batch import Batch
from neuroevo.engine.engine import Engine
from neuroevo.engine.episodes import Request
from neuroevo.engine.recording import record
from neuroevo.engine.scripts import Script, script_names
from neuroevo.engine.settings import EngineSettings
from neuroevo.errors import ScenarioError
from neuroevo.networks.controller import SPARE_BLOCKS, Controller
from neuroevo.networks.layered import layered, parameter_count
from neuroevo.numerics.arrays import LANES
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.contract import CompiledScenario
from neuroevo.search.game_scorer import fitness_of
from neuroevo.search.problem import Problem

LARGEST_OBSERVATION = 1000
UNWRITTEN = -1.234567e200


@dataclass(frozen=True)
class Finding:
    """One of `check`'s results.

    Attributes:
        check: What was tested.
        problem: What is wrong, or None if it passed.
    """

    check: str
    problem: str | None


def check_problem(problem: Problem) -> list[Finding]:
    """Stops at a failure, since the later checks assume the earlier ones."""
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
            findings.append(Finding(name, next(check(problem), None)))
        except ScenarioError as error:
            findings.append(Finding("finite values" if "finite" in str(error) else name, str(error)))
        if findings[-1].problem:
            break
    return findings


def _requests(problem: Problem) -> list[Request]:
    scenario = problem.game
    sizes = [len(scenario.observations), len(scenario.actions)]
    weights = np.random.default_rng(0).normal(size=(2, 1, parameter_count(sizes)))
    controllers: dict[str, Controller] = {f"scripted:{name}": Script(name) for name in script_names(scenario)}
    controllers |= {f"random network {number}": layered(sizes, row).networks() for number, row in enumerate(weights, 1)}
    # Enough episodes that a compiled game's lanes are refilled, and end partly empty.
    seeds = scenario.seeds(Split.TRAIN, 4 * LANES + 3 if isinstance(scenario, CompiledScenario) else 3)
    return [Request(scenario, controller, seeds, [name]) for name, controller in controllers.items()]


def _shapes(problem: Problem) -> Iterator[str]:
    scenario = problem.game
    for request in _requests(problem):
        request.part(range(1), range(1))()
        if isinstance(scenario, CompiledScenario):
            batch = Batch(scenario, request.seeds[:1], request.controllers)
            for who, rows, write in (
                ("observe", batch.lanes.observations, batch.observe),
                (request.names[0], batch.lanes.actions, batch.decide),
            ):
                with_spare = np.lib.stride_tricks.as_strided(rows, (1 + SPARE_BLOCKS, *rows.shape[1:]))
                with_spare[:] = UNWRITTEN
                write()
                written = with_spare[:, :, 0] != UNWRITTEN
                declared = rows.shape[1]
                written = written.ravel()
                faults = [f"left out row {row}" for row in np.flatnonzero(~written[:declared])[:3]]
                faults += [f"wrote row {row}" for row in declared + np.flatnonzero(written[declared:])[:3]]
                if faults:
                    yield f"{who} {' and '.join(faults)}, where the scenario declares rows 0 to {declared - 1}."


def _finite_values(problem: Problem) -> Iterator[str]:
    with Engine(EngineSettings(backend="threads", workers=1)) as engine:
        requests = _requests(problem)
        for request, outcome in zip(requests, engine.evaluate(requests), strict=True):
            fitness_of(problem, request, outcome)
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
            if not np.array_equal(request.part(range(1), range(episode, episode + 1))()[0, 0], together[0, episode]):
                yield f"{request.names[0]} got another result from episode {episode} alone than among others."


def _bounds(problem: Problem) -> Iterator[str]:
    for request in _requests(problem):
        for largest_observation, largest_action in _magnitudes(request):
            if largest_observation > LARGEST_OBSERVATION:
                yield f"An observation reached {largest_observation:.3g}. Scale them to about 1, or networks saturate."
            if request.controllers.name and largest_action > 1:
                yield f"{request.names[0]} gave an action of size {largest_action:.3g}. Actions lie in [-1, 1]."


def _magnitudes(request: Request) -> Iterator[tuple[float, float]]:
    """Each step's largest observation, and largest action before clipping."""
    scenario, controller = request.scenario, request.controllers
    if isinstance(scenario, CompiledScenario):
        batch = Batch(scenario, request.seeds[:LANES], controller)
        while batch.live.any():
            observations = batch.observe()[batch.live]
            batch.decide()
            yield np.abs(observations).max(), np.abs(batch.lanes.actions[0][:, batch.live]).max()
            batch.step()
    else:
        script = controller.function(scenario)
        for frame in record(scenario, controller, request.seeds[0]):
            yield (
                np.abs(frame.observations).max(),
                np.abs(script(frame.observations[0])).max() if script else 0,
            )
