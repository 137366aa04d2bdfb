"""MAP-Elites (Mouret and Clune 2015): the fittest genome for each kind of behaviour."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from neuroevo.algorithms.contract import Archive, Genealogy, Scores, Setup
from neuroevo.algorithms.neat.breeder import Plan
from neuroevo.algorithms.neat.pool import Pool
from neuroevo.algorithms.neat.topologies import TopologySearch, listed
from neuroevo.algorithms.neat.variation import NO_MATE
from neuroevo.errors import InputError
from neuroevo.networks.genes import Genes
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.settings.markers import IN_STATE
from neuroevo.settings.model import Settings

MOST_CELLS = 1_000_000
MOST_CENTROIDS = 20_000
MOST_GRID_AXES = 3
DEFAULT_SIDE = 32
DEFAULT_CENTROIDS = 1024
RETEST_SHARE = 0.25
"""In a noisy game, this share of each generation are members that are scored again."""
TESTS_TO_PROVE = 4
CROSSOVER_SHARE = 0.25


class MapElites(TopologySearch):
    """Keeps the fittest genome of each cell, and breeds from those.

    In a noisy game, members are scored again and move with their means, so that no lucky episode holds a cell. A cell
    then keeps two: the best, and the best of those that have been scored several times.
    """

    class Params(TopologySearch.Params):
        behaviour: Annotated[dict[str, tuple[float, float] | None], IN_STATE] = Field(min_length=1, max_length=100)
        """Each metric with its `[low, high]`. A list of names will do where the scenario gives their bounds."""
        cells: Annotated[int | None, IN_STATE] = Field(None, ge=1)
        """Cells along each axis of a grid. By default 32, for up to three metrics."""
        centroids: Annotated[int | None, IN_STATE] = Field(None, ge=2, le=MOST_CENTROIDS)
        """Instead of a grid, so many cells spread evenly (Vassiliades et al. 2018). Beyond three metrics, 1,024."""

        @field_validator("behaviour", mode="before")
        @classmethod
        def _by_name(cls, behaviour: Any) -> Any:
            if isinstance(behaviour, str | list):
                return dict.fromkeys(map(str, listed(behaviour)))
            return behaviour

        @model_validator(mode="after")
        def _has_cells(self) -> Self:
            for name, span in self.behaviour.items():
                if span and span[0] >= span[1]:
                    raise ValueError(
                        f"behaviour: the range of '{name}' is empty. Give [low, high], with low below high"
                    )
            if self.cells and self.centroids:
                raise ValueError("give either `cells` or `centroids`")
            if (self.cells or 1) ** len(self.behaviour) > MOST_CELLS:
                raise ValueError(
                    f"cells: a grid of {self.cells:,} along {len(self.behaviour)} axes is too large for memory, "
                    f"where the limit is {MOST_CELLS:,} cells. Use fewer, or `centroids`"
                )
            return self

    def __init__(self, params: Settings, setup: Setup) -> None:
        super().__init__(params, setup)
        # In the order of their names, which a stored config or a digest may sort them into.
        self._names = sorted(self.params.behaviour)
        setup.check_metrics("behaviour", self._names)
        self._ranges: Any = [self.params.behaviour[name] or (setup.metrics or {}).get(name) for name in self._names]
        for name, span in zip(self._names, self._ranges, strict=True):
            if span is None or not np.isfinite(span).all():
                raise InputError(f"behaviour: give the range of '{name}', as in {{{name}: [0, 100]}}.")
        is_grid_by_default = not self.params.centroids and len(self._names) <= MOST_GRID_AXES
        if self.params.cells or is_grid_by_default:
            self._side = self.params.cells or DEFAULT_SIDE
            self._cells = self._side ** len(self._names)
        else:
            self._side = 0
            self._cells = self.params.centroids or DEFAULT_CENTROIDS

    @cached_property
    def _centroids(self) -> Any:
        from scipy.spatial import cKDTree
        from scipy.stats.qmc import Halton

        return cKDTree(Halton(len(self._names), rng=0).random(self._cells))

    def cells_of(self, behaviours: Floats) -> Ints:
        """The cell of each behaviour. A value beyond its range counts as at the edge."""
        low, high = np.transpose(self._ranges)
        shares = np.clip((behaviours - low) / (high - low), 0, 1)
        if not self._side:
            return np.asarray(self._centroids.query(shares)[1], np.int64)
        levels = np.minimum(shares * self._side, self._side - 1).astype(np.int64)
        return np.asarray(levels @ self._side ** np.arange(len(self._names)))

    def start(self) -> None:
        super().start()
        self.pool = Pool(self.generation, np.zeros((0, len(self._names))), np.zeros(0, np.int64))
        self.is_noisy = False
        self._retested = np.zeros(0, np.int64)
        self.floor: Any = None
        """The fitness from which the QD score counts."""

    def ask(self) -> Genes:
        size = len(self.pool.tests)
        if not size:
            self.begin()
            return self.generation.genes
        # Until noise has been seen, one member is scored again to look for it.
        wanted = round(RETEST_SHARE * self.population) if self.is_noisy else 1
        jittered_tests = self.pool.tests + self.rng.random(size) * TESTS_TO_PROVE / 2
        self._retested = np.argsort(jittered_tests, kind="stable")[:wanted]
        pairs = self.rng.integers(size, size=(self.population - len(self._retested), 2))
        has_one_parent = self.rng.random(len(pairs)) >= CROSSOVER_SHARE
        pairs[has_one_parent, 1] = NO_MATE
        self.breed(self.pool.genomes, Plan(self._retested, pairs=pairs))
        return self.generation.genes

    def tell(self, scores: Scores) -> None:
        super().tell(scores)
        behaviours = self.setup.columns("behaviour", self._names, scores)
        again = self._retested
        before = np.column_stack([self.pool.genomes.fitness, self.pool.values])[again]
        now = np.column_stack([scores.fitness, behaviours])[: len(again)]
        if not np.array_equal(before, now):
            self.is_noisy = True
        if self.floor is None:
            self.floor = min(float(scores.fitness[scores.valid].min(initial=0)), 0.0)
        pool = self.pool.told(self.generation, behaviours, again, scores.valid)
        self.pool = pool.take(np.union1d(self._best(pool, proven_first=False), self._best(pool, proven_first=True)))

    def _best(self, pool: Pool, proven_first: bool) -> Ints:
        """One member for each cell. Of equals the later wins, so that a plateau lets genomes drift."""
        cells = self.cells_of(pool.values)
        is_preferred = np.zeros(len(cells), bool)
        if proven_first and self.is_noisy:
            is_preferred = pool.tests >= TESTS_TO_PROVE
        order = np.lexsort((pool.genomes.fitness, is_preferred, cells))
        is_last_of_cell = np.diff(cells[order], append=-1) != 0
        return np.asarray(order[is_last_of_cell])

    def task_changed(self) -> None:
        self.pool = self.pool._replace(tests=np.zeros_like(self.pool.tests))

    def archive(self) -> Archive:
        elites = self.pool.take(self._best(self.pool, proven_first=True))
        genes, keys, _, fitness = elites.genomes
        kind: Any = "grid" if self._side else "centroids"
        return Archive(kind, genes, keys, fitness, self._names, elites.values, self._ranges, self._side)

    def genealogy(self) -> Genealogy:
        return super().genealogy()._replace(kept=self.pool.genomes.keys)

    def statistics(self) -> Mapping[str, float]:
        """The QD score sums the elites' fitness above 0, or above the first generation's worst if that is lower."""
        fitness = self.pool.genomes.fitness[self._best(self.pool, proven_first=True)]
        return {"coverage": len(fitness) / self._cells, "qd_score": float(np.maximum(fitness - self.floor, 0).sum())}

    def state(self) -> dict[str, Any]:
        return super().state() | {"pool": self.pool.state(), "is_noisy": self.is_noisy, "floor": self.floor}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.pool = Pool.restored(state["pool"])
        self.is_noisy = state["is_noisy"]
        self.floor = state["floor"]
