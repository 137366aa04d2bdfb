"""Jobs in worker processes, which are replaced when they die and never outlive their parent."""

import ctypes
import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any

from multiprocessing_logging import MultiProcessingHandler

from neuroevo.engine.backends import Result
from neuroevo.engine.backends.lifeline import kill_when_closed
from neuroevo.engine.backends.remote import ATTEMPTS, Unwrapper, hung, keeps_killing, run_sealed, seal, unguarded_script
from neuroevo.engine.environment import worker_environment
from neuroevo.engine.settings import MAX_WORKERS
from neuroevo.messages import receive, send_to_parent

log = logging.getLogger(__name__)
PR_SET_PDEATHSIG = 1
MOST_WORKERS = 61 if sys.platform == "win32" else MAX_WORKERS
"""Windows cannot wait on more than 61 processes at once."""


class _ToWorkerLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        receive(record)


class _WorkerLogs(MultiProcessingHandler):  # type: ignore[misc]
    """Carries workers' log records to this process.

    Each pool has its own, and only workers log through it, because a killed worker can leave its queue locked.

    The library waits for the queue's count to reach zero. macOS has no count, and a killed worker leaves it wrong, so
    this reads until the pipe is closed instead.
    """

    def _receive(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                self.sub_handler.emit(pickle.loads(self.queue._reader.recv_bytes()))

    def close(self) -> None:
        """Stops the reader. Call it once the workers are gone, since their ends of the pipe keep it waiting."""
        self.queue._writer.close()
        self._receive_thread.join(0.5)
        if not self._receive_thread.is_alive():
            self.queue._reader.close()
        logging.Handler.close(self)


def _die_with_parent_even_in_c_code() -> None:
    """Asks Linux to kill this worker when the run dies. A thread cannot do so while C code holds the GIL."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    # Under forkserver, the parent that prctl watches is the server. But the run holds the other end of this pipe
    # until it dies, so the pipe's closing is made to send the signal too.
    pipe = multiprocessing.parent_process().sentinel  # type: ignore[union-attr]
    kill_when_closed(pipe, os.getpid())


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _start_worker(queue: Any) -> None:
    """Sets up a new worker's signals and logging, and ties its life to its parent's."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if sys.platform == "linux":
        _die_with_parent_even_in_c_code()
    send_to_parent(queue)


class Processes:
    worthwhile_seconds = 0.02

    def __init__(self, workers: int, timeout: float | None) -> None:
        self.workers = min(workers, MOST_WORKERS)
        self._timeout = timeout
        self._busy = False
        self._start()

    def _start(self) -> None:
        worker_environment()  # Fills its cache, which forked workers then inherit.
        self._logs = _WorkerLogs("worker-logs", _ToWorkerLog())
        self._pool = ProcessPoolExecutor(self.workers, initializer=_start_worker, initargs=(self._logs.queue,))
        # Workers that are not forked import the user's script. A trivial job shows whether they survive that.
        if multiprocessing.get_start_method() != "fork" and self._pool.submit(int).exception():
            self.close()
            raise unguarded_script()

    def run(self, jobs: Sequence[Callable[[], Result]]) -> Iterator[tuple[int, Result]]:
        waiting = {index: seal(job) for index, job in enumerate(jobs)}
        fruitless_attempts = 0
        unwrapper = Unwrapper()
        self._busy = True
        while waiting:
            try:
                indices = {self._pool.submit(run_sealed, job): index for index, job in waiting.items()}
                while indices:
                    finished, _ = wait(indices, timeout=self._timeout, return_when=FIRST_COMPLETED)
                    if not finished:
                        raise hung(self._timeout)
                    # Successes come first, so that they are kept when a failure raises.
                    for future in sorted(finished, key=lambda future: future.exception() is not None):
                        result = unwrapper.result_of(future.result())
                        index = indices.pop(future)
                        del waiting[index]
                        fruitless_attempts = 0
                        yield index, result
            except BrokenProcessPool:
                fruitless_attempts += 1
                if fruitless_attempts == ATTEMPTS:
                    raise keeps_killing() from None
                log.warning("A worker died. Its work is being redone.")
                self.close()
                self._start()
        self._busy = False

    def close(self) -> None:
        if self._busy:
            for worker in list((self._pool._processes or {}).values()):
                worker.kill()
            # A worker killed halfway through a result would leave the pool's reader waiting for the rest.
            if results := getattr(self._pool, "_result_queue", None):
                results._writer.close()
        self._pool.shutdown(cancel_futures=True)
        self._logs.close()
