"""What a rival that learns from the rewards of single steps provides, and what it is given."""

from abc import abstractmethod
from typing import Any, Protocol

import numpy as np

from neuroevo.algorithms.comparator import Comparator
from neuroevo.engine.exploring.experience import Experience, Explorer
from neuroevo.errors import InputError
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.contract import CompiledScenario, PythonScenario, Scenario, Signature


class Practice(Protocol):
    """One scenario and seed, played step by step. It charges every step and episode to the budget."""

    scenario: Scenario
    is_normalised: bool
    """Whether the config has `normalise`, so that a controller should carry its scaling of observations."""
    longest_episode: int
    """The steps that an agent has had in the longest episode so far."""

    @property
    def final_share(self) -> float:
        """The share of all rewards so far, by their size, that came in an episode's last step."""

    @property
    def progress(self) -> float:
        """The share of the budget that is spent, from 0 to 1."""

    @property
    def expected_steps(self) -> float:
        """How many steps the whole budget is likely to buy, counting each agent's. It is 0 until that can be told."""

    def levels(self) -> int | None:
        """How many evenly spaced values of each action do all that a compiled game tells apart, if a few do."""

    def goes_on_with(self, controller: Controller) -> bool:
        """Takes the controller as it is before each batch, and returns whether there is to be another batch.

        It validates the controller from time to time, and always when the budget has no room for more than that.
        """

    def play(self, explorer: Explorer, decisions: int, repeat: int) -> tuple[Experience, Floats]:
        """Returns about so many decisions, each held for `repeat` steps, and their rewards as [time, seat]."""


class LearnsFromRewards(Comparator):
    """A comparator that trains a feed-forward network on the steps of a game."""

    def check(self, scenario: Signature) -> None:
        if not isinstance(scenario, CompiledScenario | PythonScenario):
            kind = "is answered in one step" if isinstance(scenario, Scenario) else "is a fitness function"
            raise InputError(f"it learns from the steps of a game, and {scenario.name} {kind}.")

    def train(self, task: Any) -> None:
        self.learn(task.practice(), task.rng)

    @abstractmethod
    def learn(self, practice: Practice, rng: np.random.Generator) -> None:
        """Trains for as long as the practice goes on."""
