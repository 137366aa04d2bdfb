"""Genomes that are rows of weights, in a form that an archive can keep from one generation to the next."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from neuroevo.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class WeightRows:
    """Each row is an array of its own, so choosing and joining rows copies no weights. A row is never changed."""

    rows: NDArray[np.object_]
    dimensions: int

    @classmethod
    def of(cls, weights: Floats) -> "WeightRows":
        # A view would keep its whole generation in memory.
        copies = map(np.ndarray.copy, weights)
        return cls(np.fromiter(copies, object, len(weights)), weights.shape[1])

    @property
    def size(self) -> int:
        return len(self.rows)

    def take(self, indices: Ints) -> "WeightRows":
        return WeightRows(self.rows[indices], self.dimensions)

    def joined(self, other: "WeightRows") -> "WeightRows":
        return WeightRows(np.concatenate([self.rows, other.rows]), self.dimensions)

    def matrix(self) -> Floats:
        """The weights as [genome, dimension]."""
        return np.array(self.rows.tolist(), float).reshape(self.size, self.dimensions)

    def stored(self) -> Floats:
        """As a checkpoint holds them. Most checkpoints are never written, so this is left until one is."""
        return self.matrix()


class WeightGenomes(NamedTuple):
    """Rows of weights, with an item per genome in the other arrays."""

    genes: WeightRows
    keys: Ints
    fitness: Floats

    @classmethod
    def new(cls, weights: Floats, first_key: int, fitness: Floats) -> "WeightGenomes":
        return cls(WeightRows.of(weights), first_key + np.arange(len(weights)), fitness)

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "WeightGenomes":
        return cls(WeightRows.of(state["weights"]), state["keys"], state["fitness"])

    def state(self) -> dict[str, Any]:
        return {"weights": self.genes, "keys": self.keys, "fitness": self.fitness}

    def take(self, indices: Ints) -> "WeightGenomes":
        return WeightGenomes(self.genes.take(indices), self.keys[indices], self.fitness[indices])

    def joined(self, other: "WeightGenomes") -> "WeightGenomes":
        return WeightGenomes(
            self.genes.joined(other.genes),
            np.concatenate([self.keys, other.keys]),
            np.concatenate([self.fitness, other.fitness]),
        )
