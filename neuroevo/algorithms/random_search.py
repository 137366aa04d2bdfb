"""Random search."""

from neuroevo.algorithms.contract import Algorithm, Scores
from neuroevo.algorithms.weight_search import WeightSearch
from neuroevo.numerics.arrays import Floats


class RandomSearch(WeightSearch):
    """Fresh random weights in every generation."""

    start_from = Algorithm.start_from

    def ask(self) -> Floats:
        return self.random_weights()

    def tell(self, scores: Scores) -> None:
        pass
