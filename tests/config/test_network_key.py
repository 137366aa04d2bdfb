import json

import pytest

import neuroevo
from neuroevo.config.experiment import prepare
from neuroevo.config.raw_config import read_config
from neuroevo.config.unused import unused_settings


def prepared(changes=None, **keys):
    return prepare(read_config({"scenarios": ["xor"], **keys}).changed(changes))


@pytest.mark.parametrize(
    ("network", "neat"),
    [
        ("Feed_Forward", {}),
        ("recurrent", {"feed_forward": False}),
        ({"use": "ctrnn", "time_step": 0.5}, {"time_step": 0.5}),
    ],
)
def test_both_spellings_are_stored_alike(network, neat):
    assert prepared(network=network).data == prepared(neat=neat).data == prepared(network=network, neat=neat).data
    assert "network" not in prepared(network=network).data


def test_a_kind_that_is_set_later_overrules_a_stored_config():
    stored = prepared(network="recurrent").data
    assert prepared({"network": "plastic"}, **stored).populations[0].kind.use == "plastic"
    assert prepared(**prepared().data, network="recurrent").populations[0].kind.use == "recurrent"
    assert prepared(network="ctrnn", neat={"time_step": 3}).populations[0].kind.time_step == 3


def test_a_genes_other_settings_keep_the_kinds_defaults():
    kind = prepared({"network.c.mutate_rate": 0.5}, network="spiking").populations[0].kind
    assert (kind.c.mutate_rate, kind.c.init_mean) == (0.5, -65)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"network": "plastik"}, "network: unknown kind 'plastik'. Did you mean 'plastic'"),
        ({"network": {"time_step": 1}}, "name its kind with `use`"),
        ({"network": 3}, "network: expected"),
        ({"network": {"use": "spiking", "step": 3}}, "network.step: unknown key. Did you mean 'steps'"),
        ({"network": {"use": "plastic", "rule": {"min_value": 99}}}, "network.rule: min_value must not be above"),
        ({"network": "recurrent", "neat": {"feed_forward": True}}, "contradicts `neat.feed_forward: true`"),
        ({"network": "spiking", "neat": {"time_step": 0.1}}, "contradicts `neat.time_step: 0.1`"),
        (
            {"network": "plastic", "scenarios": {"xor": {"neat": {"feed_forward": False}}}},
            "contradicts `network: plastic`",
        ),
    ],
)
def test_mistakes_are_named(keys, message):
    with pytest.raises(neuroevo.InputError, match=message):
        prepared(**keys)


def test_settings_that_a_kind_ignores_are_named():
    network = {"use": "spiking", "a": {"init_mean": 0.05, "mutate_rate": 0.5}}
    experiment = prepared(network=network, algorithm="cmaes", neat={"activation_default": "relu"})
    assert set(unused_settings(experiment)) == {"neat.activation_default", "network.a.mutate_rate"}


def test_the_kind_is_stored_in_a_new_version_and_cannot_change():
    run = neuroevo.run({"scenarios": ["xor"], "network": "plastic", "generations": 1, "population": 8})
    with pytest.raises(neuroevo.InputError, match="cannot change from plastic to spiking"):
        neuroevo.resume(run.folder, settings={"network": "spiking", "generations": 2})
    with pytest.raises(neuroevo.InputError, match=r"needs network: \{use: plastic, most_weight: 1.0\}"):
        neuroevo.run({"scenarios": ["xor"], "warm_start": str(run.folder)})

    path = run.champions["xor"]
    data = json.loads(path.read_text())
    assert data["version"] == 3
    del data["network"]["links"][0]["own"]["C"]
    path.write_text(json.dumps(data))
    with pytest.raises(neuroevo.InputError, match="not those of a plastic network"):
        neuroevo.load(path)
