"""The archive of `map-elites` and `cma-mae`: the fittest genome of each cell."""

from collections.abc import Mapping
from typing import Any, Generic

import numpy as np

from neuroevo.algorithms.cells import Cells, qd_score
from neuroevo.algorithms.contract import Archive, Scores
from neuroevo.algorithms.neat.pool import AnyGenomes, Pool
from neuroevo.numerics.arrays import Bools, Floats, Ints

RETEST_SHARE = 0.25
"""In a noisy game, this share of each generation are members that are scored again."""
TESTS_TO_PROVE = 4


class Elites(Generic[AnyGenomes]):
    """In a noisy game, members are scored again and move with their means, so that no lucky episode holds a cell.

    A cell then keeps two: the best, and the best of those that have been scored several times. The latter is its elite.
    """

    def __init__(self, cells: Cells, nobody: AnyGenomes) -> None:
        """`nobody` is an empty set of the genomes that it is to keep."""
        self.cells = cells
        self.pool: Pool[AnyGenomes] = Pool(nobody, np.zeros((0, len(cells.names))), np.zeros(0, np.int64))
        self.is_noisy = False
        self._offset: float | None = None
        """The fitness from which the QD score counts."""

    def __len__(self) -> int:
        return len(self.pool.tests)

    def to_retest(self, population: int, rng: np.random.Generator) -> Ints:
        """The members that the next generation is to start with: mostly those that have been scored least."""
        if not len(self):
            return np.zeros(0, np.int64)
        jittered_tests = self.pool.tests + rng.random(len(self)) * TESTS_TO_PROVE / 2
        if not self.is_noisy:  # Until noise has been seen, one member is scored again to look for it.
            return np.array([jittered_tests.argmin()])
        return np.argsort(jittered_tests, kind="stable")[: round(RETEST_SHARE * population)]

    def add(self, generation: AnyGenomes, behaviours: Floats, scores: Scores, retested: Ints) -> Bools:
        """Takes a scored generation, which starts with the members at `retested`. Returns which others have joined."""
        same_fitness = np.array_equal(self.pool.genomes.fitness[retested], scores.fitness[: len(retested)])
        same_behaviour = np.array_equal(self.pool.values[retested], behaviours[: len(retested)])
        if not (same_fitness and same_behaviour):
            self.is_noisy = True
        if self._offset is None:
            self._offset = min(float(scores.fitness[scores.valid].min(initial=0)), 0.0)

        pool = self.pool.told(generation, behaviours, retested, scores.valid)
        cells = self.cells.index_of(pool.values)
        is_kept = np.zeros(len(cells), bool)
        is_kept[self.cells.fittest(cells, pool.genomes.fitness)] = True
        if self.is_noisy:
            is_kept[self._elites_in(pool, cells)] = True

        newcomers = len(retested) + np.flatnonzero(scores.valid[len(retested) :])
        has_joined = np.zeros(len(behaviours), bool)
        has_joined[newcomers] = is_kept[len(self) :]
        self.pool = pool.take(np.flatnonzero(is_kept))
        return has_joined

    @property
    def coverage(self) -> float:
        """The share of the cells that have a member."""
        filled = len(np.unique(self.cells.index_of(self.pool.values))) if self.is_noisy else len(self)
        return filled / self.cells.count

    def _elites_in(self, pool: Pool[AnyGenomes], cells: Ints) -> Ints:
        """The index of each cell's fittest proven member or, where it has none, of its fittest."""
        if not self.is_noisy:
            return self.cells.fittest(cells, pool.genomes.fitness)
        is_proven = pool.tests >= TESTS_TO_PROVE
        eligible = np.flatnonzero(is_proven | ~np.isin(cells, cells[is_proven]))
        return np.asarray(eligible[self.cells.fittest(cells[eligible], pool.genomes.fitness[eligible])])

    def best(self) -> Pool[AnyGenomes]:
        """The elite of each cell, in the order of the cells."""
        return self.pool.take(self._elites_in(self.pool, self.cells.index_of(self.pool.values)))

    def forget_tests(self) -> None:
        self.pool = self.pool.untested()

    def archive(self) -> Archive:
        elites = self.best()
        genomes = elites.genomes
        cells = self.cells
        kind: Any = "grid" if cells.side else "centroids"
        return Archive(
            kind, genomes.genes, genomes.keys, genomes.fitness, cells.names, elites.values, cells.ranges, cells.side
        )

    def statistics(self) -> Mapping[str, float]:
        """The QD score sums the elites' fitness above 0, or above the first generation's worst if that is lower."""
        return {"coverage": self.coverage, "qd_score": qd_score(self.best().genomes.fitness, self._offset or 0)}

    def state(self) -> dict[str, Any]:
        return {"pool": self.pool.state(), "is_noisy": self.is_noisy, "floor": self._offset}

    def restore(self, state: dict[str, Any]) -> None:
        self.pool = self.pool.restored(state["pool"])
        self.is_noisy = state["is_noisy"]
        self._offset = state["floor"]
