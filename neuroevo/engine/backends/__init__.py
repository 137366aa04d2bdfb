"""Back ends run opaque jobs. A job's result must depend on the job alone, so that it can be redone."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

Result = TypeVar("Result")


class Backend(Protocol):
    workers: int
    worthwhile_seconds: float
    """How long a job should take for the cost of sending it not to matter."""

    def run(self, jobs: Sequence[Callable[[], Result]]) -> Iterator[tuple[int, Result]]:
        """Yields each job's index and result, as they finish."""

    def close(self) -> None: ...
