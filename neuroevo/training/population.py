"""One population in a run: its evolution, its champion and its rows of history."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from neuroevo.algorithms.neat_python.evolution import Evolution
from neuroevo.engine.engine import Outcome
from neuroevo.engine.episodes import Request
from neuroevo.networks.genes import Genes
from neuroevo.networks.network import Networks
from neuroevo.numerics.seeds import Split, derive_seed
from neuroevo.stopwatch import Stopwatch
from neuroevo.storage.saved_controller import SavedController, SavedNetwork
from neuroevo.training.experiment import PopulationSpec
from neuroevo.training.judge import Judge, Standing


@dataclass(frozen=True)
class Champion:
    saved: SavedController
    validation: Standing
    data: dict[str, Any]
    """Both, as a checkpoint holds them."""

    @classmethod
    def of(cls, saved: SavedController, validation: Standing) -> "Champion":
        return cls(saved, validation, {"controller": saved.data(), "validation": asdict(validation)})


class Population:
    champion: Champion
    """Exists once a generation has been validated."""

    def __init__(self, spec: PopulationSpec, judge: Judge, seed: int, watch: Stopwatch) -> None:
        self.spec, self.name, self._judge = spec, spec.name, judge
        shape = len(spec.inputs), len(spec.outputs)
        self.evolution = Evolution(spec.neat, spec.size, *shape, derive_seed("evolution", spec.name, seed), watch)
        self._validated: set[int] = set()
        self._challengers: list[int] = []
        self._episodes, self._steps = [0] * len(spec.problems), [0] * len(spec.problems)

    @property
    def on_target(self) -> bool:
        return self.evolution.generation >= 0 and self._judge.reached(self.champion.validation)

    def _requests(self, genes: Genes, keys: list[int], split: Split) -> list[Request]:
        spec = self.spec
        return [
            problem.request(Networks(genes, wiring, not spec.neat.feed_forward), keys, split, self.evolution.generation)
            for problem, wiring in zip(spec.problems, spec.wirings, strict=True)
        ]

    def _count(self, outcomes: Sequence[Outcome]) -> None:
        for index, outcome in enumerate(outcomes):
            self._episodes[index] += outcome.overflowed.size
            self._steps[index] += outcome.steps

    def ask(self) -> list[Request]:
        return self._requests(self.evolution.ask(), self.evolution.keys, Split.TRAIN)

    def tell(self, requests: Sequence[Request], outcomes: Sequence[Outcome]) -> None:
        self._count(outcomes)
        self.scores = self._judge.score(requests, outcomes)
        self.evolution.tell(self.scores.overall)

    def challenge(self) -> list[Request]:
        """Validation for this generation's best. An elite that has had its turn would only repeat it."""
        keys = self.evolution.keys
        self._challengers = [
            index for index in self._judge.candidates(self.scores) if keys[index] not in self._validated
        ]
        chosen = [keys[index] for index in self._challengers]
        self._validated = self._validated.intersection(keys).union(chosen)
        return self._requests(self.evolution.genes.take(self._challengers), chosen, Split.VALIDATION) if chosen else []

    def crown(self, requests: Sequence[Request], outcomes: Sequence[Outcome]) -> bool:
        """Returns whether there is a new champion."""
        if not requests:
            return False
        self._count(outcomes)
        scores, merit = self._judge.score(requests, outcomes), self._judge.merit
        best = max(range(len(self._challengers)), key=lambda index: merit(scores.standing(index)))
        standing = scores.standing(best)
        if self.evolution.generation and merit(standing) <= merit(self.champion.validation):
            return False
        self.champion = Champion.of(self._saved(self._challengers[best], standing), standing)
        return True

    def _saved(self, index: int, standing: Standing) -> SavedController:
        spec, evolution = self.spec, self.evolution
        network = SavedNetwork.of(evolution.genes.take([index]), not spec.neat.feed_forward, spec.inputs, spec.outputs)
        bindings = {
            problem.label: problem.binding(**asdict(wiring), mapping=network.mapping(wiring.outputs))
            for problem, wiring in zip(spec.problems, spec.wirings, strict=True)
        }
        origin = {
            "generation": evolution.generation,
            "genome": evolution.keys[index],
            "validation": standing.overall,
        }
        return SavedController(method="neat", origin=origin, scenarios=bindings, network=network)

    def history(self) -> list[dict[str, Any]]:
        scores, genes, validation = self.scores, self.evolution.genes, self.champion.validation
        shared = {
            "population": self.name,
            "overall_best": float(scores.overall.max()),
            "overall_mean": float(scores.overall.mean()),
            "overall_validation": validation.overall,
            "species": len(self.evolution.species.species),
            "nodes": len(genes.nodes) / genes.size,
            "links": int(genes.links["enabled"].sum()) / genes.size,
            "invalid": int(np.sum(~scores.valid)),
        }
        return [
            shared
            | {
                "scenario": problem.label,
                "best": float(scores.fitness[index].max()),
                "mean": float(scores.fitness[index].mean()),
                "std": float(scores.fitness[index].std()),
                "validation": validation.fitness[index],
                "headline": validation.headline[index],
                "episodes": self._episodes[index],
                "steps": self._steps[index],
            }
            for index, problem in enumerate(self.spec.problems)
        ]

    def snapshot(self) -> dict[str, Any]:
        return {
            "evolution": self.evolution.snapshot(),
            "champion": self.champion.data,
            "validated": sorted(self._validated),
            "episodes": list(self._episodes),
            "steps": list(self._steps),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.evolution.restore(snapshot["evolution"])
        champion = snapshot["champion"]
        self.champion = Champion.of(
            SavedController.model_validate(champion["controller"]), Standing(**champion["validation"])
        )
        self._validated = set(snapshot["validated"])
        self._episodes, self._steps = list(snapshot["episodes"]), list(snapshot["steps"])
