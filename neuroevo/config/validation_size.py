"""How many episodes a validation has, where the config does not say.

The number is stored with the config, and is part of a trial's digest. So it follows from the settings alone, and never
from a measurement.
"""

from neuroevo.scenarios.contract import CompiledScenario, Signature
from neuroevo.settings.budget import Budget

VALIDATIONS_IN_BUDGET = 300
"""With `episodes: auto`, a validation grows to this fraction of the budget, so that luck does not pick the champion."""
MOST_GROWTH = 20
FEWEST_VALIDATIONS_IN_STEPS = 200
"""A validation shrinks until a budget of steps would pay for so many, even if every episode ran to its limit."""
FEWEST_EPISODES = 5
COMPILED_STEPS_PER_SECOND = 2_000_000
"""A cautious guess for a compiled game with its network, on one core."""


def validation_episodes(scenario: Signature, budget: Budget, may_grow: bool) -> int:
    """The number for a game whose episodes differ by luck."""
    count = scenario.default_episodes.validation
    episodes = _episodes_in(budget, scenario)
    if episodes is None:
        return count
    if may_grow:
        count = min(max(episodes // VALIDATIONS_IN_BUDGET, count), MOST_GROWTH * count)
    if budget.steps:
        count = min(count, max(episodes // FEWEST_VALIDATIONS_IN_STEPS, FEWEST_EPISODES))
    return count


def _episodes_in(budget: Budget, scenario: Signature) -> int | None:
    """How many episodes of the greatest length the budget pays for, or None if that cannot be told."""
    if budget.episodes:
        return budget.episodes
    longest = getattr(scenario, "max_steps", None)
    if not isinstance(longest, int) or longest < 1:
        return None
    if budget.steps:
        return budget.steps // longest
    if isinstance(scenario, CompiledScenario):
        return int(budget.amount * COMPILED_STEPS_PER_SECOND / longest)
    return None
