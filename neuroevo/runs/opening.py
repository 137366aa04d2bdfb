"""Starting, resuming and branching runs. Each holds the run's folder against other writers while it is open."""

import json
import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from neuroevo.algorithms.neat_python.conversion import to_genes
from neuroevo.config.changes import refuse_breaking_changes, refuse_other_game, with_new_defaults
from neuroevo.config.dotted import changed_settings
from neuroevo.config.experiment import Experiment
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.outside_code import announce_outside_code, outside_code
from neuroevo.config.problem_setup import Functions
from neuroevo.config.raw_config import GIVEN_GENOMES, RawConfig, read_config
from neuroevo.config.unused import warn_of_unused
from neuroevo.engine.environment import differences
from neuroevo.errors import NOTICE, InputError
from neuroevo.runs.as_played import as_it_was_played
from neuroevo.runs.best import best_in
from neuroevo.runs.code_record import record_code, warn_of_changed_code
from neuroevo.runs.migration import upgraded
from neuroevo.runs.repair import covered_rows, whole_history
from neuroevo.runs.run import Run
from neuroevo.runs.stored_tables import with_same_tables
from neuroevo.runs.warm_start import stored_form, warm_starts
from neuroevo.search.trainer import WarmStart
from neuroevo.settings.yaml_file import dump_yaml
from neuroevo.storage.checkpoint import DamagedCheckpoint, read_checkpoint
from neuroevo.storage.files import write_atomically
from neuroevo.storage.run_folder import RunFolder

log = logging.getLogger(__name__)
MOST_GENERATIONS_LISTED = 30
Checkpoint = dict[str, Any]


@contextmanager
def started(experiment: Experiment, folder: RunFolder, warm: dict[str, WarmStart]) -> Iterator[Run]:
    with folder.writing(new=True):
        if experiment.genomes:
            genes = to_genes(experiment.genomes, experiment.populations[0].kind.own_genes())
            write_atomically(folder.path / GIVEN_GENOMES, stored_form(genes))
        _set_up(folder, experiment, None, folder)
        yield Run(experiment, folder, None, warm)


@contextmanager
def resumed(folder: RunFolder, changes: Mapping[str, Any], functions: Functions | None = None) -> Iterator[Run]:
    with folder.writing():
        stored = folder.newest_checkpoint()
        checkpoint = upgraded(stored) if stored else None
        experiment, before = _checked(folder, read_config(folder.config), checkpoint, changes, functions)
        yield _continued(folder, folder, checkpoint, experiment, before)


@contextmanager
def branched(
    source: RunFolder, generation: int, folder: RunFolder, changes: Mapping[str, Any], functions: Functions | None
) -> Iterator[Run]:
    """A new run that goes on from one of another's checkpoints, with the settings of that time."""
    checkpoint = _checkpoint_of(source, generation)
    current = read_config(source.config)
    ends = {key: getattr(current.validated(), key) for key in ("generations", "patience")}
    ends["budget"] = current.data.get("budget")
    stored = replace(current, data=checkpoint["config"] | ends)
    experiment, before = _checked(source, stored, checkpoint, changes, functions)
    with folder.writing(new=True):
        write_atomically(folder.checkpoint(generation), source.checkpoint(generation).read_bytes())
        if source.inputs.is_dir():
            shutil.copytree(source.inputs, folder.inputs)
        folder.write_summary(source.summary().get("scenarios", {}))
        yield _continued(source, folder, checkpoint, experiment, before)


def _checkpoint_of(folder: RunFolder, generation: int) -> Checkpoint:
    kept = folder.checkpointed_generations()
    if generation not in kept:
        listed = ", ".join(map(str, kept[-MOST_GENERATIONS_LISTED:])) or "none"
        raise InputError(
            f"{folder.path} has no checkpoint of generation {generation}. It has {listed}; see checkpoints.keep."
        )
    try:
        return upgraded(read_checkpoint(folder.checkpoint(generation)))
    except DamagedCheckpoint as damage:
        raise InputError(f"{damage}. Choose another generation.") from None


