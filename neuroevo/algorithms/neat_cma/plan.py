"""How large a search should be, and how far along it is. All of it follows from the budget, and none from the task."""

import math
from dataclasses import dataclass

import numpy as np

from neuroevo.algorithms.contract import Scores
from neuroevo.algorithms.neat_cma.ramp import ramp
from neuroevo.numerics.luck import luck_of_one

USUAL_POPULATION = 32
LEAST_POPULATION = 16
MOST_POPULATION = 128
POPULATION_FACTOR = 2.0
"""Times the fourth root of the episodes: 16 networks for 4,000 episodes, and 64 for a million."""
MOST_EPISODES_PER_PLACE = 53_000
"""In a game with luck, each place in the population gets at most so many of the budget's episodes, which is about 32
in each generation. More networks average out luck as well as more episodes do, and they also try more directions."""
MOST_POPULATION_WITH_LUCK = 1024

WEIGHTS_FACTOR = 0.1
"""Times the square root of the episodes: hidden nodes get 10 weights for 10,000 episodes, and 100 for a million."""
FIRST_SHARE = 0.8
"""So many of them are there from the start. Nodes that join a network of large weights seldom become useful."""
LOOKAHEAD = 16
"""Without a budget, the search plans for so many times the episodes that it has played."""
FIRST_NODES_WITHOUT_BUDGET = 4

# These are shares of the budget.
END_OF_GROWTH = 0.25
START_OF_ANNEALING = 0.5
START_OF_PRUNING = 0.6
END_OF_PRUNING = 0.8

LAST_CEILING = 0.3
"""At the end of the budget, steps are at most this share of what they may be at first."""
LAST_RATE = 0.2
"""At the end of the budget, the mean takes this share of its step if all is luck."""
LUCK_RATE = 0.05
"""How quickly the mean luck follows the generations' luck."""

BOLD_LUCK = (0.6, 0.72)
BOLD_EPISODES = (500_000, 1_200_000)
"""Boldness rises from 0 to 1 over each of these ranges. The episodes pay for 6 to 12 a network in each generation."""
MOST_WIDENING = 2.5
"""A bold search takes steps that are so many times as large."""

PROPORTIONAL_LUCK = (0.1, 0.4)
PROPORTIONAL_EPISODES = (120_000, 250_000)
"""The update becomes proportional as luck rises over the first range, and ceases to be as the budget rises over the
second. Those episodes pay for 2 to 4 a network in each generation."""


@dataclass(frozen=True)
class Plan:
    """What the search knows of its budget and its luck. `Scores` explains `affordable` and `progress`."""

    played: int = 0
    """The training episodes so far."""
    affordable: float | None = None
    progress: float | None = None
    luck: float = 0.0
    """The recent generations' mean luck."""
    may_be_bold: bool = True
    generations: int = 0
    episodes_each: float = 1.0
    """The recent generations' mean number of episodes a network."""
    overall_luck: float = 0.0
    """The mean luck of all generations."""

    def after(self, scores: Scores, may_be_bold: bool) -> "Plan":
        """The plan once a further generation has been scored."""
        generations = self.generations + 1
        return Plan(
            played=self.played + scores.episodes * len(scores.fitness),
            affordable=scores.affordable,
            progress=scores.progress,
            luck=self.luck + LUCK_RATE * (scores.luck - self.luck),
            may_be_bold=may_be_bold,
            generations=generations,
            episodes_each=self.episodes_each + LUCK_RATE * (scores.episodes - self.episodes_each),
            overall_luck=self.overall_luck + (scores.luck - self.overall_luck) / generations,
        )

    @property
    def luck_of_one(self) -> float:
        """What `luck` would be with one episode a network. It depends on the game and the steps, not the budget."""
        return luck_of_one(self.luck, self.episodes_each)

    @property
    def episodes(self) -> float:
        """About how many the whole search will have."""
        return self.affordable or LOOKAHEAD * self.played

    @property
    def population(self) -> int:
        """Few networks leave a small budget enough generations, and many average out more luck."""
        if self.affordable is None and not self.luck:
            return USUAL_POPULATION
        wanted = float(np.clip(POPULATION_FACTOR * self.episodes**0.25, LEAST_POPULATION, MOST_POPULATION))
        if self.luck and self.affordable:
            places = min(self.affordable / MOST_EPISODES_PER_PLACE, MOST_POPULATION_WITH_LUCK)
            wanted = max(wanted, places)
        return 4 * round(wanted / 4)

    @property
    def hidden_weights(self) -> float:
        """How many weights the hidden nodes should have by now. More could not be learnt from so many episodes."""
        final = WEIGHTS_FACTOR * math.sqrt(self.episodes)
        if self.progress is None:
            return final
        return final * min(FIRST_SHARE + (1 - FIRST_SHARE) * self.progress / END_OF_GROWTH, 1)

    @property
    def least_first_nodes(self) -> int:
        """Without a budget, the first generation says nothing of how long the search will be."""
        return FIRST_NODES_WITHOUT_BUDGET if self.affordable is None else 0

    @property
    def may_grow(self) -> bool:
        """Whether a new node would still have the time to become useful."""
        return self.progress is None or self.progress < START_OF_ANNEALING

    @property
    def is_time_to_prune(self) -> bool:
        """Whether the score is mostly there, and there is still time to make up for what is removed."""
        return self.progress is not None and START_OF_PRUNING <= self.progress < END_OF_PRUNING

    @property
    def boldness(self) -> float:
        """From 0 to 1. It is 1 where the budget pays for many episodes a network, and scores are still mostly luck.

        In such a generation the networks play much alike, and none fails badly. So the steps can be wider, and the
        worse half shows which way is uphill as well as the better half does. It goes by the luck of the whole run,
        because recent luck is also high near the top of a narrow peak, which wide steps would lose.
        """
        if not self.may_be_bold:
            return 0.0
        return ramp(self.overall_luck, BOLD_LUCK) * ramp(self.affordable or 0, BOLD_EPISODES)

    @property
    def proportionality(self) -> float:
        """From 0 to 1: how far the mean follows the scores themselves, and not their ranks.

        With an episode or two a network, the better half is simply those that did not fail this time. Once half of the
        episodes succeed, ranks would therefore reward only speed, and never reliability.
        """
        if self.affordable is None:
            return 0.0
        by_luck = ramp(self.luck, PROPORTIONAL_LUCK)
        by_budget = 1 - ramp(self.affordable, PROPORTIONAL_EPISODES)
        return by_luck * by_budget

    @property
    def widening(self) -> float:
        """The factor by which boldness raises the limits on the steps."""
        return 1 + (MOST_WIDENING - 1) * self.boldness

    @property
    def ceiling(self) -> float:
        """The share of the largest step that is allowed now. Large steps find a good region, and small ones its top."""
        return float(LAST_CEILING**self.annealed)

    @property
    def rate(self) -> float:
        """The share of its step that the mean takes. Luck makes it wander around the optimum in proportion to that.

        It falls later than the ceiling, since a search that is still climbing needs its whole steps.
        """
        return float(LAST_RATE ** (self.annealed**2 * self.luck))

    @property
    def annealed(self) -> float:
        """0 until the annealing starts, and 1 at the end of the budget."""
        return max((self.progress or 0) - START_OF_ANNEALING, 0) / (1 - START_OF_ANNEALING)
