"""Training one rival under the main algorithm's rules: the same episodes, the same selector, the same budget."""

from dataclasses import dataclass, field, replace

from threadpoolctl import threadpool_limits

from neuroevo.algorithms.comparator import Comparator
from neuroevo.algorithms.practice import LearnsFromRewards
from neuroevo.compat.comparator_task import ComparatorTask
from neuroevo.config.building import new_task, new_trainer
from neuroevo.config.choices import AlgorithmChoice
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.schema import Config
from neuroevo.engine.engine import Engine
from neuroevo.errors import USER_FAULTS, NeuroevoError
from neuroevo.networks.controller import Controller
from neuroevo.search.hall_of_fame import HallOfFame
from neuroevo.search.task import Task
from neuroevo.search.trainer import Trainer
from neuroevo.settings.budget import Cost
from neuroevo.settings.plugins import describe
from neuroevo.stopwatch import Timer
from neuroevo.storage.saved_controller import SavedController
from neuroevo.studies.archive_trial import archive_of, has_cells, scored_again
from neuroevo.studies.trial import Curve, Trial, budget_remarks, cost_fields, tested


@dataclass(frozen=True)
class RivalJob:
    """Calling it trains and tests a rival. It holds no path, so it can run on another machine."""

    method: str
    rival: Comparator | AlgorithmChoice
    spec: PopulationSpec
    config: Config
    """`spec` and `config` are those of a specialist, with the rival's budget."""
    teacher: Controller | None = None
    teacher_cost: Cost = field(default_factory=Cost)
    """What it cost to evolve the teacher, which counts as the rival's cost."""

    def __call__(self, engine: Engine) -> tuple[Trial, SavedController]:
        (problem,) = self.spec.problems
        remarks = []
        archive = None
        # Sums on several threads would round differently from one machine to the next.
        with threadpool_limits(1):
            if isinstance(self.rival, AlgorithmChoice):
                spec = replace(self.spec, algorithm=self.rival)
                trainer = new_trainer(spec, self.config, engine)
                task, best, curve = self._search(trainer)
                if has_cells(spec):
                    archive = scored_again(archive_of(trainer), spec, self.config, engine)
            else:
                task, best, curve = self._train(self.rival, engine)
        if isinstance(self.rival, AlgorithmChoice | LearnsFromRewards):
            remarks = budget_remarks(self.config.budget, curve)

        champion = best.champion
        saved = champion.saved.model_copy(update={"method": self.method})
        cost = cost_fields(task.spending.total, curve) | {
            "remark": ", ".join(filter(None, [self._teacher_remark(saved), champion.remark, *remarks])),
            "on_target": best.on_target if task.objective.has_target else None,
        }
        trial = tested(problem, saved.controller(problem.label), self.method, engine, champion.score.overall, **cost)
        return replace(trial, archive=archive), saved

    def _teacher_remark(self, saved: SavedController) -> str:
        if not (self.teacher and self.teacher.name):
            return ""
        if saved.script == self.teacher.name:
            return f"is {self.teacher.name}"
        return f"taught by {self.teacher.name}"

    def _search(self, trainer: Trainer) -> tuple[Task, HallOfFame, Curve]:
        selector = trainer.selector
        curve: Curve = []

        def note_champion() -> None:
            curve.append((trainer.task.spending.total, selector.best.champion.score.headline[0]))

        trainer.start()
        while not trainer.stopped_by and trainer.train():
            if not selector.has_finalists:
                note_champion()
        if selector.has_finalists:
            trainer.finish()
            note_champion()
        return trainer.task, selector.best, curve

    def _train(self, comparator: Comparator, engine: Engine) -> tuple[Task, HallOfFame, Curve]:
        task = new_task(self.spec, self.config, engine)
        task.scenarios[0].tally.episodes = self.teacher_cost.episodes
        task.scenarios[0].tally.steps = self.teacher_cost.steps
        task.spending.timer = Timer(self.teacher_cost.seconds)
        given = ComparatorTask(task, self.spec, self.config, self.method, self.teacher)
        try:
            with task.spending.timer.running():
                comparator.train(given)
        except (NeuroevoError, MemoryError):
            raise
        except USER_FAULTS as error:
            raise NeuroevoError(f"The comparator {self.method} raised {describe(error)}") from error
        if not given.selector.best.entries:
            raise NeuroevoError(f"The comparator {self.method} submitted no controller for {self.spec.name}.")
        return task, given.selector.best, given.curve
