"""Makes the runs and trials that are missing, here or spread whole over a cluster."""

import hashlib
import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from neuroevo.algorithms.imitation.backprop import Backprop
from neuroevo.algorithms.imitation.dagger import LABELS
from neuroevo.algorithms.imitation.lookup import Lookup
from neuroevo.config.experiment import Experiment
from neuroevo.config.schema import GENERALIST, Config
from neuroevo.engine.backends import Result
from neuroevo.engine.engine import Engine
from neuroevo.engine.environment import differences
from neuroevo.engine.scripts import Script
from neuroevo.engine.settings import EngineSettings
from neuroevo.errors import NOTICE
from neuroevo.networks.controller import Controller
from neuroevo.runs.code_record import recorded_code
from neuroevo.runs.opening import resumed, started
from neuroevo.runs.warm_start import warm_starts
from neuroevo.search.baselines import stored_baselines
from neuroevo.search.problem import Problem
from neuroevo.search.trainer import WarmStart
from neuroevo.settings.plugins import Provenance
from neuroevo.storage.archive import read_archive
from neuroevo.storage.files import write_atomically
from neuroevo.storage.run_folder import LOCK, RunFolder
from neuroevo.storage.saved_controller import read_controller
from neuroevo.studies.archive_trial import has_cells, scored_again
from neuroevo.studies.finished_run import FinishedRun, identity_of
from neuroevo.studies.rival_job import RivalJob
from neuroevo.studies.rivals import BEST_SCRIPT, CHAMPION, Rival, specialist_of
from neuroevo.studies.terms import first_version_for
from neuroevo.studies.trial import Trial, TrialStore, tested, trial_name

log = logging.getLogger(__name__)

WRITING_SHARE = 0.01
"""The share of a run's time in which checkpoints are written. That slows its training, and its rivals write none."""
OnProgress = Callable[[str, int, int], None]
"""Is told the stage, how many of its pieces are finished, and how many there are."""


