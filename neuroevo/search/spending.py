"""What a population has spent of its budget, and what more episodes are expected to cost."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from neuroevo.numerics.seeds import Split
from neuroevo.search.parts.part import Tally
from neuroevo.settings.budget import Budget, Cost, Unit
from neuroevo.stopwatch import Timer


class Spending:
    """Counts episodes, steps and seconds. Estimates are in the budget's unit or, without a budget, in episodes."""

    def __init__(self, budget: Budget | None, tallies: Sequence[Tally]) -> None:
        self.budget = budget
        self.timer = Timer()
        """Whoever trains the population keeps it running meanwhile."""
        self._tallies = tallies
        self._unit: Unit = budget.unit if budget else "episodes"
        self._latest: dict[str, Cost] = {}
        """What the latest rollout of each split took, by the split's name."""

    @property
    def total(self) -> Cost:
        """All that has been spent so far, validation included."""
        episodes = sum(tally.episodes for tally in self._tallies)
        steps = sum(tally.steps for tally in self._tallies)
        return Cost(episodes, steps, self.timer.seconds)

    @property
    def progress(self) -> float | None:
        """The share of the budget that is spent, from 0 to 1, or None without a budget."""
        return min(self.budget.share(self.total), 1.0) if self.budget else None

    @property
    def affordable(self) -> float | None:
        """About how many episodes the whole budget pays for, or None without a budget or before that can be told."""
        cost_of_one = self.expected(Split.TRAIN, 1)
        if self.budget is None or not cost_of_one:
            return None
        total = self.total
        left = max(self.budget.amount - total.in_unit(self._unit), 0)
        return total.episodes + left / cost_of_one

    @contextmanager
    def playing(self, split: Split) -> Iterator[None]:
        """Times the block, and takes the episodes in it as the model for that split's next ones."""
        before = self.total
        with self.timer.running():
            yield
        self._latest[split.name] = self.total - before

    def latest(self, split: Split) -> Cost:
        """What the split's latest rollout took. Until there is one, all that has been spent stands in for it."""
        return self._latest.get(split.name) or self.total

    def expected(self, split: Split, episodes: int) -> float:
        """What so many more episodes will cost, if they are like the latest. Before any are played, it is a floor."""
        latest = self.latest(split)
        if self._unit == "episodes":
            return episodes
        if not latest.episodes:
            return 0
        return episodes * latest.in_unit(self._unit) / latest.episodes * self._growth_since(latest)

    def _growth_since(self, earlier: Cost) -> float:
        """How many times longer training episodes are now, and at least 1. Many games last as long as one survives."""
        training = self.latest(Split.TRAIN)
        if not (earlier.steps and training.episodes):
            return 1
        return max((training.steps / training.episodes) / (earlier.steps / earlier.episodes), 1)

    def covers(self, expected: float) -> bool:
        """Whether the budget has so much left."""
        return self.budget is None or self.total.in_unit(self._unit) + expected <= self.budget.amount

    def state(self) -> dict[str, Any]:
        """Seconds are kept only where they decide something, so that other states are the same in every repeat."""
        if self.budget and not self.budget.is_repeatable:
            latest = self._latest
            timing = {"seconds": self.timer.seconds}
        else:
            latest = {split: replace(cost, seconds=0.0) for split, cost in self._latest.items()}
            timing = {}
        return timing | {"latest": {split: asdict(cost) for split, cost in latest.items()}}

    def restore(self, state: dict[str, Any]) -> None:
        """The timer stays as it is if the state has no seconds."""
        if "seconds" in state:
            self.timer = Timer(state["seconds"])
        if "seconds" in state or self._unit != "seconds":
            self._latest = {split: Cost(**cost) for split, cost in state.get("latest", {}).items()}
