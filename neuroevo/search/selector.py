"""When to validate, whom, and who is champion. No other code picks one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Ints
from neuroevo.numerics.seeds import Split
from neuroevo.search.describing import Description
from neuroevo.search.hall_of_fame import NO_KEY, Entry, HallOfFame
from neuroevo.search.schedule import Schedule
from neuroevo.search.scores import Score, TaskScores
from neuroevo.search.task import Task


class Candidates(NamedTuple):
    """Controllers that are validated together, the most promising first."""

    controllers: Controller
    keys: Sequence[int]


@dataclass(frozen=True)
class Rules:
    schedule: Schedule
    candidates: int
    """How many controllers of a generation are validated, the algorithm's favourite among them."""
    prefers_newest: bool = False
    """Whether, of genomes with equal fitness, the last in the generation is validated instead of the first."""
    patience: int | None = None
    """How many generations may pass without a better champion."""


class Selector:
    """Training selects, and validation picks the champion. Where there is no validation, the fittest is champion."""

    def __init__(self, task: Task, best: HallOfFame, rules: Rules) -> None:
        self.best = best
        self.trained = 0
        """How many genomes have been trained."""
        self.leader: Controller | None = None
        """The first candidate of the last generation, if that was validated."""
        self.is_new_task = False
        """Whether that validation made earlier scores incomparable."""
        self._task = task
        self._rules = rules
        self._waiting = 0
        """How many genomes have been trained since the last validation."""
        self._improved_at = 0
        """The generation from which patience is counted."""
        self._validated: set[int] = set()
        """The keys of genomes that have been validated. An elite would only repeat its score."""
        self._finalists: list[tuple[int, Description]] = []
        """If the last generation was not validated, its candidates with their keys."""

    def count(self, genomes: int) -> None:
        """Notes that so many genomes have been trained."""
        self.trained += genomes
        self._waiting += genomes

    def is_due(self) -> bool:
        return self._rules.schedule.is_due(self._task, self._waiting, self.trained)

    @property
    def has_finalists(self) -> bool:
        """Whether `finish` has anything to validate."""
        return bool(self._finalists)

    def is_out_of_patience(self, generation: int) -> bool:
        patience = self._rules.patience
        return patience is not None and generation - self._improved_at >= patience

    def renew_patience(self, generation: int) -> None:
        self._improved_at = generation

    def consider(self, scores: TaskScores, keys: Ints, favourite: Controller | None, generation: int) -> None:
        """Takes a generation's training scores, and validates its best if that is due."""
        self.count(len(keys))
        self.leader = None
        self.is_new_task = False
        ranking = self._ranking(scores)
        if not self._task.is_repeatable:
            score_to_beat = self.best.champion.score if self.best.entries else None
            chosen = ranking[: self.best.size]
            self.best.offer(scores, chosen.tolist(), keys[chosen].tolist(), generation)
            self._note_progress(score_to_beat, generation)
            return

        candidates = self._candidates(scores.controllers, keys, ranking, favourite)
        may_reach_target = (scores.on_target & scores.valid).any()
        is_last_chance = self.is_out_of_patience(generation)
        if may_reach_target or is_last_chance or self.is_due():
            # Forget the genomes that have left the population, so that the set stays small.
            self._validated = set(keys[np.isin(keys, list(self._validated))].tolist())
            self.validate(candidates, generation)
        else:
            self._finalists = self._described(candidates)

    def _ranking(self, scores: TaskScores) -> Ints:
        """The best first: the valid before the others, then those on target, then by fitness."""
        position = np.arange(len(scores.overall))
        tie_break = position if self._rules.prefers_newest else -position
        return np.lexsort((tie_break, scores.overall, scores.on_target, scores.valid))[::-1]

    def _candidates(
        self, generation: Controller, keys: Ints, ranking: Ints, favourite: Controller | None
    ) -> list[Candidates]:
        found = []
        places = self._rules.candidates
        if favourite is not None:
            found.append(Candidates(favourite, [NO_KEY]))
            places -= 1
        if places:
            chosen = ranking[:places]
            found.append(Candidates(generation.take(chosen.tolist()), keys[chosen].tolist()))
        return found

    def validate(self, candidates: Sequence[Candidates], generation: int, remark: str = "") -> None:
        """Lets the candidates challenge the champion."""
        self._waiting = 0
        self._finalists = []
        self.leader = candidates[0].controllers.take([0])
        former = self.best.champion if self.best.entries else None
        self.is_new_task = self._task.before_validation(self.leader, generation)
        if self.is_new_task:
            self.best.entries = []
            self._validated = set()
        for controllers, keys in candidates:
            self._challenge(controllers, keys, generation, remark)
        score_to_beat = former.score if former else None
        if former and self.is_new_task:
            score_to_beat = self._validate_again(former)
        self._note_progress(score_to_beat, generation)

    def _note_progress(self, score_to_beat: Score | None, generation: int) -> None:
        if score_to_beat is None or self.best.merit(self.best.champion.score) > self.best.merit(score_to_beat):
            self.renew_patience(generation)

    def _challenge(self, controllers: Controller, keys: Sequence[int], generation: int, remark: str) -> None:
        fresh = [index for index, key in enumerate(keys) if key not in self._validated]
        if not fresh:
            return
        if len(fresh) < len(keys):
            controllers = controllers.take(fresh)
            keys = [keys[index] for index in fresh]
        self._validated.update(key for key in keys if key != NO_KEY)
        names = [key or f"a controller of {self.best.describer.method}" for key in keys]
        scores = self._task.score(controllers, names, Split.VALIDATION)
        self.best.offer(scores, range(len(keys)), keys, generation, remark)

    def _validate_again(self, champion: Entry) -> Score:
        """Lets the former champion defend its title on the task as it is now, and returns its new score."""
        scores = self._task.score(self._controller_of(champion.description), [champion.key], Split.VALIDATION)
        self.best.offer(scores, [0], [champion.key], int(champion.saved.origin["generation"]), champion.remark)
        return scores.of(0)

    def finish(self, generation: int) -> None:
        """Validates the last generation's candidates, if they have not been.

        They are always taken from their saved form, so that the result is the same after a resume.
        """
        if self._finalists:
            candidates = [Candidates(self._controller_of(one), [key]) for key, one in self._finalists]
            self.validate(candidates, generation)

    def _described(self, candidates: Sequence[Candidates]) -> list[tuple[int, Description]]:
        wirings = self._task.wirings()
        described = []
        for controllers, keys in candidates:
            for index, key in enumerate(keys):
                described.append((key, self.best.describer.describe(controllers.take([index]), wirings, {})))
        return described

    def _controller_of(self, description: Description) -> Controller:
        return description.saved.controller(self._task.scenarios[0].problem.label)

    def state(self) -> dict[str, Any]:
        return {
            "best": list(self.best.entries),
            "validated": sorted(self._validated),
            "trained": self.trained,
            "unvalidated": self._waiting,
            "finalists": self._finalists,
            "improved_at": self._improved_at,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.best.entries = [Entry.restored(entry) for entry in state["best"][: self.best.size]]
        self._validated = set(state["validated"])
        self.trained = state["trained"]
        self._waiting = state["unvalidated"]
        self._improved_at = state["improved_at"]
        self._finalists = [(key, Description.restored(stored)) for key, stored in state["finalists"]]
