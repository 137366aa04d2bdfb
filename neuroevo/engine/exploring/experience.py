"""What an exploring policy provides, and what is kept of its play."""

from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from neuroevo.numerics.arrays import Bools, Floats

Singles: TypeAlias = NDArray[np.float32]


class Explorer(Protocol):
    """A policy that decides at random. Each array has a column for each decision."""

    def draw(self, observations: Floats, allowed: Bools | None, rng: np.random.Generator) -> Singles:
        """Returns a random decision for each observation. `allowed` has a flag for each of the game's actions."""

    def actions(self, draws: Singles) -> Singles:
        """Returns the game's actions for these decisions."""


class Experience(NamedTuple):
    """Decisions in the order of time. A seat is one agent's place in a game, where episode follows episode."""

    observations: Floats
    """[observation, time, seat], before each decision and after the last."""
    measures: Floats
    """Likewise: the episode's measures so far, or NaN where the game does not tell, and last the agent's steps."""
    draws: Singles
    """[output, time, seat]"""
    allowed: Bools | None
    """[action, time, seat], or None if nothing was forbidden."""
    ended: Bools
    """[time, seat]: whether the decision was its episode's last."""
    final_measures: Floats
    """[measure, episode], for each true item of `ended` in turn."""
    steps: int
    episodes: int
    """The steps that were played and the episodes that were begun, as the engine counts them."""
