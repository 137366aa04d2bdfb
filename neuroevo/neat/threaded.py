"""The `ThreadedEvaluator` that neat-python 0.92 had."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

HAVE_THREADS = True


class ThreadedEvaluator:
    """Scores genomes on `num_workers` threads. `eval_function(genome, config)` returns a genome's fitness."""

    def __init__(self, num_workers: int, eval_function: Callable[[Any, Any], float]) -> None:
        self.num_workers = num_workers
        self.eval_function = eval_function
        self._threads: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stop()

    @property
    def working(self) -> bool:
        return self._threads is not None

    def start(self) -> None:
        """`evaluate` calls it, if you have not."""
        if self._threads is None:
            self._threads = ThreadPoolExecutor(self.num_workers)

    def stop(self) -> None:
        if self._threads:
            self._threads.shutdown(cancel_futures=True)
        self._threads = None

    def evaluate(self, genomes: Iterable[tuple[int, Any]], config: Any) -> None:
        """The fitness function to give to `Population.run`. It raises what `eval_function` raises."""
        self.start()
        assert self._threads
        scored = [genome for _, genome in genomes]
        results = self._threads.map(self.eval_function, scored, [config] * len(scored))
        for genome, fitness in zip(scored, results, strict=True):
            genome.fitness = fitness
