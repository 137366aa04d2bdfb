"""Jobs on a Dask cluster: one that is running, or a local one on the loopback address."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from neuroevo.engine.backends import Result
from neuroevo.engine.backends.remote import (
    ATTEMPTS,
    LIBRARIES,
    environment,
    hung,
    keeps_killing,
    refuse_other_environment,
    run_sealed,
    seal,
)
from neuroevo.engine.settings import EngineSettings
from neuroevo.errors import InputError, NeuroevoError, missing_extra

try:
    import dask
    import distributed
except ImportError:
    raise missing_extra("The dask back end", "cluster") from None

log = logging.getLogger(__name__)
CONNECT_SECONDS = 5


class Cluster:
    worthwhile_seconds = 0.1

    def __init__(self, settings: EngineSettings) -> None:
        self._timeout = settings.timeout
        with ExitStack() as stack:
            self._local = None if settings.address else stack.enter_context(_local_cluster(settings.worker_count))
            try:
                client = distributed.Client(
                    settings.address or self._local, timeout=CONNECT_SECONDS, set_as_default=False
                )
            except OSError:
                raise NeuroevoError(f"No Dask scheduler answers at {settings.address}. Check engine.address.") from None
            except ValueError as error:
                raise InputError(
                    f"engine.address: '{settings.address}' is not a scheduler's address ({error})."
                ) from None
            stack.callback(client.close)
            self._client = client
            self._check_workers()
            self._stack = stack.pop_all()

    def _check_workers(self) -> None:
        """Asks in the standard library's terms, so that a worker without neuroevo can answer."""
        for library in LIBRARIES:
            for worker, found in self._client.run(version, library, on_error="return").items():
                theirs = "missing" if isinstance(found, PackageNotFoundError) else str(found)
                refuse_other_environment(
                    {library: environment()[library]}, {library: theirs}, f"The worker at {worker}"
                )
        if not self._count_workers():
            log.warning("The Dask scheduler has no workers yet. Waiting for some.")

    def _count_workers(self) -> int:
        threads: int = sum(self._client.nthreads().values())
        self.workers = max(threads, 1)
        return threads

    def run(self, jobs: Sequence[Callable[[], Result]]) -> Iterator[tuple[int, Result]]:
        futures = self._client.map(run_sealed, [seal(job) for job in jobs], pure=False)
        indices, last_result = {future: index for index, future in enumerate(futures)}, time.monotonic()
        while indices:
            for future in self._next_finished(list(indices)):
                yield indices.pop(future), _result_of(future)
                last_result = time.monotonic()
            if self._timeout and time.monotonic() - last_result > self._timeout:
                raise hung(self._timeout)
        self._count_workers()

    def _next_finished(self, futures: list[Any]) -> list[Any]:
        try:
            return list(distributed.wait(futures, timeout=0.5, return_when="FIRST_COMPLETED").done)
        except TimeoutError:
            if self._client.status != "running":
                raise _lost_scheduler() from None
            return []
        except distributed.client.FuturesCancelledError:
            raise _lost_scheduler() from None

    def close(self) -> None:
        self._stack.close()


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
            memory_limit=None,
            silence_logs=logging.CRITICAL,
        )
