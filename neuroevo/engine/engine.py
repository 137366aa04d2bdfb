"""Spreading requests over a back end's workers."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product
from types import TracebackType
from typing import Self

import numpy as np

from neuroevo.engine.backends import Backend
from neuroevo.engine.backends.start import start_backend
from neuroevo.engine.batch import BOOKKEEPING
from neuroevo.engine.episodes import Request
from neuroevo.engine.faults.guard import Failure, failed_in
from neuroevo.engine.faults.playing import Assembly, Results, play_guarded
from neuroevo.engine.faults.sandbox import borrowed_sandbox, end_idle_sandboxes
from neuroevo.engine.plain.notices import SlowGames
from neuroevo.engine.plain.programs import bring_up_to_date
from neuroevo.engine.settings import EngineSettings
from neuroevo.numerics.arrays import LANES, Bools, Floats
from neuroevo.numerics.moments import SUMS_PER_OBSERVATION, Moments
from neuroevo.scenarios.contract import OneStepScenario

JOBS_PER_WORKER = 24
LONGEST_JOB_SECONDS = 1.0
MAX_JOB_EPISODES = 1024
LEAST_EPISODES_PER_LANE = 4
"""In a job. Empty lanes cost as much time as full ones, and a job's last episodes leave some empty."""
ANSWERS_PER_JOB = 100_000
"""In a one-step scenario. Smaller jobs would spend their time in numpy's calls, where threads wait on each other."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """What playing a request measured. Each metric, and `overflowed`, is [controller, episode]."""

    metrics: dict[str, Floats]
    overflowed: Bools
    """Whether the controller gave an output that was not finite. The game took it as 0."""
    steps: int
    yes_or_no: list[str]
    """The metrics that are declared as such, or were given as bools."""
    moments: Moments
    """Those of the observations. Unless they were asked for, their arrays are empty."""
    failures: Sequence[Failure] = ()
    """Only a request with a guard has any. An episode that failed for good has no steps, and metrics of 0."""


class Engine:
    """Splits requests into jobs, and runs those on a back end.

    How the work is split depends on how long earlier jobs took. No result depends on the split.
    """

    def __init__(self, settings: EngineSettings | None = None) -> None:
        self.settings = settings or EngineSettings()
        self._backends: dict[str, Backend] = {}
        self._episode_seconds: dict[tuple[object, ...], float] = {}
        self._slow_games = SlowGames()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, _error: object, _traceback: TracebackType | None) -> None:
        end_idle_sandboxes()
        while self._backends:
            _, backend = self._backends.popitem()
            backend.close()

    def backend(self, compiled: bool, guarded: bool = False) -> Backend:
        """Returns the back end for compiled or for plain Python scenarios, and starts it at the first use."""
        name = self.settings.backend_for(compiled, guarded)
        if name not in self._backends:
            self._backends[name] = start_backend(name, self.settings)
        return self._backends[name]

    def evaluate(self, requests: Sequence[Request]) -> list[Outcome]:
        return [_outcome(request, result) for request, result in zip(requests, self.run(requests), strict=True)]

    def run(self, requests: Sequence[Request]) -> list[Results]:
        """Returns what calling each request would give, with the episodes that failed under its guard."""
        for request in requests:
            if request.in_machine_code and not request.compiled:
                bring_up_to_date(request.scenario)
        assemblies = [Assembly(request) for request in requests]
        seconds = np.zeros(len(requests))
        for backend, parts in self._parts_by_backend(requests).items():
            jobs = [partial(_timed, requests[index].part(*ranges)) for index, *ranges in parts]
            for job, (result, duration) in backend.run(jobs):
                index, controllers, episodes = parts[job]
                assemblies[index].add(controllers, episodes, result)
                seconds[index] += duration

        for request, total in zip(requests, seconds, strict=True):
            self._episode_seconds[_kind_of(request)] = total / (len(request.controllers) * len(request.seeds))
            self._slow_games.add(request.scenario, total)
        return [assembly.results() for assembly in assemblies]

    def _parts_by_backend(self, requests: Sequence[Request]) -> dict[Backend, list[tuple[int, range, range]]]:
        """Returns each back end's jobs, as (the request's index, its controllers, its episodes)."""
        parts: defaultdict[Backend, list[tuple[int, range, range]]] = defaultdict(list)
        for index, request in enumerate(requests):
            backend = self.backend(request.in_machine_code, guarded=request.guard is not None)
            for controllers, episodes in self._split(request, backend):
                parts[backend].append((index, controllers, episodes))
        return parts

    def _split(self, request: Request, backend: Backend) -> list[tuple[range, range]]:
        """Returns the controllers and the episodes of each job. Episodes are split if there are too few controllers."""
        controllers = len(request.controllers)
        episodes = len(request.seeds)
        if isinstance(request.scenario, OneStepScenario):
            jobs = math.ceil(controllers * episodes / ANSWERS_PER_JOB)
            episode_parts = math.ceil(jobs / controllers)
        else:
            jobs = self._job_count(request, backend)
            episode_parts = max(math.ceil(jobs / controllers), math.ceil(episodes / MAX_JOB_EPISODES))
        controller_ranges = _ranges(controllers, jobs, unit=1)
        episode_ranges = _ranges(episodes, episode_parts, unit=_episodes_at_once(request))
        return list(product(controller_ranges, episode_ranges))

    def _job_count(self, request: Request, backend: Backend) -> int:
        """Returns enough jobs to even out the workers' loads, each long enough to be worth sending."""
        jobs = _most_jobs_per_worker(request, backend.workers) * backend.workers
        if _kind_of(request) not in self._episode_seconds:
            return jobs
        seconds = self._episode_seconds[_kind_of(request)] * len(request.controllers) * len(request.seeds)
        worthwhile = 1 if backend.workers == 1 else int(seconds / backend.worthwhile_seconds)
        jobs = max(min(jobs, worthwhile), math.ceil(seconds / LONGEST_JOB_SECONDS), 1)
        if jobs > 1:
            jobs += -jobs % backend.workers  # Round up to the same number for every worker.
        return jobs


