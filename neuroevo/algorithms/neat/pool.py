"""Genomes that are kept across generations, with the means of all their scores."""

from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import numpy as np

from neuroevo.algorithms.neat.topologies import Genomes
from neuroevo.algorithms.weight_rows import WeightGenomes
from neuroevo.numerics.arrays import Bools, Floats, Ints

AnyGenomes = TypeVar("AnyGenomes", Genomes, WeightGenomes)


@dataclass(frozen=True, eq=False)
class Pool(Generic[AnyGenomes]):
    genomes: AnyGenomes
    values: Floats
    """Each genome's behaviour, or its objectives, as [genome, value]."""
    tests: Ints
    """How often each was scored."""

    def restored(self, state: dict[str, Any]) -> "Pool[AnyGenomes]":
        """The pool that `state` gave, whose genomes are of the same kind as this one's."""
        return Pool(self.genomes.restored(state), state["values"], state["tests"])

    def state(self) -> dict[str, Any]:
        return self.genomes.state() | {"values": self.values, "tests": self.tests}

    def take(self, indices: Ints) -> "Pool[AnyGenomes]":
        return Pool(self.genomes.take(indices), self.values[indices], self.tests[indices])

    def untested(self) -> "Pool[AnyGenomes]":
        """The pool for a new task, in which each genome's next score will replace its mean."""
        return replace(self, tests=np.zeros_like(self.tests))

    def told(self, generation: AnyGenomes, values: Floats, retested: Ints, admitted: Bools) -> "Pool[AnyGenomes]":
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
