"""Self-contained HTML pages, and the one that every run gets."""

import logging
import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from neuroevo.config.experiment import Experiment
from neuroevo.engine.faults.watching import record_guarded
from neuroevo.engine.recording import record
from neuroevo.errors import ScenarioError
from neuroevo.networks.controller import Controller
from neuroevo.numerics.seeds import Split
from neuroevo.reporting.archive_map import archive_maps
from neuroevo.reporting.background import drawn_meanwhile
from neuroevo.reporting.controller_drawing import controller_figure
from neuroevo.reporting.curves import runs_figure
from neuroevo.reporting.dataset_report import reading_of
from neuroevo.reporting.figures import house_style, image
from neuroevo.reporting.notebook import embedded
from neuroevo.reporting.panel import panel
from neuroevo.reporting.replay import Recording, render
from neuroevo.reporting.tables import TextTable
from neuroevo.scenarios.contract import OneStepScenario, Scenario
from neuroevo.scenarios.dataset import Dataset
from neuroevo.search.parts.failures import guard_of
from neuroevo.search.problem import Problem
from neuroevo.storage.files import write_atomically
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import SavedController, read_controller

log = logging.getLogger(__name__)
REPLAY_PICTURES = 40


def page(template: str, **values: Any) -> str:
    environment = Environment(loader=PackageLoader("neuroevo.reporting", "."), autoescape=True, trim_blocks=True)
    return environment.get_template(template).render(**values)


def exhibits(
    problem: Problem, saved: SavedController, players: Mapping[str, Controller], pictures: int
) -> dict[str, str]:
    """Returns a page's embedded images: a champion's `network` and, for a game, a `replay` of the players."""
    return {"network": embedded(_network_image(saved, problem.label)), **_replay(problem, players, pictures)}


def _network_image(saved: SavedController, label: str) -> bytes:
    return image(controller_figure(saved, label))


def _curves_image(folder: RunFolder) -> bytes:
    has_species = bool(folder.species.read())
    return image(runs_figure([folder], species=has_species, size=True))


def _replay(problem: Problem, players: Mapping[str, Controller], pictures: int) -> dict[str, str]:
    """Returns the embedded `replay` of the players, or nothing if the problem has none."""
    images = {}
    has_drawing = problem.is_game and type(problem.game).draw is not Scenario.draw
    is_table = isinstance(problem.scenario, OneStepScenario) and not has_drawing
    if problem.is_game and not is_table:
        (seed,) = problem.scenario.seeds(Split.TEST, 1)
        guard = guard_of(problem.settings)
        recorded = partial(record_guarded, guard=guard) if guard else record
        try:
            recordings = []
            for name, player in players.items():
                recordings.append(Recording(name, player, recorded(problem.game, player, seed, pictures)))
            images["replay"] = embedded(render(problem.game, recordings, ".gif", pictures=pictures), "gif")
        except ScenarioError as error:
            log.warning("The page has no replay: %s", error)
    return images


def _command_to_repeat(folder: RunFolder, function: str) -> str:
    """Returns a shell command or, if the run needs a Python function, a call that repeats it."""
    config = str(folder.config)
    out = f"{folder.path}-again"
    if function:
        return f"neuroevo.run({config!r}, out={out!r}, {function}=...)"
    return f"neuroevo run {shlex.quote(config)} --out {shlex.quote(out)}"


@house_style()
def write_run_page(experiment: Experiment, folder: RunFolder, scores: Sequence[TextTable], function: str) -> Path:
    """Writes a run's report.html. `function` names the argument of `run`, if any, that held the user's function."""
    champions = []
    for spec in experiment.populations:
        saved = read_controller(folder.champion(spec.name))
        champions += [(problem, saved) for problem in spec.problems]

    # The replays stay in this process, since they run the user's code.
    stills = [partial(_curves_image, folder)]
    stills += [partial(_network_image, saved, problem.label) for problem, saved in champions]
    sections: list[dict[str, Any]] = []
    with drawn_meanwhile(stills, experiment.config.engine.worker_count) as images:
        for problem, saved in champions:
            players = {"champion": saved.controller(problem.label)}
            section = {"problem": problem, "origin": saved.origin, "panel": panel(saved, problem.label)}
            sections.append(section | _replay(problem, players, REPLAY_PICTURES))
    curves, *networks = images
    for section, network in zip(sections, networks, strict=True):
        section["network"] = embedded(network)

    content = page(
        "run.html",
        name=folder.name,
        scores=scores[0],
        details=scores[1:],
        readings=[reading_of(one.scenario) for one in experiment.problems if isinstance(one.scenario, Dataset)],
        curves=embedded(curves),
        archives=archive_maps(folder, playable=all(problem.is_game for problem in experiment.problems)),
        sections=sections,
        command=_command_to_repeat(folder, function),
        changes=[change | {"generation": int(change["generation"])} for change in folder.changes.read()],
        config=folder.config.read_text("utf-8"),
    )
    write_atomically(folder.page, content)
    return folder.page
