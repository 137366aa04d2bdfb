"""How small and how large neat-cma's steps may get. Within those limits, the strategy adapts them."""

import math

import numpy as np

from neuroevo.algorithms.neat_cma.plan import Plan
from neuroevo.numerics.arrays import Floats

# These four are multiples of the spread.
LEAST_STEP = 0.01
LEAST_STEP_WITH_LUCK = 0.3
"""On the rugged scores of a game with luck, the strategy shrinks its steps long before it is near a top."""
HELD_STEP = 1.6
LARGEST_STEP = 2.0
"""Larger steps drive the weights into saturation, where new nodes change nothing."""

LARGEST_STEP_ON_PLATEAU = 30
SOME_LUCK = 0.001
"""Any less is rounding, in a game whose episodes are all alike."""
MANY_WEIGHTS = 100
"""Beyond so many, the least step with luck shrinks, so that the steps of all weights together stay as long."""
MUCH_LUCK = 0.75
MUCH_LUCK_OF_ONE = 0.97
EARLY_GENERATIONS = 400
"""Early on, wide steps lead out of traps, and much luck in a generation is enough to widen them. Later they would blur
the top, so a single episode must be nearly all luck too."""
WIDENING_PER_GENERATION = 1.02


def limited_steps(scales: Floats, spread: float, least_step: float | None, plan: Plan, is_plateau: bool) -> Floats:
    """The next generation's scales. `least_step` is the user's, and a plateau is a generation of equal scores."""
    step = float(np.median(scales))
    least = least_step or max(_floor(spread, plan, len(scales)), _widened(step, spread, plan))
    scales = scales * max(least / step, 1)
    if is_plateau:  # Only larger steps can help.
        return np.minimum(2 * scales, LARGEST_STEP_ON_PLATEAU)
    largest = LARGEST_STEP * spread * plan.widening
    annealed = max(plan.ceiling * largest, min(least, largest))
    return np.minimum(scales, annealed)


def _floor(spread: float, plan: Plan, weights: int) -> float:
    """The least step. It is raised only with a budget, whose annealing lets it down again."""
    if plan.luck < SOME_LUCK or plan.progress is None:
        return LEAST_STEP * spread
    share_for_size = min(math.sqrt(MANY_WEIGHTS / weights), 1)
    return spread * max(LEAST_STEP, LEAST_STEP_WITH_LUCK * share_for_size * plan.ceiling)


def _widened(step: float, spread: float, plan: Plan) -> float:
    """The step a little wider if luck hides nearly every difference between the networks, and otherwise 0."""
    if plan.luck <= MUCH_LUCK:
        return 0.0
    if plan.generations > EARLY_GENERATIONS and plan.luck_of_one <= MUCH_LUCK_OF_ONE:
        return 0.0
    held = HELD_STEP * spread * plan.widening * plan.ceiling
    return min(WIDENING_PER_GENERATION * step, held)
