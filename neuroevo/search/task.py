"""From controllers to scores. Every algorithm and comparator is scored, and has its episodes counted, here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from neuroevo.networks.controller import Controller
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.seeds import Split
from neuroevo.search.objective import Objective
from neuroevo.search.rollout import Names
from neuroevo.search.scenario_task import ScenarioTask
from neuroevo.search.scores import TaskScores, scores_of
from neuroevo.search.spending import Spending
from neuroevo.settings.budget import Budget
from neuroevo.storage.saved_controller import Binding


class Task:
    """The scenarios that one population plays: one for a specialist, and all of them for a generalist."""

    def __init__(
        self,
        objective: Objective,
        scenarios: Sequence[ScenarioTask],
        budget: Budget | None,
        wanted_generations: int = 0,
    ) -> None:
        """`wanted_generations` is how many the algorithm would like the budget to pay for, if it has a wish."""
        self.objective = objective
        self.scenarios = scenarios
        self._wanted_generations = wanted_generations
        self.spending = Spending(budget, [scenario.tally for scenario in scenarios])

    @property
    def is_repeatable(self) -> bool:
        return all(scenario.problem.is_repeatable for scenario in self.scenarios)

    @property
    def episodes(self) -> int:
        """How many have been played so far, validation included."""
        return self.spending.total.episodes

    def score(
        self, controllers: Controller, names: Names, split: Split = Split.TRAIN, generation: int = 0
    ) -> TaskScores:
        played = []
        as_played = []
        affordable = self._affordable(len(controllers))
        with self.spending.playing(split):
            for scenario in self.scenarios:
                rollout = scenario.rollout(scenario.episodes(split, generation), controllers, names)
                played.append(scenario.play(replace(rollout, affordable=affordable)))
                as_played.append(rollout.controllers)
        return scores_of(self.objective, controllers, played, _wirings_of(as_played))

    def _affordable(self, controllers: int) -> float | None:
        """The episodes of one controller in one scenario, as `Rollout.affordable` has them."""
        in_all = self.spending.affordable
        if in_all is None or not (self._wanted_generations and controllers):
            return None
        return in_all / (self._wanted_generations * controllers * len(self.scenarios))

    def wirings(self) -> list[Wiring]:
        """How a network would meet each scenario now."""
        return [scenario.rewired(scenario.wiring) for scenario in self.scenarios]

    def cost(self, split: Split) -> float:
        """What scoring one controller is expected to take, in the budget's unit."""
        if split is not Split.TRAIN and not self.is_repeatable:
            return 0
        return self.spending.expected(split, sum(scenario.episodes(split).count for scenario in self.scenarios))

    def affords(self, trained: int, validated: int) -> bool:
        """Whether the budget covers so many more controllers in training, and then so many in a validation."""
        if self.spending.budget is None:
            return True
        needed = trained * self.cost(Split.TRAIN) + validated * self.cost(Split.VALIDATION)
        for scenario in self.scenarios:
            for part in scenario.parts:
                if part.further_validations:
                    episodes = part.further_validations * scenario.episodes(Split.VALIDATION).count
                    needed += self.spending.expected(Split.VALIDATION, episodes)
        return self.spending.covers(needed)

    def start_from(self, sources: Mapping[str, Binding]) -> None:
        """Lets the parts take over from a warm start's source, which is given by the scenarios' labels."""
        for scenario in self.scenarios:
            if scenario.problem.label in sources:
                for part in scenario.parts:
                    part.start_from(sources[scenario.problem.label])

    def before_validation(self, leader: Controller, generation: int) -> bool:
        """Shows the parts the best candidate. Returns whether earlier scores on validation are now incomparable."""
        answers = [scenario.before_validation(leader, generation) for scenario in self.scenarios]
        return any(answers)

    def after_generation(self, generations: int, leader: Controller | None) -> bool:
        """Returns whether training has changed. If the generation was validated, `leader` is its best candidate."""
        answers = [scenario.after_generation(generations, leader) for scenario in self.scenarios]
        return any(answers)

    def statistics(self) -> dict[str, float]:
        figures = {}
        for scenario in self.scenarios:
            for part in scenario.parts:
                for name, value in part.statistics().items():
                    figures[self.objective.qualified(scenario.problem, name)] = value
        return figures

    def state(self) -> dict[str, Any]:
        return {scenario.problem.label: scenario.state() for scenario in self.scenarios}

    def restore(self, state: dict[str, Any]) -> None:
        for scenario in self.scenarios:
            scenario.restore(state[scenario.problem.label])


def _wirings_of(controllers: Sequence[Controller]) -> list[Wiring]:
    return [one.wiring for one in controllers if hasattr(one, "wiring")]
