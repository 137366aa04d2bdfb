"""Mutations whose size adapts. The paper leaves the size to the user.

Each child draws a factor for its nudges of weights and biases. The factors' centre then moves towards those of the
children that did best.
"""

import math

import numpy as np

from neuroevo.numerics.arrays import Floats

SPREAD = 0.7
"""The standard deviation of the factors' logarithms."""
RATE = 0.3
BEST_SHARE = 0.1
HIGHEST = math.log(2)
LOWEST = math.log(0.15)
"""Selection favours a child that hardly changed, so without a floor the steps would shrink until nothing moved."""


def draw_steps(centre: float, count: int, rng: np.random.Generator) -> Floats:
    """Draws each child's factor. The factors and their centre are both logarithms."""
    return centre + SPREAD * rng.standard_normal(count)


def adapted(centre: float, steps: Floats, fitness: Floats) -> float:
    """The next centre, given each child's factor and its fitness."""
    if not len(steps):
        return centre
    is_best = fitness >= np.quantile(fitness, 1 - BEST_SHARE, method="higher")
    shift = float(steps[is_best].mean() - steps.mean())
    return min(max(centre + RATE * shift, LOWEST), HIGHEST)
