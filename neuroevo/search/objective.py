"""What a population maximises, and when it has done enough."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from neuroevo.numerics.arrays import Bools, Floats
from neuroevo.search.problem import Problem


@dataclass(frozen=True, eq=False)
class Objective:
    problems: Sequence[Problem]
    target: float | dict[str, float] | None = None
    combine: str | None = None
    """For a generalist: how its fitnesses make one, `mean` or `worst`."""
    scales: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """For a generalist: the fitnesses that count as 0 and 1, by scenario."""

    @property
    def has_target(self) -> bool:
        return self.target is not None or any(problem.settings.target is not None for problem in self.problems)

    def qualified(self, problem: Problem, name: str) -> str:
        """The name of one scenario's metric or statistic. A generalist's starts with the scenario's label."""
        return f"{problem.label}.{name}" if self.combine else name

    def combined(self, fitness: Floats) -> Floats:
        """Each controller's one fitness, from [scenario, controller]."""
        if not self.combine:
            return np.array(fitness[0])
        low, high = np.transpose([self.scales[problem.label] for problem in self.problems])
        scaled = (fitness - low[:, None]) / (high - low)[:, None]
        if self.combine == "worst":
            return np.array(scaled.min(axis=0))
        weights = [problem.settings.weight for problem in self.problems]
        weighted = sum(weight * row for weight, row in zip(weights, scaled, strict=True))
        return np.array(weighted / sum(weights))

    def on_target(
        self, overall: Floats | float, fitness: Sequence[float] | Floats, headline: Sequence[float] | Floats
    ) -> Bools:
        """Whether every target is met, for one controller's means or for arrays of them. False without a target."""
        met = []
        shared_target = self.target
        if self.combine and isinstance(self.target, float):
            # A generalist's plain number is meant for its combined fitness, and not for each scenario's.
            met.append(np.greater_equal(overall, self.target))
            shared_target = None
        for index, problem in enumerate(self.problems):
            target = shared_target if problem.settings.target is None else problem.settings.target
            if isinstance(target, dict):
                reaches = np.greater_equal if problem.scenario.higher_is_better else np.less_equal
                met.append(reaches(headline[index], target[problem.scenario.headline]))
            elif target is not None:
                met.append(np.greater_equal(fitness[index], target))
        if not met:
            return np.zeros(np.shape(overall), bool)
        return np.array(np.all(met, axis=0))
