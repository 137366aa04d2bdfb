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
    scales: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """For a generalist: how its fitnesses make one, and those that count as 0 and 1 in each scenario."""

    @property
    def has_target(self) -> bool:
        return self.target is not None or any(problem.settings.target is not None for problem in self.problems)

    def combined(self, fitness: Floats) -> Floats:
        """From [scenario, controller]."""
        if not self.combine:
            return np.array(fitness[0])
        low, high = np.transpose([self.scales[problem.label] for problem in self.problems])
        scaled = (fitness - low[:, None]) / (high - low)[:, None]
        if self.combine == "worst":
            return np.array(scaled.min(axis=0))
        weights = [problem.settings.weight for problem in self.problems]
        return np.array(sum(weight * row for weight, row in zip(weights, scaled, strict=True)) / sum(weights))

    def on_target(
        self, overall: Floats | float, fitness: Sequence[float] | Floats, headline: Sequence[float] | Floats
    ) -> Bools:
        """For one controller's means, or for arrays of them. False where there is no target."""
        is_combined = bool(self.combine) and isinstance(self.target, float)
        met = [np.greater_equal(overall, self.target)] if is_combined else []  # type: ignore[arg-type]
        for index, problem in enumerate(self.problems):
            target = problem.settings.target
            if target is None and not is_combined:
                target = self.target
            if isinstance(target, dict):
                reaches = np.greater_equal if problem.scenario.higher_is_better else np.less_equal
                met.append(reaches(headline[index], target[problem.scenario.headline]))
            elif target is not None:
                met.append(np.greater_equal(fitness[index], target))
        return np.array(np.all(met, axis=0) if met else np.zeros(np.shape(overall), bool))
