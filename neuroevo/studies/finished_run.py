"""A finished run, as the trial of a study's main algorithm."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from neuroevo.config.experiment import Experiment
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.schema import deciding_settings
from neuroevo.errors import InputError
from neuroevo.networks.controller import Controller
from neuroevo.search.objective import Objective
from neuroevo.search.problem import Problem
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import read_controller
from neuroevo.studies.terms import NEW_TERMS, has_new_terms
from neuroevo.studies.trial import trial_name


def identity_of(experiment: Experiment) -> Any:
    """All that decides a run's results."""
    identity = [
        deciding_settings(experiment.data),
        experiment.provenance.digests,
        [problem.scenario.id for problem in experiment.problems],
    ]
    if any(map(has_new_terms, experiment.populations)):
        identity.append(NEW_TERMS)
    return identity


@dataclass(frozen=True)
class FinishedRun:
    """One scenario of a finished run."""

    experiment: Experiment
    folder: RunFolder
    problem: Problem

    @property
    def _spec(self) -> PopulationSpec:
        return next(spec for spec in self.experiment.populations if self.problem in spec.problems)

    @property
    def champion(self) -> Path:
        return self.folder.champion(self._spec.name)

    def controller(self) -> Controller:
        return read_controller(self.champion).controller(self.problem.label)

    @cached_property
    def cost(self) -> dict[str, Any]:
        """The fields of its `Trial` that say what it took."""
        history = self.folder.history.read()
        rows = [row for row in history if row["scenario"] == self.problem.label]
        last_checkpoint = max(self.folder.checkpointed_generations(), default=0)
        if not rows or last_checkpoint > max(row["generation"] for row in history):
            raise InputError(f"{self.folder.history.path} has been cut short. Mend it with `neuroevo resume`.")
        curve = [(int(row["episodes"]), row["headline"]) for row in rows]
        remark = "seconds are the whole run's" if len(self.experiment.problems) > 1 else ""
        seconds = sum(row["seconds"] for row in self.folder.timing.read())
        return {
            "episodes": curve[-1][0],
            "seconds": seconds,
            "curve": curve,
            "remark": remark,
            "on_target": self._on_target(),
        }

    def _on_target(self) -> bool | None:
        config = self.experiment.config
        spec = self._spec
        objective = Objective(spec.problems, config.target, config.combine if spec.wirings else None)
        if not objective.has_target:
            return None
        rows = [row for row in self.folder.history.read() if row["population"] == spec.name]
        last = rows[-len(spec.problems) :]
        fitness = [row["validation"] for row in last]
        headline = [row["headline"] for row in last]
        return bool(objective.on_target(last[0]["overall_validation"], fitness, headline))

    def name(self, method: str, *identity: Any) -> str:
        settings = [identity_of(self.experiment), self.cost["episodes"], *identity]
        return trial_name(self.problem.label, method, "seed", self.experiment.config.seed, settings=settings)
