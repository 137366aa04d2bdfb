"""`opponent: self`: a match that is learnt by self-play.

A score against changing opponents says little, so a league of earlier genomes is kept, spread over the whole run.
Training is against the generation itself and the league. At each validation the best candidate joins the league,
and the champion must then beat the candidates again, on the same matches against all of it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from neuroevo.networks.genes import Genes
from neuroevo.numerics.arrays import LANES
from neuroevo.numerics.seeds import derive_seed
from neuroevo.search.parts.part import Part, PartSetup
from neuroevo.search.rollout import Played, Rollout

if TYPE_CHECKING:
    from neuroevo.networks.controller import Controller

SELF = "self"
LEAGUE_SIZE = 24
LEAST_OPPONENTS = 2
MOST_OPPONENTS = 8
SHARE_FROM_GENERATION = 0.5
"""Of the opponents in training. The others come from the league."""


class Member(NamedTuple):
    generation: int
    genes: Genes
    wiring: dict[str, Any]
    """As `Wiring.data` gives it, so that the member goes on seeing the game as it did."""
    scores: dict[str, float]
    """Its mean headline when it joined, against itself and each earlier member, by their generations."""


class League(Part):
    """A controller that is no network has no league, and meets the scenario's scripted opponent, as a test does."""

    name = "league"
    further_validations = 1

    def __init__(self, setup: PartSetup) -> None:
        super().__init__(setup)
        self._members: list[Member] = []

    @classmethod
    def is_wanted(cls, settings: Any) -> bool:
        return bool(settings.opponent == SELF)

    def adjust(self, rollout: Rollout) -> Rollout:
        if not hasattr(rollout.controllers, "wiring"):
            return rollout
        if rollout.episodes.is_training:
            return replace(rollout, opponents=self._training_opponents(rollout))
        newest = self._members[-rollout.episodes.count :]
        return replace(rollout, opponents=_as_controllers(newest, rollout.controllers))

    def _training_opponents(self, rollout: Rollout) -> list[Controller]:
        episodes = rollout.episodes
        generation = rollout.controllers
        rng = np.random.default_rng(derive_seed("opponents", episodes.seed, episodes.generation))
        # Each opponent fills a block of lanes, where there are enough episodes for that.
        count = min(max(episodes.count // LANES, LEAST_OPPONENTS), episodes.count, MOST_OPPONENTS)
        opponents = []
        for _ in range(count):
            if self._members and rng.random() >= SHARE_FROM_GENERATION:
                member = self._members[rng.integers(len(self._members))]
                opponents += _as_controllers([member], generation)
            else:
                opponents.append(generation.take([int(rng.integers(len(generation)))]))
        return opponents

    def before_validation(self, leader: Controller, generation: int) -> bool:
        network = leader.networks()
        if network is None:
            return False
        self._members.append(Member(generation, network.genes, network.wiring.data(), {}))
        if len(self._members) > LEAGUE_SIZE:
            del self._members[self._most_crowded(generation)]
        return True

    def _most_crowded(self, now: int) -> int:
        """The member whose leaving opens the smallest gap. Old gaps count for less, so the recent past stays dense."""
        times = np.array([member.generation for member in self._members])
        gaps = times[2:] - times[:-2]
        ages = now - times[1:-1] + max(now, 1) / 4
        return 1 + int(np.argmin(gaps / ages))

    def learn(self, rollout: Rollout, played: Played) -> Played:
        """The newest member is the first controller to be validated after it joins. Its scores are kept for plots."""
        if rollout.episodes.is_training or not rollout.opponents or self._members[-1].scores:
            return played
        headlines = played.metrics[rollout.episodes.scenario.headline][0]
        met = self._members[-len(rollout.opponents) :]
        scores = {}
        for member, share in zip(met, rollout.shares(), strict=True):
            scores[str(member.generation)] = float(headlines[share].mean())
        self._members[-1] = self._members[-1]._replace(scores=scores)
        return played

    def state(self) -> dict[str, Any]:
        return {"members": list(self._members)}

    def restore(self, state: dict[str, Any]) -> None:
        self._members = members_in(state)


def members_in(state: dict[str, Any]) -> list[Member]:
    """The members in a league's state, as a checkpoint holds it."""
    return [Member(generation, Genes(*genes), wiring, scores) for generation, genes, wiring, scores in state["members"]]


def _as_controllers(members: Sequence[Member], alike: Controller) -> list[Controller]:
    """The members as networks of the same kind and precision as `alike`."""
    model = alike.take([0]).networks()
    assert model
    return [replace(model, genes=member.genes, wiring=replace(model.wiring, **member.wiring)) for member in members]
