"""Starting, resuming and branching runs."""

import json
import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

from neuroevo.engine.backends.remote import differences, environment
from neuroevo.engine.engine import Engine
from neuroevo.errors import InputError
from neuroevo.networks.genes import Genes
from neuroevo.settings.yaml_file import dump_yaml
from neuroevo.stopwatch import Stopwatch
from neuroevo.storage.checkpoint import DamagedCheckpoint, read_checkpoint
from neuroevo.storage.files import json_text, write_atomically
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.writer import Writer
from neuroevo.training.baselines import Baselines, measure_baselines, stored_baselines
from neuroevo.training.changes import changed_settings, refuse_breaking_changes, refuse_other_game, with_new_defaults
from neuroevo.training.config_file import RawConfig, read_config
from neuroevo.training.eval_genome import EvalGenomeFunction
from neuroevo.training.experiment import Experiment, outside_code, prepare
from neuroevo.training.judge import Judge
from neuroevo.training.loop import OnGeneration, evolve
from neuroevo.training.population import Population
from neuroevo.training.warm_start import founders

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """A run whose folder is held for writing."""

    experiment: Experiment
    folder: RunFolder
    checkpoint: dict[str, Any] | None
    founders: dict[str, list[Genes]]

    def advance(self, engine: Engine, on_generation: OnGeneration | None = None) -> str:
        """Evolves until there is a reason to stop, and returns it."""
        config, folder, watch = self.experiment.config, self.folder, Stopwatch()
        first, baselines = _next_generation(self.checkpoint), self._baselines(engine)
        populations = [
            Population(spec, Judge(config, spec.problems, baselines), config.seed, watch)
            for spec in self.experiment.populations
        ]
        for population in populations:
            if self.checkpoint:
                population.restore(self.checkpoint["populations"][population.name])
                population.champion.saved.write(folder.champion(population.name))
            elif population.name in self.founders:
                population.evolution.start_from(self.founders[population.name])
        log.info("Starting at generation %d, on %s", first, environment())
        seconds, keep = sum(row["seconds"] for row in folder.timing.read()), config.checkpoints.keep
        with Writer(folder, None if keep == "all" else keep, config.checkpoints.keep_every) as writer:
            watch.lap()
            reason = evolve(self.experiment, populations, engine, writer, watch, first, seconds, on_generation)
        log.info("Stopped by: %s", reason)
        return reason

    def _baselines(self, engine: Engine) -> dict[str, Baselines]:
        baselines = stored_baselines(self.folder) if self.checkpoint else {}
        if not baselines:
            baselines = measure_baselines(self.experiment.problems, engine)
            self.folder.write_summary({label: asdict(baseline) for label, baseline in baselines.items()})
        return baselines


def _next_generation(checkpoint: dict[str, Any] | None) -> int:
    return int(checkpoint["generation"]) + 1 if checkpoint else 0


@contextmanager
def started(experiment: Experiment, folder: RunFolder, first_genomes: dict[str, list[Genes]]) -> Iterator[Run]:
    with folder.writing(new=True):
        _set_up(folder, experiment, 0, folder)
        yield Run(experiment, folder, None, first_genomes)


@contextmanager
def resumed(
    folder: RunFolder, changes: Mapping[str, Any], eval_genome: EvalGenomeFunction | None = None
) -> Iterator[Run]:
    with folder.writing():
        checkpoint = folder.newest_checkpoint()
        yield _continued(
            folder, folder, checkpoint, *_checked(read_config(folder.config), checkpoint, changes, eval_genome)
        )


@contextmanager
def branched(
    source: RunFolder,
    generation: int,
    folder: RunFolder,
    changes: Mapping[str, Any],
    eval_genome: EvalGenomeFunction | None,
) -> Iterator[Run]:
    """A new run that goes on from one of another's checkpoints, with the settings of that time."""
    kept = source.checkpointed_generations()
    if generation not in kept:
        listed = ", ".join(map(str, kept[-30:])) or "none"
        raise InputError(
            f"{source.path} has no checkpoint of generation {generation}. It has {listed}; see checkpoints.keep."
        )
    try:
        checkpoint = read_checkpoint(source.checkpoint(generation))
    except DamagedCheckpoint as damage:
        raise InputError(f"{damage}. Choose another generation.") from None
    current = read_config(source.config)
    raw = replace(current, data=checkpoint["config"] | {"generations": current.validated().generations})
    checked = _checked(raw, checkpoint, changes, eval_genome)
    with folder.writing(new=True):
        write_atomically(folder.checkpoint(generation), source.checkpoint(generation).read_bytes())
        if source.inputs.is_dir():
            shutil.copytree(source.inputs, folder.inputs)
        folder.write_summary(source.summary().get("scenarios", {}))
        yield _continued(source, folder, checkpoint, *checked)


def _checked(
    raw: RawConfig,
    checkpoint: dict[str, Any] | None,
    changes: Mapping[str, Any],
    eval_genome: EvalGenomeFunction | None,
) -> tuple[Experiment, dict[str, Any]]:
    """The experiment to go on with, and the settings before it."""
    before = checkpoint["config"] if checkpoint else raw.data
    raw = raw.changed(changes)
    announce_outside_code(outside_code(raw.validated()))
    experiment = prepare(raw, eval_genome)
    if checkpoint:
        before = with_new_defaults(before, experiment)
        refuse_breaking_changes(before, experiment.data)
        for spec in experiment.populations:
            recorded = checkpoint["populations"][spec.name]["champion"]["controller"]["scenarios"]
            for problem in spec.problems:
                refuse_other_game(problem.label, recorded[problem.label], dict(problem.binding()))
    return experiment, before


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
    first = _next_generation(checkpoint)
    if checkpoint and (different := differences(environment(), checkpoint["environment"])):
        log.warning(
            "The checkpoint was made with %s. The run goes on, but may differ from an unbroken one.",
            different,
        )
    run = Run(experiment, folder, checkpoint, {} if checkpoint else founders(experiment))
    _set_up(folder, experiment, first, source)
    if len({row["generation"] for row in folder.history.read()}) < first:
        log.warning("%s lacks earlier generations. The run goes on without them.", source.history.path)
    changes = changed_settings(before, experiment.data)
    folder.changes.append(
        [{"generation": first, "key": key, "old": json.dumps(old), "new": json.dumps(new)} for key, old, new in changes]
    )
    for change in changes:
        log.info("%s changed from %s to %s", *change)
    return run


def _set_up(folder: RunFolder, experiment: Experiment, first: int, source: RunFolder) -> None:
    write_atomically(folder.config, dump_yaml(experiment.data))
    for ledger, original in zip(folder.ledgers, source.ledgers, strict=True):
        ledger.keep_before(first, original)
    for name, content in experiment.input_files.items():
        write_atomically(folder.inputs / name, content)
    record = folder.inputs / "code.json"
    for file, digest in experiment.code_hashes.items():
        if record.exists() and digest not in record.read_text("utf-8"):
            log.warning("%s has changed since this run last used it, so results may differ.", file)
    if experiment.code_hashes:
        write_atomically(record, json_text(experiment.code_hashes))
