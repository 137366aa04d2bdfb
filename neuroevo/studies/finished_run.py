"""A finished run, as the trial of a study's main algorithm."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.config.experiment import Experiment
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.schema import GENERALIST, deciding_settings
from neuroevo.errors import InputError
from neuroevo.networks.controller import Controller
from neuroevo.runs.recorder import training_seconds
from neuroevo.search.objective import Objective
from neuroevo.search.problem import Problem
from neuroevo.settings.budget import Budget, Cost
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import read_controller
from neuroevo.studies.terms import NEW_TERMS, has_new_terms, revisions_of
from neuroevo.studies.trial import Curve, budget_remarks, cost_fields, trial_name


def identity_of(experiment: Experiment) -> Any:
    """All that decides a run's results."""
    identity = [
        deciding_settings(experiment.data),
        experiment.provenance.digests,
        [problem.scenario.id for problem in experiment.problems],
    ]
    if any(map(has_new_terms, experiment.populations)):
        identity.append(NEW_TERMS)
    return identity + revisions_of(experiment.populations)


@dataclass(frozen=True)
class FinishedRun:
    """One scenario of a finished run."""

    experiment: Experiment
    folder: RunFolder
    problem: Problem

    @property
    def spec(self) -> PopulationSpec:
        return next(spec for spec in self.experiment.populations if self.problem in spec.problems)

    @property
    def champion(self) -> Path:
        return self.folder.champion(self.spec.name)

    def controller(self) -> Controller:
        return read_controller(self.champion).controller(self.problem.label)

    @cached_property
    def _curve(self) -> Curve:
        history = self.folder.history.read()
        rows = [row for row in history if row["scenario"] == self.problem.label]
        last_checkpoint = max(self.folder.checkpointed_generations(), default=0)
        if not rows or last_checkpoint > max(row["generation"] for row in history):
            raise InputError(f"{self.folder.history.path} has been cut short. Mend it with `neuroevo resume`.")
        seconds = np.zeros(int(max(row["generation"] for row in history)) + 1)
        for timing in self.folder.timing.read():
            seconds[min(int(timing["generation"]), len(seconds) - 1)] += training_seconds(timing)
        elapsed = seconds.cumsum().tolist()
        return [
            (Cost(int(row["episodes"]), int(row["steps"]), elapsed[int(row["generation"])]), row["headline"])
            for row in rows
        ]

    @property
    def spent(self) -> Cost:
        total, _ = self._curve[-1]
        return total

    @cached_property
    def cost(self) -> dict[str, Any]:
        """The fields of its `Trial` that say what it took."""
        remarks = []
        if len(self.experiment.problems) > 1:
            remarks.append("seconds are the whole run's")
        else:
            remarks += budget_remarks(self.experiment.config.budget, self._curve)
        return cost_fields(self.spent, self._curve) | {"remark": ", ".join(remarks), "on_target": self._on_target()}

    def rivals_budget(self) -> Budget:
        """What each rival gets: the run's budget or, without one, its episodes.

        A generalist's rivals get what it spent in their game, with its seconds shared equally between the games.
        """
        config = self.experiment.config
        if not config.budget:
            return Budget(episodes=self.spent.episodes)
        if config.mode != GENERALIST:
            return config.budget
        in_game = replace(self.spent, seconds=self.spent.seconds / len(self.experiment.problems))
        return Budget.model_validate({config.budget.unit: in_game.in_unit(config.budget.unit)})

    def _on_target(self) -> bool | None:
        config = self.experiment.config
        spec = self.spec
        objective = Objective(spec.problems, config.target, config.combine if spec.wirings else None)
        if not objective.has_target:
            return None
        rows = [row for row in self.folder.history.read() if row["population"] == spec.name]
        last = rows[-len(spec.problems) :]
        fitness = [row["validation"] for row in last]
        headline = [row["headline"] for row in last]
        return bool(objective.on_target(last[0]["overall_validation"], fitness, headline))

    def name(self, method: str, *identity: Any) -> str:
        settings = [identity_of(self.experiment), self.spent.episodes, *identity]
        return trial_name(self.problem.label, method, "seed", self.experiment.config.seed, settings=settings)
