"""A `Population`'s run folder. The script's objects are the population, and a `Trainer` is shown each generation."""

import hashlib
import json
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import numpy as np
from threadpoolctl import ThreadpoolController

from neuroevo.algorithms.neat_python.breeder import NeatPython
from neuroevo.algorithms.neat_python.conversion import checked_genes, to_genomes
from neuroevo.algorithms.neat_python.watching import built_as
from neuroevo.compat.neat_settings import changeable_settings, config_of
from neuroevo.compat.own_classes import refuse_own_classes
from neuroevo.compat.population_state import ScriptObjects
from neuroevo.compat.script_generators import generators_state
from neuroevo.compat.species_set import members_of
from neuroevo.config.changes import refuse_breaking_changes
from neuroevo.config.dotted import changed_settings
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.problem_setup import Functions
from neuroevo.config.raw_config import read_config
from neuroevo.config.schema import MAX_GENERATIONS, RELEASE_1_ALGORITHM
from neuroevo.engine.engine import Engine
from neuroevo.errors import InputError, ScenarioError
from neuroevo.networks.genes import Genes
from neuroevo.runs.code_record import record_code, warn_of_changed_code
from neuroevo.runs.opening import resumed, started
from neuroevo.runs.run import Run
from neuroevo.scenarios.registry import EVAL_GENOMES
from neuroevo.search.function_scorer import ToldScorer
from neuroevo.settings.plugins import provenance_of_object
from neuroevo.settings.yaml_file import dump_yaml
from neuroevo.storage.run_folder import RUNS, RunFolder

LONGEST_NAME = 100
WITHOUT_FOLDER = " Without `out`, the Population of `from neuroevo import neat` runs it, and Checkpointer saves it."


class FolderChanged(InputError):
    """Something else has continued a population's run."""


class Outcome(NamedTuple):
    """What a generation's evaluation showed, beside the genomes' fitness."""

    networks_built: set[str]
    is_solved: bool


class _Mirror(NeatPython):
    """NEAT that breeds nothing. It proposes the generation that it was last restored to, and stores it as NEAT does."""

    script: dict[str, Any] | None = None
    """The state of the script's generators, and whether it stopped at the fitness threshold."""

    def ask(self) -> Genes:
        return self.generation.genes

    def state(self) -> dict[str, Any]:
        return super().state() | {"script": self.script}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self.script = state.get("script")


