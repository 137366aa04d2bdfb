"""Starting, resuming and branching runs."""

import json
import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

from threadpoolctl import threadpool_limits

from neuroevo.algorithms.neat_python.conversion import to_genes
from neuroevo.config.changes import changed_settings, refuse_breaking_changes, refuse_other_game, with_new_defaults
from neuroevo.config.experiment import GENERALIST, Experiment, PopulationSpec, outside_code, scale_needed
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.problem_setup import Functions
from neuroevo.config.raw_config import GIVEN_GENOMES, RawConfig, read_config
from neuroevo.config.schema import Config
from neuroevo.engine.engine import Engine
from neuroevo.engine.environment import differences, environment
from neuroevo.errors import NOTICE, InputError
from neuroevo.networks.genes import Genes
from neuroevo.runs.code_record import record_code, warn_of_changed_code
from neuroevo.runs.generation import OnGeneration
from neuroevo.runs.loop import evolve
from neuroevo.runs.migration import upgraded, words_that_were_true
from neuroevo.runs.recorder import Recorder, results_of
from neuroevo.runs.repair import whole_history
from neuroevo.runs.warm_start import stored_form, warm_genomes
from neuroevo.search.baselines import Baselines, measure_baselines, stored_baselines
from neuroevo.search.hall_of_fame import Entry
from neuroevo.search.objective import Objective
from neuroevo.search.trainer import Population
from neuroevo.settings.yaml_file import dump_yaml
from neuroevo.stopwatch import Stopwatch
from neuroevo.storage.checkpoint import DamagedCheckpoint, read_checkpoint
from neuroevo.storage.events import Events
from neuroevo.storage.files import write_atomically
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.writer import Writer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """A run whose folder is held for writing."""

    experiment: Experiment
    folder: RunFolder
    checkpoint: dict[str, Any] | None
    warm: dict[str, list[Genes]]

    def advance(self, engine: Engine, on_generation: OnGeneration | None = None) -> tuple[str, int]:
        """Evolves until there is a reason to stop. Returns that, and the number of generations in all."""
        populations, recorder = self.load(engine)
        with recording(self.folder, self.experiment.config, recorder):
            reason = evolve(self.experiment.config, populations, recorder, on_generation)
        log.info("Stopped by: %s", reason)
        return reason, recorder.generations

    def load(self, engine: Engine) -> tuple[list[Population], Recorder]:
        config, folder, watch, baselines = self.experiment.config, self.folder, Stopwatch(), self._baselines(engine)
        populations = [new_population(spec, config, engine, watch, baselines) for spec in self.experiment.populations]
        for population in populations:
            if self.checkpoint:
                population.restore(self.checkpoint["populations"][population.name])
                for name, result in results_of(population).items():
                    write_atomically(folder.path / name, result.content())
            else:
                population.start(self.warm.get(population.name, ()))
        header = {
            "environment": run_environment(self.experiment),
            "config": self.experiment.data,
            "baselines": {label: asdict(one) for label, one in baselines.items()},
        }
        recorder = Recorder(header, watch, self.checkpoint, sum(row["seconds"] for row in folder.timing.read()))
        log.info("Starting at generation %d, on %s", recorder.generations, header["environment"])
        return populations, recorder

    def _baselines(self, engine: Engine) -> dict[str, Baselines]:
        """A generalist's fitness depends on them, so a checkpoint's come before those of a file that can be edited."""
        recorded = self.checkpoint and self.checkpoint["baselines"]
        baselines = {label: Baselines(**one) for label, one in (recorded or {}).items()}
        if self.checkpoint and not baselines:
            baselines = stored_baselines(self.folder)
        if baselines.keys() != self.experiment.config.scenarios.keys():
            baselines = measure_baselines(self.experiment.problems, engine)
        self.folder.write_summary({label: asdict(one) for label, one in baselines.items()})
        return baselines


@contextmanager
def recording(folder: RunFolder, config: Config, recorder: Recorder) -> Iterator[None]:
    keep, events = config.checkpoints.keep, Events(folder) if config.tracking else None
    # Sums on several threads would round differently from one machine to the next.
    with (
        Writer(folder, None if keep == "all" else keep, config.checkpoints.keep_every, events) as writer,
        threadpool_limits(1, "blas"),
    ):
        recorder.begin(writer)
        yield


def new_population(
    spec: PopulationSpec, config: Config, engine: Engine, watch: Stopwatch, baselines: Mapping[str, Baselines]
) -> Population:
    objective = Objective(spec.problems, config.target)
    if config.mode == GENERALIST:
        scales = {}
        for problem in spec.problems:
            if not (scale := problem.settings.scale or baselines[problem.label].fitness_scale):
                raise scale_needed(problem, "has no scripted controller that beats idle", "the config")
            scales[problem.label] = scale
        objective = replace(objective, combine=config.combine, scales=scales)
    return Population(spec, config, spec.problems[0].evaluator_type(objective, engine, spec.wirings), watch)


def run_environment(experiment: Experiment) -> dict[str, str]:
    return environment() | experiment.provenance.versions