def _episodes_at_once(request: Request) -> int:
    if not request.in_machine_code:
        return 1
    return getattr(request.scenario, "episodes_at_once", LANES)


def _most_jobs_per_worker(request: Request, workers: int) -> int:
    """More jobs even out the loads, but each needs enough episodes to keep its lanes full."""
    lanes = _episodes_at_once(request)
    if lanes == 1 or not request.compiled:
        return JOBS_PER_WORKER
    episodes = len(request.controllers) * len(request.seeds)
    full_jobs = episodes // (workers * lanes * LEAST_EPISODES_PER_LANE)
    return min(max(full_jobs, 1), JOBS_PER_WORKER)


def _kind_of(request: Request) -> tuple[object, ...]:
    """Returns a key that requests share if their episodes should take about equally long.

    The scenario is known by its parameters, which a copy of it with another opponent shares.
    """
    return id(request.scenario.params), len(request.seeds).bit_length(), len(request.controllers).bit_length()


def _ranges(count: int, parts: int, unit: int) -> list[range]:
    """Cuts range(count) into at most `parts` nearly equal ranges, each of which starts at a multiple of `unit`."""
    units = math.ceil(count / unit)
    parts = min(parts, units)
    bounds = [min(count, unit * (units * part // parts)) for part in range(parts + 1)]
    return [range(start, stop) for start, stop in pairwise(bounds)]


def _timed(request: Request) -> tuple[Results, float]:
    start = time.perf_counter()
    if request.guard is None:
        results = Results(request())
    else:
        with borrowed_sandbox() as sandbox:
            results = play_guarded(request, sandbox)
    return results, time.perf_counter() - start


def _outcome(request: Request, played: Results) -> Outcome:
    """Names the columns that calling the request gave: measures, BOOKKEEPING, any flags for bools, any moments."""
    scenario = request.scenario
    moment_columns = SUMS_PER_OBSERVATION * len(scenario.observations) if request.moments else 0
    shape = (len(request.controllers), len(request.seeds))
    results = played.values
    if results is None:
        results = np.zeros((*shape, len(scenario.measures) + len(BOOKKEEPING) + moment_columns))
    results, sums = np.split(results, [results.shape[2] - moment_columns], axis=2)
    columns = np.ascontiguousarray(results.transpose(2, 0, 1))

    first_bookkeeping = len(scenario.measures)
    first_flag = first_bookkeeping + len(BOOKKEEPING)
    steps, overflows, _ = columns[first_bookkeeping:first_flag]
    flags = zip(scenario.metrics, columns[first_flag:], strict=False)
    failed = failed_in(shape, played.failures)
    bools = [name for name, is_bool in flags if is_bool[~failed].all()]

    # In plain Python, every agent's call already counts as a step.
    observations_per_step = scenario.agents if request.compiled else 1
    moments = Moments.empty(0)
    if request.moments:
        moments = Moments.of_episodes(steps.ravel() * observations_per_step, sums.reshape(steps.size, -1))
    return Outcome(
        metrics=dict(zip(scenario.measures, columns, strict=False)),
        overflowed=overflows != 0,
        steps=int(steps.sum()),
        yes_or_no=[*scenario.yes_or_no, *bools],
        moments=moments,
        failures=played.failures,
    )
