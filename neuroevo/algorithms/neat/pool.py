"""Genomes that are kept across generations, with the means of all their scores."""

from typing import Any, NamedTuple

import numpy as np

from neuroevo.algorithms.neat.topologies import Genomes
from neuroevo.numerics.arrays import Bools, Floats, Ints


class Pool(NamedTuple):
    genomes: Genomes
    values: Floats
    """Each genome's behaviour, or its objectives, as [genome, value]."""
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
        """Returns the pool after a generation has been scored.

        The generation starts with the members at `retested`, whose means take in their new scores. Of its other
        genomes, those that are `admitted` join.
        """
        tests = self.tests.copy()
        tests[retested] += 1
        share = 1 / tests[retested, None]

        # The fitness is averaged as the values are, so it goes along as column 0.
        means = np.column_stack([self.genomes.fitness, self.values])
        latest = np.column_stack([generation.fitness, values])[: len(retested)]
        means[retested] += latest * share - means[retested] * share
        members = self.genomes._replace(fitness=means[:, 0].copy())

        joining = len(retested) + np.flatnonzero(admitted[len(retested) :])
        return Pool(
            genomes=members.joined(generation.take(joining)),
            values=np.vstack([means[:, 1:], values[joining]]),
            tests=np.concatenate([tests, np.ones(len(joining), np.int64)]),
        )
