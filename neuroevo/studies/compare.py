"""Plans and runs the comparison of an algorithm with its rivals, from a config or from finished runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from neuroevo.algorithms.comparator import COMPARATORS
from neuroevo.config.dotted import changed_settings
from neuroevo.config.experiment import Experiment, prepare
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.outside_code import announce_outside_code, outside_code
from neuroevo.config.raw_config import RawConfig, read_config
from neuroevo.config.schema import GENERALIST, RELEASE_1_ALGORITHM, deciding_settings
from neuroevo.config.unused import warn_of_unused
from neuroevo.errors import InputError
from neuroevo.runs.as_played import masks_that_were_ignored, words_that_were_true
from neuroevo.runs.code_record import warn_of_changed_code
from neuroevo.runs.stored_tables import with_same_tables
from neuroevo.runs.warm_start import warm_starts
from neuroevo.search.baselines import stored_baselines
from neuroevo.settings.budget import Unit
from neuroevo.storage.run_folder import RunFolder
from neuroevo.studies.finished_run import FinishedRun
from neuroevo.studies.rivals import Rival, main_method, rivals_by_scenario
from neuroevo.studies.runner import TrialRunner
from neuroevo.studies.scales import scale_of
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

    @property
    def unit(self) -> Unit:
        """What the methods get equally much of."""
        budget = self.experiment.config.budget
        return budget.unit if budget else "episodes"

    @property
    def amount(self) -> float | None:
        """How much each rival gets, or None where that is what the main algorithm used in the scenario."""
        config = self.experiment.config
        return config.budget.amount if config.budget and config.mode != GENERALIST else None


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
    rivals = rivals_by_scenario(raw, experiment)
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
                f"{key} cannot be set: these runs are finished. Only comparators, engine, test_episodes and scale can."
            )
    # A scale only changes the report, so it stays out of the settings by which the trials are found.
    scales = {key: value for key, value in changes.items() if _is_scale(key)}
    others = {key: value for key, value in changes.items() if key not in scales}
    raws = [with_same_tables(read_config(folder.config), folder).changed(others) for folder in folders]
    for raw in raws:
        _announce_outside_code(raw)
    experiments = [_prepare_finished(raw) for raw in raws]

    finished: dict[str, list[FinishedRun]] = {}
    for method, runs in _by_method(experiments, folders).items():
        finished[method] = []
        for experiment, folder in runs:
            finished[method] += [FinishedRun(experiment, folder, problem) for problem in experiment.problems]

    first = _prepare_finished(raws[0].changed(scales)) if scales else experiments[0]
    rivals = rivals_by_scenario(raws[0], first)
    return ComparisonPlan(first, rivals, to_evolve=[], finished=finished)


def _can_change_after_the_run(key: str) -> bool:
    section = key.split(".")[0]
    is_about_reporting = key.endswith(".test_episodes") or _is_scale(key)
    return section in ("comparators", "engine", "name") or is_about_reporting or ".comparators" in key


def _is_scale(key: str) -> bool:
    return key.startswith("scenarios.") and key.endswith(".scale") and ".params." not in key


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
        to_evolve = [one if runner.has_begun(one) else _without_scales(one) for one in plan.to_evolve]
        evolved = {main: [run for runs in runner.evolve(to_evolve) for run in runs]}

    entries = []
    for run in evolved[main]:
        for method, rival in plan.rivals[run.problem.label].items():
            if not rival.refusal:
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
        rivals = plan.rivals[problem.label]
        refused = {method: rival.refusal for method, rival in rivals.items() if rival.refusal}
        untaught = [method for method in rivals if method not in trials and method not in refused]
        baselines = [stored_baselines(run.folder)[problem.label] for run in _on_scenario(evolved[main], problem.label)]
        scale = scale_of(problem, baselines, is_generalist=plan.experiment.config.mode == GENERALIST)
        by_scenario.append(ScenarioTrials(problem, scale, trials, untaught, refused))
    return by_scenario


def _without_scales(experiment: Experiment) -> Experiment:
    """A specialist's `scale` changes none of its results, so its runs are kept without, and serve for any scale."""
    config = experiment.config
    if config.mode == GENERALIST:
        return experiment
    scenarios = {label: settings.model_copy(update={"scale": None}) for label, settings in config.scenarios.items()}
    return experiment.with_settings(scenarios=scenarios)


def _on_scenario(runs: Sequence[FinishedRun], label: str) -> list[FinishedRun]:
    return [run for run in runs if run.problem.label == label]
