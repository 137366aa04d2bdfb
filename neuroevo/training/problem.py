"""One entry under `scenarios`, ready to play: the game, its episodes and its fitness function."""

import math
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroevo.engine.controllers import Controller
from neuroevo.engine.engine import Outcome
from neuroevo.engine.episodes import Request
from neuroevo.errors import ScenarioError
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import Split, episode_seeds
from neuroevo.scenarios.contract import CompiledScenario, Scenario
from neuroevo.scenarios.registry import is_outside_code
from neuroevo.settings.plugins import describe
from neuroevo.storage.saved_controller import Binding
from neuroevo.training.config import ScenarioSettings


@dataclass(frozen=True, eq=False)
class Problem:
    label: str
    scenario: Scenario
    settings: ScenarioSettings
    own_fitness: Callable[[dict[str, float]], float] | None = None
    seed: int = 0
    fixed_episodes: bool = False

    def episodes(self, split: Split) -> int:
        chosen = (self.settings.episodes, self.settings.validation_episodes, self.settings.test_episodes)
        return chosen[split] or self.scenario.default_episodes[split]

    def request(
        self, controllers: Controller, names: Sequence[int | str], split: Split, generation: int = 0
    ) -> Request:
        draw = 0 if self.fixed_episodes else generation
        seeds = episode_seeds(split, self.scenario.name, self.episodes(split), self.seed, draw)
        episodes_name = (
            f"generation {generation}, training episode" if split is Split.TRAIN else f"{split.name.lower()} episode"
        )
        return Request(self.scenario, controllers, seeds, names, episodes_name)

    def fitness(self, request: Request, outcome: Outcome) -> Floats:
        """[controller, episode]"""
        if self.own_fitness or not isinstance(self.scenario, CompiledScenario):
            return _episode_by_episode(self.own_fitness or self.scenario.fitness, request, outcome)
        try:
            fitness = np.asarray(self.scenario.fitness(outcome.metrics), float)
        except Exception as error:
            raise ScenarioError(f"{self.scenario.name}: fitness, given arrays, raised {describe(error)}") from error
        if fitness.shape != outcome.overflowed.shape:
            raise ScenarioError(f"{self.scenario.name}: fitness must have the metrics' shape, not {fitness.shape}.")
        for controller, episode in np.argwhere(~np.isfinite(fitness))[:1]:
            raise request.fault(
                controller, episode, f"the fitness is {fitness[controller, episode]}, which is not finite."
            )
        return fitness

    def binding(self, **wiring: Any) -> Binding:
        scenario = self.scenario
        return Binding(
            name=scenario.name,
            id=scenario.id,
            outside_code=is_outside_code(self.settings.use),
            params=scenario.params.model_dump(mode="json"),
            observations=list(scenario.observations),
            actions=list(scenario.actions),
            **wiring,
        )


def _episode_by_episode(function: Callable[[dict[str, float]], Any], request: Request, outcome: Outcome) -> Floats:
    fitness = np.empty(outcome.overflowed.shape)
    for controller in range(len(fitness)):
        rows = zip(*(values[controller].tolist() for values in outcome.metrics.values()), strict=True)
        for episode, row in enumerate(rows):
            try:
                value = function(dict(zip(outcome.metrics, row, strict=True)))
            except Exception as error:
                raise request.fault(controller, episode, f"the fitness function raised {describe(error)}") from error
            if not (isinstance(value, numbers.Real | np.bool_) and math.isfinite(value)):
                raise request.fault(controller, episode, f"the fitness is {value!r}, which is not a finite number.")
            fitness[controller, episode] = value
    return fitness
