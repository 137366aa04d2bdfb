"""Recordings and demonstrations of a scenario that has a guard."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neuroevo.engine.episodes import Request
from neuroevo.engine.faults.guard import Fault, Guard, failed_in
from neuroevo.engine.faults.playing import play_guarded
from neuroevo.engine.faults.sandbox import new_sandbox
from neuroevo.engine.recording import Demonstration, demonstrate, python_samples, record, sampled
from neuroevo.errors import ScenarioError
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.contract import CompiledScenario, Frame, Scenario

RECORDING_SLOWDOWN = 10
SECONDS_TO_START_FILMING = 60


def record_guarded(scenario: Scenario, controller: Controller, seed: float, pictures: int, guard: Guard) -> list[Frame]:
    """As `record`, in a sandbox. An episode that fails raises a `ScenarioError`."""
    with new_sandbox() as sandbox:
        # Recording takes longer than the timeout allows, so a plain play shows first whether the episode ends.
        results = play_guarded(Request(scenario, controller, np.array([seed]), guard=guard), sandbox)
        if results.values is None:
            raise ScenarioError(f"{scenario.name}: {results.failures[0].fault.problem}")
        timeout = guard.timeout and RECORDING_SLOWDOWN * guard.timeout + SECONDS_TO_START_FILMING
        frames = sandbox.call(partial(record, scenario, controller, seed, pictures), timeout=timeout)
    if isinstance(frames, Fault):
        raise ScenarioError(f"{scenario.name}: {frames.problem}")
    return list(frames)


@dataclass(frozen=True, eq=False)
class _Lessons(Request):
    """A request whose result for each episode is the observations that were met, with a teacher's actions."""

    teacher: Any = None

    @property
    def in_machine_code(self) -> bool:
        return False

    def __call__(self) -> NDArray[Any]:
        lessons = np.empty((1, len(self.seeds)), object)
        for episode, seed in enumerate(self.seeds):
            lessons[0, episode] = python_samples(self.scenario, self.teacher, self.controllers, [seed])
        return lessons


def demonstrate_guarded(
    scenario: Scenario,
    teacher: Controller,
    driver: Controller,
    seeds: Floats,
    rows: int,
    rng: np.random.Generator,
    guard: Guard,
) -> Demonstration:
    """As `demonstrate`, without the episodes that fail."""
    request = Request(scenario, driver, seeds, ["a demonstration"], guard=guard)
    if not isinstance(scenario, CompiledScenario):
        slower = guard._replace(timeout=guard.timeout and RECORDING_SLOWDOWN * guard.timeout)
        request = _Lessons(**vars(replace(request, guard=slower)), teacher=teacher)
    with new_sandbox() as sandbox:
        values, failures = play_guarded(request, sandbox)
    if values is None:
        raise request.fault(0, 0, f"{failures[0].fault.problem.rstrip('.')}. All {len(seeds)} episodes failed.")

    (failed,) = failed_in(values.shape, failures)
    if isinstance(scenario, CompiledScenario):
        # Kernels keep nothing between calls, so these episodes will finish again.
        return demonstrate(scenario, teacher, driver, seeds[~failed], rows, rng)
    samples = np.concatenate(values[0, ~failed].tolist())
    return Demonstration(*sampled(scenario, samples, rows, rng), steps=len(samples))
