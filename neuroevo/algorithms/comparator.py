"""What a rival to NEAT provides, and what it is given."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Protocol

import numpy as np

from neuroevo.engine.controllers import Controller
from neuroevo.networks.network import Networks
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.contract import Scenario
from neuroevo.settings.model import Settings
from neuroevo.settings.plugins import Registry

COMPARATORS = Registry(
    "comparator",
    {
        "scripted": "neuroevo.algorithms.imitation.scripted:Scripted",
        "constant": "neuroevo.algorithms.search:Constant",
        "random": "neuroevo.algorithms.search:RandomSearch",
        "lookup": "neuroevo.algorithms.imitation.lookup:Lookup",
        "backprop": "neuroevo.algorithms.imitation.backprop:Backprop",
        "mutation": "neuroevo.algorithms.search:Mutation",
        "cmaes": "neuroevo.algorithms.search:CmaEs",
    },
)


class Task(Protocol):
    """One scenario and seed. It counts every episode, and keeps the submission that validates best."""

    scenario: Scenario
    rng: np.random.Generator
    population: int
    candidates: int
    """NEAT's population, and how many of it NEAT validates in a generation."""
    teacher: Controller | None

    def fitness(self, networks: Networks) -> Floats:
        """Each network's mean fitness on the next generation's training episodes."""

    def affords(self, networks: int) -> bool:
        """Whether the budget covers so many more networks in training, and a validation after them."""

    def validation_due(self) -> bool:
        """Whether as much has been trained since the last submission as NEAT trains between validations."""

    def demonstrations(self, episodes: int, rows: int, driver: Controller | None = None) -> tuple[Floats, Floats]:
        """Up to `rows` observations that `driver`, or else the teacher, meets, and the teacher's actions."""

    def submit(self, controller: Controller, remark: str = "") -> None:
        """Validates a controller, or several networks. The best submission's remark appears in the report."""


class Comparator(ABC):
    """A way to make a controller. One whose `Params` has a `teacher` is handed that teacher."""

    Params: ClassVar[type[Settings]] = Settings

    def __init__(self, params: Settings | None = None) -> None:
        self.params: Any = self.Params() if params is None else params

    def check(self, scenario: Scenario) -> None:  # noqa: B027
        """Raises InputError, before any work starts, if the settings do not suit a scenario."""

    @abstractmethod
    def train(self, task: Task) -> None:
        """Submits at least one controller to the task."""


class Taught(Settings):
    teacher: str = "scripted"
    """`scripted` for the best scripted controller, `scripted:NAME`, `neat` for this seed's champion, or a file."""
