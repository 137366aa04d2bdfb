"""The common scale: 0 for the idle controller and 1 for the best scripted one, on validation episodes."""

from collections.abc import Sequence
from dataclasses import dataclass

from neuroevo.engine.controllers import IDLE, Script, script_names
from neuroevo.engine.engine import Engine
from neuroevo.numerics.seeds import Split
from neuroevo.storage.run_folder import RunFolder
from neuroevo.training.eval_genome import EvalGenome
from neuroevo.training.problem import Problem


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
        best = max(self.fitness.values(), default=None)
        return (self.fitness[IDLE], best) if best is not None and best > self.fitness[IDLE] else None

    @property
    def headline_scale(self) -> tuple[float, float] | None:
        if self.best_script is None:
            return None
        low, high = self.scores[IDLE], self.scores[self.best_script]
        return (low, high) if (high > low if self.higher_is_better else high < low) else None


def scripts_of(problem: Problem) -> list[str]:
    return [] if isinstance(problem.scenario, EvalGenome) else script_names(problem.scenario)


def measure_baselines(problems: Sequence[Problem], engine: Engine) -> dict[str, Baselines]:
    pairs = [(problem, name) for problem in problems for name in scripts_of(problem)]
    requests = [problem.request(Script(name), [f"scripted:{name}"], Split.VALIDATION) for problem, name in pairs]
    baselines = {
        problem.label: Baselines(
            problem.scenario.id, problem.scenario.headline, problem.scenario.higher_is_better, {}, {}
        )
        for problem in problems
    }
    for (problem, name), request, outcome in zip(pairs, requests, engine.evaluate(requests), strict=True):
        baselines[problem.label].fitness[name] = float(problem.fitness(request, outcome).mean())
        baselines[problem.label].scores[name] = float(outcome.metrics[problem.scenario.headline].mean())
    return baselines


def stored_baselines(folder: RunFolder) -> dict[str, Baselines]:
    return {label: Baselines(**baseline) for label, baseline in folder.summary().get("scenarios", {}).items()}