class TrialRunner:
    def __init__(self, out: Path, engine: Engine, on_progress: OnProgress | None) -> None:
        self.engine = engine
        self._store = TrialStore(out)
        self.report = on_progress or (lambda *_: None)
        self._on_cluster = engine.settings.backend_for(compiled=True) == "dask"

    def _each(
        self, stage: str, jobs: Sequence[Callable[[Engine], Result]], remotely: bool
    ) -> Iterator[tuple[int, Result]]:
        """Runs the jobs, and yields each one's index and result as it finishes."""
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
        experiments = [self._told_apart(experiment) for experiment in experiments]
        by_name = {_run_name(experiment): experiment for experiment in experiments}
        missing = {name: one for name, one in by_name.items() if not _finished(self._folder_of(one)).exists()}
        self._say_what_changed(list(missing.values()))
        self._say_what_is_reused([one for name, one in by_name.items() if name not in missing])
        if self._on_cluster:
            # A run that has begun here goes on here, from its checkpoint.
            self._evolve_on_cluster([one for one in missing.values() if not self.has_begun(one)])
        self._evolve_here([one for one in missing.values() if not _finished(self._folder_of(one)).exists()])
        for experiment in missing.values():
            if experiment.config.warm_start:
                write_atomically(_warm_record(self._folder_of(experiment)), _warm_digest(experiment))
        return [[FinishedRun(one, self._folder_of(one), problem) for problem in one.problems] for one in experiments]

    def has_begun(self, experiment: Experiment) -> bool:
        return self._folder_of(experiment).path.exists()

    def _folder_of(self, experiment: Experiment) -> RunFolder:
        return RunFolder(self._store.path / _run_name(experiment))

    def _evolve_on_cluster(self, experiments: Sequence[Experiment]) -> None:
        jobs = [partial(_evolve_elsewhere, one, warm_starts(one)) for one in experiments]
        for index, files in self._each("Evolving", jobs, remotely=True):
            _unpack(files, self._folder_of(experiments[index]))

    def _evolve_here(self, experiments: Sequence[Experiment]) -> None:
        jobs = [partial(_evolve, one, warm_starts(one), self._folder_of(one)) for one in experiments]
        for index, _ in self._each("Evolving", jobs, remotely=False):
            write_atomically(_finished(self._folder_of(experiments[index])), "")

    def _told_apart(self, experiment: Experiment) -> Experiment:
        """A run's name holds only the paths of its warm start. If their genomes have changed, it needs another."""
        record = _warm_record(self._folder_of(experiment))
        if not record.exists():
            return experiment
        digest = _warm_digest(experiment)
        if record.read_text() == digest:
            return experiment
        return replace(experiment, provenance=experiment.provenance | Provenance({"warm_start": digest}))

    def _say_what_changed(self, missing: Sequence[Experiment]) -> None:
        """Work is not redone in silence."""
        self._note_new_terms([identity_of(experiment) for experiment in missing])
        recorded = [recorded_code(folder) for folder in self._store.runs()] if missing else []
        digests = {file: digest for one in missing for file, digest in one.provenance.digests.items()}
        for file, digest in digests.items():
            if recorded and all(code.get(file) != digest for code in recorded):
                log.log(NOTICE, "%s has changed, or was not recorded, so the runs that use it are made again.", file)

    def _note_new_terms(self, identities: Sequence[Any]) -> None:
        first_version = max(map(first_version_for, identities), default=1)
        if first_version == 1:
            return
        checkpoints = (run.newest_checkpoint() for run in self._store.runs() if run.checkpointed_generations())
        if any(one and one["version"] < first_version for one in checkpoints):
            log.warning("An earlier release ran some of these searches on other terms, so they are made again.")

    def _say_what_is_reused(self, finished: Sequence[Experiment]) -> None:
        """Work that was done with other libraries is not reused in silence."""
        others = [_other_environment(self._folder_of(experiment), experiment) for experiment in finished]
        for different in dict.fromkeys(others):
            if different:
                log.warning(
                    "Finished runs are reused that were made with %s. Another --out makes them again.", different
                )

    def champion(self, evolved: FinishedRun) -> Trial:
        saved = read_controller(evolved.champion)
        name = evolved.name(saved.method, evolved.champion.read_text("utf-8"))
        if self._store.read(name) is None:
            recorded = saved.origin["validation"]
            trial = tested(evolved.problem, evolved.controller(), "champion", self.engine, recorded, **evolved.cost)
            self._store.write(name, trial, saved)
        if has_cells(evolved.spec) and not self._read(name).archive:
            stored = read_archive(evolved.folder.archive(evolved.spec.name))
            archive = scored_again(stored, evolved.spec, evolved.experiment.config, self.engine)
            self._store.write(name, replace(self._read(name), archive=archive), saved)
        # A trial of an earlier release lacks some of these, and its run's folder has them all.
        recorded_by_run = {key: value for key, value in evolved.cost.items() if key != "remark"}
        return replace(self._read(name), **recorded_by_run)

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
        jobs = {}
        for name, (evolved, method, rival) in zip(names, entries, strict=True):
            job = _job(evolved, method, rival) if self._is_missing(name, rival) else None
            if job:
                jobs[name] = job
        rivals = [rival for name, (_, _, rival) in zip(names, entries, strict=True) if name in jobs]
        self._note_new_terms([rival.identity for rival in rivals])
        for index, (trial, saved) in self._each("Training rivals", list(jobs.values()), self._on_cluster):
            self._store.write(list(jobs)[index], trial, saved)
        return [self._store.read(name) for name in names]

    def _is_missing(self, name: str, rival: Rival) -> bool:
        trial = self._store.read(name)
        if trial and rival.spec and has_cells(rival.spec) and not trial.archive:
            log.warning("An earlier release kept no archive of %s, so it is trained again.", rival.spec.algorithm.name)
            return True
        return trial is None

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
    opened = resumed(folder, {}) if folder.config.exists() else started(experiment, folder, warm)
    with opened as run:
        run.advance(engine, writing_share=WRITING_SHARE)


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
    """Returns None for a rival that needs a teacher where there is none."""
    spec = specialist_of(evolved.experiment, evolved.problem)
    job = RivalJob(method, rival.trainer, spec, _rivals_config(evolved))
    if rival.teacher == BEST_SCRIPT:
        script = stored_baselines(evolved.folder)[evolved.problem.label].best_script
        if script:
            return replace(job, teacher=Script(script))
        has_labels = LABELS in evolved.problem.scenario.datasets and isinstance(rival.trainer, Backprop | Lookup)
        return job if has_labels else None
    if rival.teacher == CHAMPION:
        if not evolved.problem.is_game:
            return None
        return replace(job, teacher=evolved.controller(), teacher_cost=evolved.spent)
    assert not isinstance(rival.teacher, str)
    return replace(job, teacher=rival.teacher)


def _rivals_config(evolved: FinishedRun) -> Config:
    """A rival's generations may be far smaller than the run's, so only the budget limits it, and never `patience`."""
    config = evolved.experiment.config
    changes: dict[str, Any] = {"budget": evolved.rivals_budget(), "keep_best": 1, "patience": None}
    if config.mode == GENERALIST:
        changes |= {"mode": "specialists", "target": None}
    return config.model_copy(update=changes)
