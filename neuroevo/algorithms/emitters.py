"""The emitters of `cma-mae`: several CMA-ES with diagonal decoding (Akimoto and Hansen 2020), all updated at once.

Each does what `neat_cma.strategy.Strategy` does with mirrored samples, and a test holds it to that. The one difference
is that a bad sample speaks for its mirror image here, so the worse half moves the mean too. A loop over so many small
strategies spends more time in calls to numpy than all the rest of `cma-mae` takes.

Every array's first axis is the emitter. A draw z gives two samples: mean + scales * (z @ root), and its mirror image.
"""

from typing import Any

import numpy as np

from neuroevo.algorithms.neat_cma.strategy import LEAST_EIGENVALUE, MOST_SHRINKING, TINY, UNDAMPED_CONDITION
from neuroevo.numerics.arrays import Bools, Floats

LEARNT = ("mean", "scales", "path", "condition", "root", "pending")


def _recombination_weights(fitness: Floats) -> tuple[Floats, Floats]:
    """Each sample's weight, and each emitter's effective number of parents. A NaN stands for no sample.

    The better half's weights add up to 1, and the worse half's to -1. Equal scores share their weights.
    """
    ranks = np.arange(1, fitness.shape[1] + 1)
    counts = np.sum(~np.isnan(fitness), axis=1, keepdims=True)
    raw = np.where(ranks <= counts, np.log((counts + 1) / 2) - np.log(ranks), 0)
    better = np.maximum(raw, 0)
    better /= better.sum(axis=1, keepdims=True)
    worse = np.minimum(raw, 0)
    worse /= -worse.sum(axis=1, keepdims=True)

    best_first = np.argsort(-fitness, axis=1)
    ranked = np.take_along_axis(fitness, best_first, axis=1)
    starts_group = np.ones(fitness.shape, bool)
    starts_group[:, 1:] = ranked[:, 1:] != ranked[:, :-1]
    groups = np.cumsum(starts_group) - 1
    by_group = np.bincount(groups, weights=(better + worse).ravel()) / np.bincount(groups)

    weights = np.empty(fitness.shape)
    np.put_along_axis(weights, best_first, by_group[groups].reshape(fitness.shape), axis=1)
    return weights, 1 / np.sum(better**2, axis=1)


def _learning_rates(freedom: float, size: int, counts: Floats, parents: Floats) -> tuple[Floats, Floats]:
    """The rates of the rank-one and the rank-mu update. `freedom` is how many numbers are being learnt."""
    rank_one = 1 / (2 * (freedom / size + 1) * (size + 1) ** 0.75 + parents / 2)
    rank_mu = np.minimum((parents + 1 / parents - 2 + counts / (2 * counts + 10)) * rank_one, 1 - rank_one)
    return rank_one, rank_mu


def _weighted_sums(weights: Floats, rows: Floats) -> Floats:
    """From [emitter, draw] and [emitter, draw, dimension] to [emitter, dimension]."""
    return np.asarray((weights[:, None, :] @ rows)[:, 0])


