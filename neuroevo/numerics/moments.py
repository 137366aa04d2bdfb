"""Means and variances that stay accurate where values lie far from 0 and close to each other.

A plain sum of squares loses such a variance to rounding. So an episode sums each observation's distance from its
first value, its origin, and groups are merged by the formula of Chan, Golub and LeVeque (1979).
"""

from typing import NamedTuple, Self

import numpy as np

from neuroevo.numerics.arrays import Floats

SUMS_PER_OBSERVATION = 3
"""An episode reports all origins, then all sums of distances from them, and then all sums of squared distances."""


class Moments(NamedTuple):
    """Each array has an item per observation."""

    samples: float
    mean: Floats
    squares: Floats
    """The sum of the squared distances from the mean."""

    @classmethod
    def empty(cls, observations: int) -> Self:
        return cls(0.0, np.zeros(observations), np.zeros(observations))

    @classmethod
    def of_episodes(cls, samples: Floats, sums: Floats) -> Self:
        """Takes how many times each episode observed, and what it reported, as [episode, column]."""
        has_observed = samples > 0
        if not has_observed.any():
            return cls.empty(sums.shape[1] // SUMS_PER_OBSERVATION)
        counts = samples[has_observed, None]
        origins, distances, squared_distances = np.split(sums[has_observed], SUMS_PER_OBSERVATION, axis=1)
        within_episodes = np.maximum(squared_distances - distances**2 / counts, 0)

        # Each episode's mean, and the mean of them all, are measured from the first episode's origin.
        means = origins - origins[0] + distances / counts
        mean = (counts * means).sum(axis=0) / counts.sum()
        between_episodes = counts * (means - mean) ** 2
        return cls(float(counts.sum()), origins[0] + mean, (within_episodes + between_episodes).sum(axis=0))

    def merged(self, other: "Moments") -> "Moments":
        if not other.samples:
            return self
        samples = self.samples + other.samples
        share = other.samples / samples
        distance = other.mean - self.mean
        squares = self.squares + other.squares + distance**2 * self.samples * share
        return Moments(samples, self.mean + distance * share, squares)

    @property
    def variance(self) -> Floats:
        return self.squares / max(self.samples, 1)
