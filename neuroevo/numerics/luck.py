"""Luck is the share of the variance between genomes' scores that is due to their episodes."""


def luck_of_one(luck: float, episodes: float) -> float:
    """The luck of a single episode, from that of the mean of several. Its variance is so many times as large."""
    return episodes * luck / (episodes * luck + 1 - luck)
