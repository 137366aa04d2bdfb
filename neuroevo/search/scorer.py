"""What turns a rollout into metrics and fitness: a game, or a user's neat-python function."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

from neuroevo.engine.engine import Engine
from neuroevo.engine.episodes import Request
from neuroevo.search.rollout import Played, Rollout


class Scorer(ABC):
    is_repeatable: ClassVar[bool] = True
    """Otherwise a generation can be scored only once, as a whole, so there is no validation and no test."""

    def __init__(self, engine: Engine, function: Callable[..., Any] | None) -> None:
        """`function` is the user's own fitness function, if there is one."""
        self.engine = engine
        self.function = function

    @abstractmethod
    def play(self, rollout: Rollout) -> Played: ...

    def state(self) -> dict[str, Any]:
        return {}

    def restore(self, state: dict[str, Any]) -> None:  # noqa: B027
        pass


def request_for(rollout: Rollout) -> Request:
    """The rollout as the engine takes it, against the scenario's own opponent."""
    episodes = rollout.episodes
    return Request(
        episodes.scenario,
        rollout.controllers,
        episodes.seeds(),
        rollout.names,
        episodes.name,
        moments=rollout.moments,
        guard=rollout.guard,
    )
