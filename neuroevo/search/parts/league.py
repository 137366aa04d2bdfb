"""`opponent: self`.

A score against changing opponents says little, so a league of earlier genomes is kept, spread over the whole run.
Training is against the generation itself and the league. At each validation the best candidate joins the league,
and the champion must then beat the candidates again, on the same matches against all of it.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from neuroevo.networks.controller import Controller
from neuroevo.networks.genes import Genes
from neuroevo.networks.wiring import Normalisation
from neuroevo.numerics.arrays import LANES, Floats
from neuroevo.numerics.seeds import Split, derive_seed
from neuroevo.search.game_scorer import GameEvaluator
from neuroevo.search.problem import Problem
from neuroevo.search.task import Names, Played

LEAGUE_SIZE, MOST_OPPONENTS, SHARE_FROM_POPULATION = 24, 8, 0.5


class Member(NamedTuple):
    generation: int
    genes: Genes
    normalisation: Normalisation | None
    scores: dict[str, float]
    """Its mean headline when it joined, against itself and each earlier member, by their generations."""


class SelfPlayEvaluator(GameEvaluator):
    """A test, and a controller that is no network, meet the scenario's scripted opponent."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.league: list[Member] = []

    def play(
        self, problem: Problem, controllers: Controller, names: Names, split: Split, generation: int = 0
    ) -> Played:
        if split is Split.TEST or not hasattr(controllers, "wiring") or not (self.league or split is Split.TRAIN):
            return super().play(problem, controllers, names, split, generation)
        request = problem.request(controllers, names, split, generation)
        if split is Split.TRAIN:
            opponents = self._sparring_partners(controllers, len(request.seeds), problem.seed, generation)
        else:
            opponents = self._controllers(self.league[-len(request.seeds) :], controllers)
        shares = np.array_split(np.arange(len(request.seeds)), len(opponents))
        requests = [
            replace(
                request.part(range(len(controllers)), range(share[0], share[-1] + 1)),
                scenario=problem.game.against(one),
            )
            for one, share in zip(opponents, shares, strict=True)
        ]
        played = self.played(problem, requests, split)
        if split is Split.VALIDATION and not self.league[-1].scores:
            self._note_scores([played.metrics[problem.scenario.headline][0, share] for share in shares])
        return played

    def _sparring_partners(self, generation: Controller, episodes: int, *draw: int) -> list[Controller]:
        rng, count = (
            np.random.default_rng(derive_seed("opponents", *draw)),
            min(max(episodes // LANES, 2), episodes, MOST_OPPONENTS),
        )
        return [
            self._controllers([self.league[rng.integers(len(self.league))]], generation)[0]
            if self.league and rng.random() >= SHARE_FROM_POPULATION
            else generation.take([int(rng.integers(len(generation)))])
            for _ in range(count)
        ]

    def _controllers(self, members: list[Member], alike: Controller) -> list[Controller]:
        model = alike.take([0]).networks()
        assert model
        return [
            replace(model, genes=one.genes, wiring=replace(model.wiring, normalisation=one.normalisation))
            for one in members
        ]

    def _note_scores(self, headlines: list[Floats]) -> None:
        met = zip(self.league[-len(headlines) :], headlines, strict=True)
        self.league[-1] = self.league[-1]._replace(scores={str(one.generation): float(of.mean()) for one, of in met})

    def meets_new_opponents(self, candidate: Controller, generation: int) -> bool:
        networks = candidate.networks()
        assert networks
        self.league.append(Member(generation, networks.genes, self.normalisation(0), {}))
        if len(self.league) > LEAGUE_SIZE:
            # The one that leaves the smallest gap goes. Old gaps count for less, so the recent past stays dense.
            times = np.array([one.generation for one in self.league])
            del self.league[1 + int(np.argmin((times[2:] - times[:-2]) / (generation - times[1:-1] + generation / 4)))]
        return True

    def state(self) -> dict[str, Any]:
        return super().state() | {"league": list(self.league)}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.league = [Member(at, Genes(*genes), *rest) for at, genes, *rest in state["league"]]
