"""Training one rival under the main algorithm's rules: the same episodes, the same evaluator, the same budget."""

import time
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from neuroevo.algorithms.comparator import Comparator
from neuroevo.config.choices import AlgorithmChoice
from neuroevo.config.experiment import PopulationSpec
from neuroevo.config.schema import Config
from neuroevo.engine.engine import Engine
from neuroevo.engine.recording import demonstrate
from neuroevo.errors import USER_FAULTS, NeuroevoError
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.numerics.seeds import Split, derive_seed
from neuroevo.runs.loop import play_generation
from neuroevo.search.hall_of_fame import HallOfFame
from neuroevo.search.objective import Objective
from neuroevo.search.task import Evaluator, Results
from neuroevo.search.trainer import Population, affords
from neuroevo.settings.plugins import describe
from neuroevo.stopwatch import Stopwatch
from neuroevo.storage.saved_controller import SavedController
from neuroevo.studies.trial import Trial, tested

Curve = list[tuple[int, float]]


@dataclass(frozen=True)
class RivalJob:
    """Calling it trains and tests. It holds no path, so it can run on another machine."""

    method: str
    trainer: Comparator | AlgorithmChoice
    spec: PopulationSpec
    config: Config
    """Those of a specialist, with the rival's budget."""
    teacher: Controller | None = None
    teacher_episodes: int = 0
    teacher_seconds: float = 0.0
    """What it cost to evolve the teacher."""

    def __call__(self, engine: Engine) -> tuple[Trial, SavedController]:
        (problem,), start = self.spec.problems, time.perf_counter()
        evaluator = problem.evaluator_type(Objective([problem], self.config.target), engine)
        evaluator.episodes[0] = self.teacher_episodes
        # Sums on several threads would round differently from one machine to the next.
        with threadpool_limits(1):
            best, curve = (
                self._search(evaluator) if isinstance(self.trainer, AlgorithmChoice) else self._train(evaluator)
            )
        seconds, saved = time.perf_counter() - start + self.teacher_seconds, best.champion.saved
        saved, remarks = saved.model_copy(update={"method": self.method}), [best.champion.remark]
        if self.teacher and self.teacher.name:
            remarks.insert(0, f"{'is' if saved.script == self.teacher.name else 'taught by'} {self.teacher.name}")
        cost = {
            "episodes": evaluator.episodes[0],
            "seconds": seconds,
            "curve": curve,
            "remark": ", ".join(filter(None, remarks)),
            "on_target": best.on_target if evaluator.objective.has_target else None,
        }
        controller = saved.controller(problem.label)
        return tested(problem, controller, self.method, engine, best.champion.score.overall, **cost), saved

    def _search(self, evaluator: Evaluator) -> tuple[HallOfFame, Curve]:
        population = _RivalPopulation(replace(self.spec, algorithm=self.trainer), self.config, evaluator, Stopwatch())  # type: ignore[arg-type]
        population.curve = []
        population.start()
        while not population.finished:
            play_generation(population)
        population.validate_the_rest()
        return population.best, population.curve

    def _train(self, evaluator: Evaluator) -> tuple[HallOfFame, Curve]:
        task = _Task(self, evaluator)
        try:
            self.trainer.train(task)  # type: ignore[union-attr]
        except (NeuroevoError, MemoryError):
            raise
        except USER_FAULTS as error:
            raise NeuroevoError(f"The comparator {self.method} raised {describe(error)}") from error
        if not task.best.entries:
            raise NeuroevoError(f"The comparator {self.method} submitted no controller for {self.spec.name}.")
        return task.best, task.curve


class _RivalPopulation(Population):
    """It is never resumed, so it validates exactly as often as the main algorithm does, and once more at the end."""

    curve: Curve

    def validation_due(self) -> bool:
        if self._is_noisy:
            return super().validation_due()
        return self._unvalidated >= self.spec.size or not self.evaluator.repeatable

    def ranking(self) -> Ints:
        return (
            super().ranking()
            if self.algorithm.prefers_newest
            else np.argsort(-self.results.scores().fitness, kind="stable")
        )

    def validate(self) -> None:
        super().validate()
        self.curve.append((self.evaluator.episodes[0], self.best.champion.score.headline[0]))

    def validate_the_rest(self) -> None:
        if self._unvalidated:
            self.validate()

    def _origin(self) -> None:
        return None


class _Task:
    """`neuroevo.Task`, over the evaluator and the hall of fame that every run uses."""

    def __init__(self, job: RivalJob, evaluator: Evaluator) -> None:
        (self._problem,), self._job, self._evaluator = job.spec.problems, job, evaluator
        self.scenario, self.teacher = self._problem.scenario, job.teacher
        self.rng = np.random.default_rng(derive_seed("comparator", job.spec.name, job.config.seed))
        self.population, self.candidates = job.spec.size, job.config.candidates
        self.best = HallOfFame(evaluator, job.method, 1, job.spec.inputs, job.spec.outputs)
        self.curve: Curve = []
        self._generation = self._unvalidated = 0

    @property
    def used(self) -> int:
        return self._evaluator.episodes[0]

    def _evaluate(self, controller: Controller, split: Split) -> Results:
        controller = controller.in_precision(self._job.config.precision == "single")
        names = [f"a controller of {self._job.method}"] * len(controller)
        return self._evaluator.evaluate(controller, names, split, self._generation)

    def fitness(self, networks: Controller) -> Floats:
        fitness = self._evaluate(networks, Split.TRAIN).scores().fitness
        self._generation += 1
        self._unvalidated += len(networks)
        return fitness

    def affords(self, networks: int) -> bool:
        return not self.best.on_target and affords(self._evaluator, networks, self._job.config)

    def validation_due(self) -> bool:
        return self._unvalidated >= self.population

    def demonstrations(self, episodes: int, rows: int, driver: Controller | None = None) -> tuple[Floats, Floats]:
        if self.teacher is None:
            raise NeuroevoError(
                f"The comparator {self._job.method} asks for a teacher, but its Params have no `teacher`."
            )
        episodes = int(min(episodes, self.scenario.most_episodes(Split.TRAIN)))
        seeds = self.scenario.seeds(Split.TRAIN, episodes, self._problem.seed, self._generation)
        self._generation += 1
        self._evaluator.episodes[0] += episodes
        return demonstrate(self._problem.game, self.teacher, driver or self.teacher, seeds, rows, self.rng)

    def submit(self, controller: Controller, remark: str = "") -> None:
        count, self._unvalidated = len(controller), 0
        self.best.offer(self._evaluate(controller, Split.VALIDATION), range(count), [0] * count, None, remark)
        self.curve.append((self.used, self.best.champion.score.headline[0]))
