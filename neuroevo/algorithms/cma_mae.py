"""CMA-MAE (Fontaine and Nikolaidis 2023, https://arxiv.org/abs/2205.10752): quality diversity by several CMA-ES.

Each cell has a threshold t, which starts at a floor. Each emitter is a CMA-ES that ranks its samples by their
improvement f - t on their cells' thresholds. A sample that beats its threshold pulls it towards its fitness f, so an
emitter first optimises where it is, and then moves on to cells that have been visited less. One that has converged
starts again from a random elite. The result is not what passed the thresholds, but the fittest sample of each cell.

It differs from the paper in three ways:

- The floor, the paper's min_f, follows the fitness of the elites unless it is given.
- The archive scores some members again, to find and to average out noise.
- An emitter is the CMA-ES of Akimoto and Hansen 2020, with mirrored samples. With many weights it is diagonal, as in
  Tjanaka et al. 2023. It also starts again when it has long found no elite, since under noise it would never converge.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from neuroevo.algorithms.cells import Cells, CellSettings
from neuroevo.algorithms.contract import Archive, Scores, Setup
from neuroevo.algorithms.elites import RETEST_SHARE, Elites
from neuroevo.algorithms.emitters import Emitters
from neuroevo.algorithms.weight_rows import WeightGenomes
from neuroevo.algorithms.weight_search import PopulationSetting, Spread, WeightSearch
from neuroevo.numerics.arrays import Bools, Floats, Ints
from neuroevo.settings.markers import IN_STATE, FromConfig
from neuroevo.settings.model import Settings

EMITTERS = 15
SAMPLES = 36
"""The paper's number of emitters, and of samples from each."""
FEWEST_SAMPLES = 4
MOST_FOR_FULL_COVARIANCE = 32
"""Beyond so many weights, full matrices cost more than they gain. With the paper's 100, they triple the time."""
FLOOR_DEPTH = 2.0
FLOOR_DEPTH_WHEN_EMPTY = 26.0
"""How far the floor lies below the poorer elites, in multiples of their distance from the best."""
CONVERGED = 1e-9
"""An emitter has converged when its samples' improvements differ by less than this share of that distance."""
STEPS_WITHIN_BOUNDS = 20
MOST_GROWTH = 1e9
"""A step is at most this fraction of a weight's allowed range, and at most this multiple of the first steps."""
LARGEST_FITNESS = 1e300
"""People cull with -1e308, whose differences would overflow."""


class Thresholds:
    """Each cell's threshold. After k samples have beaten it, (1 - rate)^k of it is still the floor.

    That share is kept apart from what the samples have added, so that the floor can move at any time.
    """

    def __init__(self, cells: int) -> None:
        self.floor_share = np.ones(cells)
        self.from_samples = np.zeros(cells)

    def of(self, cells: Ints, floor: float) -> Floats:
        return np.asarray(self.floor_share[cells] * floor + self.from_samples[cells])

    def anneal(self, cells: Ints, fitness: Floats, rate: float) -> None:
        """t <- (1 - rate) t + rate f, for samples that have beaten their thresholds.

        The samples of one cell all count with their mean, so that their order does not matter. That is the paper's
        batch rule.
        """
        visited, groups, counts = np.unique(cells, return_inverse=True, return_counts=True)
        mean_fitness = np.bincount(groups, weights=fitness) / counts
        kept = (1 - rate) ** counts
        self.floor_share[visited] *= kept
        self.from_samples[visited] = kept * self.from_samples[visited] + (1 - kept) * mean_fitness


