"""The public functions that use a saved or scripted controller: evaluate, load, load_genome, predict and export."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from neuroevo.api.agents import agent_of
from neuroevo.api.arguments import stop_if_starting_a_worker
from neuroevo.api.predictor import Predictor
from neuroevo.config.named import label_in, named_controllers, problem_named
from neuroevo.engine.agent import Agent
from neuroevo.engine.engine import Engine
from neuroevo.engine.settings import EngineSettings
from neuroevo.errors import InputError
from neuroevo.messages import each_warning_once
from neuroevo.numerics.seeds import Split
from neuroevo.reporting.tables import lookup_rows
from neuroevo.runs.guarding import guarded_as_in_its_run
from neuroevo.scenarios.registry import GYM_PREFIX, is_outside_code
from neuroevo.search.evaluation import Evaluation, evaluate_one
from neuroevo.settings.model import validate
from neuroevo.storage.files import csv_text, json_text, write_atomically
from neuroevo.storage.saved_controller import SavedController, read_controller
from neuroevo.storage.saved_network import SavedNetwork

log = logging.getLogger(__name__)


@each_warning_once()
def evaluate(
    controller: str | Path,
    *,
    scenario: str | None = None,
    episodes: int | None = None,
    params: Mapping[str, Any] | None = None,
    workers: int | None = None,
    csv: str | Path | None = None,
    opponent: str | Path | None = None,
    on_error: str | None = None,
    episode_timeout: float | None = None,
) -> Evaluation:
    """Scores a controller on the test episodes.

    Args:
        controller: A saved controller's file, `ARCHIVE.npz#MEMBER` or `scripted:NAME`.
        scenario: The scenario to play. It is needed for a script, a generalist, or a game of your own.
        episodes: How many test episodes. By default, the scenario's choice.
        params: Changes to the scenario's parameters.
        workers: How many threads or processes play episodes. By default, one per core.
        csv: A file that gets a row per episode.
        opponent: In a match: a controller, or `self`. By default, the first scripted one.
        on_error: `stop`, `retry` or `cull`, as in a config. By default, that of the run that holds the controller.
        episode_timeout: The seconds after which an episode fails. By default, as in that run.
    """
    stop_if_starting_a_worker()
    ((problem, name, player),) = named_controllers([controller], scenario, params, episodes, opponent)
    problem = guarded_as_in_its_run(problem, controller, on_error=on_error, episode_timeout=episode_timeout)
    engine_changes = {} if workers is None else {"workers": workers}
    with Engine(validate(EngineSettings, engine_changes, "the arguments")) as engine:
        result = evaluate_one(problem, name, player, engine)
    if csv:
        columns = {name: values.tolist() for name, values in result.per_episode.items()}
        columns |= problem.game.episode_columns(problem.seeds(Split.TEST))
        rows = zip(range(result.episodes), *columns.values(), strict=True)
        write_atomically(Path(csv), csv_text([["episode", *columns], *rows]))
    return result


def _learned(path: str | Path, scenario: str | None) -> tuple[SavedController, str]:
    """Reads a saved controller that is not a script. Returns it with the label of the scenario that is meant."""
    saved = read_controller(Path(path))
    if saved.script:
        raise InputError(f"{path} names a scripted controller, which works only inside its game.")
    return saved, label_in(saved, scenario, path)


def _interface(saved: SavedController, label: str, scenario: str | None) -> dict[str, Any]:
    """Returns the spaces or columns of a controller's scenario, or {} if they are unknown.

    Release 1 recorded no spaces, so they are read from the Gymnasium environment if that can be built.
    """
    binding = saved.scenarios[label]
    if binding.interface or not binding.name.startswith(GYM_PREFIX):
        return binding.interface or {}

    if scenario and scenario.startswith(GYM_PREFIX):
        environment = scenario
    elif binding.outside_code or is_outside_code(binding.name):
        return {}  # Only the caller may name code to import, never a controller's file.
    else:
        environment = binding.name
    with suppress(InputError):
        return problem_named(environment, None, base=binding.params).scenario.interface() or {}
    return {}


def load(path: str | Path, *, scenario: str | None = None) -> Agent:
    """Loads a saved controller as a function from an observation to actions.

    A Gymnasium champion's `act` takes and gives the environment's own values, and a table's champion has `predict`.

    Args:
        path: A saved controller's file, a run with one champion, or `ARCHIVE.npz#MEMBER`.
        scenario: Which of a generalist's scenarios it is to play.
    """
    saved, label = _learned(path, scenario)
    saved.refuse_irreproducible(path)
    return agent_of(saved, label, _interface(saved, label, scenario))


@each_warning_once()
def predict(
    champion: str | Path, file: str | Path, *, out: str | Path, probabilities: bool = False, encoding: str | None = None
) -> Path:
    """Copies a CSV file, row for row, with a champion's predictions added in a column `prediction`.

    Args:
        champion: A champion that the scenario `dataset` has evolved.
        file: Rows with the columns that it was trained on, in any order. The predicted column may be absent.
        out: The CSV file to write.
        probabilities: Also adds a column `probability of CLASS` for each class.
        encoding: The encoding of both files. By default, that of the training file.
    """
    predictor = load(champion)
    if not isinstance(predictor, Predictor):
        raise InputError(f"{champion} plays a game. `predict` needs a champion of the scenario `dataset`.")
    if Path(out).exists() and Path(file).exists() and Path(out).samefile(file):
        raise InputError(f"{out} is the file that is being read, and would be replaced. Choose another.")
    write_atomically(Path(out), predictor._copy_of(Path(file), encoding, probabilities))
    return Path(out)


def load_genome(path: str | Path) -> tuple[Any, Any]:
    """Loads a saved network as a `neat.DefaultGenome`. Returns it with a `neat.Config` to build its network with.

    Args:
        path: A saved controller's file. For HyperNEAT, the genome is the CPPN.
    """
    from neuroevo.algorithms.neat_python.conversion import to_neat

    saved = read_controller(Path(path))
    if saved.network is None:
        raise InputError(f"{path} holds no network.")
    network = saved.network
    if not network.resolved_kind.is_in_neat_python:
        kind = network.resolved_kind.use
        log.warning(
            "neat-python has no %s networks, so the one that it builds from %s gives other outputs.", kind, path
        )
    key = int(saved.origin.get("genome", 0))
    recurrent = network.recurrent or network.built_as == "recurrent"
    genome, config = to_neat(
        network.genes(), key, len(network.inputs), len(network.outputs), recurrent, network.activations or {}
    )
    genome.fitness = saved.origin.get("validation")
    return genome, config


@each_warning_once()
def export(
    controller: str | Path, *, out: str | Path, scenario: str | None = None, precision: str | None = None
) -> Path:
    """Writes a controller in another form.

    Args:
        controller: A saved controller's file, or `ARCHIVE.npz#MEMBER`.
        out: Standalone Python (.py), a C header (.h), an ES module (.js), an ONNX model (.onnx), formulas (.tex),
            neat-python's JSON (.json) or a drawing (.svg, .png, .pdf). For a lookup table, a .py or .csv file.
        scenario: Which of a generalist's scenarios it is to play.
        precision: `single` or `double`: the arithmetic of a .h or .onnx file. By default, the controller's own.
    """
    from neuroevo.exports.formats import LANGUAGES, check_precision, exported
    from neuroevo.reporting.figures import STILL_FORMATS, checked_suffix

    saved, label = _learned(controller, scenario)
    network = saved.network
    path = Path(out)

    if not network and path.suffix.lower() not in (".py", ".csv"):
        raise InputError(f"{controller} is a lookup table, which {path} cannot hold. Export it to .py or .csv.")
    suffix = checked_suffix(path, (*LANGUAGES, ".json", *STILL_FORMATS) if network else (".py", ".csv"))
    check_precision(precision, suffix)
    if suffix == ".json" and path.exists() and b'"neuroevo-controller"' in path.read_bytes():
        raise InputError(f"{path} is a saved controller, which the export would replace. Choose another file.")
    if suffix in (*LANGUAGES, ".json"):
        saved.refuse_irreproducible(controller)

    content: str | bytes
    if suffix in LANGUAGES:
        content = exported(saved, label, _interface(saved, label, scenario), path, precision)
    elif network is None:
        binding = saved.scenarios[label]
        content = csv_text(lookup_rows(saved.table, binding.observations, binding.actions))
    elif suffix == ".json":
        content = _neat_python_json(controller, saved, network, label)
    else:
        content = _drawing(saved, label, suffix)
    write_atomically(path, content)
    return path


def _drawing(saved: SavedController, label: str, suffix: str) -> bytes:
    from neuroevo.reporting.controller_drawing import controller_figure
    from neuroevo.reporting.figures import house_style, image

    with house_style():
        return image(controller_figure(saved, label), suffix)


def _neat_python_json(controller: str | Path, saved: SavedController, network: SavedNetwork, label: str) -> str:
    """Returns a network in neat-python's JSON format, with the scenario that it plays as metadata."""
    from neuroevo.algorithms.neat_python.conversion import neat_json

    if network.kind:
        raise InputError(f"neat-python's JSON cannot hold a {network.kind['use']} network. Export a .py file.")
    if saved.substrate or network.time_step:
        raise InputError("neat-python's JSON would lose this network's substrate or time step. Export a .py file.")
    binding = saved.scenarios[label]
    scenario = binding.model_dump(mode="json")
    if binding.is_function:
        scenario["mapping"] = ["raw"] * len(binding.mapping)
    genome, config = load_genome(controller)
    return json_text(neat_json(genome, config, {"neuroevo": scenario}))
