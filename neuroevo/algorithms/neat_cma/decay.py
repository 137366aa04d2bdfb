"""How strongly neat-cma pulls its weights towards 0.

The strength is the share that is taken back of the growth that chance gives the weights. Above 1, the weights shrink
unless the scores hold them in place. That keeps nodes from saturating, but it can also starve a search.
"""

from neuroevo.algorithms.neat_cma.plan import Plan
from neuroevo.algorithms.neat_cma.ramp import ramp

# These two are multiples of the setting `decay`.
STRONG = 3.0
WEAK = 0.4
LAST_SHARE = 0.1
"""At the end of a budget, decay has this share of its strength."""

LUCK_FOR_STRONG = (0.0, 0.3)
WIDTHS_FOR_STRONG = (1.0, 2.2)
"""Decay becomes strong over both of these ranges. Weights of less than a spread saturate nothing, and under strong
decay they and their steps would shrink together until the search stands still."""

LUCK_OF_ONE_FOR_WEAK = (0.955, 0.98)
GENERATIONS_FOR_WEAK = (100, 200)
"""Decay becomes weak over both of these ranges. Where an episode is nearly all luck, the scores cannot hold even useful
weights against it. The first generations are spared, since scores are also all luck where every network is stuck."""


def decay_factor(plan: Plan, width: float) -> float:
    """What `decay` is multiplied by. `width` is the weights' mean size, in spreads.

    It fades towards the end of a budget, since decay keeps the mean off the very top.
    """
    strength = ramp(plan.luck, LUCK_FOR_STRONG) * ramp(width, WIDTHS_FOR_STRONG)
    factor = 1 + strength * (STRONG - 1)
    weakness = ramp(plan.luck_of_one, LUCK_OF_ONE_FOR_WEAK) * ramp(plan.generations, GENERATIONS_FOR_WEAK)
    factor += weakness * (WEAK - factor)
    return float(factor * LAST_SHARE**plan.annealed)
