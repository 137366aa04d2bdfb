"""A plain genetic algorithm on the weights of a fixed network."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from neuroevo.algorithms.contract import Scores, Setup
from neuroevo.algorithms.weight_search import WeightSearch
from neuroevo.networks.encodings import Layered
from neuroevo.numerics.arrays import Floats
from neuroevo.settings.model import Probability, Settings


class Mutation(WeightSearch):
    """Keeps the better half, and refills with mutated copies of it."""

    class Params(WeightSearch.Params):
        rate: Probability = 0.3
        """The chance that a weight is nudged."""
        power: float = Field(0.5, gt=0, le=1000)
        """The standard deviation of a nudge."""

        def idle_keys(self, is_warm: bool) -> Iterator[tuple[str, str]]:
            if is_warm:
                yield "spread", "a warm start brings the first weights"
            if not self.rate:
                yield "power", "`rate` is 0"

    def start(self) -> None:
        self.kept = self.given
        self.given = None

    def ask(self) -> Floats:
        if self.kept is None:
            self.kept = self.random_weights()
        kept = self.kept[: self.population]
        copies = kept[np.arange(self.population - len(kept)) % len(kept)]
        is_nudged = self.rng.random(copies.shape) < self.params.rate
        nudges = self.rng.normal(0, self.params.power, copies.shape)
        children = np.where(is_nudged, copies + nudges, copies)
        self.kept = self.within_bounds(np.vstack([kept, children]))
        return self.kept

    def tell(self, scores: Scores) -> None:
        assert self.kept is not None
        best_first = np.argsort(-scores.fitness, kind="stable")
        self.kept = self.kept[best_first[: (self.population + 1) // 2]]


class Constant(Mutation):
    """The best action that ignores the observations, found as `mutation` finds weights."""

    def __init__(self, params: Settings, setup: Setup) -> None:
        super().__init__(params, setup)
        self.encoding = Layered((0, setup.outputs), setup.direct.wiring, linear_output=True)

    def within_bounds(self, weights: Floats) -> Floats:
        """Its numbers are actions, so the bounds on a network's biases do not apply."""
        return weights
