"""A neat-python `eval_genome(genome, config)` as a scenario, so that it runs wherever plain Python does."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from pydantic import Field

from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.neat_python.conversion import to_genomes
from neuroevo.algorithms.neat_python.neat_config import neat_config
from neuroevo.engine.agent import Player
from neuroevo.networks.network import Networks
from neuroevo.scenarios.contract import Act, EpisodeCounts, PythonScenario
from neuroevo.scenarios.registry import EVAL_GENOME
from neuroevo.settings.model import Settings

EvalGenomeFunction = Callable[[Any, Any], float]


class EvalGenome(PythonScenario):
    """Each episode is one call of the user's function."""

    class Params(Settings):
        num_inputs: int = Field(ge=1, le=100_000)
        num_outputs: int = Field(ge=1, le=100_000)

    name = EVAL_GENOME
    metrics = ("fitness",)
    default_episodes = EpisodeCounts(1, 1, 1)

    def __init__(self, params: Settings, function: EvalGenomeFunction, neat: NeatSettings, population: int) -> None:
        super().__init__(params)
        self.observations = [f"input_{index}" for index in range(self.params.num_inputs)]
        self.actions = [f"output_{index}" for index in range(self.params.num_outputs)]
        self._function, self._neat, self._population = function, neat, population
        self._config: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_config": None}

    def play(self, act: Act, rng: np.random.Generator) -> Mapping[str, float]:
        assert isinstance(act, Player)
        if not isinstance(act.controller, Networks):
            raise TypeError("eval_genome can only judge networks")
        if self._config is None:
            self._config = neat_config(self._neat, len(self.observations), len(self.actions), self._population)
        (genome,) = to_genomes(act.controller.genes, [act.name if isinstance(act.name, int) else 0])
        fitness = self._function(genome, self._config)
        return {"fitness": genome.fitness if fitness is None else fitness}
