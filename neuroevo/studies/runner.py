"""Makes the runs and trials that are missing, here or spread whole over a cluster."""

import hashlib
import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from neuroevo.algorithms.imitation.backprop import Backprop
from neuroevo.algorithms.imitation.dagger import LABELS
from neuroevo.algorithms.imitation.lookup import Lookup
from neuroevo.config.experiment import Experiment
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.schema import deciding_settings
from neuroevo.engine.backends import Result
from neuroevo.engine.engine import Engine
from neuroevo.engine.environment import differences
from neuroevo.engine.scripts import Script
from neuroevo.engine.settings import EngineSettings
from neuroevo.errors import NOTICE, InputError
from neuroevo.networks.controller import Controller
from neuroevo.runs.code_record import recorded_code
from neuroevo.runs.opening import resumed, started
from neuroevo.runs.warm_start import warm_starts
from neuroevo.search.baselines import stored_baselines
from neuroevo.search.objective import Objective
from neuroevo.search.problem import Problem
from neuroevo.search.trainer import WarmStart
from neuroevo.settings.plugins import Provenance
from neuroevo.storage.files import write_atomically
from neuroevo.storage.run_folder import LOCK, RunFolder
from neuroevo.storage.saved_controller import read_controller
from neuroevo.studies.rival_job import RivalJob
from neuroevo.studies.rivals import BEST_SCRIPT, CHAMPION, Rival, specialist_of
from neuroevo.studies.trial import Trial, TrialStore, tested, trial_name

log = logging.getLogger(__name__)

OnProgress = Callable[[str, int, int], None]
"""Is told the stage, how many of its pieces are finished, and how many there are."""


def identity_of(experiment: Experiment) -> Any:
    return [
        deciding_settings(experiment.data),
        experiment.provenance.digests,
        [problem.scenario.id for problem in experiment.problems],
    ]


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
        rows = [row for row in self.folder.history.read() if row["scenario"] == self.problem.label]
        if (
            max(self.folder.checkpointed_generations(), default=0)
            > max((row["generation"] for row in self.folder.history.read()), default=-1)
            or not rows
        ):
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
        config, spec = self.experiment.config, self._spec
        objective = Objective(spec.problems, config.target, config.combine if spec.wirings else None)
        last = [row for row in self.folder.history.read() if row["population"] == spec.name][-len(spec.problems) :]
        means: Any = last[0]["overall_validation"], *([row[key] for row in last] for key in ("validation", "headline"))
        return bool(objective.on_target(*means)) if objective.has_target else None

    def name(self, method: str, *identity: Any) -> str:
        settings = [identity_of(self.experiment), self.cost["episodes"], *identity]
        return trial_name(self.problem.label, method, "seed", self.experiment.config.seed, settings=settings)


class TrialRunner:
    def __init__(self, out: Path, engine: Engine, on_progress: OnProgress | None) -> None:
        self._store, self.engine = TrialStore(out), engine
        self.report = on_progress or (lambda *_: None)
        self._on_cluster = engine.settings.backend_for(compiled=True) == "dask"

    def _each(
        self, stage: str, jobs: Sequence[Callable[[Engine], Result]], remotely: bool
    ) -> Iterator[tuple[int, Result]]:
        if not jobs:
            return
        self.report(stage, 0, len(jobs))
        if remotely:
            results = self.engine.backend(compiled=True).run([partial(_alone, job) for job in jobs])
        else:
            results = enumerate(job(self.engine) for job in jobs)
        for finished, result in enumerate(results, 1):
            yield result
            self.report(stage, finished, len(jobs))

    def evolve(self, experiments: Sequence[Experiment]) -> list[list[FinishedRun]]:
        """Each experiment's finished run, by scenario."""
        experiments = list(map(self._told_apart, experiments))
        names = list(map(_run_name, experiments))
        folders = [RunFolder(self._store.path / name) for name in names]
        missing = {
            name: (one, folder)
            for name, one, folder in zip(names, experiments, folders, strict=True)
            if not _finished(folder).exists()
        }
        self._say_what_changed(dict(zip(names, experiments, strict=True)), list(missing))
        sent = [pair for pair in missing.values() if self._on_cluster and not pair[1].path.exists()]
        for index, files in self._each(
            "Evolving", [partial(_evolve_elsewhere, one, warm_starts(one)) for one, _ in sent], True
        ):
            _unpack(files, sent[index][1])
        here = [(one, folder) for one, folder in missing.values() if not _finished(folder).exists()]
        for index, _ in self._each(
            "Evolving", [partial(_evolve, one, warm_starts(one), folder) for one, folder in here], False
        ):
            write_atomically(_finished(here[index][1]), "")
        for one, folder in missing.values():
            if one.config.warm_start:
                write_atomically(_warm_record(folder), _warm_digest(one))
        return [
            [FinishedRun(one, folder, problem) for problem in one.problems]
            for one, folder in zip(experiments, folders, strict=True)
        ]

    def _told_apart(self, experiment: Experiment) -> Experiment:
        """A run's name holds only the paths of its warm start. If their genomes have changed, it needs another."""
        record = _warm_record(RunFolder(self._store.path / _run_name(experiment)))
        if not record.exists() or record.read_text() == (digest := _warm_digest(experiment)):
            return experiment
        return replace(experiment, provenance=experiment.provenance | Provenance({"warm_start": digest}))

    def _say_what_changed(self, experiments: dict[str, Experiment], missing: list[str]) -> None:
        """Work is neither redone nor reused in silence, where the code or the libraries are no longer the same."""
        notes, recorded = {}, [recorded_code(folder) for folder in self._store.runs()] if missing else []
        for name, experiment in experiments.items():
            if name in missing:
                for file, digest in experiment.provenance.digests.items():
                    if recorded and all(code.get(file) != digest for code in recorded):
                        notes[f"{file} has changed, or was not recorded, so the runs that use it are made again."] = (
                            NOTICE
                        )
            elif different := _other_environment(RunFolder(self._store.path / name), experiment):
                notes[f"Finished runs are reused that were made with {different}. Another --out makes them again."] = (
                    logging.WARNING
                )
        for note, level in notes.items():
            log.log(level, "%s", note)

    def champion(self, evolved: FinishedRun) -> Trial:
        saved = read_controller(evolved.champion)
        name = evolved.name(saved.method, evolved.champion.read_text("utf-8"))
        if self._store.read(name) is None:
            recorded = saved.origin["validation"]
            trial = tested(evolved.problem, evolved.controller(), "champion", self.engine, recorded, **evolved.cost)
            self._store.write(name, trial, saved)
        return replace(self._read(name), on_target=evolved.cost["on_target"])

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
        jobs = {
            name: _job(*entry) for name, entry in zip(names, entries, strict=True) if self._store.read(name) is None
        }
        possible = {name: job for name, job in jobs.items() if job}
        for index, (trial, saved) in self._each("Training rivals", list(possible.values()), self._on_cluster):
            self._store.write(list(possible)[index], trial, saved)
        return [self._store.read(name) for name in names]

    def _read(self, name: str) -> Trial:
        trial = self._store.read(name)
        assert trial is not None
        return trial


