"""CMA-ES with diagonal decoding (Akimoto and Hansen 2020), in a space that can gain and lose dimensions.

A sample is mean + scales * (z @ root), for normal z. `scales` learn quickly, and `root`, the square root of the
correlations, slowly. Arrays are replaced and never changed, since a checkpoint may still be writing them.
"""

import math
from dataclasses import dataclass

import numpy as np

from neuroevo.numerics.arrays import Bools, Floats

MOST_CORRELATED = 400
"""Beyond so many weights, correlations cost more time than the episodes do, and are learnt too slowly to pay."""


def _weights(fitness: Floats) -> tuple[Floats, float]:
    """The better half's add up to 1, and the worse half's to -1. Then the effective number of parents.

    Equal scores share their weights, so that a plateau moves nothing.
    """
    raw = math.log((len(fitness) + 1) / 2) - np.log(np.arange(1, len(fitness) + 1))
    by_rank = raw / np.where(raw > 0, raw[raw > 0].sum(), -raw[raw < 0].sum())
    groups = np.unique(-fitness, return_inverse=True)[1]
    weights = np.bincount(np.sort(groups), by_rank) / np.bincount(groups)
    return weights[groups], float(1 / np.sum(by_rank[by_rank > 0] ** 2))


@dataclass
class Strategy:
    mean: Floats
    scales: Floats
    root: Floats | None
    path: Floats
    """Of the mean's recent steps, in z."""
    pending: Floats | None = None
    """Changes to the correlations that have yet to be applied."""
    waited: int = 0

    @classmethod
    def around(cls, mean: Floats, scales: Floats) -> "Strategy":
        return cls(mean, scales, np.eye(len(mean)) if len(mean) <= MOST_CORRELATED else None, np.zeros(len(mean)))

    def draw(self, count: int, mirrored: bool, rng: np.random.Generator) -> Floats:
        """Mirrored, the second half is the first half's negative, which cancels much of the noise in a step."""
        z = rng.standard_normal(((count + 1) // 2 if mirrored else count, len(self.mean)))
        return np.vstack([z, -z])[:count]

    def steps(self, z: Floats) -> Floats:
        return self.scales * (z if self.root is None else z @ self.root)

    def update(self, z: Floats, fitness: Floats, mirrored: bool) -> None:
        (count, size), (weights, parents) = z.shape, _weights(fitness)
        moving = independent = weights / 2 if mirrored else np.maximum(weights, 0)
        if mirrored:
            half = (count + 1) // 2
            independent = moving[:half] - np.append(moving[half:], [0] * (count % 2))
        self.mean = self.mean + self.steps(moving @ z)

        memory = (parents + 2) / (size + parents + 5)
        gain = math.sqrt(memory * (2 - memory) / max(independent @ independent, 1e-12))
        self.path = (1 - memory) * self.path + gain * (moving @ z)
        damping = 1 + memory + 2 * max(0, math.sqrt((parents - 1) / (size + 1)) - 1)
        growth = memory / damping * (math.sqrt(self.path @ self.path / size) / (1 - 1 / (4 * size)) - 1)
        self.scales = self.scales * math.exp(min(growth, 1))
        self._adapt_shape(z, weights, parents)

    def _adapt_shape(self, z: Floats, weights: Floats, parents: float) -> None:
        count, size = z.shape
        z = np.where(weights[:, None] < 0, z * np.sqrt(size / np.sum(z * z, axis=1, keepdims=True)), z)

        def rates(freedom: float) -> tuple[float, float]:
            """Of the path, and of the ranked samples."""
            one = 1 / (2 * (freedom / size + 1) * (size + 1) ** 0.75 + parents / 2)
            return one, min((parents + 1 / parents - 2 + count / (2 * count + 10)) * one, 1 - one)

        one, many = rates(size)
        self.scales = self.scales * np.exp((one * (self.path**2 - 1) + many * (weights @ (z * z - 1))) / 2)
        if self.root is None:
            return
        (one, many), identity = rates(size * (size + 1) / 2), np.eye(size)
        change = one * np.outer(self.path, self.path) + many * (z.T * weights) @ z
        change -= (one + many * weights.sum()) * identity
        self.pending, self.waited = change if self.pending is None else change + self.pending, self.waited + 1
        if self.waited * (one + many) * size * 2 >= 1:
            shrink = min(1, 0.75 / max(-np.linalg.eigvalsh(self.pending)[0], 1e-12))
            self._set_covariance(self.root @ (identity + shrink * self.pending) @ self.root)

    def _set_covariance(self, covariance: Floats) -> None:
        """In units of `scales`."""
        lengths = np.sqrt(np.diag(covariance))
        values, vectors = np.linalg.eigh(covariance / np.outer(lengths, lengths))
        self.scales, self.root = self.scales * lengths, (vectors * np.sqrt(np.maximum(values, 1e-8))) @ vectors.T
        self.pending, self.waited = None, 0

    def keep(self, kept: Bools) -> None:
        """The others are set to 0, and correlated weights move to make up for them (Hassibi and Stork 1993)."""
        gone, root = (self.mean / self.scales)[~kept], self.root
        self.mean, self.scales, self.path = self.mean[kept], self.scales[kept], self.path[kept]
        if root is not None:
            correlation = root @ root
            response = np.linalg.solve(correlation[~kept][:, ~kept], correlation[~kept][:, kept])
            self.mean = self.mean - self.scales * (gone @ response)
            self._set_covariance(correlation[kept][:, kept] - correlation[kept][:, ~kept] @ response)

    def extended(self, mean: Floats, scales: Floats) -> "Strategy":
        wider = Strategy.around(np.append(self.mean, mean), np.append(self.scales, scales))
        if self.root is not None and wider.root is not None:
            wider.root[: len(self.root), : len(self.root)] = self.root
        return wider
