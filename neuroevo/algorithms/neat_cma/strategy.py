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
MOST_SHRINKING = 0.75
"""One update takes at most this share off the variance in any direction, so that it stays positive."""
UNDAMPED_CONDITION = 2
"""The scales learn at their full rate up to this condition number of `root`. It is the paper's β_thresh."""
LEAST_EIGENVALUE = 1e-8
TINY = 1e-12
"""Stands in for a divisor of 0."""


def _recombination_weights(fitness: Floats) -> tuple[Floats, float]:
    """Each sample's weight, and the effective number of parents.

    The better half's weights add up to 1, and the worse half's to -1. Equal scores share their weights, so that a
    plateau moves nothing.
    """
    ranks = np.arange(1, len(fitness) + 1)
    raw = math.log((len(fitness) + 1) / 2) - np.log(ranks)
    by_rank = raw / np.where(raw > 0, raw[raw > 0].sum(), -raw[raw < 0].sum())
    parents = float(1 / np.sum(by_rank[by_rank > 0] ** 2))

    _, groups = np.unique(-fitness, return_inverse=True)  # Of equal scores, numbered from the best.
    by_group = np.bincount(np.sort(groups), weights=by_rank) / np.bincount(groups)
    return by_group[groups], parents


def _proportional_weights(fitness: Floats) -> Floats:
    """Weights that follow each score's distance from the mean. Their squares add up to 1, or on a plateau to 0."""
    scores = fitness / max(np.abs(fitness).max(), TINY)  # Huge scores would overflow when squared.
    centred = scores - scores.mean()
    weights: Floats = centred / max(float(np.linalg.norm(centred)), TINY)
    return weights


def _net_of_mirrors(weights: Floats) -> Floats:
    """The weight of each independent draw, which is its own less that of its mirror image."""
    half = (len(weights) + 1) // 2
    mirrors = weights[half:]
    if len(mirrors) < half:  # Of an odd number of samples, the last draw has no image.
        mirrors = np.append(mirrors, 0)
    return weights[:half] - mirrors


def _learning_rates(freedom: float, size: int, count: int, parents: float) -> tuple[float, float]:
    """The rates of the rank-one update, from the path, and of the rank-mu update, from the `count` samples.

    `freedom` is how many numbers are being learnt.
    """
    rank_one = 1 / (2 * (freedom / size + 1) * (size + 1) ** 0.75 + parents / 2)
    rank_mu = min((parents + 1 / parents - 2 + count / (2 * count + 10)) * rank_one, 1 - rank_one)
    return rank_one, rank_mu