@contextmanager
def started(experiment: Experiment, folder: RunFolder, warm: dict[str, list[Genes]]) -> Iterator[Run]:
    with folder.writing(new=True):
        if experiment.genomes:
            write_atomically(folder.path / GIVEN_GENOMES, stored_form(to_genes(experiment.genomes)))
        _set_up(folder, experiment, None, folder)
        yield Run(experiment, folder, None, warm)


@contextmanager
def resumed(folder: RunFolder, changes: Mapping[str, Any], functions: Functions | None = None) -> Iterator[Run]:
    with folder.writing():
        checkpoint = folder.newest_checkpoint()
        checkpoint = checkpoint and upgraded(checkpoint)
        yield _continued(
            folder, folder, checkpoint, *_checked(read_config(folder.config), checkpoint, changes, functions)
        )


@contextmanager
def branched(
    source: RunFolder, generation: int, folder: RunFolder, changes: Mapping[str, Any], functions: Functions | None
) -> Iterator[Run]:
    """A new run that goes on from one of another's checkpoints, with the settings of that time."""
    kept = source.checkpointed_generations()
    if generation not in kept:
        listed = ", ".join(map(str, kept[-30:])) or "none"
        raise InputError(
            f"{source.path} has no checkpoint of generation {generation}. It has {listed}; see checkpoints.keep."
        )
    try:
        checkpoint = upgraded(read_checkpoint(source.checkpoint(generation)))
    except DamagedCheckpoint as damage:
        raise InputError(f"{damage}. Choose another generation.") from None
    current = read_config(source.config)
    ends = {key: getattr(current.validated(), key) for key in ("generations", "budget")}
    checked = _checked(replace(current, data=checkpoint["config"] | ends), checkpoint, changes, functions)
    with folder.writing(new=True):
        write_atomically(folder.checkpoint(generation), source.checkpoint(generation).read_bytes())
        if source.inputs.is_dir():
            shutil.copytree(source.inputs, folder.inputs)
        folder.write_summary(source.summary().get("scenarios", {}))
        yield _continued(source, folder, checkpoint, *checked)


def _checked(
    raw: RawConfig, checkpoint: dict[str, Any] | None, changes: Mapping[str, Any], functions: Functions | None
) -> tuple[Experiment, dict[str, Any]]:
    """The experiment to go on with, and the settings before it."""
    before, raw = replace(raw, data=checkpoint["config"]) if checkpoint else raw, raw.changed(changes)
    announce_outside_code(outside_code(raw.validated()))
    experiment = prepare_to_run(raw, functions)
    if not checkpoint:
        return experiment, before.data
    if checkpoint["version"] == 1 and (as_played := words_that_were_true(before.data, experiment.data)):
        before, experiment = before.changed(as_played), prepare_to_run(raw.changed(as_played), functions)
    settings = with_new_defaults(before.data, experiment)
    refuse_breaking_changes(settings, experiment)
    for spec in experiment.populations:
        recorded = Entry.restored(checkpoint["populations"][spec.name]["best"][0]).describe()["scenarios"]
        for problem in spec.problems:
            refuse_other_game(problem.label, recorded[problem.label], problem.binding())
    return experiment, settings


def announce_outside_code(references: list[str]) -> None:
    if references:
        log.warning("This run names outside code, which is about to be imported: %s", ", ".join(references))


def _continued(
    source: RunFolder,
    folder: RunFolder,
    checkpoint: dict[str, Any] | None,
    experiment: Experiment,
    before: dict[str, Any],
) -> Run:
    if checkpoint and (different := differences(run_environment(experiment), checkpoint["environment"])):
        log.warning("The checkpoint was made with %s. The run goes on, but may differ from an unbroken one.", different)
    run = Run(experiment, folder, checkpoint, {} if checkpoint else warm_genomes(experiment))
    if checkpoint:
        warn_of_changed_code(source, experiment.provenance, "results may differ")
    _set_up(folder, experiment, checkpoint, source)
    first, changes = checkpoint["generation"] + 1 if checkpoint else 0, changed_settings(before, experiment.data)
    rows = [
        {"generation": first, "key": key, "old": json.dumps(old), "new": json.dumps(new)} for key, old, new in changes
    ]
    folder.changes.append(rows)
    for row in rows:
        log.log(NOTICE, "%(key)s changed from %(old)s to %(new)s.", row)
    return run


def _set_up(folder: RunFolder, experiment: Experiment, checkpoint: dict[str, Any] | None, source: RunFolder) -> None:
    first = checkpoint["generation"] + 1 if checkpoint else 0
    ledgers = {
        name: getattr(source, name).rows_before(first) for name in ("timing", "changes", "statistics", "species")
    }
    for name, rows in (ledgers | {"history": whole_history(source, checkpoint) if checkpoint else []}).items():
        getattr(folder, name).rewrite(rows)
    names: set[str] = set()
    for problem in experiment.problems:
        for name, content in problem.scenario.input_files.items():
            write_atomically(folder.inputs / (f"{problem.label}-{name}" if name in names else name), content)
            names.add(name)
    record_code(folder, experiment.provenance)
    folder.write_config(dump_yaml(experiment.data))
