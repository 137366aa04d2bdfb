"""A lookup table, filled from a teacher."""

from functools import partial
from typing import NamedTuple

import numpy as np
from pydantic import Field

from neuroevo.algorithms.comparator import Comparator, Task
from neuroevo.algorithms.imitation.dagger import LABELS, ImitationParams, imitate
from neuroevo.engine.table import Table, levels_of
from neuroevo.numerics.arrays import Floats, Ints

MOST_LEVELS = 64
SIZE_DIVISORS = (1, 4, 16, 64, 256)
"""For a table of labels, `size` divided by each of these is tried."""


class Lookup(Comparator):
    """Exact where the observations are few and discrete. Otherwise as finely quantised as its size allows."""

    class Params(ImitationParams):
        size: int = Field(4096, ge=1, le=100_000)
        """The most rows in the table."""

    def train(self, task: Task) -> None:
        if LABELS not in task.scenario.datasets:
            imitate(task, self.params, partial(fill_table, size=self.params.size))
            return
        # Noisy labels are better pooled, so validation picks the size.
        sizes = {max(self.params.size // divisor, 1) for divisor in SIZE_DIVISORS}
        observations, actions = task.scenario.datasets[LABELS]()
        for size in sorted(sizes):
            task.submit(*fill_table(observations, actions, size))


class _Quantisation(NamedTuple):
    """Observations, sorted into cells."""

    levels: int
    edges: tuple[tuple[float, ...], ...]
    """The boundaries between each observation's levels."""
    cells: Ints
    """The combinations of levels that occur, as [cell, observation]."""
    membership: Ints
    """Each sample's index into `cells`."""


def fill_table(observations: Floats, actions: Floats, size: int) -> tuple[Table, str]:
    """The finest table that has at most `size` rows, and a remark on it."""
    values = [np.unique(column) for column in observations.T]
    exact_levels = max(map(len, values))
    finest = _quantise(observations, values, levels=1)
    for levels in range(2, min(exact_levels, MOST_LEVELS) + 1):
        finer = _quantise(observations, values, levels)
        if len(finer.cells) > size:
            break
        finest = finer

    sorted_actions = actions[np.argsort(finest.membership, kind="stable")]
    cell_ends = np.cumsum(np.bincount(finest.membership))
    # A median repeats a consistent teacher exactly, where a mean would round.
    medians = [np.median(group, axis=0) for group in np.split(sorted_actions, cell_ends[:-1])]

    precision = "exact" if finest.levels >= exact_levels else f"up to {finest.levels} levels per observation"
    return Table(finest.edges, finest.cells, np.array(medians)), f"{len(finest.cells):,} rows, {precision}"


def _quantise(observations: Floats, values: list[Floats], levels: int) -> _Quantisation:
    """Cuts each observation, whose distinct `values` are given, into at most so many levels."""
    edges = tuple(_edges(distinct, levels) for distinct in values)
    cells = levels_of(observations, edges)
    # As byte strings, the cells sort many times faster than as rows.
    byte_strings = cells.astype(np.uint8).view(f"V{cells.shape[1]}").ravel()
    _, first, membership = np.unique(byte_strings, return_index=True, return_inverse=True)
    return _Quantisation(levels, edges, cells[first], membership)


def _edges(distinct: Floats, levels: int) -> tuple[float, ...]:
    """One observation's boundaries. They lie between its values if those are few, and otherwise at their quantiles."""
    if len(distinct) <= levels:
        return tuple(((distinct[1:] + distinct[:-1]) / 2).tolist())
    return tuple(np.quantile(distinct, np.arange(1, levels) / levels).tolist())