class Emitters:
    """`draw` gives their samples, and `update` learns from the samples' fitness."""

    def __init__(self, means: Floats, spread: float, is_full: bool) -> None:
        """Unless the covariance `is_full`, no correlations are learnt, and `root` and `pending` are empty."""
        count, size = means.shape
        correlated = size if is_full else 0
        self.mean = means.copy()
        self.scales = np.full((count, size), spread)
        self.path = np.zeros((count, size))
        """The evolution path: a fading sum of the mean's recent steps, in z."""
        self.root = np.tile(np.eye(correlated), (count, 1, 1))
        """The square root of the correlations."""
        self.condition = np.ones(count)
        """The condition number of `root`."""
        self.pending = np.zeros_like(self.root)
        """Changes to the correlations that have yet to be applied."""
        self.waited = 0

    def restart(self, index: int, mean: Floats, spread: float) -> None:
        fresh = Emitters(mean[None], spread, is_full=bool(self.root.size))
        for name in LEARNT:
            getattr(self, name)[index] = getattr(fresh, name)[0]

    def draw(self, samples: int, rng: np.random.Generator) -> Floats:
        """So many samples, as [sample, dimension], one emitter's after another's. The first may have one more."""
        count, size = self.mean.shape
        counts = samples // count + (np.arange(count) < samples % count)
        draws = (counts[0] + 1) // 2
        self._is_sample: Bools = np.arange(2 * draws) < counts[:, None]
        self._z = rng.standard_normal((count, draws, size))

        steps = self.scales[:, None] * (self._z @ self.root if self.root.size else self._z)
        pairs = np.empty((count, draws, 2, size))
        np.add(self.mean[:, None], steps, out=pairs[:, :, 0])
        np.subtract(self.mean[:, None], steps, out=pairs[:, :, 1])
        return np.asarray(pairs.reshape(count, -1, size)[self._is_sample])

    def by_emitter(self, values: Any) -> Floats:
        """Values of the last samples as [emitter, sample], with NaN where an emitter has fewer than the first."""
        table = np.full(self._is_sample.shape, np.nan)
        table[self._is_sample] = values
        return table

    def update(self, fitness: Floats) -> None:
        """Learns from the fitness of the last samples."""
        z = self._z
        count, draws, size = z.shape
        weights, parents = _recombination_weights(self.by_emitter(fitness))
        weights = weights.reshape(count, draws, 2)

        # A bad sample speaks for its mirror image, so the worse half moves the mean too.
        net_weights = (weights[:, :, 0] - weights[:, :, 1]) / 2
        mean_step = _weighted_sums(net_weights, z)
        correlated_step = _weighted_sums(mean_step, self.root) if self.root.size else mean_step
        self.mean += self.scales * correlated_step
        self._adapt_step_size(mean_step, np.sum(net_weights**2, axis=1), parents)

        # Samples with a negative weight count at a standard length, so that a long one cannot shrink too much.
        squares = z * z
        to_standard_length = size / squares.sum(axis=2, keepdims=True)
        draw_weights = np.where(weights < 0, weights * to_standard_length, weights).sum(axis=2)
        counts = self._is_sample.sum(axis=1)
        self._adapt_scales(_weighted_sums(draw_weights, squares), counts, parents)
        if self.root.size:
            self._adapt_correlations((z.mT * draw_weights[:, None]) @ z, counts, parents)

    def _adapt_step_size(self, mean_step: Floats, variance: Floats, parents: Floats) -> None:
        """All scales grow if the path is longer than chance would make it, and shrink if it is shorter."""
        size = self.mean.shape[1]
        path_rate = (parents + 2) / (size + parents + 5)
        gain = np.sqrt(path_rate * (2 - path_rate) / np.maximum(variance, TINY))
        self.path = (1 - path_rate)[:, None] * self.path + gain[:, None] * mean_step

        damping = 1 + path_rate + 2 * np.maximum(0, np.sqrt(np.maximum(parents - 1, 0) / (size + 1)) - 1)
        length_by_chance = 1 - 1 / (4 * size)
        length = np.sqrt(np.mean(self.path**2, axis=1))
        growth = path_rate / damping * (length / length_by_chance - 1)
        self.scales *= np.exp(np.minimum(growth, 1))[:, None]

    def _adapt_scales(self, variances: Floats, counts: Floats, parents: Floats) -> None:
        """`variances` are the weighted sums of z². The weights add up to 0, so by chance these would be 0 too."""
        size = self.mean.shape[1]
        rank_one, rank_mu = _learning_rates(size, size, counts, parents)
        change = rank_one[:, None] * (self.path**2 - 1) + rank_mu[:, None] * variances
        damping = np.maximum(1, self.condition - UNDAMPED_CONDITION + 1)
        self.scales *= np.exp(change / (2 * damping[:, None]))

    def _adapt_correlations(self, covariances: Floats, counts: Floats, parents: Floats) -> None:
        """Changes are gathered until they amount to something, since applying them takes a decomposition."""
        size = self.mean.shape[1]
        identity = np.eye(size)
        rank_one, rank_mu = _learning_rates(size * (size + 1) / 2, size, counts, parents)
        along_path = self.path[:, :, None] * self.path[:, None, :] - identity
        self.pending += rank_one[:, None, None] * along_path + rank_mu[:, None, None] * covariances
        self.waited += 1
        if self.waited * np.max(rank_one + rank_mu) * size * 2 < 1:
            return

        worst_shrinking = -np.linalg.eigvalsh(self.pending)[:, 0]
        share = np.minimum(1, MOST_SHRINKING / np.maximum(worst_shrinking, TINY))
        covariance = self.root @ (identity + share[:, None, None] * self.pending) @ self.root
        lengths = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
        values, vectors = np.linalg.eigh(covariance / (lengths[:, :, None] * lengths[:, None, :]))
        root_values = np.sqrt(np.maximum(values, LEAST_EIGENVALUE))
        self.scales *= lengths
        self.root = (vectors * root_values[:, None]) @ vectors.mT
        self.condition = root_values[:, -1] / root_values[:, 0]
        self.pending = np.zeros_like(self.root)
        self.waited = 0

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name).copy() for name in LEARNT} | {"waited": self.waited}

    def restore(self, state: dict[str, Any]) -> None:
        vars(self).update({name: state[name].copy() for name in LEARNT})
        self.waited = state["waited"]
