"""The common scale: 0 for the idle controller and 1 for the best scripted one, on validation episodes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import TypeAdapter, ValidationError

from neuroevo.engine.engine import Engine
from neuroevo.engine.scripts import IDLE, Script
from neuroevo.numerics.seeds import Split
from neuroevo.search.parts.league import SELF
from neuroevo.search.problem import Problem
from neuroevo.search.rollout import finite_mean
from neuroevo.storage.run_folder import RunFolder


@dataclass(frozen=True)
class Baselines:
    """A scenario's identity, and each scripted controller's mean fitness and headline metric."""

    id: str
    headline: str
    higher_is_better: bool
    fitness: dict[str, float]
    scores: dict[str, float]

    @property
    def best_script(self) -> str | None:
        """The script other than `idle` whose headline metric is best."""
        best = max if self.higher_is_better else min
        return best((name for name in self.scores if name != IDLE), key=self.scores.__getitem__, default=None)

    @property
    def fitness_scale(self) -> tuple[float, float] | None:
        """The fitness of `idle` and that of the fittest script, if that is higher."""
        if IDLE not in self.fitness:
            return None
        idle = self.fitness[IDLE]
        best = max(self.fitness.values())
        return (idle, best) if best > idle else None

    @property
    def headline_scale(self) -> tuple[float, float] | None:
        """The headline of `idle` and that of the best script, if that is better."""
        if self.best_script is None or IDLE not in self.scores:
            return None
        idle = self.scores[IDLE]
        best = self.scores[self.best_script]
        is_better = best > idle if self.higher_is_better else best < idle
        return (idle, best) if is_better else None


def measure_baselines(problems: Sequence[Problem], engine: Engine) -> dict[str, Baselines]:
    return {problem.label: _measured(problem, engine) for problem in problems}


def _measured(problem: Problem, engine: Engine) -> Baselines:
    scenario = problem.scenario
    found = Baselines(scenario.id, scenario.headline, scenario.higher_is_better, {}, {})
    if problem.settings.opponent == SELF:
        # Validation is then against the league, and a script's score would be on another scale.
        return found
    for name in problem.scripts:
        played = problem.play(Script(name), f"scripted:{name}", Split.VALIDATION, engine)
        if np.isfinite(played.fitness).all():  # A script that the fitness function culls sets no level.
            found.fitness[name] = float(finite_mean(played.fitness))
            found.scores[name] = float(played.metrics[scenario.headline].mean())
    return found


def stored_baselines(folder: RunFolder) -> dict[str, Baselines]:
    try:
        stored = TypeAdapter(dict[str, Baselines]).validate_python(folder.summary().get("scenarios", {}))
    except ValidationError:
        raise folder.damaged_summary() from None
    for one in stored.values():
        is_finite = np.isfinite([*one.fitness.values(), *one.scores.values()]).all()
        if one.fitness.keys() != one.scores.keys() or not is_finite:
            raise folder.damaged_summary()
    return stored
