"""What the compiler and the engine agree on, such as the port: the floats through which an episode talks."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

STATUS, SEED, SIDE, AGENT, VALUES = range(5)
"""The places in a port. From VALUES on lie an observation, then the actions that answer it, and at last the metrics."""

ASKS = 0.0
FINISHED = 1.0
FIRST_OBSTACLE = 2.0
"""The statuses. An episode that has met an obstacle adds its number to the last."""
OUT_OF_MEMORY = "The episode needs more memory than compiled code has."


@dataclass(frozen=True, eq=False)
class Rules:
    """Everything outside the scenario's own code that a compiled episode depends on."""

    scenario: Any
    observations: int
    actions: int
    sides: int
    measures: tuple[str, ...]
    largest_action: float
    is_scripted: bool = False
    """Whether a script plays the second side. It is compiled along with the game."""
    script: Callable[..., Any] | None = None
    """That script's function, unless it is `idle`."""


class Severity(Enum):
    HAND_OVER = "Python plays the episode again, and raises the error if it is one."
    FORBIDDEN = "An error if it happens, since Python would then depend on earlier episodes."
    REFUSED = "The game is not compiled."


class Obstacle(NamedTuple):
    """A place where compiled code cannot go on."""

    severity: Severity
    file: str
    line: int
    text: str


class Refused(Exception):
    """The game does something that is not compiled."""

    def __init__(self, obstacles: list[Obstacle]) -> None:
        self.obstacles = list(dict.fromkeys(obstacles))
