"""`episodes: auto`: as many training episodes as it takes to tell a generation's genomes apart.

All genomes meet the same episodes, so their scores form a table. An analysis of its variance says how much of the
spread between the genomes' means is luck. The count rises while that share is high, and falls while it is low.
"""

import math

import numpy as np

from neuroevo.numerics.arrays import LANES, Floats

LUCK_SHARE, RATE = 0.4, 0.3
MOST_OF_ALL_EPISODES = 0.003
"""Where genomes hardly differ, no number of episodes tells them apart. So a generation gets at most this share of
all that have been played, or else the least cap."""
LEAST_CAP, MOST_EPISODES, GENERATIONS_PER_EPISODE = 8, 4096, 200


def episodes_for(count: float, generations: int) -> int:
    """One episode shows no luck. In a long run a generation's own cost matters, so a block of lanes is the least."""
    count = max(count, min(2 + generations / GENERATIONS_PER_EPISODE, LANES))
    return LANES * round(count / LANES) if count >= LANES else round(count)


def luck_in(fitness: Floats, contenders: float = 1) -> float | None:
    """From [genome, episode]: the share of the variance between the genomes' means that is luck.

    `contenders` is the share of the genomes, from the best down, that need to be told apart.
    """
    table = fitness[(np.abs(fitness) < 1e100).all(axis=1)]
    if contenders < 1:
        table = table[np.argsort(-table.mean(axis=1), kind="stable")[: max(round(contenders * len(table)), 3)]]
    genomes, episodes = table.shape
    if genomes < 3 or episodes < 2 or not (spread := table.mean(axis=1).var(ddof=1)):
        return None
    residuals = table - table.mean(axis=1, keepdims=True) - table.mean(axis=0) + table.mean()
    return min(float(np.sum(residuals**2) / ((genomes - 1) * (episodes - 1)) / episodes / spread), 1)


def adapted_count(count: float, luck: float, played_each: float) -> float:
    """`played_each` is the episodes of the whole run, over the genomes of a generation."""
    count *= math.exp(RATE * (luck - LUCK_SHARE))
    return min(max(count, 1), max(MOST_OF_ALL_EPISODES * played_each, LEAST_CAP), MOST_EPISODES)
