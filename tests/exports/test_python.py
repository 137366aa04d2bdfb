import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from neat.export import validate_json

import neuroevo
from neuroevo.algorithms.imitation.lookup import fill_table
from neuroevo.storage.saved_controller import Binding, SavedController, SavedTable
from tests.exports.champions import BINDING, save_network
from tests.support import mutated_genome, small

DRIVER = """
import importlib.util, json, runpy, sys
assert importlib.util.find_spec("neuroevo") is None and importlib.util.find_spec("numpy") is None
files, observations = json.load(sys.stdin)
controllers = [runpy.run_path(file)["Controller"]() for file in files]
print(json.dumps([[controller(observation) for observation in observations] for controller in controllers]))
"""


def assert_exports_agree(files, observations, **options):
    exported = [str(neuroevo.export(file, out=Path(file).with_suffix(".py"), **options)) for file in files]
    printed = subprocess.run(
        [sys.executable, "-I", "-S", "-c", DRIVER],
        input=json.dumps([exported, observations]),
        capture_output=True,
        text=True,
        check=True,
    )
    for file, actions in zip(files, json.loads(printed.stdout), strict=True):
        np.testing.assert_allclose(
            actions, list(map(neuroevo.load(file, **options), observations)), atol=1e-9, rtol=0, err_msg=str(file)
        )


@pytest.mark.parametrize("recurrent", [False, True])
def test_exported_networks_give_the_engines_outputs_without_our_package(recurrent):
    assert_exports_agree(
        [save_network(seed, recurrent) for seed in range(60)], np.random.default_rng(0).normal(size=(8, 3)).tolist()
    )


def test_a_node_with_thousands_of_links_can_be_imported():
    genome, _ = mutated_genome(0, False, inputs=3100, outputs=1, mutations=0)
    names = {"observations": [f"x{index}" for index in range(3100)], "actions": ["a"]}
    assert_exports_agree([save_network(0, False, genome, names)], [[0.001] * 3100])


def test_exported_tables_and_generalists_do_too():
    rng = np.random.default_rng(0)
    table, _ = fill_table(rng.normal(size=(2000, 3)), rng.uniform(-1, 1, (2000, 2)), 1500)
    saved = SavedTable(edges=table.edges, cells=table.cells.tolist(), actions=table.actions.tolist())
    SavedController(method="lookup", scenarios={"mine": Binding(**BINDING)}, table=saved).write(Path("table.json"))
    assert_exports_agree(["table.json"], rng.normal(size=(200, 3)).tolist())
    champion = neuroevo.run(small(mode="generalist")).champions["generalist"]
    assert_exports_agree([champion], rng.normal(size=(8, 6)).tolist(), scenario="pong")


def test_a_loaded_controller_remembers_per_agent_until_it_is_reset():
    controller = neuroevo.load(save_network(4, True))
    first = [controller([0.1, 0.2, 0.3]) for _ in range(4)]
    assert first[0] != first[-1]
    assert controller([0.1, 0.2, 0.3], agent=1) == first[0]
    controller.reset()
    assert [controller([0.1, 0.2, 0.3]) for _ in range(4)] == first


def test_neat_pythons_json_and_drawings(finished):
    champion = finished.champions["pong"]
    exported = json.loads(neuroevo.export(champion, out="network.json").read_text())
    assert validate_json(exported)
    assert (exported["topology"]["num_inputs"], exported["metadata"]["neuroevo"]["mapping"]) == (6, ["clip"])
    drawing = neuroevo.export(champion, out="network.svg").read_text()
    assert "ball_offset" in drawing
    assert "move" in drawing
    assert neuroevo.export(save_network(2, True), out="loops.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(neuroevo.InputError, match="would replace"):
        neuroevo.export(champion, out=champion)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda data: data["network"]["links"][0].update(source=-99), "does not exist"),
        (lambda data: data["network"]["links"][0].update(source=0, target=0), "has a loop"),
        (lambda data: data["network"]["nodes"][0].update(activation="magic"), "unknown activation"),
        (lambda data: data["scenarios"]["pong"].update(inputs=[0, 1, 2, 3, 4, 500]), "does not match"),
        (lambda data: data["scenarios"]["pong"].update(id="pong-v0"), "was made for pong-v0"),
        (lambda data: data.clear(), "not a saved controller"),
    ],
)
def test_a_damaged_champion_is_refused(finished, edit, message):
    data = json.loads(finished.champions["pong"].read_text())
    edit(data)
    Path("edited.json").write_text(json.dumps(data))
    with pytest.raises(neuroevo.InputError, match=message):
        neuroevo.evaluate("edited.json")
