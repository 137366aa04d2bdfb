"""evaluate, load and export: using a saved or scripted controller."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from neuroevo.algorithms.neat_python.conversion import neat_json, to_neat
from neuroevo.engine.agent import Agent
from neuroevo.engine.controllers import Script
from neuroevo.engine.engine import Engine
from neuroevo.engine.settings import EngineSettings
from neuroevo.engine.table import Table
from neuroevo.errors import InputError
from neuroevo.networks.network import Networks
from neuroevo.reporting.python_export import python_source
from neuroevo.reporting.tables import lookup_rows
from neuroevo.settings.model import validate
from neuroevo.storage.files import csv_text, json_text, write_atomically
from neuroevo.storage.saved_controller import Binding, SavedController, read_controller
from neuroevo.training.named import label_in, named_controllers
from neuroevo.training.scoring import Evaluation, evaluate_all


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
    named = named_controllers([controller], scenario, params, episodes)
    with Engine(validate(EngineSettings, {} if workers is None else {"workers": workers}, "the arguments")) as engine:
        (result,) = evaluate_all(named, engine)
    if csv:
        rows = zip(range(result.episodes), *(values.tolist() for values in result.per_episode.values()), strict=True)
        write_atomically(Path(csv), csv_text([["episode", *result.per_episode], *rows]))
    return result


def _learned(path: str | Path, scenario: str | None) -> tuple[SavedController, Binding, Networks | Table]:
    saved = read_controller(Path(path))
    label = label_in(saved, scenario, path)
    controller = saved.controller(label)
    if isinstance(controller, Script):
        raise InputError(f"{path} names a scripted controller, which works only inside its game.")
    return saved, saved.scenarios[label], controller


def load(path: str | Path, *, scenario: str | None = None) -> Agent:
    """A saved controller as a function from an observation to actions. A generalist needs the scenario's name."""
    _, binding, controller = _learned(path, scenario)
    return Agent(controller, binding.observations, binding.actions)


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
        network.recurrent,
    )
    genome.fitness = saved.origin.get("validation")
    return genome, config


def export(controller: str | Path, *, out: str | Path, scenario: str | None = None) -> Path:
    """Writes standalone Python (.py), neat-python's JSON (.json), a drawing (.svg, .png, .pdf) or a table (.csv)."""
    from neuroevo.reporting.figures import STILL_FORMATS, checked_suffix, house_style, image
    from neuroevo.reporting.network_drawing import network_figure

    (_, binding, learned), path = _learned(controller, scenario), Path(out)
    suffix = checked_suffix(path, (".py", ".csv") if isinstance(learned, Table) else (".py", ".json", *STILL_FORMATS))
    if suffix == ".json" and path.exists() and b'"neuroevo-controller"' in path.read_bytes():
        raise InputError(f"{path} is a saved controller, which the export would replace. Choose another file.")
    content: str | bytes
    if suffix == ".py":
        content = python_source(learned, binding)
    elif isinstance(learned, Table):
        content = csv_text(lookup_rows(learned, binding.observations, binding.actions))
    elif suffix == ".json":
        content = json_text(neat_json(*load_genome(controller), {"neuroevo": binding.model_dump(mode="json")}))
    else:
        with house_style():
            content = image(network_figure(learned, binding.observations, binding.actions), suffix)
    write_atomically(path, content)
    return path
