"""Every setting, with every algorithm: it changes the run, or a message names it."""

import logging
from itertools import zip_longest
from typing import Literal, get_args, get_origin

import pytest

import neuroevo
from neuroevo.algorithms.contract import ALGORITHMS
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.config.building import new_trainer
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.raw_config import read_config
from neuroevo.config.schema import NOT_IN_RESULTS, Config
from neuroevo.config.unused import unused_settings
from neuroevo.engine.engine import Engine
from neuroevo.engine.settings import EngineSettings
from neuroevo.runs.warm_start import warm_starts
from neuroevo.search.baselines import measure_baselines
from neuroevo.search.scenario_settings import ScenarioSettings
from tests.support import FEW, ROOT, small

SCENARIO = "scenarios.intercept."
NEEDS = {
    "novelty": {"behaviour": ["fitness", "links"]},
    "map-elites": {"behaviour": {"links": [0, 30], "nodes": [0, 10]}},
    "cma-mae": {"behaviour": {"fitness": [0, 1]}},
    # Without these, it would take hundreds of generations to start afresh.
    "neat-cma": {"patience": 3, "starts": 3},
}
BASE = {
    "generations": 90,
    "population": 12,
    "scenarios": {"intercept": {"episodes": 2, "validation_episodes": 4}},
    "neat": {"max_stagnation": 3, "compatibility_threshold": 0.5, "target_species": 3, "enabled_mutate_rate": 0.1},
}
NOT_PART_OF_A_SEARCH = {
    *NOT_IN_RESULTS,
    "time_limit",
    *(SCENARIO + key for key in ("test_episodes", "comparators")),
}
"""These change what a run keeps or reports, or what other commands do."""
SECTIONS = {"algorithm", "scenarios", "neat"}
VALUES = {
    "budget": [300],
    "encoding": ["hyperneat"],
    "network": ["plastic"],
    "target": [-1e9],
    "warm_start": [str(ROOT / "populations/intercept.json")],
    SCENARIO + "use": ["cartpole"],
    SCENARIO + "params": [{"max_wind": 1}],
    SCENARIO + "fitness": [f"{__name__}:misses"],
    SCENARIO + "target": [-1e9],
    SCENARIO + "scale": [[0, 2]],
    SCENARIO + "neat": [{"feed_forward": False}],
    SCENARIO + "algorithm": [{"use": "mutation", "spread": 3}],
    SCENARIO + "wrappers": [[{"use": "gymnasium.wrappers:TimeLimit"}]],
    SCENARIO + "info": [["x_position"]],
    SCENARIO + "opponent": ["self"],
    SCENARIO + "stages": [[{"params": {"max_wind": 1}, "until": {"generation": 3}}, {}]],
    "neat.initial_connection": ["unconnected"],
    "neat.activation_default": ["relu"],
    "neat.activation_options": [["relu", "sin"]],
    "neat.output_activation": ["sigmoid"],
    "neat.aggregation_default": ["max"],
    "neat.aggregation_options": [["max", "min"]],
    "neat.mutation": [f"{__name__}:halve"],
    "neat.selection": [f"{__name__}:first"],
    "algorithm.emitters": [2],
    "algorithm.layers": [[2]],
    "algorithm.activation": ["relu"],
    "algorithm.objectives": [["fitness", "-nodes"]],
    "algorithm.reference": [[-100, 50]],
    "algorithm.behaviour": [["nodes"], {"links": [0, 8]}],
}
"""For the settings whose type does not suggest a value."""


def misses(metrics):
    return -metrics["hit"]


def halve(genome, config, rng):
    for link in genome.connections.values():
        link.weight /= 2


def first(fitness, count, rng):
    return [0] * count


