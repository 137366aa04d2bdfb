"""Novelty search (Lehman and Stanley 2011): NEAT that selects for behaving differently."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, field_validator

from neuroevo.algorithms.contract import Archive, Scores, Setup
from neuroevo.algorithms.neat.algorithm import Neat
from neuroevo.algorithms.neat.keys import ALL_KEYS, STAGNATION_KEYS
from neuroevo.algorithms.neat.topologies import Genomes, TopologySearch, listed
from neuroevo.numerics.arrays import Floats
from neuroevo.settings.markers import IN_STATE
from neuroevo.settings.model import Probability, Settings

ARCHIVED_SHARE = 0.04
"""Of each generation. The most novel are taken."""


class Novelty(Neat):
    """A genome's novelty is its mean distance to its nearest neighbours, in the generation and in an archive."""

    class Params(TopologySearch.Params):
        # Steps adapt to what raises the fitness, which novelty is not. And no species ever counts as stagnant.
        neat_keys: ClassVar[Collection[str]] = ALL_KEYS - STAGNATION_KEYS - {"adapt_steps"}

        behaviour: Annotated[tuple[str, ...], IN_STATE] = Field(min_length=1, max_length=100)
        """The metrics that describe what a genome did. Each is scaled by its range so far."""
        neighbours: int = Field(15, ge=1, le=1000)
        """How many neighbours the distance is averaged over."""
        fitness_share: Probability = 0.0
        """How much fitness counts beside novelty, with each scaled to the generation's range."""
        archive_size: int = Field(1000, ge=1, le=100_000)
        """Beyond this, the archive drops the members that lie closest to others."""

        _listed = field_validator("behaviour", mode="before")(listed)

    def __init__(self, params: Settings, setup: Setup) -> None:
        super().__init__(params, setup)
        setup.check_metrics("behaviour", self.params.behaviour)

    def start(self) -> None:
        super().start()
        self.members = self.generation
        self.behaviours = np.zeros((0, len(self.params.behaviour)))

    def tell(self, scores: Scores) -> None:
        behaviours = self.setup.columns("behaviour", self.params.behaviour, scores)
        novelty = _sparseness(np.vstack([behaviours, self.behaviours]), len(behaviours), self.params.neighbours)
        novelty = np.where(scores.valid, novelty, 0)
        share = self.params.fitness_share
        super().tell(replace(scores, fitness=(1 - share) * _to_unit(novelty) + share * _to_unit(scores.fitness)))
        # Novelty fades as the archive grows, so a species' old record would soon count it as stagnant.
        self.task_changed()
        self._archive_the_most_novel(novelty, behaviours, scores.fitness)

    def _archive_the_most_novel(self, novelty: Floats, behaviours: Floats, fitness: Floats) -> None:
        chosen = np.argsort(-novelty, kind="stable")[: max(round(ARCHIVED_SHARE * len(novelty)), 1)]
        chosen = chosen[~np.isin(self.generation.keys[chosen], self.members.keys)]
        self.members = self.members.joined(self.generation._replace(fitness=fitness).take(chosen))
        self.behaviours = np.vstack([self.behaviours, behaviours[chosen]])
        if len(self.behaviours) > self.params.archive_size:
            loneliest_first = np.argsort(-_sparseness(self.behaviours, len(self.behaviours), 2), kind="stable")
            kept = np.sort(loneliest_first[: self.params.archive_size])
            self.members = self.members.take(kept)
            self.behaviours = self.behaviours[kept]

    def archive(self) -> Archive:
        members = self.members
        return Archive(
            "behaviours", members.genes, members.keys, members.fitness, self.params.behaviour, self.behaviours
        )

    def statistics(self) -> Mapping[str, float]:
        return {**super().statistics(), "archive": len(self.behaviours)}

    def state(self) -> dict[str, Any]:
        return super().state() | {"members": self.members.state(), "behaviours": self.behaviours}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.members = Genomes.restored(state["members"])
        self.behaviours = state["behaviours"]


def _to_unit(values: Floats) -> Floats:
    """Scales each column to 0..1."""
    halves = values / 2  # Their differences cannot overflow.
    span = np.ptp(halves, axis=0)
    return np.asarray((halves - halves.min(axis=0)) / np.where(span, span, 1))


def _sparseness(points: Floats, count: int, neighbours: int) -> Floats:
    """The mean distance from each of the first `count` points to its nearest neighbours."""
    from scipy.spatial import cKDTree

    scaled = _to_unit(points)
    # The nearest to each point is itself, at a distance of 0, so one more is asked for.
    distances, _ = cKDTree(scaled).query(scaled[:count], range(1, min(neighbours + 1, len(points)) + 1))
    return np.asarray(distances.sum(axis=1) / max(distances.shape[1] - 1, 1))
