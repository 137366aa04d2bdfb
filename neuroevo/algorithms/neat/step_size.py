"""Mutations whose size adapts. The paper leaves the size to the user.

Each child draws a factor for its nudges of weights and biases. The factors' centre then moves towards those of the
children that did best.
"""

import math

import numpy as np

from neuroevo.numerics.arrays import Floats

SPREAD, RATE, BEST_SHARE = 0.7, 0.3, 0.1
LOWEST, HIGHEST = math.log(0.15), math.log(2)
"""Selection favours a child that hardly changed, so without a floor the steps would shrink until nothing moved."""


def draw_steps(centre: float, count: int, rng: np.random.Generator) -> Floats:
    """Logarithms, as the centre is."""
    return centre + SPREAD * rng.standard_normal(count)


def adapted(centre: float, steps: Floats, fitness: Floats) -> float:
    if not len(steps):
        return centre
    best = fitness >= np.quantile(fitness, 1 - BEST_SHARE, method="higher")
    return min(max(centre + RATE * float(steps[best].mean() - steps.mean()), LOWEST), HIGHEST)
