"""`neuroevo.Task`: what a `Comparator`, which owns its loop, is given of the task and the selector."""

import math
from dataclasses import replace

import numpy as np

from neuroevo.compat.practice import TaskPractice
from neuroevo.config.building import charges_by_length, new_selector
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.schema import Config
from neuroevo.engine.faults.watching import demonstrate_guarded
from neuroevo.engine.recording import demonstrate
from neuroevo.errors import NeuroevoError
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import Split, derive_seed
from neuroevo.search.hall_of_fame import NO_KEY
from neuroevo.search.parts.failures import guard_of
from neuroevo.search.schedule import ByCost, ByGenomes, Schedule
from neuroevo.search.selector import Candidates, Rules
from neuroevo.search.task import Task
from neuroevo.settings.budget import Cost


class ComparatorTask:
    """The public protocol `algorithms.comparator.Task` describes its attributes and methods."""

    def __init__(self, task: Task, spec: PopulationSpec, config: Config, method: str, teacher: Controller | None):
        (self._scenario_task,) = task.scenarios
        self.scenario = self._scenario_task.problem.scenario
        self.teacher = teacher
        # Do not rename "comparator": it is hashed into the seed, so stored results depend on it.
        self.rng = np.random.default_rng(derive_seed("comparator", spec.name, config.seed))
        self.population = spec.size
        self.candidates = config.candidates
        submissions: Schedule = ByGenomes(spec.size, most_lag=math.inf)
        self._schedule: Schedule = ByGenomes(spec.size)
        if charges_by_length(config):
            submissions = ByCost(config.candidates, may_end_early=False)
            self._schedule = ByCost(config.candidates, may_end_early=True)
        rules = Rules(submissions, config.candidates)
        self.selector = new_selector(spec, task, method, 1, rules)
        self.curve: list[tuple[Cost, float]] = []
        """After each submission: what has been spent so far, and the champion's headline on validation."""
        self._task = task
        self._method = method
        self._single = spec.single
        self._generation = 0
        self._shown_at = 0
        """How many networks had been trained when the task's parts last saw one."""

    @property
    def used(self) -> int:
        return self._task.episodes

    @property
    def progress(self) -> float:
        progress = self._task.spending.progress
        assert progress is not None, "a rival always has a budget"
        return progress

    def fitness(self, networks: Controller) -> Floats:
        names = [f"a controller of {self._method}"] * len(networks)
        scores = self._task.score(networks.in_precision(self._single), names, generation=self._generation)
        self._generation += 1
        self.selector.count(len(networks))
        self._let_parts_move_on(scores.controllers.take([int(scores.fitness.argmax())]))
        return scores.fitness

    def _let_parts_move_on(self, fittest: Controller) -> None:
        """A comparator may submit only once, at its end. So the parts are shown its fittest network instead, as often
        as an algorithm's would be validated."""
        leader = None
        if self._schedule.is_due(self._task, self.selector.trained - self._shown_at, self.selector.trained):
            self._shown_at = self.selector.trained
            leader = fittest
        self._task.after_generation(self._generation, leader)

    def affords(self, networks: int) -> bool:
        return not self.selector.best.on_target and self._task.affords(networks, self.candidates)

    def validation_due(self) -> bool:
        return self.selector.is_due()

    def demonstrations(self, episodes: int, rows: int, driver: Controller | None = None) -> tuple[Floats, Floats]:
        if self.teacher is None:
            raise NeuroevoError(f"The comparator {self._method} asks for a teacher, but its Params have no `teacher`.")
        problem = self._scenario_task.problem
        chosen = replace(problem.episodes_of(Split.TRAIN, self._generation), wanted=episodes, is_fixed=False)
        self._generation += 1
        self._scenario_task.tally.episodes += chosen.count
        lesson = (problem.game, self.teacher, driver or self.teacher, chosen.seeds(), rows, self.rng)
        guard = guard_of(problem.settings)
        shown = demonstrate_guarded(*lesson, guard) if guard else demonstrate(*lesson)
        self._scenario_task.tally.steps += shown.steps
        return shown.observations, shown.actions

    def practice(self) -> TaskPractice:
        """The same task for a comparator that learns from rewards. It is no part of the public protocol."""

        def submit(controller: Controller, batches: int, remark: str) -> None:
            self._generation = batches
            self.submit(controller, remark)

        return TaskPractice(self._task, self.selector, submit, self.rng)

    def submit(self, controller: Controller, remark: str = "") -> None:
        if not len(controller):
            raise NeuroevoError(f"The comparator {self._method} submitted no networks.")
        candidates = Candidates(controller.in_precision(self._single), [NO_KEY] * len(controller))
        self.selector.validate([candidates], max(self._generation - 1, 0), remark)
        self.curve.append((self._task.spending.total, self.selector.best.champion.score.headline[0]))
