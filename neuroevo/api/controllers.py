"""evaluate, load, predict and export: using a saved or scripted controller."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from neuroevo.algorithms.neat_python.conversion import neat_json, to_neat
from neuroevo.api.agents import Predictor, agent_of
from neuroevo.api.arguments import stop_if_starting_a_worker
from neuroevo.config.named import label_in, named_controllers, problem_named
from neuroevo.engine.agent import Agent
from neuroevo.engine.engine import Engine
from neuroevo.engine.settings import EngineSettings
from neuroevo.errors import InputError
from neuroevo.numerics.seeds import Split
from neuroevo.reporting.python_export import python_source
from neuroevo.reporting.tables import lookup_rows
from neuroevo.scenarios.registry import GYM_PREFIX, is_outside_code
from neuroevo.search.evaluation import Evaluation, evaluate_one
from neuroevo.settings.model import validate
from neuroevo.storage.files import csv_text, json_text, write_atomically
from neuroevo.storage.saved_controller import SavedController, read_controller


def evaluate(
    controller: str | Path,
    *,
    scenario: str | None = None,
    episodes: int | None = None,
    params: Mapping[str, Any] | None = None,
    workers: int | None = None,
    csv: str | Path | None = None,
    opponent: str | Path | None = None,
) -> Evaluation:
    """Scores a controller on the test episodes.

    Args:
        controller: A saved controller's file, `ARCHIVE.npz#MEMBER` or `scripted:NAME`.
        scenario: The scenario, where the controller does not settle it.
        episodes: How many test episodes. By default, the scenario's choice.
        params: Changes to the scenario's parameters.
        workers: By default, one per core.
        csv: A file that gets a row per episode.
        opponent: In a match: a controller, or `self`. By default, the first scripted one.
    """
    stop_if_starting_a_worker()
    ((problem, name, player),) = named_controllers([controller], scenario, params, episodes, opponent)
    with Engine(validate(EngineSettings, {} if workers is None else {"workers": workers}, "the arguments")) as engine:
        result = evaluate_one(problem, name, player, engine)
    if csv:
        columns = {name: values.tolist() for name, values in result.per_episode.items()}
        columns |= problem.game.episode_columns(problem.seeds(Split.TEST))
        rows = zip(range(result.episodes), *columns.values(), strict=True)
        write_atomically(Path(csv), csv_text([["episode", *columns], *rows]))
    return result


def _learned(path: str | Path, scenario: str | None) -> tuple[SavedController, str]:
    saved = read_controller(Path(path))
    if saved.script:
        raise InputError(f"{path} names a scripted controller, which works only inside its game.")
    return saved, label_in(saved, scenario, path)


def _interface(saved: SavedController, label: str, scenario: str | None) -> dict[str, Any]:
    """Release 1 recorded no spaces, so they come from the environment if that can be had."""
    binding = saved.scenarios[label]
    if not binding.interface and binding.name.startswith(GYM_PREFIX):
        named = scenario if scenario and scenario.startswith(GYM_PREFIX) else None
        if named or not (binding.outside_code or is_outside_code(binding.name)):
            with suppress(InputError):
                return problem_named(named or binding.name, None, base=binding.params).scenario.interface() or {}
    return binding.interface or {}


def load(path: str | Path, *, scenario: str | None = None) -> Agent:
    """A saved controller as a function from an observation to actions.

    A Gymnasium champion's `act` takes and gives the environment's own values, and a table's champion has `predict`.

    Args:
        path: A saved controller's file, a run with one champion, or `ARCHIVE.npz#MEMBER`.
        scenario: Which of a generalist's scenarios it is to play.
    """
    saved, label = _learned(path, scenario)
    saved.refuse_irreproducible(path)
    return agent_of(saved, label, _interface(saved, label, scenario))


def predict(champion: str | Path, file: str | Path, *, out: str | Path) -> Path:
    """Copies a CSV file, with a champion's predictions added in a column `prediction`.

    Args:
        champion: One that the scenario `dataset` has evolved.
        file: Rows with the columns that it was trained on, in any order. The predicted column may be absent.
        out: The CSV file to write.
    """
    from neuroevo.scenarios.dataset.reading import read_table

    predictor = load(champion)
    if not isinstance(predictor, Predictor):
        raise InputError(f"{champion} plays a game. `predict` needs a champion of the scenario `dataset`.")
    table = read_table(Path(file))
    if Path(out).exists() and Path(out).samefile(file):
        raise InputError(f"{out} is the file that is being read, and would be replaced. Choose another.")
    if "prediction" in map(str.casefold, table.columns):
        raise InputError(f"{file} has a column 'prediction' already. Rename it first.")
    table["prediction"] = predictor.predictions(table, Path(file)).astype(object)
    write_atomically(Path(out), csv_text([list(table.columns), *table.to_numpy().tolist()]))
    return Path(out)


def load_genome(path: str | Path) -> tuple[Any, Any]:
    """A saved network as a `neat.DefaultGenome`, and a `neat.Config` to build its network with.

    Args:
        path: A saved controller's file. For HyperNEAT, the genome is the CPPN.
    """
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
    """Writes a controller in another form.

    Args:
        controller: A saved controller's file, or `ARCHIVE.npz#MEMBER`.
        out: Standalone Python (.py), neat-python's JSON (.json), a drawing (.svg, .png, .pdf) or, for a lookup
            table, a .csv file.
        scenario: Which of a generalist's scenarios it is to play.
    """
    from neuroevo.reporting.controller_drawing import controller_figure
    from neuroevo.reporting.figures import STILL_FORMATS, checked_suffix, house_style, image

    (saved, label), path = _learned(controller, scenario), Path(out)
    binding, network = saved.scenarios[label], saved.network
    suffix = checked_suffix(path, (".py", ".json", *STILL_FORMATS) if network else (".py", ".csv"))
    if suffix == ".json" and path.exists() and b'"neuroevo-controller"' in path.read_bytes():
        raise InputError(f"{path} is a saved controller, which the export would replace. Choose another file.")
    if suffix in (".py", ".json"):
        saved.refuse_irreproducible(controller)
    content: str | bytes
    if suffix == ".py":
        content = python_source(saved, label, _interface(saved, label, scenario))
    elif network is None:
        content = csv_text(lookup_rows(saved.table, binding.observations, binding.actions))
    elif suffix == ".json":
        if saved.substrate or network.time_step:
            raise InputError("neat-python's JSON would lose this network's substrate or time step. Export a .py file.")
        raw = {"mapping": ["raw"] * len(binding.mapping)} if binding.is_function else {}
        content = json_text(neat_json(*load_genome(controller), {"neuroevo": binding.model_dump(mode="json") | raw}))
    else:
        with house_style():
            content = image(controller_figure(saved, label), suffix)
    write_atomically(path, content)
    return path
