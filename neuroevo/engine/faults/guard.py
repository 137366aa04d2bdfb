"""What is to be done about a failing episode, and the record of one. This module loads no compiler."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from neuroevo.errors import ScenarioError
from neuroevo.numerics.arrays import Bools, Ints

OnError: TypeAlias = Literal["stop", "retry", "cull"]
ATTEMPTS_WITH_RETRY = 10


class EpisodeError(ScenarioError):
    """One controller's episode went wrong. Another episode may not, which is not so for every `ScenarioError`."""

    problem: str
    """The message, less the controller and the episode."""


class Kind(StrEnum):
    EXCEPTION = "exception"
    CRASH = "crash"
    TIMEOUT = "timeout"


class Fault(NamedTuple):
    """How some work went wrong."""

    kind: Kind
    problem: str
    trace: str
    """Python's stack at that moment, if it is known."""


class Guard(NamedTuple):
    """A scenario's `on_error` and `episode_timeout`."""

    on_error: OnError
    timeout: float | None

    def attempts(self, fault: Fault) -> int:
        """How often an episode that fails in this way is played in all."""
        if self.on_error == "retry":
            return ATTEMPTS_WITH_RETRY
        # A process can be killed from outside, or by what an earlier episode did to it. That must change no result.
        if fault.kind is Kind.CRASH:
            return 2
        return 1


class Failure(NamedTuple):
    """An episode that failed at least once. `controller` and `episode` are indices into what was asked for."""

    controller: int
    episode: int
    fault: Fault
    is_final: bool
    """Otherwise a later attempt finished."""

    def shifted(self, controllers: int, episodes: int) -> "Failure":
        """The same failure within a larger request, in which so many controllers and episodes come before."""
        return self._replace(controller=self.controller + controllers, episode=self.episode + episodes)


def failed_in(shape: tuple[int, ...], failures: Sequence[Failure]) -> Bools:
    """Returns which episodes have no result, as [controller, episode]."""
    failed = np.zeros(shape[:2], bool)
    for failure in failures:
        failed[failure.controller, failure.episode] = failure.is_final
    return failed


def stand_ins(failed: Bools) -> tuple[Ints, Ints]:
    """Returns an index into [controller, episode] that puts a finished episode in the place of each failed one.

    That is the same controller's first, if it has any. Code that knows nothing of failures then sees only values that
    the scenario can give.
    """
    grid = np.indices(failed.shape)
    controllers: Ints = grid[0]
    episodes: Ints = grid[1]
    has_finished = ~failed.all(axis=1)
    controllers[~has_finished] = has_finished.argmax()
    first_finished = failed.argmin(axis=1)
    return controllers, np.where(failed, first_finished[controllers], episodes)
