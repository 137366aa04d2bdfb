"""Playing a request under its guard, so that each failure is traced to one controller's episode."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuroevo.engine.episodes import Request
from neuroevo.engine.faults.guard import Failure, Fault, Kind
from neuroevo.engine.faults.sandbox import Sandbox


class Results(NamedTuple):
    """What a request gave."""

    values: NDArray[Any] | None
    """[controller, episode, ...], with zeros for an episode that failed. None if all did."""
    failures: Sequence[Failure] = ()


class Assembly:
    """Puts a request's results together from those of its parts, which may come in any order."""

    def __init__(self, request: Request) -> None:
        self._shape = (len(request.controllers), len(request.seeds))
        self._values: NDArray[Any] | None = None
        self._failures: list[Failure] = []

    def add(self, controllers: range, episodes: range, part: Results) -> None:
        self._failures += [failure.shifted(controllers.start, episodes.start) for failure in part.failures]
        if part.values is None:
            return
        if self._values is None:
            self._values = np.zeros((*self._shape, *part.values.shape[2:]), part.values.dtype)
        self._values[controllers.start : controllers.stop, episodes.start : episodes.stop] = part.values

    def results(self) -> Results:
        return Results(self._values, sorted(self._failures))


def play_guarded(request: Request, sandbox: Sandbox) -> Results:
    """Plays a request in the sandbox. An episode that fails for good raises, unless the guard culls."""
    player = _GuardedPlayer(request, sandbox)
    controllers = range(len(request.controllers))
    episodes = range(len(request.seeds))
    if request.in_machine_code:
        player.play_together(controllers, episodes)
    else:
        for controller in controllers:
            for episode in episodes:
                player.play_alone(controller, episode)
    return player.assembly.results()


def _play_part(request: Request, controllers: range, episodes: range) -> NDArray[Any]:
    return request.part(controllers, episodes)()


class _GuardedPlayer:
    def __init__(self, request: Request, sandbox: Sandbox) -> None:
        assert request.guard
        self.assembly = Assembly(request)
        self._request = request
        self._guard = request.guard
        self._sandbox = sandbox
        self._task = partial(_play_part, request)

    def _attempt(self, controllers: range, episodes: range) -> NDArray[Any] | Fault:
        answer: NDArray[Any] | Fault
        answer = self._sandbox.call(self._task, controllers, episodes, timeout=self._guard.timeout)
        if isinstance(answer, Fault) and not self._request.in_machine_code:
            # The simulator may have been left broken, and would then fail whichever episodes came next.
            self._sandbox.end()
        return answer

    def play_together(self, controllers: range, episodes: range) -> None:
        """Compiled episodes are only fast side by side. If they fail so, they are split until one fails alone.

        Those that finish within the timeout together have each done so too.
        """
        if len(controllers) == len(episodes) == 1:
            self.play_alone(controllers.start, episodes.start)
            return
        answer = self._attempt(controllers, episodes)
        if not isinstance(answer, Fault):
            self.assembly.add(controllers, episodes, Results(answer))
        elif len(controllers) > 1:
            for controller in controllers:
                self.play_together(_only(controller), episodes)
        else:
            for episode in episodes:
                self.play_alone(controllers.start, episode)

    def play_alone(self, controller: int, episode: int) -> None:
        place = (_only(controller), _only(episode))
        faults = []
        while isinstance(answer := self._attempt(*place), Fault):
            faults.append(answer)
            if len(faults) >= self._guard.attempts(answer):
                self._raise_unless_culling(controller, episode, faults)
                self.assembly.add(*place, Results(None, [Failure(0, 0, answer, is_final=True)]))
                return
        recovered = [Failure(0, 0, faults[0], is_final=False)] if faults else []
        self.assembly.add(*place, Results(answer, recovered))

    def _raise_unless_culling(self, controller: int, episode: int, faults: Sequence[Fault]) -> None:
        if self._guard.on_error == "cull":
            return
        fault = faults[-1]
        seed = int(self._request.seeds[episode])
        repeats = f", and it failed {len(faults)} times" if len(faults) > 1 else ""
        advice = "Allow more time, or go" if fault.kind is Kind.TIMEOUT else "Go"
        problem = f"{fault.problem.rstrip('.')}. Its seed is {seed}{repeats}. {advice} on with `on_error: cull`."
        raise self._request.fault(controller, episode, problem)


def _only(index: int) -> range:
    return range(index, index + 1)
