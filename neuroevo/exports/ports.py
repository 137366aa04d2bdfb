"""The numbers that an exported controller takes and gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from neuroevo.errors import InputError
from neuroevo.networks.steps.values import Value

SPREAD = 3
"""A standardised number usually lies within so many standard deviations of its mean."""


class CannotHold(InputError):
    """A controller has something that a format cannot express."""


@dataclass(frozen=True)
class Port:
    """One number of an observation or an action. Its range is the usual one, for a slider or a meter, and no limit."""

    name: str
    low: float = -1
    high: float = 1
    is_whole: bool = False

    @classmethod
    def around(cls, name: str, mean: float, deviation: float) -> "Port":
        return cls(name, mean - SPREAD * deviation, mean + SPREAD * deviation)


@dataclass(frozen=True)
class Conversion:
    """How a task's own numbers become a network's observations, and how its outputs become the task's actions."""

    observations: Sequence[Port]
    actions: Sequence[Port]
    to_inputs: Callable[[Value], Value]
    """From the task's observation."""
    to_action: Callable[[Value, Value], Value]
    """From the network's outputs, and the task's observation."""
    usage: str
    """What a caller must know. It goes into comments, so it never holds a user's text."""
    texts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Further lists of the user's text, by a name in capitals."""
