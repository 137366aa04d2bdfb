"""How small and how large neat-cma's steps may get. Within those limits, the strategy adapts them."""

import numpy as np

from neuroevo.algorithms.neat_cma.plan import Plan
from neuroevo.numerics.arrays import Floats

# These three are multiples of the spread.
LEAST_STEP = 0.01
HELD_STEP = 1.6
LARGEST_STEP = 2.0
"""Larger steps drive the weights into saturation, where new nodes change nothing."""

LARGEST_STEP_ON_PLATEAU = 30
MUCH_LUCK = 0.75
WIDENING_PER_GENERATION = 1.02


def limited_steps(scales: Floats, spread: float, least_step: float | None, plan: Plan, is_plateau: bool) -> Floats:
    """The next generation's scales. `least_step` is the user's, and a plateau is a generation of equal scores."""
    step = float(np.median(scales))
    least = least_step or _least_step(step, spread, plan)
    scales = scales * max(least / step, 1)
    if is_plateau:  # Only larger steps can help.
        return np.minimum(2 * scales, LARGEST_STEP_ON_PLATEAU)
    largest = LARGEST_STEP * spread * plan.widening
    annealed = max(plan.ceiling * largest, min(least, largest))
    return np.minimum(scales, annealed)


def _least_step(step: float, spread: float, plan: Plan) -> float:
    """Luck shrinks the steps until it hides every difference. So under much luck they are widened, little by little."""
    least = LEAST_STEP * spread
    if plan.luck <= MUCH_LUCK:
        return least
    held = HELD_STEP * spread * plan.widening * plan.ceiling
    return max(least, min(WIDENING_PER_GENERATION * step, held))
