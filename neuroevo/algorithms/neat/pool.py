"""Genomes that are kept across generations, with the means of all their scores."""

from typing import Any, NamedTuple

import numpy as np

from neuroevo.algorithms.neat.topologies import Genomes
from neuroevo.numerics.arrays import Bools, Floats, Ints


class Pool(NamedTuple):
    genomes: Genomes
    values: Floats
    """[genome, value]: a behaviour, or objectives."""
    tests: Ints
    """How often each was scored."""

    @classmethod
    def restored(cls, state: dict[str, Any]) -> "Pool":
        return cls(Genomes.restored(state), state["values"], state["tests"])

    def state(self) -> dict[str, Any]:
        return self.genomes.state() | {"values": self.values, "tests": self.tests}

    def take(self, indices: Ints) -> "Pool":
        return Pool(self.genomes.take(indices), self.values[indices], self.tests[indices])

    def told(self, generation: Genomes, values: Floats, retested: Ints, admitted: Bools) -> "Pool":
        """The generation starts with the members at `retested`. Of the rest, those that are `admitted` join."""
        count, tests = len(retested), self.tests.copy()
        means = np.column_stack([self.genomes.fitness, self.values])
        tests[retested] += 1
        share = 1 / tests[retested, None]
        latest = np.column_stack([generation.fitness, values])[:count]
        means[retested] += latest * share - means[retested] * share
        new = count + np.flatnonzero(admitted[count:])
        return Pool(
            self.genomes._replace(fitness=means[:, 0].copy()).joined(generation.take(new)),
            np.vstack([means[:, 1:], values[new]]),
            np.concatenate([tests, np.ones(len(new), np.int64)]),
        )
