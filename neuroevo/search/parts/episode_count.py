"""`episodes: auto`: as many training episodes as it takes to tell a generation's genomes apart.

All genomes meet the same episodes, so their scores form a table. An analysis of its variance says how much of the
spread between the genomes' means is luck. The count rises while that share is high, and falls while it is low.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from neuroevo.numerics.arrays import LANES, Floats
from neuroevo.numerics.luck import luck_of_one
from neuroevo.search.parts.part import Part, PartSetup
from neuroevo.search.rollout import Episodes, Played, Rollout

AUTO = "auto"
WANTED_LUCK = 0.4
RATE = 0.3
MOST_OF_ALL_EPISODES = 0.003
"""Where genomes hardly differ, no number of episodes tells them apart. So a generation gets at most this share of
all the episodes that have been played, or `LEAST_CAP` episodes a genome if that is more."""
LEAST_CAP = 8
MOST_EPISODES = 4096
GENERATIONS_PER_EPISODE = 200
"""The least count rises by one episode in so many generations."""
PROBING_PERIOD = 10
"""Where a budget allows only one episode, one generation in so many plays two, so that luck can be measured."""
LEAST_GENOMES = 3
LARGEST_FITNESS = 1e100
"""A fitness beyond this is a way of culling, and no measurement."""


class EpisodeCount(Part):
    name = "episode_count"

    def __init__(self, setup: PartSetup) -> None:
        super().__init__(setup)
        self._count = float(setup.first_training.count)
        self._generations = 0
        self._most = MOST_EPISODES
        self._luck_of_one = 0.0
        """What luck would have been with a single episode, when it was last measured."""

    @classmethod
    def is_wanted(cls, settings: Any) -> bool:
        return bool(settings.episodes == AUTO)

    def choose(self, episodes: Episodes) -> Episodes:
        if not episodes.is_training:
            return episodes
        if self._most == 1 and self._generations % PROBING_PERIOD == 0:
            return replace(episodes, wanted=2)
        return replace(episodes, wanted=min(whole_count(self._count, self._generations), self._most))

    def learn(self, rollout: Rollout, played: Played) -> Played:
        if not rollout.episodes.is_training:
            return played
        self._generations += 1
        self._most = most_count(rollout.affordable)
        luck = luck_in(played.fitness, self.setup.contenders)
        genomes, episodes = played.fitness.shape
        if luck is not None:
            self._count = adapted_count(self._count, luck, self.setup.tally.episodes / genomes)
            self._luck_of_one = luck_of_one(luck, episodes)
        if self._most == 1:
            luck = self._luck_of_one
        if luck is None:
            return played
        return replace(played, luck=luck)

    def statistics(self) -> Mapping[str, float]:
        return {"episodes": min(self._count, self._most)}

    def state(self) -> dict[str, Any]:
        return {"count": self._count, "generations": self._generations, "most": self._most, "luck": self._luck_of_one}

    def restore(self, state: dict[str, Any]) -> None:
        self._count = state["count"]
        self._generations = state["generations"]
        self._most = state.get("most", MOST_EPISODES)
        self._luck_of_one = state.get("luck", 0.0)


def whole_count(count: float, generations: int) -> int:
    """Rounds a count to the episodes that are played: to whole blocks of lanes, once it fills one.

    It is at least 2, because luck cannot be measured on one episode. In a long run the least rises to a whole block,
    which costs little more than the rest of a generation does.
    """
    least = min(2 + generations / GENERATIONS_PER_EPISODE, LANES)
    count = max(count, least)
    if count < LANES:
        return round(count)
    return LANES * round(count / LANES)


def most_count(affordable: float | None) -> int:
    """Rounds what a budget allows, likewise. It may be a single episode."""
    if affordable is None:
        return MOST_EPISODES
    if affordable < LANES:
        return max(round(affordable), 1)
    return LANES * round(affordable / LANES)


def luck_in(fitness: Floats, contenders: float = 1) -> float | None:
    """The share of the variance between the genomes' means that is luck, or None if it cannot be told.

    Args:
        fitness: [genome, episode]
        contenders: The share of the genomes, from the best down, that need to be told apart.
    """
    table = fitness[(np.abs(fitness) < LARGEST_FITNESS).all(axis=1)]
    if contenders < 1:
        best_first = np.argsort(-table.mean(axis=1), kind="stable")
        table = table[best_first[: max(round(contenders * len(table)), LEAST_GENOMES)]]
    genomes, episodes = table.shape
    if genomes < LEAST_GENOMES or episodes < 2:
        return None
    variance_of_means = table.mean(axis=1).var(ddof=1)
    if not variance_of_means:
        return None
    residuals = table - table.mean(axis=1, keepdims=True) - table.mean(axis=0) + table.mean()
    variance_of_luck = np.sum(residuals**2) / ((genomes - 1) * (episodes - 1)) / episodes
    return min(float(variance_of_luck / variance_of_means), 1)


def adapted_count(count: float, luck: float, played_each: float) -> float:
    """The next generation's count. `played_each` is the episodes of the whole run, over a generation's genomes."""
    count *= math.exp(RATE * (luck - WANTED_LUCK))
    cap = max(MOST_OF_ALL_EPISODES * played_each, LEAST_CAP)
    return min(max(count, 1), cap, MOST_EPISODES)
