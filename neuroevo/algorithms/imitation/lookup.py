"""A lookup table, filled from a teacher."""

from functools import partial

import numpy as np
from pydantic import Field

from neuroevo.algorithms.comparator import Comparator, Task
from neuroevo.algorithms.imitation.dagger import LABELS, ImitationParams, imitate
from neuroevo.engine.table import Table, levels_of
from neuroevo.numerics.arrays import Floats, Ints

MOST_LEVELS = 64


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
        for size in sorted({max(self.params.size // 4**step, 1) for step in range(5)}):
            task.submit(*fill_table(*task.scenario.datasets[LABELS](), size))


def fill_table(observations: Floats, actions: Floats, size: int) -> tuple[Table, str]:
    values = [np.unique(column) for column in observations.T]
    table = None
    for levels in range(1, MOST_LEVELS + 1):
        edges = tuple(_edges(distinct, levels) for distinct in values)
        cells, membership = _distinct_cells(levels_of(observations, edges))
        if len(cells) > size:
            break
        table, exact = (edges, cells, membership), levels >= max(map(len, values))
        remark = f"{len(cells):,} rows, " + ("exact" if exact else f"up to {levels} levels per observation")
        if exact:
            break
    assert table is not None
    edges, cells, membership = table
    by_cell = np.split(actions[np.argsort(membership, kind="stable")], np.cumsum(np.bincount(membership))[:-1])
    # A median repeats a consistent teacher exactly, where a mean would round.
    return Table(edges, cells, np.array([np.median(group, axis=0) for group in by_cell])), remark


def _distinct_cells(cells: Ints) -> tuple[Ints, Ints]:
    """Sorted, and with each sample's row. As byte strings they sort many times faster than as rows."""
    _, first, membership = np.unique(cells.astype(np.uint8).view(f"V{cells.shape[1]}").ravel(), True, True)
    return cells[first], membership


def _edges(distinct: Floats, levels: int) -> tuple[float, ...]:
    """Between the values if they are few. Otherwise at their quantiles."""
    if len(distinct) <= levels:
        return tuple(((distinct[1:] + distinct[:-1]) / 2).tolist())
    return tuple(np.quantile(distinct, np.arange(1, levels) / levels).tolist())
