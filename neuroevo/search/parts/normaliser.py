"""`normalise: true`. Moments are a count, then each observation's sum, then its sum of squares."""

import numpy as np

from neuroevo.networks.wiring import Normalisation
from neuroevo.numerics.arrays import Floats

INHERITED_WEIGHT = 1e7
"""A warm start's statistics count as so many observations, so that its networks go on seeing what they did."""


def normalisation_of(moments: Floats) -> Normalisation:
    """An observation that has not varied is only centred."""
    mean, square = np.split(moments[1:] / max(moments[0], 1), 2)
    variance = square - mean**2
    deviation = np.sqrt(np.where(variance > 1e-12 * square + 1e-30, variance, 1))
    return tuple(mean.tolist()), tuple(deviation.tolist())


def moments_of(normalisation: Normalisation) -> Floats:
    mean, deviation = np.array(normalisation)
    return np.asarray(INHERITED_WEIGHT * np.concatenate([[1], mean, mean**2 + deviation**2]))
