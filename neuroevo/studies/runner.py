"""Makes the runs and trials that are missing, here or spread whole over a cluster."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from neuroevo.engine.backends import Result
from neuroevo.engine.controllers import Controller, Script
from neuroevo.engine.engine import Engine
from neuroevo.engine.settings import EngineSettings
from neuroevo.networks.genes import Genes
from neuroevo.storage.files import write_atomically
from neuroevo.storage.run_folder import LOCK, RunFolder
from neuroevo.storage.saved_controller import read_controller
from neuroevo.studies.rivals import BEST_SCRIPT, NEAT, Rival
from neuroevo.studies.task import RivalJob
from neuroevo.studies.trial import Trial, TrialStore, tested, trial_name
from neuroevo.training.baselines import stored_baselines
from neuroevo.training.config import deciding_settings
from neuroevo.training.eval_genome import EvalGenome
from neuroevo.training.experiment import Experiment
from neuroevo.training.problem import Problem
from neuroevo.training.runs import resumed, started
from neuroevo.training.warm_start import founders

OnProgress = Callable[[str, int, int], None]
"""Is told the stage, how many of its pieces are finished, and how many there are."""


def identity_of(experiment: Experiment) -> Any:
    return [
        deciding_settings(experiment.data),
        experiment.code_hashes,
        [problem.scenario.id for problem in experiment.problems],
    ]


@dataclass(frozen=True)
class FinishedRun:
    """One scenario of a finished run."""

    experiment: Experiment
    folder: RunFolder
    problem: Problem

    @property
    def champion(self) -> Path:
        (spec,) = (spec for spec in self.experiment.populations if self.problem in spec.problems)
        return self.folder.champion(spec.name)

    def controller(self) -> Controller:
        return read_controller(self.champion).controller(self.problem.label)

    @cached_property
    def cost(self) -> dict[str, Any]:
        rows = [row for row in self.folder.history.read() if row["scenario"] == self.problem.label]
        curve = [(int(row["episodes"]), row["headline"]) for row in rows]
        remark = "seconds are the whole run's" if len(self.experiment.problems) > 1 else ""
        seconds = sum(row["seconds"] for row in self.folder.timing.read())
        return {"episodes": curve[-1][0], "seconds": seconds, "curve": curve, "remark": remark}

    def name(self, method: str, *identity: Any) -> str:
        settings = [identity_of(self.experiment), self.cost["episodes"], *identity]
        return trial_name(self.problem.label, method, "seed", self.experiment.config.seed, settings=settings)


class TrialRunner:
    def __init__(self, out: Path, engine: Engine, on_progress: OnProgress | None) -> None:
        self._store, self._engine = TrialStore(out), engine
        self._report = on_progress or (lambda *_: None)
        self._on_cluster = engine.settings.backend_for(compiled=True) == "dask"

    def _each(
        self, stage: str, jobs: Sequence[Callable[[Engine], Result]], remotely: bool
    ) -> Iterator[tuple[int, Result]]:
        if not jobs:
            return
        self._report(stage, 0, len(jobs))
        if remotely:
            results = self._engine.backend(compiled=True).run([partial(_alone, job) for job in jobs])
        else:
            results = enumerate(job(self._engine) for job in jobs)
        for finished, result in enumerate(results, 1):
            yield result
            self._report(stage, finished, len(jobs))

    def evolve(self, experiments: Sequence[Experiment]) -> list[list[FinishedRun]]:
        """Each experiment's finished run, by scenario."""
        names = [
            trial_name(*(spec.name for spec in one.populations), "run", one.config.seed, settings=identity_of(one))
            for one in experiments
        ]
        folders = [RunFolder(self._store.path / name) for name in names]
        missing = {
            name: (one, folder)
            for name, one, folder in zip(names, experiments, folders, strict=True)
            if not _finished(folder).exists()
        }
        sent = [pair for pair in missing.values() if self._on_cluster and not pair[1].path.exists()]
        for index, files in self._each(
            "Evolving", [partial(_evolve_elsewhere, one, founders(one)) for one, _ in sent], True
        ):
            _unpack(files, sent[index][1])
        here = [(one, folder) for one, folder in missing.values() if not _finished(folder).exists()]
        for index, _ in self._each(
            "Evolving", [partial(_evolve, one, founders(one), folder) for one, folder in here], False
        ):
            write_atomically(_finished(here[index][1]), "")
        return [
            [FinishedRun(one, folder, problem) for problem in one.problems]
            for one, folder in zip(experiments, folders, strict=True)
        ]

    def champion(self, evolved: FinishedRun) -> Trial:
        name = evolved.name(NEAT, evolved.champion.read_text("utf-8"))
        if self._store.read(name) is None:
            trial = tested(evolved.problem, evolved.controller(), "champion", self._engine, **evolved.cost)
            self._store.write(name, trial, read_controller(evolved.champion))
        return self._read(name)

    def fixed(self, entries: Sequence[tuple[Problem, Controller, str, Any]]) -> list[Trial]:
        """Controllers that need no training, each with its reference and what identifies its result."""
        names = [
            trial_name(problem.label, Path(reference).stem, settings=identity)
            for problem, _, reference, identity in entries
        ]
        missing = {name: entry for name, entry in zip(names, entries, strict=True) if self._store.read(name) is None}
        jobs = [
            partial(tested, problem, controller, reference) for problem, controller, reference, _ in missing.values()
        ]
        for index, trial in self._each("Testing", jobs, self._on_cluster):
            self._store.write(list(missing)[index], trial, None)
        return [self._read(name) for name in names]

    def train(self, entries: Sequence[tuple[FinishedRun, str, Rival]]) -> list[Trial | None]:
        """Each rival with its run's budget, or None where it needs a teacher and there is none."""
        names = [evolved.name(method, rival.identity) for evolved, method, rival in entries]
        assignments = {
            name: _assignment(*entry)
            for name, entry in zip(names, entries, strict=True)
            if self._store.read(name) is None
        }
        possible = {name: assignment for name, assignment in assignments.items() if assignment}
        for index, (trial, saved) in self._each("Training rivals", list(possible.values()), self._on_cluster):
            self._store.write(list(possible)[index], trial, saved)
        return [self._store.read(name) for name in names]

    def _read(self, name: str) -> Trial:
        trial = self._store.read(name)
        assert trial is not None
        return trial


