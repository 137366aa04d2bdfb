"""The one loop. Runs, `Search`, `Population`, tuning and a comparison's rivals all drive a `Trainer`."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from neuroevo.algorithms.contract import Algorithm, Genealogy
from neuroevo.algorithms.snapshots import Snapshots
from neuroevo.errors import USER_FAULTS, InputError, NeuroevoError
from neuroevo.networks.controller import Controller
from neuroevo.networks.genes import Genes
from neuroevo.numerics.arrays import Ints
from neuroevo.search import lineage
from neuroevo.search.decoding import Decoder
from neuroevo.search.scores import TaskScores
from neuroevo.search.selector import Selector
from neuroevo.search.task import Task
from neuroevo.settings.plugins import describe
from neuroevo.storage.saved_controller import Binding

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Proposal:
    """A generation that has been asked for."""

    networks: Controller
    keys: Ints
    genealogy: Genealogy | None


@dataclass(frozen=True, eq=False)
class WarmStart:
    """What a population starts from."""

    genomes: Sequence[Genes] = ()
    """Each source's genomes, best first."""
    bindings: Mapping[str, Binding] = field(default_factory=dict)
    """How the first source met each scenario, by the scenario's label."""


class Trainer:
    """Evolves one population. A generation is `trainer.tell(task.score(trainer.ask()))`, which `train` does."""

    told: Proposal
    scores: TaskScores
    """The last generation and its training scores, once this object has been told one."""

    def __init__(
        self, algorithm: Algorithm, decoder: Decoder, task: Task, selector: Selector, method: str, candidates: int
    ) -> None:
        """`method` names the algorithm in messages. The budget always leaves room to validate so many `candidates`."""
        self.algorithm = algorithm
        self.task = task
        self.selector = selector
        self.name = algorithm.setup.name
        self.generations = 0
        """How many have been told."""
        self.lineage = lineage.no_lineage()
        self._decoder = decoder
        self._method = method
        self._candidates = candidates
        self._watch = algorithm.setup.watch
        self._asked: Proposal | None = None
        self._is_out_of_budget = False

    def start(self, warm: WarmStart | None = None) -> None:
        with self._blaming_the_algorithm():
            if warm and warm.genomes:
                self.algorithm.start_from(warm.genomes)
            self.algorithm.start()
        self._snapshots = Snapshots(self.algorithm)
        if warm:
            self.task.start_from(warm.bindings)

    def train(self) -> bool:
        """Plays one generation. Returns False, having played nothing, if the budget does not cover it.

        The first is always played, since there is no champion without it.
        """
        asked = self.ask()
        if self.generations and not self.task.affords(len(asked.keys), self._candidates):
            self._is_out_of_budget = True
            return False
        with self._working_on("evaluate"):
            scores = self.task.score(asked.networks, asked.keys, generation=self.generations)
        self.tell(scores)
        if self.generations == 1:
            self._check_first_cost()
        return True

    def _check_first_cost(self) -> None:
        """What a generation takes in steps or seconds is known only once it has been played."""
        spending = self.task.spending
        budget = spending.budget
        if budget is None:
            return
        spent = spending.total.in_unit(budget.unit)
        if not spent:
            raise InputError(f"budget: the first generation of {self.name} took no {budget.unit}. Count episodes.")
        if spent > budget.amount:
            log.warning(
                "The budget of %s is too small for %s on %s: its first generation took %s, and is its only one.",
                budget,
                self._method,
                self.name,
                budget.words_for(spent),
            )

    def ask(self) -> Proposal:
        """The next generation. It stays the same until `tell`."""
        if self._asked is None:
            with self._working_on("breed"), self._blaming_the_algorithm():
                networks = self._decoder.decode(self.algorithm.ask())
                genealogy = self.algorithm.genealogy()
            keys = genealogy.keys if genealogy else self.selector.trained + 1 + np.arange(len(networks))
            self._asked = Proposal(networks, keys, genealogy)
        return self._asked

    def tell(self, scores: TaskScores) -> None:
        assert self._asked
        self.told = self._asked
        spending = self.task.spending
        self.scores = replace(scores, progress=spending.progress, affordable=spending.affordable)
        self._asked = None
        with self._working_on("breed"), self._blaming_the_algorithm():
            self._hand_over_edits()
            self.algorithm.tell(self.scores.for_algorithm())
        with spending.timer.running():
            self._record_births()
        with self._working_on("validate"):
            self.selector.consider(scores, self.told.keys, self._favourite(), self.generations)
            has_moved_on = self.task.after_generation(self.generations + 1, self.selector.leader)
            if has_moved_on:
                self.selector.renew_patience(self.generations)
            if has_moved_on or self.selector.is_new_task:
                with self._blaming_the_algorithm():
                    self.algorithm.task_changed()
        self.generations += 1

    def finish(self) -> None:
        """Validates what the search learnt last, however it ended. No generation can follow on this object."""
        with self._working_on("validate"):
            self.selector.finish(self.generations - 1)

    @property
    def stopped_by(self) -> str | None:
        """Why this population is to train no further, if it is."""
        if self._is_out_of_budget:
            return "budget"
        if self.selector.best.on_target:
            return "target"
        if self.selector.is_out_of_patience(self.generations - 1):
            return "patience"
        return None

    def _hand_over_edits(self) -> None:
        """A neat-python fitness function may have edited the genomes that it scored."""
        if self.scores.controllers is not self.told.networks:
            edited = self.scores.controllers.networks()
            assert edited
            self.algorithm.revise(edited.genes)

    def _favourite(self) -> Controller | None:
        if not self.task.is_repeatable:
            return None
        with self._blaming_the_algorithm():
            genome = self.algorithm.favourite()
            if genome is None:
                return None
            if isinstance(genome, np.ndarray):
                genome = np.atleast_2d(genome)
            return self._decoder.decode(genome)

    def _record_births(self) -> None:
        # Asked again, because `tell` may have changed which earlier genomes the algorithm keeps.
        genealogy = self.algorithm.genealogy()
        if genealogy:
            best = [entry.key for entry in self.selector.best.entries]
            sizes = self.scores.controllers.sizes()
            self.lineage = lineage.extended(self.lineage, self.generations, genealogy, self.scores.overall, sizes, best)

    def statistics(self) -> dict[str, float]:
        """The algorithm's own figures for the last generation, and those of the task's parts."""
        with self._blaming_the_algorithm():
            figures = {name: float(value) for name, value in self.algorithm.statistics().items()}
        return figures | self.task.statistics()

    def state(self) -> dict[str, Any]:
        """All that the next generation depends on. Take it between `tell` and `ask`."""
        with self._blaming_the_algorithm():
            algorithm = self._snapshots.take()
        own = {"generation": self.generations - 1, "task": self.task.state(), "lineage": self.lineage}
        return algorithm | self.selector.state() | own | {"spending": self.task.spending.state()}

    def restore(self, state: dict[str, Any]) -> None:
        """Takes the place of `start`, with a state that has been read from a checkpoint."""
        self.start()
        with self._blaming_the_algorithm():
            self._snapshots.restore(state)
        self.task.restore(state["task"])
        self.task.spending.restore(state.get("spending", {}))
        self.selector.restore(state)
        self.generations = state["generation"] + 1
        self.lineage = state["lineage"]

    @contextmanager
    def _working_on(self, phase: str) -> Iterator[None]:
        """Times a phase for the run, and as this population's own seconds."""
        with self._watch(phase), self.task.spending.timer.running():
            yield

    @contextmanager
    def _blaming_the_algorithm(self) -> Iterator[None]:
        """Turns what a user's algorithm raises into a message that says where."""
        try:
            yield
        except (NeuroevoError, MemoryError):
            raise
        except USER_FAULTS as error:
            place = f"{self._method}, {self.name}, generation {self.generations}"
            raise NeuroevoError(f"{place}: the algorithm raised {describe(error)}") from error
