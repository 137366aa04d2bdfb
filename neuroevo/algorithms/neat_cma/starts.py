"""Several starts, since an early trap is seldom left and a fresh start often avoids it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from neuroevo.numerics.arrays import Floats


@dataclass
class Starts:
    left: int
    ended: int = 0
    means: tuple[float, ...] = ()
    """Of the better half of each generation of the present start. The whole would count against larger steps."""
    best: dict[str, Any] | None = None
    best_fitness: float = 0.0

    @property
    def is_over(self) -> bool:
        return not self.left and self.best is None

    def note(self, fitness: Floats) -> None:
        if not self.is_over:
            self.means = (*self.means, float(np.sort(np.clip(fitness, -1e100, 1e100))[len(fitness) // 2 :].mean()))

    def has_stalled(self, patience: int) -> bool:
        """Whether the last stretch lies less than two standard errors above the one before."""
        if len(self.means) < 2 * patience or len(self.means) % patience:
            return False
        earlier, later = np.reshape(self.means[-2 * patience :], (2, patience))
        noise = np.diff(self.means[-2 * patience :]).std() / patience**0.5
        return bool(later.mean() - earlier.mean() <= 2 * noise)

    def end(self, search: dict[str, Any], patience: int) -> dict[str, Any] | None:
        """Takes the present start's state. After the last start, it returns the best one's."""
        fitness, self.means, self.ended = float(np.mean(self.means[-patience:])), (), self.ended + 1
        if self.best is None or fitness > self.best_fitness:
            self.best, self.best_fitness = search, fitness
        if self.left:
            self.left -= 1
            return None
        best, self.best = self.best, None
        return best
