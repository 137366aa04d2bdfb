"""evaluate, load and export: using a saved or scripted controller."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from neuroevo.algorithms.neat_python.conversion import neat_json, to_neat
from neuroevo.api.arguments import stop_if_starting_a_worker
from neuroevo.engine.agent import Agent
from neuroevo.engine.engine import Engine
from neuroevo.engine.settings import EngineSettings
from neuroevo.errors import InputError
from neuroevo.reporting.python_export import python_source
from neuroevo.reporting.tables import lookup_rows
from neuroevo.settings.model import validate
from neuroevo.storage.files import csv_text, json_text, write_atomically
from neuroevo.storage.saved_controller import SavedController, read_controller
from neuroevo.training.named import label_in, named_controllers
from neuroevo.training.scoring import Evaluation, evaluate_one


def evaluate(
    controller: str | Path,
    *,
    scenario: str | None = None,
    episodes: int | None = None,
    params: Mapping[str, Any] | None = None,
    workers: int | None = None,
    csv: str | Path | None = None,
) -> Evaluation:
    """Scores a saved controller or `scripted:NAME` on the test episodes. `csv` gets a row per episode."""
    stop_if_starting_a_worker()
    ((problem, name, player),) = named_controllers([controller], scenario, params, episodes)
    with Engine(validate(EngineSettings, {} if workers is None else {"workers": workers}, "the arguments")) as engine:
        result = evaluate_one(problem, name, player, engine)
    if csv:
        rows = zip(range(result.episodes), *(values.tolist() for values in result.per_episode.values()), strict=True)
        write_atomically(Path(csv), csv_text([["episode", *result.per_episode], *rows]))
    return result


def _learned(path: str | Path, scenario: str | None) -> tuple[SavedController, str]:
    saved = read_controller(Path(path))
    if saved.script:
        raise InputError(f"{path} names a scripted controller, which works only inside its game.")
    return saved, label_in(saved, scenario, path)


def load(path: str | Path, *, scenario: str | None = None) -> Agent:
    """A saved controller as a function from an observation to actions. A generalist needs the scenario's name."""
    saved, label = _learned(path, scenario)
    saved.refuse_irreproducible(path)
    binding = saved.scenarios[label]
    return Agent(saved.controller(label), binding.observations, binding.actions, binding.clipped)


def load_genome(path: str | Path) -> tuple[Any, Any]:
    """A saved network as a `neat.DefaultGenome`, and a `neat.Config` to build its network with."""
    saved = read_controller(Path(path))
    if saved.network is None:
        raise InputError(f"{path} holds no network.")
    network = saved.network
    genome, config = to_neat(
        network.genes(),
        int(saved.origin.get("genome", 0)),
        len(network.inputs),
        len(network.outputs),
        network.recurrent or network.built_as == "recurrent",
        network.activations or {},
    )
    genome.fitness = saved.origin.get("validation")
    return genome, config


def export(controller: str | Path, *, out: str | Path, scenario: str | None = None) -> Path:
    """Writes standalone Python (.py), neat-python's JSON (.json), a drawing (.svg, .png, .pdf) or a table (.csv)."""
    from neuroevo.reporting.figures import STILL_FORMATS, checked_suffix, house_style, image
    from neuroevo.reporting.network_drawing import network_figure

    (saved, label), path = _learned(controller, scenario), Path(out)
    binding, network = saved.scenarios[label], saved.controller(label).networks()
    suffix = checked_suffix(path, (".py", ".json", *STILL_FORMATS) if network else (".py", ".csv"))
    if suffix == ".json" and path.exists() and b'"neuroevo-controller"' in path.read_bytes():
        raise InputError(f"{path} is a saved controller, which the export would replace. Choose another file.")
    if suffix in (".py", ".json"):
        saved.refuse_irreproducible(controller)
    content: str | bytes
    if suffix == ".py":
        content = python_source(saved, label)
    elif network is None:
        content = csv_text(lookup_rows(saved.table, binding.observations, binding.actions))
    elif suffix == ".json":
        raw = {"mapping": ["raw"] * len(binding.mapping)} if binding.is_function else {}
        content = json_text(neat_json(*load_genome(controller), {"neuroevo": binding.model_dump(mode="json") | raw}))
    else:
        with house_style():
            content = image(network_figure(network, binding.observations, binding.actions), suffix)
    write_atomically(path, content)
    return path
