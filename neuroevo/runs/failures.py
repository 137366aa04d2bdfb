"""A run's failed episodes as files, and playing one of them again.

Each file is a saved controller, whose `origin` says in which episode it failed. An opponent from self-play lies
beside it.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.config.experiment import Experiment, prepare
from neuroevo.config.outside_code import announce_outside_code, outside_code
from neuroevo.config.population_spec import PopulationSpec
from neuroevo.config.problem_setup import Functions
from neuroevo.config.raw_config import read_config
from neuroevo.engine.engine import Engine
from neuroevo.engine.faults.guard import Failure, Guard
from neuroevo.engine.settings import EngineSettings
from neuroevo.errors import InputError, ScenarioError
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import Split
from neuroevo.runs.code_record import warn_of_changed_code
from neuroevo.search.describing import Describer
from neuroevo.search.objective import Objective
from neuroevo.search.parts.failures import keeper
from neuroevo.search.parts.part import PartSetup
from neuroevo.search.problem import Problem
from neuroevo.search.rollout import Episodes, Rollout
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import SavedController, read_controller

FOLDER = "failures"
MOST_FILES = 1000


@contextmanager
def keeping_failures(experiment: Experiment, folder: RunFolder) -> Iterator[None]:
    """Within it, episodes that fail are saved in the run's folder."""
    token = keeper.set(_Keeper(experiment, folder.path / FOLDER).keep)
    try:
        yield
    finally:
        keeper.reset(token)


class _Keeper:
    def __init__(self, experiment: Experiment, path: Path) -> None:
        self._experiment = experiment
        self._path = path
        self._files = set(path.glob("*.json"))

    def keep(self, setup: PartSetup, rollout: Rollout, failure: Failure) -> Path | None:
        """Returns the file's path within the run's folder, which may yet be moved, or None if there are too many."""
        spec, problem = self._place_of(setup)
        name = rollout.names[failure.controller]
        controller = rollout.controllers.take([failure.controller])
        origin = _origin(setup, rollout, failure)
        saved = self._saved(spec, problem, controller, origin)
        file = self._path / _file_name(problem.label, name, saved)
        if len(self._files) >= MOST_FILES and file not in self._files:
            return None

        if rollout.opponents:
            shares = zip(rollout.opponents, rollout.shares(), strict=True)
            opponent = next(opponent for opponent, share in shares if failure.episode in share)
            self._saved(spec, problem, opponent, {}).write(_opponent_file(file))
        saved.write(file)
        self._files.add(file)
        return Path(FOLDER, file.name)

    def _place_of(self, setup: PartSetup) -> tuple[PopulationSpec, Problem]:
        places = ((spec, problem) for spec in self._experiment.populations for problem in spec.problems)
        return next((spec, problem) for spec, problem in places if problem.scenario is setup.scenario)

    def _saved(
        self, spec: PopulationSpec, problem: Problem, controller: Controller, origin: dict[str, int]
    ) -> SavedController:
        combine = self._experiment.config.combine if spec.wirings else None
        describer = Describer(Objective([problem], combine=combine), spec.algorithm.method, spec.inputs, spec.outputs)
        wirings = [controller.wiring] if hasattr(controller, "wiring") else []
        return describer.describe(controller, wirings, origin).saved


def _origin(setup: PartSetup, rollout: Rollout, failure: Failure) -> dict[str, int]:
    episodes = rollout.episodes
    origin = {"split": int(episodes.split), "episode": failure.episode, "seed": int(episodes.seeds()[failure.episode])}
    if episodes.is_training:
        origin["generation"] = episodes.generation
    name = rollout.names[failure.controller]
    if not isinstance(name, str):
        origin["genome"] = int(name)
    if episodes.scenario in setup.stages:
        origin["stage"] = setup.stages.index(episodes.scenario) + 1
    return origin


def _file_name(label: str, name: Any, saved: SavedController) -> str:
    """The same for the same failure, so that a generation that is played again after a resume adds no files."""
    origin = saved.origin
    when = f"generation{origin['generation']}" if "generation" in origin else Split(int(origin["split"])).name.lower()
    # A script, a champion and a distribution's mean have no genome number.
    who = f"controller{zlib.crc32(saved.content().encode()):08x}" if isinstance(name, str) else f"genome{name}"
    stage = f"-stage{origin['stage']}" if "stage" in origin else ""
    return f"{label}{stage}-{when}-{who}-episode{origin['episode']}.json"


def _opponent_file(file: Path) -> Path:
    return file.parent / "opponents" / file.name


@dataclass(frozen=True, eq=False)
class _KnownEpisode(Episodes):
    """The one episode whose seed is `seed`."""

    @property
    def name(self) -> str:
        return "replayed episode"

    def seeds(self) -> Floats:
        return np.array([self.seed], float)


def replay_failure(file: Path, functions: Functions, is_isolated: bool) -> dict[str, float]:
    """Plays a kept failure with its run's config. Returns the episode's metrics, if it finishes this time."""
    saved = read_controller(file)
    folder = RunFolder(file.resolve().parents[1])
    if not ({"split", "seed"} <= saved.origin.keys() and folder.config.is_file()):
        raise InputError(f"{file} is not in the folder {FOLDER}/ of a run, whose log names each file that it keeps.")
    raw = read_config(folder.config)
    announce_outside_code(outside_code(raw.validated()))
    experiment = prepare(raw, functions)
    warn_of_changed_code(folder, experiment.provenance, "the episode may go differently")
    problem = next((problem for problem in experiment.problems if problem.label in saved.scenarios), None)
    if problem is None or problem.scorer_type is None:
        raise InputError(f"{file} plays none of the scenarios in {folder.config}.")

    rollout = _rollout_of(file, saved, problem)
    if is_isolated:
        rollout = replace(rollout, guard=Guard("cull", problem.settings.episode_timeout))
    with Engine(EngineSettings(backend="threads", workers=1)) as engine:
        played = problem.scorer_type(engine, problem.function).play(rollout)
    if played.failed.any():
        fault = played.failures[0].fault
        error = ScenarioError(f"The episode failed again: {fault.problem}")
        error.add_note(fault.trace.rstrip())
        raise error
    return {name: values.item() for name, values in played.metrics.items()}


def _rollout_of(file: Path, saved: SavedController, problem: Problem) -> Rollout:
    origin = {key: int(value) for key, value in saved.origin.items()}
    scenario = dict(enumerate(problem.stages, start=1)).get(origin.get("stage", 0), problem.scenario)
    episodes = _KnownEpisode(scenario, Split(origin["split"]), wanted=1, seed=origin["seed"])
    opponents = []
    if _opponent_file(file).exists():
        opponents.append(read_controller(_opponent_file(file)).controller(problem.label))
    name: int | str = origin.get("genome", "the controller")
    return Rollout(episodes, saved.controller(problem.label), [name], opponents)
