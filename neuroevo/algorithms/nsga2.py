"""NSGA-II (Deb et al. 2002): the best trade-offs between several objectives."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from neuroevo.algorithms.contract import Archive, Genealogy, Scores, Setup
from neuroevo.algorithms.neat.breeder import Plan
from neuroevo.algorithms.neat.pool import Pool
from neuroevo.algorithms.neat.topologies import TopologySearch, listed
from neuroevo.networks.genes import Genes
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.settings.markers import IN_STATE
from neuroevo.settings.model import Settings

LEAST_SIZE_REFERENCE = 100


class Nsga2(TopologySearch):
    """Half of each generation are survivors. They are scored again and ranked by their means, so luck wears off."""

    class Params(TopologySearch.Params):
        objectives: Annotated[tuple[str, ...], IN_STATE] = Field(("fitness", "-links"), min_length=2, max_length=6)
        """Metrics, `fitness`, `nodes` or `links`. Each is maximised, or minimised with a minus before it."""
        reference: Annotated[tuple[float, ...] | None, IN_STATE] = None
        """The worst values that count towards the hypervolume. By default those of the first generation, or 1 worse
        where all its genomes have the same. For `nodes` and `links` it is at least 100."""

        _listed = field_validator("objectives", mode="before")(listed)

        @model_validator(mode="after")
        def _one_each(self) -> Self:
            if len({name.lstrip("+-") for name in self.objectives}) < len(self.objectives):
                raise ValueError("objectives: one is named twice")
            if self.reference and len(self.reference) != len(self.objectives):
                raise ValueError("reference: give one value for each objective")
            return self

    def __init__(self, params: Settings, setup: Setup) -> None:
        super().__init__(params, setup)
        self._names = [name.lstrip("+-") for name in self.params.objectives]
        self._signs = np.array([-1 if name.startswith("-") else 1 for name in self.params.objectives])
        setup.check_metrics("objectives", self._names)

    def start(self) -> None:
        super().start()
        self.pool = Pool(self.generation, np.zeros((0, len(self._names))), np.zeros(0, np.int64))
        self.reference = None if self.params.reference is None else self._signs * np.array(self.params.reference)

    def ask(self) -> Genes:
        size = min(len(self.pool.tests), self.population - 1)
        if not size:
            self.begin()
            return self.generation.genes
        # The survivors are in order of merit, so the lower index wins a tournament, and is the fitter parent.
        pairs = self.rng.integers(size, size=(self.population - size, 2, 2)).min(axis=2)
        merit = -np.arange(len(self.pool.tests), dtype=float)
        self.breed(self.pool.genomes._replace(fitness=merit), Plan(np.arange(size), pairs=pairs))
        return self.generation.genes

    def tell(self, scores: Scores) -> None:
        super().tell(scores)
        values = self._signs * self.setup.columns("objectives", self._names, scores)
        if self.reference is None:
            self.reference = self._default_reference(values[scores.valid] if scores.valid.any() else values)
        again = np.arange(min(len(self.pool.tests), self.population - 1))
        pool = self.pool.told(self.generation, values, again, scores.valid)
        self.pool = pool.take(by_merit(pool.values)[: self.population // 2])

    def _default_reference(self, first_generation: Floats) -> Floats:
        worst = first_generation.min(axis=0)
        # A reference at the only value that an objective has would make the volume 0, whatever the others reach.
        is_constant = first_generation.max(axis=0) == worst
        reference = np.where(is_constant, worst - _margin(worst), worst)
        is_size = np.isin(self.params.objectives, ("-nodes", "-links"))
        return np.asarray(np.where(is_size, np.minimum(2 * worst, -LEAST_SIZE_REFERENCE), reference))

    def task_changed(self) -> None:
        self.pool = self.pool.untested()

    def _front(self) -> Ints:
        """The members that nothing dominates. Of those with equal values, the first stands for all."""
        front = np.flatnonzero(pareto_ranks(self.pool.values) == 0)
        _, distinct = np.unique(self.pool.values[front], axis=0, return_index=True)
        return front[distinct]

    def archive(self) -> Archive:
        front = self.pool.take(self._front())
        genomes = front.genomes
        return Archive("front", genomes.genes, genomes.keys, genomes.fitness, self._names, self._signs * front.values)

    def genealogy(self) -> Genealogy:
        return super().genealogy()._replace(kept=self.pool.genomes.keys)

    def statistics(self) -> Mapping[str, float]:
        import moocore

        front = self.pool.values[self._front()]
        volume = moocore.hypervolume(front, ref=self.reference, maximise=True) if len(front) else 0
        return {"front": len(front), "hypervolume": volume}

    def state(self) -> dict[str, Any]:
        return super().state() | {"pool": self.pool.state(), "reference": self.reference}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.pool = self.pool.restored(state["pool"])
        self.reference = state["reference"]


def _margin(values: Floats) -> Floats:
    """1, so that a constant objective leaves the volume as it is. For huge values, enough to survive rounding."""
    return np.maximum(1, 1e-9 * np.abs(values))


def pareto_ranks(values: Floats) -> Ints:
    """Each row's rank, where every column is maximised. Those that nothing dominates have 0."""
    import moocore

    return np.asarray(moocore.pareto_rank(values, maximise=True) if len(values) else [], np.int64)


def by_merit(values: Floats) -> Ints:
    """The rows' indices, the best first: by rank, and within a rank by the crowding distance."""
    ranks = pareto_ranks(values)
    distances = np.zeros(len(values))
    for column in values.T / 2:  # The differences of halves cannot overflow.
        order = np.lexsort((column, ranks))
        ordered = column[order]
        span = np.ptp(column) if len(column) else 0
        between_neighbours = (np.roll(ordered, -1) - np.roll(ordered, 1)) / (span or 1)
        is_border = np.diff(ranks[order], prepend=-1, append=-1) != 0
        is_extreme_of_rank = is_border[:-1] | is_border[1:]
        distances[order] += np.where(is_extreme_of_rank, np.inf, between_neighbours)
    return np.lexsort((-distances, ranks))
