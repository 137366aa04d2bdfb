"""Training one comparator under NEAT's rules: the same episodes, the same judge, the same budget."""

import time
from dataclasses import asdict, dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from neuroevo.algorithms.comparator import Comparator
from neuroevo.engine.controllers import Controller, Script
from neuroevo.engine.engine import Engine
from neuroevo.engine.recording import demonstrate
from neuroevo.engine.table import Table
from neuroevo.errors import NeuroevoError
from neuroevo.networks.network import Networks
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import Split, derive_seed, episode_seeds
from neuroevo.storage.saved_controller import SavedController, SavedNetwork, SavedTable
from neuroevo.studies.trial import Trial, tested
from neuroevo.training.config import Config
from neuroevo.training.judge import Judge, Scores, Standing
from neuroevo.training.problem import Problem


@dataclass(frozen=True)
class RivalJob:
    """Calling it trains and tests. It holds no path, so it can run on another machine."""

    method: str
    comparator: Comparator
    problem: Problem
    config: Config
    budget: int
    teacher: Controller | None
    teacher_episodes: int = 0
    teacher_seconds: float = 0.0
    """What it cost to evolve the teacher."""

    def __call__(self, engine: Engine) -> tuple[Trial, SavedController]:
        task, start = BudgetedTask(self, engine), time.perf_counter()
        # Sums on several threads would round differently from one machine to the next.
        with threadpool_limits(1):
            self.comparator.train(task)
        if task.best is None:
            raise NeuroevoError(f"The comparator {self.method} submitted no controller for {self.problem.label}.")
        seconds, (controller, _, remark) = time.perf_counter() - start + self.teacher_seconds, task.best
        if isinstance(self.teacher, Script):
            remark = ", ".join(
                filter(
                    None,
                    [f"{'is' if controller == self.teacher else 'taught by'} {self.teacher.name}", remark],
                )
            )
        trial = tested(
            self.problem,
            controller,
            self.method,
            engine,
            episodes=task.used,
            seconds=seconds,
            curve=task.curve,
            remark=remark,
        )
        return trial, _saved(self.method, self.problem, controller)


class BudgetedTask:
    def __init__(self, assignment: RivalJob, engine: Engine) -> None:
        self._problem, self._engine, self._assignment = assignment.problem, engine, assignment
        config = assignment.config
        if config.mode != "specialists":
            config = config.model_copy(update={"mode": "specialists", "target": None})
        self._judge = Judge(config, [self._problem], {})
        self.scenario, self.teacher = self._problem.scenario, assignment.teacher
        self.rng = np.random.default_rng(derive_seed("comparator", self._problem.label, config.seed))
        self.population, self.candidates = (
            self._problem.settings.population or config.population,
            config.candidates,
        )
        self.used, self._generation, self._unvalidated = assignment.teacher_episodes, 0, 0
        self.best: tuple[Controller, Standing, str] | None = None
        self.curve: list[tuple[int, float]] = []

    def _play(self, controller: Controller, split: Split) -> Scores:
        names = [f"a controller of {self._assignment.method}"] * len(controller)
        requests = [self._problem.request(controller, names, split, self._generation)]
        self.used += len(controller) * self._problem.episodes(split)
        return self._judge.score(requests, self._engine.evaluate(requests))

    def fitness(self, networks: Networks) -> Floats:
        scores = self._play(networks, Split.TRAIN)
        self._generation += 1
        self._unvalidated += len(networks)
        return scores.overall

    def affords(self, networks: int) -> bool:
        if self.best and self._judge.reached(self.best[1]):
            return False
        needed = networks * self._problem.episodes(Split.TRAIN) + self.candidates * self._problem.episodes(
            Split.VALIDATION
        )
        return self.used + needed <= self._assignment.budget

    def validation_due(self) -> bool:
        return self._unvalidated >= self.population

    def demonstrations(self, episodes: int, rows: int, driver: Controller | None = None) -> tuple[Floats, Floats]:
        if self.teacher is None:
            raise NeuroevoError(
                f"The comparator {self._assignment.method} asks for a teacher, but its Params have no `teacher`."
            )
        seeds = episode_seeds(Split.TRAIN, self.scenario.name, episodes, self._problem.seed, self._generation)
        self._generation += 1
        self.used += episodes
        return demonstrate(self.scenario, self.teacher, driver or self.teacher, seeds, rows, self.rng)

    def submit(self, controller: Controller, remark: str = "") -> None:
        scores, merit = self._play(controller, Split.VALIDATION), self._judge.merit
        self._unvalidated = 0
        for index in range(len(controller)):
            if self.best is None or merit(scores.standing(index)) > merit(self.best[1]):
                one = controller.between(index, index + 1) if isinstance(controller, Networks) else controller
                self.best = one, scores.standing(index), remark
        assert self.best is not None
        self.curve.append((self.used, self.best[1].headline[0]))


def _saved(method: str, problem: Problem, controller: Controller) -> SavedController:
    if isinstance(controller, Script):
        return SavedController(method=method, scenarios={problem.label: problem.binding()}, script=controller.name)
    if isinstance(controller, Table):
        table = SavedTable(
            edges=list(map(list, controller.edges)),
            cells=controller.cells.tolist(),
            actions=controller.actions.tolist(),
        )
        return SavedController(method=method, scenarios={problem.label: problem.binding()}, table=table)
    wiring, scenario = controller.wiring, problem.scenario
    inputs = [scenario.observations[source] if source >= 0 else "constant" for source in wiring.inputs]
    outputs = [f"output_{index}" for index in range(max(wiring.outputs) + 1)]
    for action, output in zip(scenario.actions, wiring.outputs, strict=True):
        outputs[output] = action
    network = SavedNetwork.of(controller.genes, controller.recurrent, inputs, outputs)
    binding = problem.binding(**asdict(wiring), mapping=network.mapping(wiring.outputs))
    return SavedController(method=method, scenarios={problem.label: binding}, network=network)
