"""Metrics from `info`, and rewards that come as arrays."""

import json

import pytest

import neuroevo
from tests.scenarios.gym.support import COUNTER, config_of, metrics_with, scenario_of
from tests.support import history

AGAINST = {"against": {"key": "deep.pair.1", "take": "sum"}}


def test_each_take_sums_up_the_steps_but_not_the_reset():
    info = {take: {"key": "count", "take": take} for take in ("last", "sum", "mean", "min", "max")}
    expected = {"reward": 2, "steps": 4, "last": 4, "sum": 14, "mean": 3.5, "min": 1, "max": 7, "against": -2}
    assert metrics_with(scenario_of(COUNTER, info=info | AGAINST), 0.5) == expected


@pytest.mark.parametrize("info", ["count", ["count"], {"count": None}, {"count": "count"}, {"count": {"take": "LAST"}}])
def test_short_forms_take_the_last_value(info):
    assert metrics_with(scenario_of(COUNTER, info=info), 0)["count"] == 4


def test_a_key_that_never_comes_is_named_unless_it_has_a_default():
    with pytest.raises(neuroevo.ScenarioError, match=r"no step's info had 'cuont'\. Did you mean 'count'"):
        metrics_with(scenario_of(COUNTER, info=["cuont"]), 0)
    assert metrics_with(scenario_of(COUNTER, info={"cuont": {"default": -1}}), 0)["cuont"] == -1


def test_several_numbers_are_refused_by_name():
    with pytest.raises(neuroevo.ScenarioError, match=r"info's 'deep\.pair' must be one number"):
        metrics_with(scenario_of(COUNTER, info=["deep.pair"]), 0)
    with pytest.raises(neuroevo.ScenarioError, match="a reward must be one number"):
        metrics_with(scenario_of(COUNTER, params={"rewards": 2}), 0)


@pytest.mark.parametrize(
    ("use", "entry", "message"),
    [
        (COUNTER, {"info": ["reward"]}, "the name 'reward' is taken"),
        (COUNTER, {"info": {"=x": "count"}}, "only letters"),
        (COUNTER, {"info": {"x": {"take": "median"}}}, r"info\.x\.take: must be 'last'"),
        (COUNTER, {"info": {"x": {"kye": "count"}}}, "Did you mean 'key'"),
        (COUNTER, {"info": ["count"], "fitness": "cuont"}, "Did you mean 'count'"),
        ("xor", {"info": ["count"]}, "`info` is for Gymnasium's environments"),
    ],
)
def test_mistakes_are_named(use, entry, message):
    with pytest.raises(neuroevo.InputError, match=message):
        scenario_of(use, **entry)


def test_a_metric_can_be_the_fitness_and_stays_with_the_champion():
    config = config_of(COUNTER, info=AGAINST | {"is_success": None}, fitness="against")
    run = neuroevo.run(config, workers=1)
    last = history(run.folder)[-1]
    assert last["validation"] == -last["headline"] > 0

    assert json.loads(run.champions["env"].read_text())["version"] == 3
    again = neuroevo.evaluate(run.champions["env"], scenario=COUNTER, episodes=3, workers=1)
    assert again.metrics == run.scores["env"][0].metrics
    assert again.metrics["is_success"].mean == 0 < again.metrics["is_success"].high  # Wilson's interval, for a bool.
    for change in ({"info.against.take": "max"}, {"fitness": "reward"}):
        with pytest.raises(neuroevo.InputError, match="cannot change"):
            neuroevo.resume(run.folder, settings={f"scenarios.env.{key}": value for key, value in change.items()})


@pytest.mark.parametrize(
    "algorithm",
    [
        {"use": "map-elites", "behaviour": {"against": [-4, 4]}, "cells": 8},
        {"use": "nsga2", "objectives": ["reward", "against"]},
    ],
    ids=["behaviour", "objective"],
)
def test_a_metric_spreads_an_archive(algorithm):
    run = neuroevo.run(config_of(COUNTER, info=AGAINST) | {"algorithm": algorithm}, workers=1)
    values = [member.values["against"] for member in neuroevo.archive(run.folder)]
    assert min(values) < 0 < max(values)


def test_the_shipped_walker_fills_an_archive_from_info_with_its_twin(caplog):
    caplog.set_level("INFO")
    short = {"generations": 2, "algorithm.emitters": 1, "scenarios.walker.params": {"max_episode_steps": 10}}
    run = neuroevo.run("walker-archive", settings=short)
    assert "stepped in Python" not in caplog.text
    member = neuroevo.archive(run.folder)[0]
    # Gymnasium itself plays the test episodes, which start a little differently.
    assert neuroevo.evaluate(member.controller).metrics["speed"].mean == pytest.approx(member.values["speed"], abs=0.2)
