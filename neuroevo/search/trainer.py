"""One population in a run: its algorithm, its evaluator and its champion."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from neuroevo.algorithms.contract import Algorithm, Genealogy, snapshot
from neuroevo.algorithms.neat_python.conversion import checked_genes
from neuroevo.algorithms.neat_python.neat_config import neat_config
from neuroevo.config.experiment import PopulationSpec
from neuroevo.config.schema import MAX_GENERATIONS, Config
from neuroevo.errors import USER_FAULTS, NeuroevoError
from neuroevo.networks.controller import Controller
from neuroevo.networks.genes import Genes
from neuroevo.numerics.arrays import Ints
from neuroevo.numerics.seeds import Split
from neuroevo.search import lineage
from neuroevo.search.hall_of_fame import Entry, HallOfFame
from neuroevo.search.parts.curriculum import advance_stages
from neuroevo.search.parts.normaliser import moments_of
from neuroevo.search.task import Evaluator, Results, finite_mean
from neuroevo.settings.plugins import describe
from neuroevo.stopwatch import Stopwatch

Result = TypeVar("Result")
VALIDATION_LAG = 0.1
"""The most of all training so far that may go by without a validation."""
VALIDATION_SHARE = 0.08
"""With `episodes: auto`, validations are large and rare, and take this share of the episodes."""


@dataclass(frozen=True, eq=False)
class Proposal:
    """A generation that has been asked for."""

    networks: Controller
    keys: Ints
    genealogy: Genealogy | None


class Population:
    results: Results
    """Those of the last generation's training, once there is one."""

    def __init__(self, spec: PopulationSpec, config: Config, evaluator: Evaluator, watch: Stopwatch) -> None:
        self.spec, self.name, self.evaluator, self.watch, self._config = spec, spec.name, evaluator, watch, config
        self.algorithm = spec.build(config.seed, watch)
        self.best = HallOfFame(evaluator, spec.algorithm.method, config.keep_best, spec.inputs, spec.outputs)
        self._has_mean = type(self.algorithm).favourite is not Algorithm.favourite
        # A population always holds some wrecks, which are easy to tell from the rest and say nothing about its best.
        evaluator.contenders = 1 if self._has_mean else 0.5
        self.generation, self.out_of_budget = -1, False
        self.lineage = lineage.no_lineage()
        self._asked: Proposal | None = None
        self._trained = self._unvalidated = 0
        self._validated: set[int] = set()

    def _guarded(self, method: Callable[..., Result], *arguments: Any) -> Result:
        try:
            return method(*arguments)
        except (NeuroevoError, MemoryError):
            raise
        except USER_FAULTS as error:
            place = f"{self.spec.algorithm.name}, {self.name}, generation {self.generation + 1}"
            raise NeuroevoError(f"{place}: the algorithm raised {describe(error)}") from error

    def start(self, sources: Sequence[Genes] = ()) -> None:
        if sources:
            self._guarded(self.algorithm.start_from, sources)
        for index, problem in enumerate(self.spec.problems):
            if normalisation := getattr(sources, "normalisations", {}).get(problem.label):
                self.evaluator.moments[index] = moments_of(normalisation)
        self._guarded(self.algorithm.start)

    @property
    def finished(self) -> bool:
        return self.out_of_budget or self.best.on_target

    def ask(self) -> Proposal:
        """The next generation's networks. They stay the same until `tell`."""
        if self._asked is None:
            with self.watch("breed"):
                networks = self._guarded(self._decoded, self._guarded(self.algorithm.ask))
            genealogy = self.algorithm.genealogy()
            keys = genealogy.keys if genealogy else self._trained + 1 + np.arange(len(networks))
            self._asked = Proposal(networks, keys, genealogy)
        return self._asked

    def _decoded(self, genomes: Any) -> Controller:
        encoding, setup = self.algorithm.encoding, self.algorithm.setup
        if isinstance(genomes, list) and genomes and hasattr(genomes[0], "connections"):
            config = neat_config(setup.neat, setup.inputs, setup.outputs, setup.population, setup.formulas)
            encoding, genomes = setup.direct, checked_genes(genomes, config)
        elif not isinstance(genomes, Genes) and not np.isfinite(np.asarray(genomes, float)).all():
            raise ValueError("`ask` must return an array of finite weights")
        networks = encoding.decode(genomes)
        networks = self.spec.substrate.decode(networks) if self.spec.substrate else networks
        return networks.in_precision(self._config.precision == "single")

    def affords(self, networks: int) -> bool:
        """Whether the budget covers so many more networks in training, and a validation after them."""
        return affords(self.evaluator, networks, self._config)

    def tell(self, results: Results) -> None:
        assert self._asked
        self.told, self.results, self._asked = self._asked, results, None
        with self.watch("breed"):
            if results.controllers is not self.told.networks and (edited := results.controllers.networks()):
                self.algorithm.revise(edited.genes)
            self._guarded(self.algorithm.tell, results.scores())
        self.generation += 1
        self._trained += len(self.told.keys)
        self._unvalidated += len(self.told.keys)
        self._record_births()

    def _record_births(self) -> None:
        if genealogy := self.told.genealogy and self.algorithm.genealogy():
            best, sizes = [entry.key for entry in self.best.entries], self.results.controllers.sizes()
            self.lineage = lineage.extended(self.lineage, self.generation, genealogy, self.results.overall, sizes, best)

    @property
    def _is_noisy(self) -> bool:
        return any(problem.is_auto for problem in self.spec.problems)

    @property
    def _candidates(self) -> int:
        """In a noisy game, a distribution's best sample is mostly lucky, so only its mean is validated."""
        return 1 if self._has_mean and self._is_noisy else self._config.candidates

    @property
    def _validation_cost(self) -> int:
        return self._candidates * self.evaluator.cost(Split.VALIDATION)

    @property
    def _may_end_early(self) -> bool:
        """Whether the run or a stage may end long before the budget, which sets the size of a validation."""
        has_stages = any(problem.stages for problem in self.spec.problems)
        return self._config.generations < MAX_GENERATIONS or bool(self._config.time_limit) or has_stages

    def validation_due(self) -> bool:
        """After each generation of the config's size. Smaller ones share a validation, unless it may end the run."""
        if not self.evaluator.repeatable or (self.results.on_target & self.results.valid).any():
            return True
        if self._is_noisy:
            training = self._unvalidated * self.evaluator.cost(Split.TRAIN)
            has_doubled = self._may_end_early and 2 * self._unvalidated >= self._trained
            return not self.best.entries or has_doubled or training * VALIDATION_SHARE >= self._validation_cost
        return self._unvalidated >= min(self.spec.size, VALIDATION_LAG * self._trained)

    def ranking(self) -> Ints:
        """The fittest first, but before them any that are on target."""
        results, age = self.results, np.arange(len(self.told.keys))
        order = np.lexsort(
            (age if self.algorithm.prefers_newest else -age, results.overall, results.on_target, results.valid)
        )
        return order[::-1]

    def validate(self) -> None:
        """Lets the last generation's best challenge the champion."""
        self._unvalidated, keys, count = 0, self.told.keys, self._candidates
        if not self.evaluator.repeatable:
            chosen = self.ranking()[: self._config.keep_best]
            self.best.offer(self.results, chosen.tolist(), keys[chosen].tolist(), self._origin())
            return
        leader, key = self._leader()
        defender = self.best.entries[:1]
        if stale := self.evaluator.meets_new_opponents(leader, self.generation):
            self.best.entries, self._validated = [], set()
            self._guarded(self.algorithm.task_changed)
        if not key:
            count -= 1
            self._challenge(leader, [0])
        # An elite that has had its turn would only repeat it.
        fresh = [index for index in self.ranking()[:count].tolist() if keys[index] not in self._validated]
        alive = keys[np.isin(keys, list(self._validated))]
        self._validated = {*alive.tolist(), *keys[fresh].tolist()}
        if fresh:
            self._challenge(self.results.controllers.take(fresh), keys[fresh].tolist())
        for entry in defender if stale else []:
            results = self.evaluator.evaluate(entry.saved.controller(self.name), [entry.key], Split.VALIDATION)
            self.best.offer(results, [0], [entry.key], int(entry.saved.origin.get("generation", 0)))

    def _leader(self) -> tuple[Controller, int]:
        """The algorithm's favourite, whose key is 0, or else the generation's best."""
        if (favourite := self._guarded(self.algorithm.favourite)) is not None:
            return self._guarded(self._decoded, favourite), 0
        best = int(self.ranking()[0])
        return self.results.controllers.take([best]), int(self.told.keys[best])

    def advance_stages(self, measure: bool) -> None:
        if advance_stages(self.evaluator, self.generation + 1, (lambda: self._leader()[0]) if measure else None):
            self._guarded(self.algorithm.task_changed)

    def _challenge(self, networks: Controller, keys: list[int]) -> None:
        results = self.evaluator.evaluate(networks, keys, Split.VALIDATION)
        self.best.offer(results, range(len(keys)), keys, self._origin())

    def _origin(self) -> int | None:
        return self.generation

    def history(self) -> list[dict[str, Any]]:
        results, validation, genealogy = self.results, self.best.champion.score, self.told.genealogy
        nodes, links = results.controllers.sizes()
        shared = {
            "generation": self.generation,
            "population": self.name,
            "overall_best": float(results.overall.max()),
            "overall_mean": float(finite_mean(results.overall)),
            "overall_validation": validation.overall,
            "species": len(np.unique(genealogy.species)) if genealogy else 1,
            "nodes": int(nodes.sum()) / len(nodes),
            "links": int(links.sum()) / len(links),
            "invalid": int(np.sum(~results.valid)),
        }
        return [
            shared
            | {
                "scenario": problem.label,
                "best": float(results.fitness[index].max()),
                "mean": float(finite_mean(results.fitness[index])),
                "std": float(finite_mean(results.fitness[index], statistic=np.std)),
                "validation": validation.fitness[index],
                "headline": validation.headline[index],
                "episodes": self.evaluator.episodes[index],
                "steps": self.evaluator.steps[index],
            }
            for index, problem in enumerate(self.spec.problems)
        ]

    def statistics(self) -> list[dict[str, Any]]:
        figures = self._guarded(lambda: {name: float(value) for name, value in self.algorithm.statistics().items()})
        row, figures = {"generation": self.generation, "population": self.name}, figures | self.evaluator.statistics()
        return [row | {"name": name, "value": value} for name, value in figures.items()]

    def species(self) -> list[dict[str, Any]]:
        if not self.told.genealogy:
            return []
        sizes = " ".join(map("{}:{}".format, *np.unique(self.told.genealogy.species, return_counts=True)))
        return [{"generation": self.generation, "population": self.name, "sizes": sizes}]

    def snapshot(self) -> dict[str, Any]:
        """All that the next generation depends on. Take it between `tell` and `ask`."""
        return self._guarded(snapshot, self.algorithm) | {
            "generation": self.generation,
            "evaluator": self.evaluator.state(),
            "best": list(self.best.entries),
            "validated": sorted(self._validated),
            "trained": self._trained,
            "unvalidated": self._unvalidated,
            "lineage": self.lineage,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.start()
        self._guarded(self.algorithm.restore, state["algorithm"])
        if state["random"]:
            self.algorithm.rng.bit_generator.state = state["random"]
        self.evaluator.restore(state["evaluator"])
        self.best.entries = list(map(Entry.restored, state["best"]))[: self._config.keep_best]
        self.generation, self.lineage, self._validated = state["generation"], state["lineage"], set(state["validated"])
        self._trained, self._unvalidated = state["trained"], state["unvalidated"]


def affords(evaluator: Evaluator, networks: int, config: Config) -> bool:
    needed = networks * evaluator.cost(Split.TRAIN) + config.candidates * evaluator.cost(Split.VALIDATION)
    # A stage's mark and a champion in self-play each take a further validation.
    needed += sum(one.episodes(Split.VALIDATION) * (bool(one.stages) + one.is_self_play) for one in evaluator.problems)
    return config.budget is None or sum(evaluator.episodes) + needed <= config.budget