class PopulationFolder:
    """The folder is locked only from `hold` to `release`, so that a script can plot its run between two calls."""

    def __init__(self, run: Run, config: Any) -> None:
        """Call it while the run is open."""
        self.path = run.folder.path
        self.seed = run.experiment.config.seed
        # The script may change its working directory.
        self._folder = RunFolder(self.path.absolute())
        self._run = _mirrored(replace(run, folder=self._folder))
        (self._trainer,), self._recorder = self._run.load(Engine())
        self._scorer = cast(ToldScorer, self._trainer.task.scenarios[0].scorer)

        self._settings = changeable_settings(config)
        self._data = run.experiment.data
        self._written_data = self._data
        self._function: Callable[..., Any] | None = None
        self._held = ExitStack()
        self._digest = self._digest_now()

    @classmethod
    def start(cls, out: str | Path | None, config: Any, seed: int) -> Self:
        """Makes a new folder. Without `out`, it lies in populations/ and is named after the script."""
        refuse_own_classes(config, WITHOUT_FOLDER)
        settings = config_of(config) | {"seed": seed, "generations": MAX_GENERATIONS}
        experiment = prepare_to_run(read_config(settings), _functions(config))
        folder = RunFolder(Path(out) if out else _claim_free_folder())
        with started(experiment.with_settings(name=folder.name[:LONGEST_NAME]), folder, {}) as run:
            return cls(run, config)

    @classmethod
    def resume(cls, path: str | Path, config: Any) -> Self:
        refuse_own_classes(config)
        folder = RunFolder.open(path)
        stored = read_config(folder.config).validated()
        if list(stored.scenarios) != [EVAL_GENOMES] or stored.algorithm != RELEASE_1_ALGORITHM:
            raise InputError(f"{folder.path} was not made by a Population. Continue it with neuroevo.resume.")
        with resumed(folder, changeable_settings(config), _functions(config)) as run:
            return cls(run, config)

    def last_generation(self) -> tuple[dict[str, Any], dict[int, float]] | None:
        """The state of the newest generation, and its genomes' fitness. None if there has been none."""
        if not self._trainer.generations:
            return None
        return self._trainer.algorithm.state(), self._scorer.last_fitness

    def champion(self) -> Any:
        """The genome with the highest fitness so far, as it was when it got that."""
        champion = self._trainer.selector.best.champion
        assert champion.saved.network
        (genome,) = to_genomes(champion.saved.network.genes(), [champion.key])
        genome.fitness = champion.score.overall
        if not champion.score.valid:
            genome.fitness = -math.inf
        elif genome.fitness == np.finfo(float).max:
            genome.fitness = math.inf
        return genome

    def location(self, objects: ScriptObjects) -> Path | None:
        """The folder's path. An `OptionalFolder` needs the objects, because it may have yet to be made."""
        return self.path

    def timing(self, phase: str) -> AbstractContextManager[None]:
        """The time within it counts towards this column of timing.csv."""
        return self._trainer.algorithm.setup.watch(phase)

    def hold(self, objects: ScriptObjects, function: Callable[..., Any]) -> None:
        """Locks the folder, so that generations which this fitness function has scored can be added."""
        if not self._folder.config.is_file():
            raise InputError(f"{self.path} has been moved or deleted since this Population last used it.")
        with ExitStack() as held:
            held.enter_context(self._folder.writing())
            self._refuse_if_changed()
            held.enter_context(self._recording())
            self._note_code(function)
            self._held = held.pop_all()

    def release(self) -> None:
        """Waits until everything is on disk, and unlocks the folder."""
        self._held.close()

    @contextmanager
    def _recording(self) -> Iterator[None]:
        libraries = ThreadpoolController()
        threads = libraries.info()
        try:
            # The recorder limits BLAS to one thread. Here the sums are the script's, and so is that choice.
            with self._recorder.recording(self._run.experiment.config), libraries.limit(limits=threads):
                yield
            if self._data is not self._written_data:
                self._folder.write_config(dump_yaml(self._data))
                self._written_data = self._data
        finally:
            self._digest = self._digest_now()

    def _digest_now(self) -> bytes:
        """Changes whenever a generation or a setting is recorded in the folder, or taken from it."""
        digest = hashlib.sha256(repr(self._folder.checkpointed_generations()).encode())
        for file in (self._folder.config, self._folder.history.path):
            digest.update(file.read_bytes() if file.exists() else b"")
        return digest.digest()

    def _refuse_if_changed(self) -> None:
        if self._digest_now() != self._digest:
            raise FolderChanged(
                f"{self.path} has changed since this Population last used it: another Population or a resume has "
                "continued the run, or its files were edited. Nothing was written. To go on from what the folder "
                f"holds now, use Population.resume({str(self.path)!r}, config)."
            )

    def _note_code(self, function: Callable[..., Any]) -> None:
        # An evaluator's method stands for the script's function that it calls.
        function = getattr(getattr(function, "__self__", None), "eval_function", function)
        if function == self._function:
            return
        provenance = provenance_of_object(function)
        if self._run.checkpoint and self._function is None:
            warn_of_changed_code(self._folder, provenance, "results may differ")
        record_code(self._folder, provenance)
        self._function = function

    def add(self, objects: ScriptObjects, outcome: Outcome) -> None:
        """Records a generation that has been scored."""
        config = objects.config_in_force()
        members = members_of(objects.species_set)
        fitness = {key: float(genome.fitness) for key, genome in members.items()}
        try:
            state = objects.state()
            # The fittest may become the champion, whose file must hold a network that can be run.
            checked_genes([members[max(fitness, key=fitness.__getitem__)]], config)
        except (AttributeError, TypeError, ValueError) as error:
            raise ScenarioError(f"Generation {objects.generation} does not fit a run folder: {error}.") from error
        self._note_settings(config)

        script = {"generators": generators_state(), "is_solved": outcome.is_solved}
        self._trainer.algorithm.restore(state | {"script": script})
        self._scorer.tell(fitness, [built_as(outcome.networks_built, genome, config) for genome in members.values()])
        self._trainer.train()
        self._recorder.record([self._trainer])

    def _note_settings(self, config: Any) -> None:
        """Records the settings that the script has changed since the last generation."""
        settings = changeable_settings(config)
        changes = {key: value for key, value in settings.items() if value != self._settings[key]}
        if not changes:
            return
        experiment = prepare_to_run(read_config(self._data).changed(changes), _functions(config))
        refuse_breaking_changes(self._data, experiment)
        rows = [
            {"generation": self._recorder.generations, "key": key, "old": json.dumps(old), "new": json.dumps(new)}
            for key, old, new in changed_settings(self._data, experiment.data)
        ]
        self._folder.changes.append(rows)
        self._recorder.change_config(experiment.data)
        self._settings = settings
        self._data = experiment.data


def _functions(config: Any) -> Functions:
    return Functions(scorer_type=ToldScorer, neat_config=config)


def _mirrored(run: Run) -> Run:
    (spec,) = run.experiment.populations
    spec = replace(spec, algorithm=replace(spec.algorithm, kind=_Mirror))
    return replace(run, experiment=replace(run.experiment, populations=[spec]))


def _claim_free_folder() -> Path:
    """Creating the folder is the test of whether it is free, since processes of one script may ask at the same time."""
    name = Path(getattr(sys.modules["__main__"], "__file__", "run")).stem.strip("<>")
    RUNS.mkdir(exist_ok=True)
    for number in count(1):
        path = RUNS / (name if number == 1 else f"{name}-{number}")
        try:
            path.mkdir()
            break
        except FileExistsError:
            continue
    return path
