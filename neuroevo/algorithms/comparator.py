"""What a rival that owns its loop provides, and what it is given. One that can ask and be told is an `Algorithm`."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Protocol

import numpy as np

from neuroevo.algorithms.contract import ALGORITHMS
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.contract import Signature
from neuroevo.settings.model import Settings
from neuroevo.settings.plugins import Registry

COMPARATORS = Registry(
    "comparator",
    {
        "scripted": "neuroevo.algorithms.imitation.scripted:Scripted",
        "constant": "neuroevo.algorithms.mutation:Constant",
        "lookup": "neuroevo.algorithms.imitation.lookup:Lookup",
        "backprop": "neuroevo.algorithms.imitation.backprop:Backprop",
        "trees": "neuroevo.algorithms.imitation.trees:Trees",
        "ppo": "neuroevo.algorithms.ppo.algorithm:Ppo",
        **ALGORITHMS.built_in,
    },
    also=ALGORITHMS,
)
DEFAULT_COMPARATORS = ("scripted", "constant", "random", "lookup", "backprop", "mutation", "cmaes")


class Task(Protocol):
    """One scenario and seed. It counts every episode, and keeps the submission that validates best."""

    scenario: Signature
    rng: np.random.Generator
    population: int
    candidates: int
    """The config's population, and how many of it are validated in a generation."""
    teacher: Controller | None

    @property
    def progress(self) -> float:
        """The share of the budget that is spent, from 0 to 1, whether it counts episodes, steps or seconds."""

    def fitness(self, networks: Controller) -> Floats:
        """Each network's mean fitness on the next generation's training episodes."""

    def affords(self, networks: int) -> bool:
        """Whether the budget covers so many more networks in training, and a validation after them."""

    def validation_due(self) -> bool:
        """Whether enough has been trained since the last submission to be worth another validation."""

    def demonstrations(self, episodes: int, rows: int, driver: Controller | None = None) -> tuple[Floats, Floats]:
        """Up to `rows` observations that `driver`, or else the teacher, meets, and the teacher's actions."""

    def submit(self, controller: Controller, remark: str = "") -> None:
        """Validates a controller, or several networks. The best submission's remark appears in the report."""


class Comparator(ABC):
    """A way to make a controller. One whose `Params` has a `teacher` is handed that teacher."""

    Params: ClassVar[type[Settings]] = Settings

    def __init__(self, params: Settings | None = None) -> None:
        self.params: Any = self.Params() if params is None else params

    def check(self, scenario: Signature) -> None:  # noqa: B027
        """Raises InputError, before any work starts, if the settings do not suit a scenario."""

    @abstractmethod
    def train(self, task: Task) -> None:
        """Submits at least one controller to the task."""


class Taught(Settings):
    teacher: str = "scripted"
    """`scripted` for the best scripted controller, `scripted:NAME`, `neat` for this seed's champion, or a file."""