def _finished(folder: RunFolder) -> Path:
    return folder.path / ".finished"


def _alone(job: Callable[[Engine], Result]) -> Result:
    with Engine(EngineSettings(backend="threads", workers=1)) as engine:
        return job(engine)


def _evolve(experiment: Experiment, first_genomes: dict[str, list[Genes]], folder: RunFolder, engine: Engine) -> None:
    with resumed(folder, {}) if folder.config.exists() else started(experiment, folder, first_genomes) as run:
        run.advance(engine)


def _evolve_elsewhere(
    experiment: Experiment, first_genomes: dict[str, list[Genes]], engine: Engine
) -> dict[str, bytes]:
    """The files of a run that was made in a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch))
        _evolve(experiment, first_genomes, folder, engine)
        files = [file for file in folder.path.rglob("*") if file.is_file() and file.name != LOCK]
        return {file.relative_to(scratch).as_posix(): file.read_bytes() for file in files}


def _unpack(files: dict[str, bytes], folder: RunFolder) -> None:
    """The folder appears whole or not at all."""
    arriving = RunFolder(folder.path.with_suffix(".arriving"))
    for name, content in files.items():
        write_atomically(arriving.path / name, content)
    write_atomically(_finished(arriving), "")
    arriving.path.rename(folder.path)


def _assignment(evolved: FinishedRun, method: str, rival: Rival) -> RivalJob | None:
    cost = evolved.cost
    assign = partial(RivalJob, method, rival.comparator, evolved.problem, evolved.experiment.config, cost["episodes"])
    if rival.teacher == BEST_SCRIPT:
        script = stored_baselines(evolved.folder)[evolved.problem.label].best_script
        return assign(Script(script)) if script else None
    if isinstance(rival.teacher, str):
        playable = not isinstance(evolved.problem.scenario, EvalGenome)
        return assign(evolved.controller(), cost["episodes"], cost["seconds"]) if playable else None
    return assign(rival.teacher)