class CmaMae(WeightSearch):
    """A generation is some genomes that are known already, and then each emitter's samples."""

    class Params(WeightSearch.Params, CellSettings):
        population: Annotated[PopulationSetting, IN_STATE, FromConfig()] = None
        """Networks per generation, from all emitters. By default the config's `population`, or else 36 per emitter."""
        spread: Spread = 0.5
        """The size of an emitter's first steps."""
        emitters: Annotated[int | None, IN_STATE] = Field(None, ge=1, le=1000)
        """How many CMA-ES search side by side. By default one for each 36 of the population, or else 15."""
        learning_rate: float = Field(0.01, ge=0, le=1)
        """How fast a cell's threshold rises. At 0 the emitters only optimise, and at 1 they leave a cell soonest."""
        floor: float | None = None
        """The threshold of an empty cell, below any useful fitness. By default it follows the archive."""
        patience: int = Field(30, ge=1)
        """An emitter starts again when it has added nothing to the archive for so many generations."""
        covariance: Annotated[Literal["auto", "full", "diagonal"], IN_STATE] = "auto"
        """`auto` is `full` up to 32 weights. Beyond, it is `diagonal`, whose cost is linear."""

        @model_validator(mode="after")
        def _has_samples(self) -> Self:
            if self.emitters and self.population and self.population < FEWEST_SAMPLES * self.emitters:
                raise ValueError(f"{self.emitters} emitters need a population of {FEWEST_SAMPLES * self.emitters}")
            return self

    def __init__(self, params: Settings, setup: Setup) -> None:
        super().__init__(params, setup)
        self.cells = Cells.of(self.params, setup)
        self.population = self.params.population or SAMPLES * (self.params.emitters or EMITTERS)
        self._emitter_count = self.params.emitters or max(round(self.population / SAMPLES), 1)

    @property
    def _is_full(self) -> bool:
        if self.params.covariance == "auto":
            return self.dimensions <= MOST_FOR_FULL_COVARIANCE
        return bool(self.params.covariance == "full")

    def memory(self) -> float:
        """With a full archive, and a checkpoint's copies of it."""
        matrices = 6 * self._emitter_count if self._is_full else 0
        return super().memory() + 8.0 * self.dimensions * (3 * self.cells.count + matrices * self.dimensions)

    def start(self) -> None:
        no_weights = np.zeros((0, self.dimensions))
        self.elites = Elites(self.cells, WeightGenomes.new(no_weights, 0, np.zeros(0)))
        self.thresholds = Thresholds(self.cells.count)
        sources = np.zeros((1, self.dimensions)) if self.given is None else self.given
        means = self.within_bounds(sources[np.arange(self._emitter_count) % len(sources)])
        self.emitters = Emitters(means, self.params.spread, self._is_full)
        self.idle = np.zeros(self._emitter_count, np.int64)
        """For each emitter, the generations since it last added to the archive."""
        self.restarts = 0
        self._first_best: float | None = None
        self._next_key = 1

    def ask(self) -> Floats:
        self._retested = self.elites.to_retest(self.population, self.rng)
        known = self.elites.pool.genomes.genes.take(self._retested).matrix()
        if self.given is not None:  # So that a warm start begins no lower than its source.
            known = self.given[: round(RETEST_SHARE * self.population)]
            self.given = None
        self._known = len(known)
        samples = self.emitters.draw(self.population - len(known), self.rng)
        self._asked = self.within_bounds(np.vstack([known, samples]))
        return self._asked

    def tell(self, scores: Scores) -> None:
        behaviours = self.setup.columns("behaviour", self.cells.names, scores)
        generation = WeightGenomes.new(self._asked, self._next_key, scores.fitness)
        self._next_key += self.population
        has_joined = self.elites.add(generation, behaviours, scores, self._retested)
        if not len(self.elites):  # Every genome so far has been culled, so there is nothing to learn from.
            return

        cells = self.cells.index_of(behaviours)
        fitness = _without_overflow(scores.fitness)
        poor, span = self._range_of_elites()
        thresholds = self.thresholds.of(cells, self._floor(poor, span))
        improvement = np.where(scores.valid, fitness - thresholds, -np.inf)

        is_accepted = improvement > 0
        is_accepted[: len(self._retested)] = False
        self.thresholds.anneal(cells[is_accepted], fitness[is_accepted], self.params.learning_rate)
        self._adapt_emitters(improvement[self._known :])
        self._restart_emitters(improvement[self._known :], has_joined[self._known :], span)

    def _adapt_emitters(self, improvement: Floats) -> None:
        emitters = self.emitters
        emitters.update(improvement)
        # Beyond the bounds, and where outputs saturate, nothing in the scores would hold an emitter back.
        lowest, highest = self.encoding.bounds(self.setup.network)
        spread = self.params.spread
        largest_steps = np.clip((highest - lowest) / STEPS_WITHIN_BOUNDS, spread, MOST_GROWTH * spread)
        emitters.mean = np.clip(emitters.mean, lowest, highest)
        emitters.scales = np.minimum(emitters.scales, largest_steps)

    def _restart_emitters(self, improvement: Floats, has_joined: Bools, span: float) -> None:
        """Those that have converged, or have been idle for too long, start again from a random elite."""
        has_added = np.any(self.emitters.by_emitter(has_joined) == 1, axis=1)
        self.idle = np.where(has_added, 0, self.idle + 1)
        improvements = self.emitters.by_emitter(improvement)
        has_converged = np.nanmax(improvements, axis=1) <= np.nanmin(improvements, axis=1) + CONVERGED * span

        members = self.elites.pool.genomes.genes
        for index in np.flatnonzero(has_converged | (self.idle >= self.params.patience)).tolist():
            self.emitters.restart(index, members.rows[self.rng.integers(members.size)], self.params.spread)
            self.idle[index] = 0
            self.restarts += 1

    def _range_of_elites(self) -> tuple[float, float]:
        """The fitness of a poor elite, and how far the best lies above it.

        Poor is the lower quartile, which a few cells with a huge penalty do not move. It is at most the first
        generation's best, so that the range stays open when all elites have become almost equal.
        """
        fitness = _without_overflow(self.elites.pool.genomes.fitness)
        best = float(fitness.max())
        if self._first_best is None:
            self._first_best = best
        rank = len(fitness) // 4
        poor = min(float(np.partition(fitness, rank)[rank]), self._first_best)
        # Where all are equal, any positive span gives the same ranking: the cells that were visited least come first.
        return poor, best - poor or max(abs(best), 1)

    def _floor(self, poor: float, span: float) -> float:
        """A low floor rewards new cells more than better fitness, so it rises as the archive fills."""
        if self.params.floor is not None:
            return float(self.params.floor)
        empty = 1 - self.elites.coverage
        depth = FLOOR_DEPTH + (FLOOR_DEPTH_WHEN_EMPTY - FLOOR_DEPTH) * empty**2
        return poor - depth * span

    def task_changed(self) -> None:
        self.elites.forget_tests()
        self.thresholds = Thresholds(self.cells.count)
        self._first_best = None

    def archive(self) -> Archive:
        return self.elites.archive()

    def statistics(self) -> Mapping[str, float]:
        return {**self.elites.statistics(), "restarts": self.restarts}

    def state(self) -> dict[str, Any]:
        return self.elites.state() | {
            "template": self.template,
            "thresholds": {name: values.copy() for name, values in vars(self.thresholds).items()},
            "emitters": self.emitters.state(),
            "idle": self.idle,
            "restarts": self.restarts,
            "first_best": self._first_best,
            "next_genome": self._next_key,
        }

    def restore(self, state: dict[str, Any]) -> None:
        super().restore({"template": state["template"]})
        self.elites.restore(state)
        vars(self.thresholds).update({name: values.copy() for name, values in state["thresholds"].items()})
        self.emitters.restore(state["emitters"])
        self.idle = state["idle"]
        self.restarts = state["restarts"]
        self._first_best = state["first_best"]
        self._next_key = state["next_genome"]


def _without_overflow(fitness: Floats) -> Floats:
    return np.clip(fitness, -LARGEST_FITNESS, LARGEST_FITNESS)