@dataclass
class Strategy:
    """The normal distribution from which a generation's weights are drawn."""

    mean: Floats
    scales: Floats
    root: Floats | None
    """None where there are too many weights to learn correlations."""
    path: Floats
    """The evolution path: a fading sum of the mean's recent steps, in z."""
    pending: Floats | None = None
    """Changes to the correlations that have yet to be applied."""
    waited: int = 0
    """How many generations those changes come from."""
    condition: float = 1.0
    """The condition number of `root`: its largest eigenvalue over its smallest."""

    @classmethod
    def around(cls, mean: Floats, scales: Floats) -> "Strategy":
        """A strategy that has learnt nothing yet."""
        root = np.eye(len(mean)) if len(mean) <= MOST_CORRELATED else None
        return cls(mean, scales, root, path=np.zeros(len(mean)))

    @property
    def width(self) -> float:
        """The mean size of a sample's weights."""
        return float(np.hypot(self.mean, self.scales).mean())

    def draw(self, count: int, mirrored: bool, rng: np.random.Generator) -> Floats:
        """Draws z, as [sample, weight].

        If `mirrored`, the second half is the first half's negative, which cancels much of the noise in a step.
        """
        if not mirrored:
            return rng.standard_normal((count, len(self.mean)))
        z = rng.standard_normal(((count + 1) // 2, len(self.mean)))
        return np.vstack([z, -z])[:count]

    def steps(self, z: Floats) -> Floats:
        """How far from the mean the samples with these z lie."""
        correlated = z if self.root is None else z @ self.root
        return self.scales * correlated

    def update(
        self,
        z: Floats,
        fitness: Floats,
        mirrored: bool,
        rate: float = 1.0,
        decay: float = 0.0,
        repulsion: float = 0.0,
        proportionality: float = 0.0,
    ) -> None:
        """Learns from the fitness of the samples with these z. With the defaults, it is the paper's update.

        Args:
            rate: The share of its step that the mean takes, which is the paper's c_m.
            decay: How much of the growth that chance gives the weights is taken back. See `_slope_of_prior`.
            repulsion: How much the worse half pushes the mean away, from 0 to 1, beside the pull of the better half.
                That makes the most of noisy scores, but keeps the mean off a peak that lies beside a cliff.
            proportionality: How far the mean follows the scores themselves instead of their ranks, from 0 to 1.
        """
        weights, parents = _recombination_weights(fitness)
        mean_weights = self.mean_weights(weights, repulsion)
        if proportionality:
            proportional = _proportional_weights(fitness) / math.sqrt(parents)
            mean_weights = mean_weights + proportionality * (proportional - mean_weights)
        independent_weights = _net_of_mirrors(mean_weights) if mirrored else mean_weights
        mean_step = mean_weights @ z
        variance_by_chance = float(independent_weights @ independent_weights)
        if decay:
            # The path sees the net step. Else what makes up for decay would pass for progress, and widen the steps.
            mean_step = mean_step - decay * rate * variance_by_chance / 2 * self._slope_of_prior()
        self.mean = self.mean + rate * self.steps(mean_step)
        self._adapt_step_size(mean_step, variance_by_chance, parents)

        # Samples with a negative weight count at a standard length, so that a long one cannot shrink too much.
        size = len(self.mean)
        at_standard_length = z * np.sqrt(size / np.sum(z * z, axis=1, keepdims=True))
        z = np.where(weights[:, None] < 0, at_standard_length, z)
        self._adapt_scales(z, weights, parents)
        self._adapt_correlations(z, weights, parents)

    @staticmethod
    def mean_weights(weights: Floats, repulsion: float) -> Floats:
        """Each sample's weight in the step of the mean."""
        return np.maximum(weights, 0) + repulsion * np.minimum(weights, 0)

    def _slope_of_prior(self) -> Floats:
        """The slope, in z, of minus the log density of a Laplace distribution that is as wide as the weights now are.

        Weights that matter little wander, and so grow, until nodes saturate and no step changes anything. Going down
        this slope by half the variance of the wandering would just stop that growth, as in Langevin dynamics. The
        slope is small in the directions where the scores have made the steps small, so it spares what matters.
        """
        slope = self.mean / np.hypot(self.mean, self.scales) / self.width
        in_scales: Floats = self.scales * slope
        return in_scales if self.root is None else in_scales @ self.root

    def _adapt_step_size(self, mean_step: Floats, variance: float, parents: float) -> None:
        """All scales grow if the path is longer than chance would make it, and shrink if it is shorter.

        `variance` is that of each number in `mean_step`, if the ranking were random.
        """
        size = len(self.mean)
        path_rate = (parents + 2) / (size + parents + 5)
        gain = math.sqrt(path_rate * (2 - path_rate) / max(variance, TINY))
        self.path = (1 - path_rate) * self.path + gain * mean_step

        damping = 1 + path_rate + 2 * max(0, math.sqrt((parents - 1) / (size + 1)) - 1)
        length_by_chance = 1 - 1 / (4 * size)
        length = math.sqrt(self.path @ self.path / size)
        growth = path_rate / damping * (length / length_by_chance - 1)
        self.scales = self.scales * math.exp(min(growth, 1))

    def _adapt_scales(self, z: Floats, weights: Floats, parents: float) -> None:
        count, size = z.shape
        rank_one, rank_mu = _learning_rates(size, size, count, parents)
        change = rank_one * (self.path**2 - 1) + rank_mu * (weights @ (z * z - 1))
        # Under strong correlations, a small change of one scale tilts the whole distribution out of its valley.
        damping = max(1, self.condition - UNDAMPED_CONDITION + 1)
        self.scales = self.scales * np.exp(change / (2 * damping))

    def _adapt_correlations(self, z: Floats, weights: Floats, parents: float) -> None:
        """Changes are gathered until they amount to something, since applying them takes a decomposition."""
        if self.root is None:
            return
        count, size = z.shape
        identity = np.eye(size)
        rank_one, rank_mu = _learning_rates(size * (size + 1) / 2, size, count, parents)
        change = rank_one * np.outer(self.path, self.path) + rank_mu * (z.T * weights) @ z
        change -= (rank_one + rank_mu * weights.sum()) * identity
        self.pending = change if self.pending is None else change + self.pending
        self.waited += 1

        if self.waited * (rank_one + rank_mu) * size * 2 >= 1:
            worst_shrinking = -np.linalg.eigvalsh(self.pending)[0]
            share = min(1, MOST_SHRINKING / max(worst_shrinking, TINY))
            self._set_covariance(self.root @ (identity + share * self.pending) @ self.root)

    def _set_covariance(self, covariance: Floats) -> None:
        """Splits a covariance, in units of the present `scales`, into new `scales` and `root`."""
        lengths = np.sqrt(np.diag(covariance))
        values, vectors = np.linalg.eigh(covariance / np.outer(lengths, lengths))
        self.scales = self.scales * lengths
        root_values = np.sqrt(np.maximum(values, LEAST_EIGENVALUE))
        self.root = (vectors * root_values) @ vectors.T
        self.condition = float(root_values[-1] / root_values[0])
        self.pending = None
        self.waited = 0

    def keep(self, kept: Bools) -> None:
        """Removes all weights but the `kept` ones.

        The removed ones count as set to 0, and correlated weights move to make up for them (Hassibi and Stork 1993).
        """
        removed = ~kept
        removed_means = (self.mean / self.scales)[removed]
        self.mean = self.mean[kept]
        self.scales = self.scales[kept]
        self.path = self.path[kept]
        if self.root is None:
            return

        correlation = self.root @ self.root
        response = np.linalg.solve(correlation[removed][:, removed], correlation[removed][:, kept])
        self.mean = self.mean - self.scales * (removed_means @ response)
        self._set_covariance(correlation[kept][:, kept] - correlation[kept][:, removed] @ response)

    def extended(self, mean: Floats, scales: Floats) -> "Strategy":
        """A strategy with further weights, which are not correlated with any. Its path starts afresh."""
        wider = Strategy.around(np.append(self.mean, mean), np.append(self.scales, scales))
        if self.root is not None and wider.root is not None:
            wider.root[: len(self.root), : len(self.root)] = self.root
            wider.condition = self.condition
        return wider
