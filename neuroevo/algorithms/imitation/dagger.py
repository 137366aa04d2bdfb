"""Learning from a teacher, with rounds of relabelling (DAgger: Ross, Gordon and Bagnell 2011)."""

from collections.abc import Callable

import numpy as np
from pydantic import Field

from neuroevo.algorithms.comparator import Task, Taught
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats

LABELS = "labels"
"""A scenario with a dataset of this name needs no teacher."""


class ImitationParams(Taught):
    episodes: int | None = Field(None, ge=1, le=10_000)
    """Episodes that the teacher labels in each round. By default, as many as a test of the scenario has."""
    rows: int = Field(20_000, ge=1, le=2_000_000)
    """The most distinct observations kept from each round."""
    rounds: int = Field(0, ge=0, le=100)
    """Further rounds, in which the learner plays and the teacher labels what it meets."""


def imitate(task: Task, params: ImitationParams, fit: Callable[[Floats, Floats], tuple[Controller, str]]) -> None:
    """Submits a learner after each round, fitted to the rows of all rounds so far.

    `fit` turns observations and actions into a controller and a remark on it.
    """
    episodes = params.episodes or task.scenario.default_episodes.test
    observations: list[Floats] = []
    actions: list[Floats] = []
    learner = None  # In the first round, the teacher plays.
    for _ in range(1 + params.rounds):
        new_observations, new_actions = task.demonstrations(episodes, params.rows, learner)
        observations.append(new_observations)
        actions.append(new_actions)
        learner, remark = fit(np.concatenate(observations), np.concatenate(actions))
        task.submit(learner, remark)
