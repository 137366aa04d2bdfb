"""CMA-ES with diagonal decoding (Akimoto and Hansen 2020), in a space that can gain and lose dimensions.

A sample is mean + scales * (z @ root), for normal z. `scales` learn quickly, and `root`, the square root of the
correlations, slowly. Arrays are replaced and never changed, since a checkpoint may still be writing them.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from neuroevo.numerics.arrays import Bools, Floats

MOST_CORRELATED = 400
"""Beyond so many weights, correlations cost more time than the episodes do, and are learnt too slowly to pay."""
K = dict(mirror=0, drate=1.0, crate=1.0, floor=0.0, allrank=0, csa=1.0, decay=0.0)


@cache
def _weights(count: int) -> tuple[Floats, float]:
    """By rank: the better half's add up to 1, and the worse half's to -1. Then the effective number of parents."""
    raw = math.log((count + 1) / 2) - np.log(np.arange(1, count + 1))
    weights = raw / np.where(raw > 0, raw[raw > 0].sum(), -raw[raw < 0].sum())
    return weights, float(1 / np.sum(weights[weights > 0] ** 2))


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

    def draw(self, count, rng):
        if K["mirror"]:
            z = rng.standard_normal(((count + 1) // 2, len(self.mean)))
            return np.vstack([z, -z])[:count]
        return rng.standard_normal((count, len(self.mean)))

    def steps(self, z: Floats) -> Floats:
        return self.scales * (z if self.root is None else z @ self.root)

    def update(self, z: Floats, fitness: Floats) -> None:

        count, size = z.shape
        by_rank, parents = _weights(count)
        # Equal scores share their weights, so that a plateau moves nothing.
        order, groups = np.argsort(-fitness, kind="stable"), np.unique(-fitness, return_inverse=True)[1]
        def shared(values): return (np.bincount(groups[order], values) / np.bincount(groups))[groups]
        weights = shared(by_rank)
        moving = shared(by_rank / 2 * K["allrank"] if K["allrank"] else np.maximum(by_rank, 0))
        move = moving @ z
        self.mean = self.mean + self.steps(move)
        if K["mirror"]:
            half = count // 2
            norm = np.sum(((lambda w: w[:half] - w[-half:])(moving)) ** 2)
        else:
            norm = np.sum(moving**2)
        memory = (parents + 2) / (size + parents + 5)
        self.path = (1 - memory) * self.path + math.sqrt(memory * (2 - memory) / max(norm, 1e-12)) * move
        damping = 1 + memory + 2 * max(0, math.sqrt((parents - 1) / (size + 1)) - 1)
        growth = K["csa"] * memory / damping * (math.sqrt(self.path @ self.path / size) / (1 - 1 / (4 * size)) - 1)
        z = np.where(weights[:, None] < 0, z * np.sqrt(size / np.sum(z * z, axis=1, keepdims=True)), z)
        ranked = parents + 1 / parents - 2 + count / (2 * count + 10)

        def rates(freedom: float) -> tuple[float, float]:
            one = 1 / (2 * (freedom / size + 1) * (size + 1) ** 0.75 + parents / 2)
            return one, min(ranked * one, 1 - one)

        one, many = rates(size)
        spread = one * (self.path**2 - 1) + many * (weights @ (z * z) - weights.sum())
        self.scales = self.scales * np.exp(min(growth, 1) + K["drate"] * spread / 2)
        if self.root is not None and K["crate"]:
            one, many = rates(size * (size + 1) / 2)
            change = K["crate"] * (one * (np.outer(self.path, self.path) - np.eye(size)) + many * ((z.T * weights) @ z - weights.sum() * np.eye(size)))
            self.pending, self.waited = change + (0 if self.pending is None else self.pending), self.waited + 1
            if self.waited * (one + many) * size * 2 >= 1:
                self._apply_pending()

    def _apply_pending(self) -> None:
        shrink = min(1, 0.75 / max(-np.linalg.eigvalsh(self.pending)[0], 1e-12))
        self._set_covariance(self.root @ (np.eye(len(self.mean)) + shrink * self.pending) @ self.root)

    def _set_covariance(self, covariance: Floats) -> None:
        """In units of `scales`."""
        lengths = np.sqrt(np.diag(covariance))
        values, vectors = np.linalg.eigh(covariance / np.outer(lengths, lengths))
        self.scales, self.root = self.scales * lengths, (vectors * np.sqrt(np.maximum(values, 1e-8))) @ vectors.T
        self.pending, self.waited = None, 0

    def keep(self, kept: Bools) -> None:
        """The others are set to 0, and correlated weights move to make up for them."""
        mean, root = self.mean, self.root
        self.mean, self.path = mean[kept], self.path[kept]
        if root is None:
            self.scales = self.scales[kept]
            return
        correlation = root @ root
        response = np.linalg.solve(correlation[~kept][:, ~kept], correlation[~kept][:, kept]) * K.get("obs", 1)
        gone, self.scales = (mean / self.scales)[~kept], self.scales[kept]
        self.mean = self.mean - self.scales * (gone @ response)
        self._set_covariance(correlation[kept][:, kept] - correlation[kept][:, ~kept] @ response)

    def extend(self, mean: Floats, scales: Floats) -> None:
        old = self.root
        vars(self).update(vars(Strategy.around(np.append(self.mean, mean), np.append(self.scales, scales))))
        if old is not None and self.root is not None:
            self.root[: len(old), : len(old)] = old
