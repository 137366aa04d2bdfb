"""Spreading requests over a back end's workers."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from types import TracebackType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neuroevo.engine.backends import Backend, start_backend
from neuroevo.engine.batch import BOOKKEEPING
from neuroevo.engine.episodes import Request
from neuroevo.engine.settings import EngineSettings
from neuroevo.numerics.arrays import LANES, Bools, Floats

JOBS_PER_WORKER = 24
LONGEST_JOB_SECONDS = 1.0
MAX_JOB_EPISODES = 1024


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each array is [controller, episode]."""

    metrics: dict[str, Floats]
    overflowed: Bools
    """Whether the controller gave an output that was not finite. The game took it as 0."""
    steps: int
    yes_or_no: list[str]
    """The metrics that are declared as such, or were given as bools."""
    moments: Floats
    """If they were asked for: how many observations there were, then each one's sum, then its sum of squares."""


class Engine:
    """How work is split depends on the clock. No result depends on the split."""

    def __init__(self, settings: EngineSettings | None = None) -> None:
        self.settings = settings or EngineSettings()
        self._backends: dict[str, Backend] = {}
        self._episode_seconds: dict[tuple[object, ...], float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, _error: object, _traceback: TracebackType | None) -> None:
        while self._backends:
            self._backends.popitem()[1].close()

    def backend(self, compiled: bool) -> Backend:
        name = self.settings.backend_for(compiled)
        if name not in self._backends:
            self._backends[name] = start_backend(name, self.settings)
        return self._backends[name]

    def evaluate(self, requests: Sequence[Request]) -> list[Outcome]:
        return [_outcome(request, result) for request, result in zip(requests, self.run(requests), strict=True)]

    def run(self, requests: Sequence[Request]) -> list[NDArray[Any]]:
        """What calling each request would give."""
        parts: defaultdict[Backend, list[tuple[int, range, range]]] = defaultdict(list)
        for index, request in enumerate(requests):
            backend = self.backend(request.compiled)
            parts[backend] += [(index, *part) for part in self._split(request, backend)]
        results: dict[int, NDArray[Any]] = {}
        seconds = np.zeros(len(requests))
        for backend, share in parts.items():
            jobs = [partial(_timed, requests[index].part(*ranges)) for index, *ranges in share]
            for job, (part, duration) in backend.run(jobs):
                index, controllers, episodes = share[job]
                if index not in results:
                    shape = len(requests[index].controllers), len(requests[index].seeds), *part.shape[2:]
                    results[index] = np.empty(shape, part.dtype)
                results[index][controllers.start : controllers.stop, episodes.start : episodes.stop] = part
                seconds[index] += duration
        for request, total in zip(requests, seconds, strict=True):
            self._episode_seconds[_kind_of(request)] = total / (len(request.controllers) * len(request.seeds))
        return [results[index] for index in range(len(requests))]

    def _split(self, request: Request, backend: Backend) -> list[tuple[range, range]]:
        """Enough jobs to even out the workers' loads, each long enough to be worth sending."""
        controllers, episodes = len(request.controllers), len(request.seeds)
        jobs = JOBS_PER_WORKER * backend.workers
        if _kind_of(request) in self._episode_seconds:
            seconds = self._episode_seconds[_kind_of(request)] * controllers * episodes
            worthwhile = 1 if backend.workers == 1 else int(seconds / backend.worthwhile_seconds)
            jobs = max(min(jobs, worthwhile), math.ceil(seconds / LONGEST_JOB_SECONDS), 1)
            jobs += -jobs % backend.workers if jobs > 1 else 0
        unit = LANES if request.compiled else 1
        episode_parts = max(math.ceil(jobs / controllers), math.ceil(episodes / MAX_JOB_EPISODES))
        return [(some, few) for some in _ranges(controllers, jobs, 1) for few in _ranges(episodes, episode_parts, unit)]


def _kind_of(request: Request) -> tuple[object, ...]:
    """A copy of a scenario with another opponent shares its parameters."""
    return id(request.scenario.params), len(request.seeds).bit_length(), len(request.controllers).bit_length()


def _ranges(count: int, parts: int, unit: int) -> list[range]:
    units = math.ceil(count / unit)
    parts = min(parts, units)
    return [
        range(*bounds) for bounds in pairwise(min(count, unit * (units * part // parts)) for part in range(parts + 1))
    ]


def _timed(request: Request) -> tuple[Floats, float]:
    start = time.perf_counter()
    return request(), time.perf_counter() - start


def _outcome(request: Request, results: Floats) -> Outcome:
    scenario = request.scenario
    results, sums = np.split(results, [results.shape[2] - 2 * len(scenario.observations) * request.moments], axis=2)
    columns, count = np.ascontiguousarray(results.transpose(2, 0, 1)), len(scenario.measures)
    steps, overflows, _ = columns[count : count + len(BOOKKEEPING)]
    bools = [
        name for name, flags in zip(scenario.metrics, columns[count + len(BOOKKEEPING) :], strict=False) if flags.all()
    ]
    metrics = dict(zip(scenario.measures, columns, strict=False))
    moments = np.append(steps.sum() * (scenario.agents if request.compiled else 1), sums.sum(axis=(0, 1)))
    return Outcome(metrics, overflows != 0, int(steps.sum()), [*scenario.yes_or_no, *bools], moments)
