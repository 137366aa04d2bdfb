"""Saved controllers to export."""

from pathlib import Path

import gymnasium
import numpy as np

import neuroevo
import neuroevo.gym
from neuroevo.algorithms.neat_python.conversion import to_genes
from neuroevo.networks.kinds.registry import spelled_in_neat
from neuroevo.networks.layered import parameter_count
from neuroevo.networks.names import Activation, Aggregation
from neuroevo.networks.network import Networks
from neuroevo.networks.wiring import Wiring
from neuroevo.storage.saved_controller import Binding, SavedController
from neuroevo.storage.saved_network import SavedNetwork, mapping_of
from tests.exports.players import FormulaPlayer, actions_of, observations_for, players
from tests.support import mutated_genome

NAMES = {"observations": ["class", '"""\nraise SystemExit', "é $x$"], "actions": ["{a}", "b"]}
BINDING = {"name": "mine", "id": "mine-v1", "outside_code": True, "params": {}, **NAMES}
FORMATS = {
    # The ending, the precision, and how far the actions of a well-behaved network in double precision may be off.
    "py": (".py", None, 1e-9),
    "js": (".js", None, 1e-9),
    "h": (".h", None, 1e-7),
    "h-single": (".h", "single", 1e-4),
    "onnx": (".onnx", None, 1e-7),
    "onnx-single": (".onnx", "single", 1e-4),
}
EVERY_FUNCTION = {
    "activation_default": "random",
    "activation_options": list(Activation.__members__),
    "aggregation_default": "random",
    "aggregation_options": list(Aggregation.__members__),
    "weight_init_stdev": 0.5,
    "response_init_stdev": 0.1,
    "num_hidden": 16,
    "initial_connection": "full_direct",
    "node_add_prob": 0.5,
    "conn_add_prob": 0.9,
}


def evolved(kind, folder, seeds=5, precision="double"):
    """Champions of one kind: NEAT's, with any activation and aggregation that the kind has, and then layered ones."""
    functions = {"num_hidden": 4} if kind == "spiking" else EVERY_FUNCTION
    searches = [{"neat": functions, "seed": seed} for seed in range(seeds)]
    searches.append({"algorithm": {"use": "mutation", "layers": [8, 7], "spread": 0.3}})
    if kind == "recurrent":
        searches.append({"algorithm": {"use": "mutation", "layers": [8], "spread": 0.3, "gated": True}})

    files = []
    for settings in searches:
        search = neuroevo.Search(inputs=3, outputs=2, population=6, network=kind, precision=precision, **settings)
        for observations in np.random.default_rng(0).uniform(-1, 1, (3, 6, 3)):
            networks = search.ask()
            # The task is to follow the first input.
            misses = [np.clip(networks.activate([row]), -1, 1) - row[0] for row in observations]
            search.tell(-np.abs(misses).sum(axis=(0, 2, 3)))
        files.append(Path(folder) / f"{kind}-{precision}-{len(files)}.json")
        search.save_best(files[-1])
    return files


def save(networks, file, names=NAMES, clipped=True, **binding):
    wiring = Wiring.direct(*map(len, names.values()))
    network = SavedNetwork(**networks.data(*names.values())["network"])
    by_key = {node.key: node.activation for node in network.nodes}
    mapping = mapping_of([by_key[output] for output in wiring.outputs], clipped)
    fields = BINDING | names | {"inputs": wiring.inputs, "outputs": wiring.outputs, "mapping": mapping} | binding
    SavedController(method="neat", scenarios={"mine": Binding(**fields)}, network=network).write(Path(file))
    return file


def save_network(seed, recurrent, genome=None, names=NAMES):
    """One of neat-python's genomes, after many of its own mutations."""
    wiring = Wiring.direct(*map(len, names.values()))
    networks = Networks(to_genes([genome or mutated_genome(seed, recurrent)[0]]), wiring, spelled_in_neat(recurrent))
    return save(networks, f"{seed}.json", names)


def save_layers(sizes, file, scale=1.0, **binding):
    """Fully connected layers with random weights and a linear output."""
    weights = np.random.default_rng(0).normal(0, scale, (1, parameter_count(sizes)))
    names = {"observations": [f"x{n}" for n in range(sizes[0])], "actions": [f"y{n}" for n in range(sizes[-1])]}
    return save(neuroevo.layered(sizes, weights, linear_output=True), file, names, **binding)


def export_all(champions, format, **options):
    ending, precision, _ = FORMATS[format]
    stem = format.replace("-", "_")
    return [
        neuroevo.export(champion, out=f"{stem}_{index}{ending}", precision=precision, **options)
        for index, champion in enumerate(champions)
    ]


def errors(champions, format, steps=12, **options):
    """Returns each champion's distances from the engine's actions, as [step, action], in its second episode.

    For an action beyond -1..1, the distance is relative.
    """
    engines = [neuroevo.load(champion, **options) for champion in champions]
    if format == "tex":
        files = [neuroevo.export(one, out=f"{index}.tex", **options) for index, one in enumerate(champions)]
        read = [FormulaPlayer(file, one.observations, one.actions) for file, one in zip(files, engines, strict=True)]
        return [_distances(*pair, steps) for pair in zip(read, engines, strict=True)]
    with players(export_all(champions, format, **options)) as exports:
        return [_distances(*pair, steps) for pair in zip(exports, engines, strict=True)]


def pong_score(player, seed, steps=None):
    env = gymnasium.make("neuroevo/Pong-v1", max_episode_steps=steps)
    observation, _ = env.reset(seed=seed)
    player.reset()
    score = 0
    is_over = False
    while not is_over:
        observation, reward, terminated, truncated, _ = env.step(player(observation.tolist()))
        score += reward
        is_over = terminated or truncated
    return score


def _distances(export, engine, steps):
    observations = observations_for(engine, steps)
    actions_of(export, observations[:3])
    # A raw output can be too large for a float.
    largest = float(np.finfo(np.float32).max)
    found, expected = (np.clip(actions_of(one, observations), -largest, largest) for one in (export, engine))
    return np.abs(found - expected) / np.maximum(np.abs(expected), 1)
