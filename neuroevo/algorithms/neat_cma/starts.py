"""Several starts, since an early trap is seldom left and a fresh start often avoids it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroevo.numerics.arrays import Floats

LARGEST_FITNESS = 1e100
"""Fitness is clipped to this size, so that means and variances stay finite."""


@dataclass
class Starts:
    """Tells when the present start has stalled, and keeps the best start that has ended."""

    left: int
    """How many starts are to follow the present one."""
    ended: int = 0
    means: tuple[float, ...] = ()
    """The mean fitness of the better half, in each generation of the present start.

    The mean of the whole generation would count against larger steps.
    """
    best: dict[str, Any] | None = None
    """The state of the best start so far."""
    best_fitness: float = 0.0

    @property
    def is_over(self) -> bool:
        """Whether the present start is the one that the search goes on with for good."""
        return not self.left and self.best is None

    def note(self, fitness: Floats) -> None:
        """Records a generation's fitness."""
        if self.is_over:
            return
        ranked = np.sort(np.clip(fitness, -LARGEST_FITNESS, LARGEST_FITNESS))
        better_half = ranked[len(fitness) // 2 :]
        self.means = (*self.means, float(better_half.mean()))

    def has_stalled(self, patience: int) -> bool:
        """Whether the last `patience` generations lie less than two standard errors above as many before them.

        It looks only once in `patience` generations.
        """
        if len(self.means) < 2 * patience or len(self.means) % patience != 0:
            return False
        recent = self.means[-2 * patience :]
        earlier, later = np.reshape(recent, (2, patience))
        standard_error = np.diff(recent).std() / patience**0.5
        return bool(later.mean() - earlier.mean() <= 2 * standard_error)

    def end(self, search: dict[str, Any], patience: int) -> dict[str, Any] | None:
        """Ends the present start, whose state is `search`. After the last start, it returns the best one's state."""
        fitness = float(np.mean(self.means[-patience:]))
        self.means = ()
        self.ended += 1
        if self.best is None or fitness > self.best_fitness:
            self.best = search
            self.best_fitness = fitness

        if self.left:
            self.left -= 1
            return None
        best = self.best
        self.best = None
        return best
