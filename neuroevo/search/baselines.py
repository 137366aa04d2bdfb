"""The common scale: 0 for the idle controller and 1 for the best scripted one, on validation episodes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import TypeAdapter, ValidationError

from neuroevo.engine.engine import Engine
from neuroevo.engine.scripts import IDLE, Script
from neuroevo.numerics.seeds import Split
from neuroevo.search.problem import Problem
from neuroevo.search.task import evaluator_of, finite_mean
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
        """By the headline metric."""
        best = max if self.higher_is_better else min
        return best((name for name in self.scores if name != IDLE), key=self.scores.__getitem__, default=None)

    @property
    def fitness_scale(self) -> tuple[float, float] | None:
        idle, best = self.fitness.get(IDLE), max(self.fitness.values(), default=0)
        return (idle, best) if idle is not None and best > idle else None

    @property
    def headline_scale(self) -> tuple[float, float] | None:
        if self.best_script is None or IDLE not in self.scores:
            return None
        low, high = self.scores[IDLE], self.scores[self.best_script]
        return (low, high) if (high > low if self.higher_is_better else high < low) else None


def measure_baselines(problems: Sequence[Problem], engine: Engine) -> dict[str, Baselines]:
    baselines = {}
    for problem in problems:
        scenario, evaluator = problem.scenario, evaluator_of([problem], engine)
        found = baselines[problem.label] = Baselines(scenario.id, scenario.headline, scenario.higher_is_better, {}, {})
        for name in [] if problem.is_self_play else problem.scripts:  # Their scores would be on another scale.
            played = evaluator.play(problem, Script(name), [f"scripted:{name}"], Split.VALIDATION)
            if np.isfinite(played.fitness).all():  # A script that the fitness function culls sets no level.
                found.fitness[name] = float(finite_mean(played.fitness))
                found.scores[name] = float(played.metrics[scenario.headline].mean())
    return baselines


def stored_baselines(folder: RunFolder) -> dict[str, Baselines]:
    try:
        stored = TypeAdapter(dict[str, Baselines]).validate_python(folder.summary().get("scenarios", {}))
    except ValidationError:
        raise folder.damaged_summary() from None
    for one in stored.values():
        if (
            one.fitness.keys() != one.scores.keys()
            or not np.isfinite([*one.fitness.values(), *one.scores.values()]).all()
        ):
            raise folder.damaged_summary()
    return stored
