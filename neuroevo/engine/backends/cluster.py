"""Jobs on a Dask cluster: one that is running, or a local one on the loopback address."""

import logging
import random
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from queue import Empty, SimpleQueue
from types import SimpleNamespace
from typing import Any

import dask
import distributed

from neuroevo.engine.backends import Result
from neuroevo.engine.backends.remote import (
    ATTEMPTS,
    Unwrapper,
    hung,
    keeps_killing,
    refuse_other_environment,
    run_sealed,
    seal,
    unguarded_script,
)
from neuroevo.engine.environment import LIBRARIES
from neuroevo.engine.faults.sandbox import end_idle_sandboxes
from neuroevo.engine.settings import EngineSettings
from neuroevo.errors import InputError, NeuroevoError

log = logging.getLogger(__name__)
CONNECT_SECONDS = 5
POLL_SECONDS = 0.5
POLLS_PER_ROLL_CALL = 10
"""While no job finishes, the scheduler is asked so seldom whether it still has workers."""


class Cluster:
    worthwhile_seconds = 0.1

    def __init__(self, settings: EngineSettings) -> None:
        self._timeout = settings.timeout
        self._busy = False
        self._has_workers = True
        with ExitStack() as stack:
            try:
                scheduler = settings.address or stack.enter_context(_local_cluster(settings.worker_count))
            except RuntimeError:
                raise unguarded_script() from None
            client = _connect(scheduler, settings.address)
            stack.callback(client.close)
            self._client = client
            self._check_scheduler()
            self._check_workers()
            self._stack = stack.pop_all()

    def _check_scheduler(self) -> None:
        """Refuses a scheduler with another version of distributed, whose messages change between versions."""
        scheduler: Any = self._client.scheduler
        theirs = self._client.sync(scheduler.versions)["packages"]["distributed"]
        refuse_other_environment({"distributed": version("distributed")}, {"distributed": theirs}, "The scheduler")

    def _check_workers(self) -> None:
        """Refuses workers with other versions of our libraries.

        It asks with a function of the standard library, so that a worker without neuroevo can answer.
        """
        for library in (*LIBRARIES, "distributed"):
            for worker, found in self._client.run(version, library, on_error="return").items():
                theirs = "missing" if isinstance(found, PackageNotFoundError) else str(found)
                refuse_other_environment({library: version(library)}, {library: theirs}, f"The worker at {worker}")
        self._count_workers()

    def _count_workers(self) -> None:
        """Brings `workers` up to date, and warns when there are none, as after a batch job's time has run out."""
        threads: int = sum(self._client.nthreads().values())
        self.workers = max(threads, 1)
        if self._has_workers and not threads:
            log.warning("The Dask scheduler has no workers. Waiting for some.")
        self._has_workers = bool(threads)

    def run(self, jobs: Sequence[Callable[[], Result]]) -> Iterator[tuple[int, Result]]:
        self._busy = True
        futures = self._client.map(_run_on_worker, [seal(job) for job in jobs], pure=False)
        indices = {future.key: index for index, future in enumerate(futures)}
        finished: SimpleQueue[Any] = SimpleQueue()
        for future in futures:
            future.add_done_callback(finished.put)
        unwrapper = Unwrapper()
        for _ in futures:
            future = self._next(finished)
            yield indices[future.key], unwrapper.result_of(_result_of(future))
        self._busy = False
        self._count_workers()

    def _next(self, finished: SimpleQueue[Any]) -> Any:
        """Waits for the next finished future, while watching the connection and the timeout."""
        start = time.monotonic()
        polls = 0
        while self._client.status == "running":
            with suppress(Empty):
                return finished.get(timeout=POLL_SECONDS)
            if self._timeout and time.monotonic() - start > self._timeout:
                raise hung(self._timeout)
            polls += 1
            if polls % POLLS_PER_ROLL_CALL == 0:
                with suppress(OSError):  # A lost scheduler ends this loop.
                    self._count_workers()
        raise _lost_scheduler()

    def close(self) -> None:
        with self._stack, suppress(OSError):
            # A busy worker may be hung, and would not answer. Its sandbox ends by itself, once it has been idle.
            if self._client.status == "running" and not self._busy:
                self._client.run(end_idle_sandboxes, on_error="ignore")


def _connect(scheduler: Any, address: str | None) -> distributed.Client:
    """Returns a client of the scheduler. `address` is the user's setting, for error messages."""
    try:
        with warnings.catch_warnings(action="ignore", category=distributed.versions.VersionMismatchWarning):
            return distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (TypeError, KeyError) as error:
        raise NeuroevoError(
            f"The Dask scheduler does not understand this version of distributed, {version('distributed')} "
            f"({error}). Install the same one on both."
        ) from None
    except OSError:
        raise NeuroevoError(f"No Dask scheduler answers at {address}. Check engine.address.") from None
    except ValueError as error:
        raise InputError(f"engine.address: '{address}' is not a scheduler's address ({error}).") from None


def _run_on_worker(sealed: bytes) -> Any:
    _give_dask_its_own_generator()
    return run_sealed(sealed)


@cache
def _give_dask_its_own_generator() -> None:
    """Makes Dask's modules draw from a private random generator.

    A worker's heartbeat would draw from the global one, on another thread, while users' code relies on its seed.
    """
    private = random.Random()
    stand_in = {name: getattr(private, name, value) for name, value in vars(random).items() if name in random.__all__}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in ("dask", "distributed", "tornado"):
            if vars(module).get("random") is random:
                vars(module)["random"] = SimpleNamespace(**stand_in)
            if vars(module).get("randint") is random.randint:
                vars(module)["randint"] = private.randint


def _lost_scheduler() -> NeuroevoError:
    return NeuroevoError("The connection to the Dask scheduler was lost.")


def _result_of(future: Any) -> Any:
    try:
        return future.result()
    except distributed.KilledWorker:
        raise keeps_killing() from None
    except distributed.client.FutureCancelledError:
        raise _lost_scheduler() from None


def _local_cluster(workers: int) -> Any:
    with dask.config.set({"distributed.scheduler.allowed-failures": ATTEMPTS - 1}):
        return distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            # Ctrl-C reaches the whole process group, and the parent stops its workers itself.
            preload=["import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"],
            memory_limit=None,
            silence_logs=logging.CRITICAL,
        )
