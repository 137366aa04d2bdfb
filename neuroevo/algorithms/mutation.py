"""A plain genetic algorithm on the weights of a fixed network."""

import numpy as np
from pydantic import Field

from neuroevo.algorithms.contract import Scores, Setup
from neuroevo.algorithms.weight_search import WeightSearch
from neuroevo.networks.encodings import Layered
from neuroevo.numerics.arrays import Floats
from neuroevo.settings.model import Probability, Settings


class Mutation(WeightSearch):
    """Keep the better half, and refill with mutated copies of it."""

    class Params(WeightSearch.Params):
        rate: Probability = 0.3
        """The chance that a weight is nudged."""
        power: float = Field(0.5, gt=0, le=1000)
        """The standard deviation of a nudge."""

    def start(self) -> None:
        self.kept, self.given = self.given, None

    def ask(self) -> Floats:
        if self.kept is None:
            self.kept = self.random_weights()
        kept = self.kept[: self.population]
        copies = kept[np.arange(self.population - len(kept)) % len(kept)]
        nudged = self.rng.random(copies.shape) < self.params.rate
        self.kept = np.vstack([kept, copies + nudged * self.rng.normal(0, self.params.power, copies.shape)])
        return self.kept

    def tell(self, scores: Scores) -> None:
        assert self.kept is not None
        self.kept = self.kept[np.argsort(-scores.fitness, kind="stable")[: (self.population + 1) // 2]]


class Constant(Mutation):
    """The best action that ignores the observations, found as `mutation` finds weights."""

    def __init__(self, params: Settings, setup: Setup) -> None:
        super().__init__(params, setup)
        self.encoding = Layered((0, setup.outputs), setup.direct.wiring, linear_output=True)
