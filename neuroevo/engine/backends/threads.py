"""Jobs on threads. Compiled rollouts release the GIL, so these run in parallel."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from neuroevo.engine.backends import Result


class Threads:
    worthwhile_seconds = 0.003

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._pool = ThreadPoolExecutor(workers, "neuroevo")

    def run(self, jobs: Sequence[Callable[[], Result]]) -> Iterator[tuple[int, Result]]:
        if self.workers == 1 or len(jobs) == 1:
            yield from enumerate(job() for job in jobs)
            return
        indices = {self._pool.submit(job): index for index, job in enumerate(jobs)}
        for future in as_completed(indices):
            yield indices[future], future.result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