def _run_name(experiment: Experiment) -> str:
    names = (spec.name for spec in experiment.populations)
    return trial_name(*names, "run", experiment.config.seed, settings=identity_of(experiment))


def _warm_record(folder: RunFolder) -> Path:
    return folder.inputs / "warm-start.sha256"


def _warm_digest(experiment: Experiment) -> str:
    arrays = (array for warm in warm_starts(experiment).values() for genes in warm.genomes for array in genes)
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def _other_environment(folder: RunFolder, experiment: Experiment) -> str:
    checkpoint = folder.newest_checkpoint() if folder.checkpointed_generations() else None
    return differences(experiment.environment(), checkpoint["environment"]) if checkpoint else ""


def _finished(folder: RunFolder) -> Path:
    return folder.path / ".finished"


def _alone(job: Callable[[Engine], Result]) -> Result:
    with Engine(EngineSettings(backend="threads", workers=1)) as engine:
        return job(engine)


def _evolve(experiment: Experiment, warm: dict[str, WarmStart], folder: RunFolder, engine: Engine) -> None:
    with resumed(folder, {}) if folder.config.exists() else started(experiment, folder, warm) as run:
        run.advance(engine)


def _evolve_elsewhere(experiment: Experiment, warm: dict[str, WarmStart], engine: Engine) -> dict[str, bytes]:
    """The files of a run that was made in a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch))
        _evolve(experiment, warm, folder, engine)
        files = [file for file in folder.path.rglob("*") if file.is_file() and file.name != LOCK]
        return {file.relative_to(scratch).as_posix(): file.read_bytes() for file in files}


def _unpack(files: dict[str, bytes], folder: RunFolder) -> None:
    """The folder appears whole or not at all."""
    arriving = RunFolder(folder.path.with_suffix(".arriving"))
    for name, content in files.items():
        write_atomically(arriving.path / name, content)
    write_atomically(_finished(arriving), "")
    arriving.path.rename(folder.path)


def _job(evolved: FinishedRun, method: str, rival: Rival) -> RivalJob | None:
    cost = evolved.cost
    config, spec = evolved.experiment.config, specialist_of(evolved.experiment, evolved.problem)
    is_generalist = config.mode != "specialists"
    budget = cost["episodes"] if is_generalist or not config.budget else config.budget
    own = {"budget": budget, "keep_best": 1} | ({"mode": "specialists", "target": None} if is_generalist else {})
    job = partial(RivalJob, method, rival.trainer, spec, config.model_copy(update=own))
    if rival.teacher == BEST_SCRIPT:
        script = stored_baselines(evolved.folder)[evolved.problem.label].best_script
        has_labels = LABELS in evolved.problem.scenario.datasets and isinstance(rival.trainer, Backprop | Lookup)
        return job(Script(script)) if script else job(None) if has_labels else None
    if rival.teacher == CHAMPION:
        return job(evolved.controller(), cost["episodes"], cost["seconds"]) if evolved.problem.is_game else None
    return job(rival.teacher)  # type: ignore[arg-type]
