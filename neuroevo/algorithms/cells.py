"""How a space of behaviours is divided into cells: as a grid, or around evenly spread centroids."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from neuroevo.algorithms.contract import Setup
from neuroevo.algorithms.neat.topologies import listed
from neuroevo.errors import InputError
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.settings.markers import IN_STATE
from neuroevo.settings.model import Settings

MOST_CELLS = 1_000_000
MOST_CENTROIDS = 20_000
MOST_GRID_AXES = 3
DEFAULT_SIDE = 32
DEFAULT_CENTROIDS = 1024


class CellSettings(Settings):
    """The settings of every algorithm that keeps the fittest genome of each cell."""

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
                raise ValueError(f"behaviour: the range of '{name}' is empty. Give [low, high], with low below high")
        if self.cells and self.centroids:
            raise ValueError("give either `cells` or `centroids`")
        if (self.cells or 1) ** len(self.behaviour) > MOST_CELLS:
            raise ValueError(
                f"cells: a grid of {self.cells:,} along {len(self.behaviour)} axes is too large for memory, "
                f"where the limit is {MOST_CELLS:,} cells. Use fewer, or `centroids`"
            )
        return self


@dataclass(frozen=True)
class Cells:
    """The cells of an archive, which are numbered from 0."""

    names: Sequence[str]
    """The metrics that make up a behaviour."""
    ranges: Sequence[tuple[float, float]]
    side: int
    """The cells along each axis of a grid, or 0 where they lie around centroids."""
    count: int

    @classmethod
    def of(cls, settings: CellSettings, setup: Setup) -> "Cells":
        # In the order of their names, which a stored config or a digest may sort them into.
        names = sorted(settings.behaviour)
        setup.check_metrics("behaviour", names)
        ranges = []
        for name in names:
            span = settings.behaviour[name] or (setup.metrics or {}).get(name)
            if span is None or not np.isfinite(span).all():
                raise InputError(f"behaviour: give the range of '{name}', as in {{{name}: [0, 100]}}.")
            ranges.append(span)

        is_grid_by_default = not settings.centroids and len(names) <= MOST_GRID_AXES
        if settings.cells or is_grid_by_default:
            side = settings.cells or DEFAULT_SIDE
            return cls(names, ranges, side, count=side ** len(names))
        return cls(names, ranges, side=0, count=settings.centroids or DEFAULT_CENTROIDS)

    @cached_property
    def _centroids(self) -> Any:
        from scipy.spatial import cKDTree
        from scipy.stats.qmc import Halton

        return cKDTree(Halton(len(self.names), rng=0).random(self.count))

    def index_of(self, behaviours: Floats) -> Ints:
        """The cell of each row of [genome, metric]. A value beyond its range counts as at the edge."""
        shares = [
            np.clip((values - low) / (high - low), 0, 1)
            for values, (low, high) in zip(behaviours.T, self.ranges, strict=True)
        ]
        if not self.side:
            return np.asarray(self._centroids.query(np.column_stack(shares))[1], np.int64)
        cells = np.zeros(len(behaviours), np.int64)
        for axis, share in enumerate(shares):
            level = np.minimum(share * self.side, self.side - 1).astype(np.int64)
            cells += level * self.side**axis
        return cells

    def fittest(self, cells: Ints, fitness: Floats) -> Ints:
        """Given each genome's cell, the index of the fittest in each cell that has any, in the order of the cells.

        Of equals the later wins, so that a plateau lets genomes drift.
        """
        highest = np.full(self.count, -np.inf)
        np.maximum.at(highest, cells, fitness)
        leaders = np.flatnonzero(fitness == highest[cells])
        winners = np.full(self.count, -1)
        np.maximum.at(winners, cells[leaders], leaders)
        return np.asarray(winners[winners >= 0])


def qd_score(fitness: Floats, offset: float) -> float:
    """The sum of the fitness above `offset`, given that of each cell's fittest (Pugh, Soros and Stanley 2016)."""
    with np.errstate(over="ignore"):  # People cull with -1e308.
        return float(np.maximum(fitness - offset, 0).sum())