def _checked(
    folder: RunFolder,
    stored: RawConfig,
    checkpoint: Checkpoint | None,
    changes: Mapping[str, Any],
    functions: Functions | None,
) -> tuple[Experiment, dict[str, Any]]:
    """The experiment to go on with, and the settings that the run had before. Changes that break it are refused."""
    stored = with_same_tables(stored, folder)
    raw = stored.changed(changes)
    announce_outside_code(outside_code(raw.validated()))
    experiment = prepare_to_run(raw, functions)
    if not checkpoint:
        return experiment, stored.data

    before = with_same_tables(replace(stored, data=checkpoint["config"]), folder)
    corrections = as_it_was_played(checkpoint, experiment)
    if corrections:
        before = before.changed(corrections)
        experiment = prepare_to_run(raw.changed(corrections), functions)
    settings = with_new_defaults(before.data, experiment)
    refuse_breaking_changes(settings, experiment)
    for spec in experiment.populations:
        champion = best_in(checkpoint["populations"][spec.name])[0]
        recorded = champion.description.data()["scenarios"]
        for problem in spec.problems:
            refuse_other_game(problem.label, recorded[problem.label], problem.binding())
    # The others were named when the run began.
    changed = {key for key, _, _ in changed_settings(settings, experiment.data)} - corrections.keys()
    warn_of_unused([replace(experiment, chosen=frozenset(changed))])
    return experiment, settings


def _continued(
    source: RunFolder, folder: RunFolder, checkpoint: Checkpoint | None, experiment: Experiment, before: dict[str, Any]
) -> Run:
    """`source` is the folder that the run comes from. Unless it is a branch, that is `folder` itself."""
    warm = {}
    if checkpoint:
        different = differences(experiment.environment(), checkpoint["environment"])
        if different:
            log.warning(
                "The checkpoint was made with %s. The run goes on, but may differ from an unbroken one.", different
            )
        warn_of_changed_code(source, experiment.provenance, "results may differ")
    else:
        warm = warm_starts(experiment)
    _set_up(folder, experiment, checkpoint, source)

    rows = [
        {"generation": _next_generation(checkpoint), "key": key, "old": json.dumps(old), "new": json.dumps(new)}
        for key, old, new in changed_settings(before, experiment.data)
    ]
    folder.changes.append(rows)
    for row in rows:
        log.log(NOTICE, "%(key)s changed from %(old)s to %(new)s.", row)
    return Run(experiment, folder, checkpoint, warm)


def _next_generation(checkpoint: Checkpoint | None) -> int:
    return int(checkpoint["generation"]) + 1 if checkpoint else 0


def _set_up(folder: RunFolder, experiment: Experiment, checkpoint: Checkpoint | None, source: RunFolder) -> None:
    """Gives the folder the rows of `source` up to the checkpoint, copies of the inputs, and lastly its config."""
    # All are read before any is written, so that a damaged one changes nothing.
    kept: dict[str, list[Any]] = {}
    for name in ("timing", "changes"):
        kept[name] = getattr(source, name).rows_before(_next_generation(checkpoint))
    for name in ("statistics", "species"):
        kept[name] = covered_rows(getattr(source, name), checkpoint) if checkpoint else []
    kept["history"] = whole_history(source, checkpoint) if checkpoint else []
    for name, rows in kept.items():
        getattr(folder, name).rewrite(rows)

    taken: set[str] = set()
    for problem in experiment.problems:
        for name, content in problem.scenario.input_files.items():
            own_name = f"{problem.label}-{name}" if name in taken else name
            write_atomically(folder.inputs / own_name, content)
            taken.add(name)
    record_code(folder, experiment.provenance)
    folder.write_config(dump_yaml(experiment.data))