def values_of_type(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if annotation is bool:
        return [True, False]
    if annotation is int:
        return [4, 1, 0]
    if annotation is float:
        return [0.9, 0.01, -0.01, 3]
    return [value for part in get_args(annotation) for value in values_of_type(part)]


def settings_of(algorithm):
    models = {"": Config, SCENARIO: ScenarioSettings, "neat.": NeatSettings}
    models["algorithm."] = ALGORITHMS.load(algorithm).Params
    for place, model in models.items():
        for name, field in model.model_fields.items():
            key = place + name
            if key not in NOT_PART_OF_A_SEARCH | SECTIONS:
                values = VALUES.get(key) or values_of_type(field.annotation)
                assert values, f"{key} needs a value in VALUES"
                yield key, [value for value in values if value != field.default]


def generations_of(experiment, engine):
    """What each generation of a run without a folder did."""
    (spec,) = experiment.populations
    baselines = measure_baselines(spec.problems, engine) if spec.wirings else {}
    trainer = new_trainer(spec, experiment.config, engine, baselines=baselines)
    trainer.start(warm_starts(experiment).get(spec.name))
    while trainer.generations < experiment.config.generations and not trainer.stopped_by and trainer.train():
        genes = trainer.told.networks.networks().genes
        scores = trainer.scores.overall.tolist(), trainer.selector.best.champion.score
        yield genes.nodes.tobytes(), genes.links.tobytes(), scores, trainer.task.episodes, trainer.statistics()


def works_or_is_named(raw, key, value, usual, engine):
    """Returns None for a value that the setting does not take."""
    try:
        changed = raw.changed({key: value})
        changed.validated()
    except neuroevo.InputError:
        return None
    try:
        experiment = prepare_to_run(changed)
        if key in unused_settings(experiment):
            return True
        return any(ours != theirs for ours, theirs in zip_longest(generations_of(experiment, engine), usual))
    except neuroevo.InputError as refusal:
        assert key.rpartition(".")[2] in str(refusal)
        # A refusal shows nothing about the other values that an algorithm's own setting takes.
        has_other_values = key.startswith("algorithm.") and not isinstance(value, bool)
        return None if has_other_values else True


@pytest.mark.parametrize("algorithm", ALGORITHMS.built_in)
def test_every_setting_changes_the_run_or_is_named(algorithm):
    raw = read_config(BASE | {"algorithm": {"use": algorithm, **NEEDS.get(algorithm, {})}})
    ignored = []
    with Engine(EngineSettings(workers=1)) as engine:
        usual = list(generations_of(prepare_to_run(raw), engine))
        assert list(generations_of(prepare_to_run(raw), engine)) == usual
        for key, values in settings_of(algorithm):
            if not any(works_or_is_named(raw, key, value, usual, engine) for value in values):
                ignored.append(key)
    assert ignored == []


def warnings_in(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]


def test_a_run_warns_once_and_goes_on_and_so_does_a_change_on_resume(caplog):
    config = small("intercept", algorithm="cmaes", generations=1, combine="worst")
    folder = neuroevo.run(config).folder
    assert warnings_in(caplog) == [
        "combine has no effect: only `mode: generalist` combines scenarios.",
        "neat.conn_add_prob, neat.node_add_prob have no effect: the algorithm is cmaes. "
        "For NEAT, set `algorithm: neat`.",
    ]
    caplog.clear()
    assert neuroevo.resume(folder, settings={"generations": 2, "neat.elitism": 3}).generations == 2
    assert [message.split()[0] for message in warnings_in(caplog)] == ["neat.elitism"]


@pytest.mark.parametrize("algorithm", ["neat", "cmaes", "neat-cma"])
@pytest.mark.parametrize("more", [{}, {"encoding": "hyperneat"}, {"neat": {"time_step": 0.1}}], ids=str)
def test_the_defaults_that_a_stored_config_spells_out_are_not_named(algorithm, more):
    experiment = prepare_to_run(read_config({"scenarios": ["intercept"], "algorithm": algorithm} | more))
    assert unused_settings(prepare_to_run(read_config(experiment.data))) == {}


def test_a_study_names_only_what_none_of_its_searches_reads(caplog):
    config = {"scenarios": {"intercept": FEW}, "algorithm": "random", "neat": {"elitism": 2}, "budget": 700, "seeds": 1}
    neuroevo.sweep(config, vary={"algorithm": ["random", "neat"], "slots": ["separate"]})
    assert [message.split()[0] for message in warnings_in(caplog)] == ["slots"]
