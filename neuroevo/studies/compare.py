"""Plans and runs the comparison of an algorithm with its rivals, from a config or from finished runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.algorithms.comparator import COMPARATORS
from neuroevo.config.dotted import changed_settings
from neuroevo.config.experiment import Experiment, prepare
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.outside_code import announce_outside_code, outside_code
from neuroevo.config.raw_config import RawConfig, read_config
from neuroevo.config.schema import RELEASE_1_ALGORITHM, deciding_settings
from neuroevo.config.unused import warn_of_unused
from neuroevo.errors import InputError
from neuroevo.runs.as_played import masks_that_were_ignored, words_that_were_true
from neuroevo.runs.code_record import warn_of_changed_code
from neuroevo.runs.stored_tables import with_same_tables
from neuroevo.runs.warm_start import warm_starts
from neuroevo.search.baselines import stored_baselines
from neuroevo.storage.run_folder import RunFolder
from neuroevo.studies.finished_run import FinishedRun
from neuroevo.studies.rivals import Rival, load_rivals, main_method
from neuroevo.studies.runner import TrialRunner
from neuroevo.studies.summary import ScenarioTrials
from neuroevo.studies.trial import TrialStore

RunsOfMethod = list[tuple[Experiment, RunFolder]]


@dataclass(frozen=True)
class ComparisonPlan:
    """The methods that take part in a comparison. Making a plan checks everything, and trains nothing."""

    experiment: Experiment
    rivals: dict[str, dict[str, Rival]]
    """The rivals, by scenario and then by method."""
    to_evolve: list[Experiment]
    finished: dict[str, list[FinishedRun]]
    """The finished runs that the user gave, by method."""


def separate_runs(experiment: Experiment) -> list[Experiment]:
    """Splits an experiment into one per seed and population.

    Specialists are independent of each other, so they evolve just as they would together.
    """
    config = experiment.config
    runs = []
    # For each source of a warm start, the genomes that it has for each population.
    suited = {source: warm_starts(experiment.with_settings(warm_start=[source])) for source in config.warm_start}
    for seed in range(config.seed, config.seed + config.seeds):
        for spec in experiment.populations:
            problems = [replace(problem, seed=seed) for problem in spec.problems]
            scenarios = {problem.label: problem.settings for problem in problems}
            sources = [source for source in config.warm_start if spec.name in suited[source]]
            single = experiment.with_settings(seed=seed, scenarios=scenarios, warm_start=sources)
            runs.append(replace(single, populations=[replace(spec, problems=problems)]))
    return runs


def as_stored(raw: RawConfig, out: Path) -> RawConfig:
    """Gives a config release 1's algorithm if that release began the study in `out`, and the config names none."""
    if "algorithm" in raw.data:
        return raw
    # Resuming one of its runs rewrites that run's config, so the folder gets a lasting mark.
    store = TrialStore(out)
    mark = store.path / ".release-1"
    if not mark.exists() and any(b"\nalgorithm:" not in run.config.read_bytes() for run in store.runs()):
        mark.touch()
    if mark.exists():
        return replace(raw, data=raw.data | {"algorithm": dict(RELEASE_1_ALGORITHM)})
    return raw


def plan_from_config(raw: RawConfig) -> ComparisonPlan:
    experiment = prepare_to_run(raw)
    rivals = {problem.label: load_rivals(raw, experiment, problem) for problem in experiment.problems}
    searches = [rival.spec for by_method in rivals.values() for rival in by_method.values() if rival.spec]
    warn_of_unused([experiment], searches)
    return ComparisonPlan(experiment, rivals, separate_runs(experiment), {})


def plan_from_runs(folders: Sequence[RunFolder], changes: Mapping[str, Any]) -> ComparisonPlan:
    """Plans a comparison of finished runs.

    Runs that differ only in their seed are one method. The rivals get the budgets of the first method.
    """
    for key in changes:
        if not _can_change_after_the_run(key):
            raise InputError(
                f"{key} cannot be set: these runs are finished. Only comparators, engine and test_episodes can."
            )
    raws = [with_same_tables(read_config(folder.config), folder).changed(changes) for folder in folders]
    for raw in raws:
        _announce_outside_code(raw)
    experiments = [_prepare_finished(raw) for raw in raws]

    finished: dict[str, list[FinishedRun]] = {}
    for method, runs in _by_method(experiments, folders).items():
        finished[method] = []
        for experiment, folder in runs:
            finished[method] += [FinishedRun(experiment, folder, problem) for problem in experiment.problems]

    first = experiments[0]
    rivals = {problem.label: load_rivals(raws[0], first, problem) for problem in first.problems}
    return ComparisonPlan(first, rivals, to_evolve=[], finished=finished)


def _can_change_after_the_run(key: str) -> bool:
    section = key.split(".")[0]
    return section in ("comparators", "engine", "name") or key.endswith(".test_episodes") or ".comparators" in key


