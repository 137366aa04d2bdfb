"""Gymnasium's spaces and a table's columns, in the formats that take only numbers."""

import math

import numpy as np
import pytest
from gymnasium import spaces

import neuroevo
from neuroevo.scenarios.gym.spaces import space_data
from tests.exports.champions import export_all, save_layers
from tests.exports.players import actions_of, players
from tests.support import SAMPLES

RUNNING = ["h", "js", "onnx"]
SEEN = spaces.Dict(
    {
        "place": spaces.Box(-1, 1, (2, 2)),
        "rest": spaces.Tuple([spaces.Discrete(3, start=-1), spaces.MultiBinary(2), spaces.MultiDiscrete([2, 3])]),
    }
)
ACTED = spaces.Tuple(
    [
        spaces.Discrete(3, start=5),
        spaces.Box(np.float32([-2, 0]), np.float32([7, 0.5])),
        spaces.MultiDiscrete([2, 3], start=[1, -5]),
        spaces.MultiBinary(2),
        spaces.Box(-3, 4, (1,), np.int64),
        spaces.Box(np.float32([0, -np.inf, -1]), np.float32([np.inf, np.inf, 3])),
    ]
)


def flat(value):
    if isinstance(value, dict | tuple):
        return [number for part in (value.values() if isinstance(value, dict) else value) for number in flat(part)]
    return np.ravel(value).tolist()


def save_for(seen, acted, file, team=False, **binding):
    role = {"observation": space_data(seen, is_action=False), "action": space_data(acted, is_action=True)}
    interface = {"team": {"roles": [role], "agents": {"a": 0, "b": 0}}} if team else {"spaces": role}
    sizes = [spaces.flatdim(seen), spaces.flatdim(acted)]
    return save_layers(sizes, file, scale=0.4, name="gym:Mine-v0", interface=interface, clipped=False, **binding)


@pytest.mark.parametrize("format", RUNNING)
def test_an_export_takes_and_gives_the_environments_own_numbers(format):
    SEEN.seed(0)
    observations = [SEEN.sample() for _ in range(30)]
    masks = np.random.default_rng(0).integers(0, 2, (30, 8))
    plain = save_for(SEEN, ACTED, "plain.json", normalisation=([0.1] * 14, [0.8] * 14))
    masked = save_for(SEEN, ACTED, "masked.json", action_mask=True)
    team = save_for(SEEN, ACTED, "team.json", team=True)

    with players(export_all([plain, masked, team], format)) as exports:
        assert exports[0].observations[3:6] == [
            "observation[place][3]",
            "observation[rest][0]",
            "observation[rest][1][0]",
        ]
        engines = list(map(neuroevo.load, (plain, masked, team)))
        for observation, mask in zip(observations, masks, strict=True):
            info = {"action_mask": (mask[:3], None, mask[3:], None, None, None)}
            numbers = flat(observation)
            assert exports[0](numbers) == pytest.approx(flat(engines[0].act(observation)), abs=1e-5)
            assert exports[1]([*numbers, *mask]) == pytest.approx(flat(engines[1].act(observation, info)), abs=1e-5)
            assert exports[2](numbers) == pytest.approx(flat(engines[2].act({"b": observation})["b"]), abs=1e-5)


FEATURES = [
    {"name": "id", "categories": []},
    {"name": "mass", "mean": 1200.0, "deviation": 300.0, "knots": [600.0, 1000.0, 1800.0]},
    {"name": "gas", "mean": 2.0, "deviation": 0.5, "has_gaps": True, "missing": ["-999.9", "none"]},
]
ROWS = [[900, 1.5], [1500, math.nan], [math.nan, 2.5], [2500, -999.9], [100, 3.0], [1100, 0.5]]


def save_table(target, outputs, file):
    columns = {"features": FEATURES, "target": target, "version": 2}
    return save_layers([5, outputs], file, name="dataset", interface={"columns": columns}, clipped=False)


@pytest.mark.parametrize("format", RUNNING)
def test_an_export_predicts_from_a_tables_own_numbers(format):
    champions = [
        save_table({"name": "price", "mean": 50.0, "deviation": 8.0}, 1, "price.json"),
        save_table({"name": "sold", "categories": ["no", "yes"]}, 1, "two.json"),
        save_table({"name": "size", "categories": ["s", "m", "l"]}, 3, "three.json"),
    ]
    rows = [{"mass": mass, "gas": gas} for mass, gas in ROWS]
    price, *classifiers = map(neuroevo.load, champions)
    with players(export_all(champions, format)) as exports:
        assert exports[0].observations == ["mass", "gas"]
        np.testing.assert_allclose(actions_of(exports[0], ROWS)[:, 0], price.predict(rows), rtol=1e-5)
        for export, classifier in zip(exports[1:], classifiers, strict=True):
            actions = actions_of(export, ROWS)
            assert [classifier.classes[int(index)] for index in actions[:, 0]] == list(classifier.predict(rows))
            assert len(set(actions[:, 0])) > 1
            np.testing.assert_allclose(actions[:, 1:], classifier.predict_proba(rows), atol=1e-5)


@pytest.mark.parametrize("ending", [".h", ".js", ".onnx", ".tex"])
def test_what_is_not_a_number_is_refused_by_name(ending):
    box = {"observation": space_data(spaces.Box(0, 1), is_action=False), "action": space_data(spaces.Box(0, 1), True)}
    roles = {"team": {"roles": [box, box], "agents": {"speaker": 0, "listener": 1}}}
    refused = {
        "'colour'": SAMPLES / "version-2/table/champions/dataset.json",
        r"Text space of observation\[word\]": save_for(spaces.Dict({"word": spaces.Text(3)}), ACTED, "text.json"),
        "'speaker' and 'listener'": save_layers([3, 1], "roles.json", interface=roles),
        "does not record its spaces": save_layers([3, 1], "old.json", name="gym:mine:Mine-v0"),
    }
    for words, champion in refused.items():
        with pytest.raises(neuroevo.InputError, match=rf"A \{ending} file cannot hold .*{words}"):
            neuroevo.export(champion, out=f"a{ending}")
