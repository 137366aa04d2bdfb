"""When a validation is due."""

from dataclasses import dataclass
from typing import Protocol

from neuroevo.numerics.seeds import Split
from neuroevo.search.task import Task

MOST_LAG = 0.1
"""The share of all training so far that may go by without a validation."""
VALIDATION_SHARE = 0.08
"""What validations may cost under `ByCost`, beside the training between them."""


class Schedule(Protocol):
    def is_due(self, task: Task, waiting: int, trained: int) -> bool:
        """`waiting` genomes have been trained since the last validation, and `trained` in all."""


@dataclass(frozen=True)
class ByGenomes:
    """Validates once `interval` genomes have been trained. So small generations share a validation."""

    interval: int
    most_lag: float = MOST_LAG
    """Early in a run it validates sooner: when this share of all training is waiting."""

    def is_due(self, task: Task, waiting: int, trained: int) -> bool:
        return waiting > 0 and waiting >= min(self.interval, self.most_lag * trained)


@dataclass(frozen=True)
class ByCost:
    """Validates so seldom that this takes a small share of what is spent, in the budget's unit."""

    candidates: int
    may_end_early: bool
    """Whether the run or a stage may end long before the budget, by which the validation was sized. Then it also
    validates each time that the training has doubled."""

    def is_due(self, task: Task, waiting: int, trained: int) -> bool:
        is_first = waiting == trained
        has_doubled = 2 * waiting >= trained
        if is_first or (self.may_end_early and has_doubled):
            return True
        training = waiting * task.cost(Split.TRAIN)
        return training * VALIDATION_SHARE >= self.candidates * task.cost(Split.VALIDATION)
