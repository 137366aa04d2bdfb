"""Warnings about settings that cannot apply. Such a config still runs, since earlier releases ran it."""

import logging
from collections.abc import Iterator, Sequence

from neuroevo.algorithms.contract import layer_options
from neuroevo.algorithms.neat.idle import idle_keys
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.config.experiment import Experiment
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.schema import GENERALIST, Config
from neuroevo.networks.kinds.kind import Gene
from neuroevo.search.parts.episode_count import AUTO
from neuroevo.search.problem import Problem
from neuroevo.settings.model import Settings

log = logging.getLogger(__name__)
Reasons = Iterator[tuple[str, str]]
"""Pairs of a key, and why it would have no effect."""


def warn_of_unused(experiments: Sequence[Experiment], rivals: Sequence[PopulationSpec] = ()) -> None:
    """Names the settings that have no effect on any of the experiments, nor on any of their rivals."""
    found = [unused_settings(experiment, rivals) for experiment in experiments]
    keys_by_reason: dict[str, list[str]] = {}
    for reasons in found:
        for key, reason in reasons.items():
            is_used_elsewhere = any(
                key in experiment.chosen and key not in others
                for experiment, others in zip(experiments, found, strict=True)
            )
            if not is_used_elsewhere and key not in keys_by_reason.get(reason, []):
                keys_by_reason.setdefault(reason, []).append(key)
    for reason, keys in keys_by_reason.items():
        log.warning("%s %s no effect: %s.", ", ".join(keys), "has" if len(keys) == 1 else "have", reason)


def unused_settings(experiment: Experiment, rivals: Sequence[PopulationSpec] = ()) -> dict[str, str]:
    """The dotted keys that the user has chosen and that cannot apply, each with the reason."""
    config = experiment.config
    reasons = dict(_of_the_run(config))
    reasons |= _shared_by_all([dict(_of_population(spec, config)) for spec in [*experiment.populations, *rivals]])
    for spec in experiment.populations:
        place = f"scenarios.{spec.name}."
        players = [spec, *(rival for rival in rivals if rival.name == spec.name)]
        within_scenario = _shared_by_all([dict(_of_population(player, config)) for player in players])
        reasons |= {place + key: reason for key, reason in within_scenario.items()}
        for key, reason in _of_algorithm(spec, config):
            reasons[key] = reason
            reasons[place + key] = reason
    for problem in experiment.problems:
        for key, reason in _of_scenario(problem, config, has_rivals=bool(rivals)):
            reasons[f"scenarios.{problem.label}.{key}"] = reason
    return {key: reason for key, reason in reasons.items() if key in experiment.chosen}


def _shared_by_all(reasons: Sequence[dict[str, str]]) -> dict[str, str]:
    return {key: reason for key, reason in reasons[0].items() if all(key in other for other in reasons)}


def _of_the_run(config: Config) -> Reasons:
    if config.mode != GENERALIST:
        yield "combine", "only `mode: generalist` combines scenarios"
        yield "slots", "only `mode: generalist` combines scenarios"
    elif len(config.scenarios) == 1:
        yield "combine", "there is only one scenario"
    if config.checkpoints.keep == "all":
        yield "checkpoints.keep_every", "all checkpoints are kept"
    if config.engine.address:
        yield "engine.workers", "a running cluster keeps its own number of workers"
    if config.patience and config.patience >= config.generations:
        yield "patience", f"the run ends after {config.generations} generations"
    if all(entry.target is not None for entry in config.scenarios.values()):
        yield "target", "every scenario has a target of its own"


def _of_population(spec: PopulationSpec, config: Config) -> Reasons:
    """The keys that a config shares between its populations."""
    algorithm = spec.algorithm
    for key, reason in idle_keys(spec.neat, is_warm=bool(config.warm_start)):
        yield f"neat.{key}", reason
    for key in NeatSettings.model_fields:
        if key not in algorithm.traits.neat_keys:
            yield f"neat.{key}", f"the algorithm is {algorithm.name}. For NEAT, set `algorithm: neat`"
    yield from _of_network(spec)
    if spec.neat.activation_default == "random" and "activation_options" not in algorithm.traits.neat_keys:
        yield "neat.activation_default", f"{algorithm.name} cannot draw activations at random, and uses tanh"

    if not all(problem.is_repeatable for problem in spec.problems):
        yield "candidates", "a generation that is scored as a whole cannot be validated"
        yield "fixed_episodes", "a generation that is scored as a whole has no episodes"
    elif algorithm.traits.has_favourite and any(problem.settings.episodes == AUTO for problem in spec.problems):
        yield "candidates", f"with `episodes: auto`, only the mean of {algorithm.name} is validated"


def _of_network(spec: PopulationSpec) -> Reasons:
    kind = spec.kind
    for beginning, reason in kind.idle_neat_keys():
        for key in NeatSettings.model_fields:
            if key.startswith(beginning):
                yield f"neat.{key}", reason
    for key, value in kind:
        if isinstance(value, Gene) and not spec.algorithm.traits.mutates_genes:
            # Such a search moves a link's genes within their bounds, and leaves a node's at their mean.
            in_use = ("min_value", "max_value") if value in kind.link_genes().values() else ("init_mean",)
            for setting in Gene.model_fields:
                if setting not in in_use:
                    yield f"network.{key}.{setting}", f"{spec.algorithm.name} does not mutate genes as NEAT does"


def _of_algorithm(spec: PopulationSpec, config: Config) -> Reasons:
    """An algorithm's `Params` can name its own idle keys, with a method like that of the `neat` section."""
    params: Settings = spec.algorithm.params
    if "activation" in layer_options(params):
        if spec.kind.output_activation:
            yield "algorithm.activation", f"a {spec.kind.use} network has no activations"
        elif not getattr(params, "layers", ()):
            yield "algorithm.activation", "there are no hidden layers. The outputs' is `neat.output_activation`"
    if hasattr(params, "idle_keys"):
        for key, reason in params.idle_keys(is_warm=bool(config.warm_start)):
            yield f"algorithm.{key}", reason
    if not config.budget:
        for key in getattr(params, "keys_that_need_a_budget", ()):
            yield f"algorithm.{key}", "there is no `budget`"


def _of_scenario(problem: Problem, config: Config, has_rivals: bool) -> Reasons:
    if config.mode != GENERALIST:
        yield "weight", "only `mode: generalist` combines scenarios"
        if not (config.comparators or has_rivals):
            yield "scale", "only generalists and comparisons scale a fitness"
    elif config.combine == "worst":
        yield "weight", "`combine: worst` takes no mean"
    if not problem.is_repeatable:
        yield "validation_episodes", "a generation that is scored as a whole cannot be validated"
        yield "test_episodes", "a generation that is scored as a whole cannot be tested"
