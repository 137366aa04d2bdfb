"""An algorithm against its rivals, from a config or from finished runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.algorithms.comparator import COMPARATORS
from neuroevo.config.changes import changed_settings
from neuroevo.config.experiment import Experiment, outside_code, prepare
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.raw_config import RawConfig, read_config
from neuroevo.config.schema import RELEASE_1_ALGORITHM, deciding_settings
from neuroevo.errors import InputError
from neuroevo.runs.code_record import warn_of_changed_code
from neuroevo.runs.migration import words_that_were_true
from neuroevo.runs.run import announce_outside_code
from neuroevo.runs.warm_start import warm_genomes
from neuroevo.search.baselines import stored_baselines
from neuroevo.storage.run_folder import RunFolder
from neuroevo.studies.rivals import Rival, load_rivals, main_method
from neuroevo.studies.runner import FinishedRun, TrialRunner
from neuroevo.studies.summary import ScenarioTrials
from neuroevo.studies.trial import TrialStore


@dataclass(frozen=True)
class ComparisonPlan:
    """Who takes part. Making one checks everything, and does no work."""

    experiment: Experiment
    rivals: dict[str, dict[str, Rival]]
    """By scenario, then by method."""
    to_evolve: list[Experiment]
    finished: dict[str, list[FinishedRun]]
    """By method."""


def separate_runs(experiment: Experiment) -> list[Experiment]:
    """An experiment per seed and population. Specialists are independent, so they evolve as they would together."""
    runs, config = [], experiment.config
    suited = {source: warm_genomes(experiment.with_settings(warm_start=[source])) for source in config.warm_start}
    for seed in range(config.seed, config.seed + config.seeds):
        for spec in experiment.populations:
            problems = [replace(problem, seed=seed) for problem in spec.problems]
            scenarios = {problem.label: problem.settings for problem in problems}
            sources = [source for source in config.warm_start if spec.name in suited[source]]
            single = experiment.with_settings(seed=seed, scenarios=scenarios, warm_start=sources)
            runs.append(replace(single, populations=[replace(spec, problems=problems)]))
    return runs


def as_stored(raw: RawConfig, out: Path) -> RawConfig:
    """A study that release 1 began goes on with its algorithm, unless the config now names one."""
    if "algorithm" in raw.data:
        return raw
    # Resuming one of its runs rewrites that run's config, so the folder gets a lasting mark.
    mark, runs = TrialStore(out).path / ".release-1", TrialStore(out).runs()
    if not mark.exists() and any(b"\nalgorithm:" not in folder.config.read_bytes() for folder in runs):
        mark.touch()
    is_old = mark.exists()
    return replace(raw, data=raw.data | {"algorithm": dict(RELEASE_1_ALGORITHM)}) if is_old else raw


def plan_from_config(raw: RawConfig) -> ComparisonPlan:
    experiment = prepare_to_run(raw)
    rivals = {problem.label: load_rivals(raw, experiment, problem) for problem in experiment.problems}
    return ComparisonPlan(experiment, rivals, separate_runs(experiment), {})


def plan_from_runs(folders: Sequence[RunFolder], changes: Mapping[str, Any]) -> ComparisonPlan:
    """Runs that differ only in their seed are one method. Rivals get the budgets of the first."""
    for key in changes:
        if not (
            key.split(".")[0] in ("comparators", "engine", "name")
            or key.endswith(".test_episodes")
            or ".comparators" in key
        ):
            raise InputError(
                f"{key} cannot be set: these runs are finished. Only comparators, engine and test_episodes can."
            )
    raws = [read_config(folder.config).changed(changes) for folder in folders]
    for raw in raws:
        config = raw.validated()
        overrides = [entry for settings in config.scenarios.values() for entry in settings.comparators.values()]
        used = [str(entry["use"]) for entry in (*config.comparators.values(), *overrides) if "use" in entry]
        announce_outside_code(outside_code(config) + [use for use in used if use.lower() not in COMPARATORS.built_in])
    experiments = [prepare(raw.changed(words_that_were_true(raw.data, prepare(raw).data))) for raw in raws]
    groups: dict[str, list[tuple[Experiment, RunFolder]]] = {}
    for experiment, folder in zip(experiments, folders, strict=True):
        _refuse_incomparable(experiment, folder, experiments[0], folders[0])
        name = next((name for name, group in groups.items() if _is_another_seed(experiment, group)), None)
        method = main_method(experiment)
        groups.setdefault(name or (f"{method} {len(groups) + 1}: {folder.name}" if groups else method), []).append(
            (experiment, folder)
        )
        warn_of_changed_code(folder, experiment.provenance, "its champion was evolved for other rules than its rivals")
    finished = {
        name: [
            FinishedRun(experiment, folder, problem) for experiment, folder in group for problem in experiment.problems
        ]
        for name, group in groups.items()
    }
    rivals = {problem.label: load_rivals(raws[0], experiments[0], problem) for problem in experiments[0].problems}
    return ComparisonPlan(experiments[0], rivals, [], finished)


def _is_another_seed(experiment: Experiment, group: list[tuple[Experiment, RunFolder]]) -> bool:
    differing = (
        changed_settings(deciding_settings(experiment.data), deciding_settings(other.data)) for other, _ in group
    )
    return all([key for key, _, _ in changes] == ["seed"] for changes in differing)


def _game(experiment: Experiment, folder: RunFolder) -> dict[str, Any]:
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
    for key, theirs, ours in changed_settings(_game(first, first_folder), _game(experiment, folder)):
        raise InputError(f"{first_folder.path} and {folder.path} cannot be compared: {key} is {theirs} against {ours}.")


def run_trials(plan: ComparisonPlan, runner: TrialRunner) -> list[ScenarioTrials]:
    main = main_method(plan.experiment)
    evolved = plan.finished or {main: [one for run in runner.evolve(plan.to_evolve) for one in run]}
    entries = [
        (one, method, rival) for one in evolved[main] for method, rival in plan.rivals[one.problem.label].items()
    ]
    rival_trials = list(zip(entries, runner.train(entries), strict=True))
    by_scenario = []
    for problem in plan.experiment.problems:
        runs = {
            method: [one for one in group if one.problem.label == problem.label] for method, group in evolved.items()
        }
        trials = {method: [runner.champion(one) for one in group] for method, group in runs.items()}
        for (one, method, _), trial in rival_trials:
            if trial and one.problem.label == problem.label:
                trials.setdefault(method, []).append(trial)
        untaught = [method for method in plan.rivals[problem.label] if method not in trials]
        by_scenario.append(ScenarioTrials(problem, _common_scale(runs[main]), trials, untaught))
    return by_scenario


def _common_scale(runs: Sequence[FinishedRun]) -> tuple[float, float] | None:
    scales = [scale for one in runs if (scale := stored_baselines(one.folder)[one.problem.label].headline_scale)]
    return (
        (float(np.mean([low for low, _ in scales])), float(np.mean([high for _, high in scales]))) if scales else None
    )
