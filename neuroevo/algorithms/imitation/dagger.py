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
    """`fit` turns observations and actions into a controller and a remark on it."""
    lessons: list[tuple[Floats, Floats]] = []
    learner, episodes = None, params.episodes or task.scenario.default_episodes.test
    for _ in range(1 + params.rounds):
        lessons.append(task.demonstrations(episodes, params.rows, learner))
        learner, remark = fit(*(np.concatenate(part) for part in zip(*lessons, strict=True)))
        task.submit(learner, remark)