def _announce_outside_code(raw: RawConfig) -> None:
    """Tells the user which outside code a run's config is about to import, its comparators included."""
    config = raw.validated()
    entries = list(config.comparators.values())
    for settings in config.scenarios.values():
        entries += settings.comparators.values()
    comparators = [str(entry["use"]) for entry in entries if "use" in entry]
    outside_comparators = [use for use in comparators if use.lower() not in COMPARATORS.built_in]
    announce_outside_code(outside_code(config) + outside_comparators)


def _prepare_finished(raw: RawConfig) -> Experiment:
    """Prepares a stored config, after migrating any settings whose meaning has changed since it ran."""
    resolved = prepare(raw).data
    migrations = words_that_were_true(raw.data, resolved) | masks_that_were_ignored(raw.data, resolved)
    return prepare(raw.changed(migrations))


def _by_method(experiments: Sequence[Experiment], folders: Sequence[RunFolder]) -> dict[str, RunsOfMethod]:
    """Groups the runs that differ only in their seed. It raises if a run played other games than the first."""
    groups: dict[str, RunsOfMethod] = {}
    for experiment, folder in zip(experiments, folders, strict=True):
        _refuse_incomparable(experiment, folder, experiments[0], folders[0])
        name = _method_name(experiment, folder, groups)
        groups.setdefault(name, []).append((experiment, folder))
        warn_of_changed_code(folder, experiment.provenance, "its champion was evolved for other rules than its rivals")
    return groups


def _method_name(experiment: Experiment, folder: RunFolder, groups: Mapping[str, RunsOfMethod]) -> str:
    """Returns the name of the group that a run belongs to, which is a new name if it fits none."""
    for name, group in groups.items():
        if _is_another_seed(experiment, group):
            return name
    if not groups:
        return main_method(experiment)
    return f"{main_method(experiment)} {len(groups) + 1}: {folder.name}"


def _is_another_seed(experiment: Experiment, group: RunsOfMethod) -> bool:
    """Whether an experiment differs from each run of the group in its seed, and in nothing else."""
    for other, _ in group:
        changes = changed_settings(deciding_settings(experiment.data), deciding_settings(other.data))
        if [key for key, _, _ in changes] != ["seed"]:
            return False
    return True


def _game(experiment: Experiment, folder: RunFolder) -> dict[str, Any]:
    """Returns what comparable runs have in common. It raises for a run that is unfinished, or played an old version."""
    baselines = stored_baselines(folder)
    if not baselines or not all(folder.champion(spec.name).exists() for spec in experiment.populations):
        raise InputError(f"{folder.path} has no champion yet. Finish it with `neuroevo resume`.")
    for problem in experiment.problems:
        if problem.label not in baselines:
            raise folder.damaged_summary()
        if baselines[problem.label].id != problem.scenario.id:
            raise InputError(
                f"{folder.path} cannot be compared: it played {baselines[problem.label].id}, not {problem.scenario.id}."
            )
    return {
        problem.label: {
            "version": problem.scenario.id,
            "test_episodes": problem.settings.test_episodes,
            **problem.settings.params,
        }
        for problem in experiment.problems
    }


def _refuse_incomparable(experiment: Experiment, folder: RunFolder, first: Experiment, first_folder: RunFolder) -> None:
    differences = changed_settings(_game(first, first_folder), _game(experiment, folder))
    if differences:
        key, theirs, ours = differences[0]
        raise InputError(f"{first_folder.path} and {folder.path} cannot be compared: {key} is {theirs} against {ours}.")


def run_trials(plan: ComparisonPlan, runner: TrialRunner) -> list[ScenarioTrials]:
    """Evolves what is not finished, trains each rival once per run of the main method, and sorts all by scenario."""
    main = main_method(plan.experiment)
    evolved = plan.finished
    if not evolved:
        evolved = {main: [run for runs in runner.evolve(plan.to_evolve) for run in runs]}

    entries = []
    for run in evolved[main]:
        for method, rival in plan.rivals[run.problem.label].items():
            entries.append((run, method, rival))
    rival_trials = runner.train(entries)

    by_scenario = []
    for problem in plan.experiment.problems:
        trials = {}
        for method, runs in evolved.items():
            trials[method] = [runner.champion(run) for run in _on_scenario(runs, problem.label)]
        for (run, method, _), trial in zip(entries, rival_trials, strict=True):
            if trial and run.problem.label == problem.label:
                trials.setdefault(method, []).append(trial)
        untaught = [method for method in plan.rivals[problem.label] if method not in trials]
        scale = _common_scale(_on_scenario(evolved[main], problem.label))
        by_scenario.append(ScenarioTrials(problem, scale, trials, untaught))
    return by_scenario


def _on_scenario(runs: Sequence[FinishedRun], label: str) -> list[FinishedRun]:
    return [run for run in runs if run.problem.label == label]


def _common_scale(runs: Sequence[FinishedRun]) -> tuple[float, float] | None:
    """Returns the scores that count as 0 and as 1, averaged over the runs. It is None if no run has such a scale."""
    lows = []
    highs = []
    for run in runs:
        scale = stored_baselines(run.folder)[run.problem.label].headline_scale
        if scale:
            low, high = scale
            lows.append(low)
            highs.append(high)
    if not lows:
        return None
    return float(np.mean(lows)), float(np.mean(highs))
