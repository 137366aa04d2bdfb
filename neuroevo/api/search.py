"""Search: ask and tell, for code that owns its loop."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from neuroevo.algorithms.vectors import VectorEncoding, Vectors, as_genes
from neuroevo.api.arguments import raw_config_of
from neuroevo.api.search_results import Batch, SearchArchive, usable, written
from neuroevo.config.building import new_trainer
from neuroevo.config.changes import refuse_breaking_changes
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.outside_code import outside_code
from neuroevo.config.problem_setup import Functions
from neuroevo.config.raw_config import RawConfig
from neuroevo.config.unused import warn_of_unused
from neuroevo.engine.engine import Engine
from neuroevo.engine.environment import differences
from neuroevo.errors import InputError
from neuroevo.networks.controller import Controller
from neuroevo.networks.genes import Genes
from neuroevo.networks.wiring import Wiring
from neuroevo.numerics.arrays import Floats
from neuroevo.runs.as_played import as_it_was_played
from neuroevo.runs.migration import upgraded
from neuroevo.runs.warm_start import warm_starts
from neuroevo.scenarios.registry import EVAL_GENOMES
from neuroevo.search.decoding import Decoder
from neuroevo.search.describing import Description
from neuroevo.search.hall_of_fame import Entry
from neuroevo.search.rollout import Played
from neuroevo.search.scores import TaskScores, scores_of
from neuroevo.search.trainer import WarmStart
from neuroevo.storage.checkpoint import DamagedCheckpoint, decode, encode, read_checkpoint
from neuroevo.storage.files import write_atomically

log = logging.getLogger(__name__)
LABEL = "search"
WARM_START = "warm_start"
OTHER_SETTINGS = ("network", "neat", "precision", "warm_start", "keep_best", "budget")
NETWORK_SETTINGS = ("network", "neat", "precision")


class Search:
    """Any of our algorithms as ask and tell. You score the networks, or the plain vectors, in whatever way you like.

    Args:
        inputs: The networks' number of inputs.
        outputs: Their number of outputs.
        algorithm: As in a config: a name, a dict such as {"use": "cmaes", "layers": [8]}, or an `Algorithm` class.
        population: Genomes per generation. By default 150, or an algorithm's own rule.
        seed: The root of all randomness.
        dimensions: In place of `inputs` and `outputs`: searches plain vectors of so many numbers, without bounds.
        **settings: Other keys of a config: `network`, `neat`, `precision`, `warm_start`, `keep_best` and `budget`.
            With `dimensions`, `warm_start` is a vector to start from, or several with the best first.
    """

    def __init__(
        self,
        inputs: int | None = None,
        outputs: int | None = None,
        algorithm: Any = "neat",
        population: int | None = None,
        seed: int = 1,
        *,
        dimensions: int | None = None,
        **settings: Any,
    ) -> None:
        for key in settings:
            if key not in OTHER_SETTINGS:
                raise InputError(
                    f"Search takes no '{key}'. NEAT's settings go in neat={{...}}, and others in algorithm={{...}}."
                )
        first_vectors: list[Genes] = []
        if dimensions is not None:
            dimensions = _checked_dimensions(dimensions, {"inputs": inputs, "outputs": outputs, **settings})
            first_vectors = _first_vectors(settings.pop(WARM_START, None), dimensions)
            # A config always describes a network. Here it is the smallest one, and is never built.
            inputs = 1
            outputs = 1
        elif inputs is None or outputs is None:
            raise InputError("Search needs `inputs` and `outputs` for networks, or `dimensions` for plain vectors.")

        entry = {"use": EVAL_GENOMES, "params": {"num_inputs": inputs, "num_outputs": outputs}}
        config = {"scenarios": {LABEL: entry}, "algorithm": algorithm, "seed": seed, "keep_best": 1, **settings}
        if population is not None:
            config["population"] = population
        self._prepare(raw_config_of(config, {}), dimensions)
        warn_of_unused([self._experiment])
        warm = warm_starts(self._experiment).get(LABEL, WarmStart(first_vectors))
        self._go_on_from({WARM_START: [list(genes) for genes in warm.genomes]})

    def _prepare(self, raw: RawConfig, dimensions: int | None) -> None:
        functions = Functions(is_told=True, dimensions=dimensions)
        self._experiment = prepare_to_run(replace(raw, source="Search"), functions)
        budget = self._experiment.config.budget
        if budget and budget.seconds:
            raise InputError("Search: budget: it cannot time your loop. Give a number of evaluations, or {steps: N}.")
        (self._spec,) = self._experiment.populations
        self._asked: Batch | None = None
        self._threads = ThreadpoolController().select(user_api="blas")

    def _go_on_from(self, state: dict[str, Any]) -> None:
        """Makes a new trainer. Before the first generation, the state is only what that starts from."""
        self._trainer = new_trainer(self._spec, self._experiment.config, Engine())
        if self._spec.dimensions and not isinstance(self._trainer.algorithm.encoding, VectorEncoding):
            raise self._needs_networks()
        if WARM_START in state:
            self._trainer.start(WarmStart([Genes(*arrays) for arrays in state[WARM_START]]))
        else:
            self._trainer.restore(state)
        self._state: dict[str, Any] | InputError = state
        """As it was after the last `tell`, or why that cannot be kept."""

    def _needs_networks(self) -> InputError:
        return InputError(
            f"{self._spec.algorithm.name} evolves networks, so it needs `inputs` and `outputs`. With `dimensions`, "
            "set `algorithm` to a search over weights: cmaes, pgpe, cma-mae, mutation or random."
        )

    @property
    def generation(self) -> int:
        """How many generations have been told."""
        return self._trainer.generations

    @property
    def progress(self) -> float | None:
        """The share of the `budget` that has been told, from 0 to 1, or None without one. Stopping is up to you."""
        return self._trainer.task.spending.progress

    def ask(self) -> Batch:
        """The next generation's networks or vectors. Until `tell`, asking again gives the same ones."""
        if self._asked is None:
            with self._threads.limit(limits=1):
                networks: Any = self._trainer.ask().networks
            if not isinstance(networks, Vectors):
                if self._spec.dimensions:  # A user's algorithm has returned neat-python's genomes.
                    raise self._needs_networks()
                networks = replace(networks, wiring=replace(networks.wiring, raw=True))
            encoding = self._trainer.algorithm.encoding
            self._asked = Batch(networks, len(self._spec.inputs), len(self._spec.outputs), encoding)
        return self._asked

    def tell(
        self, fitness: ArrayLike, metrics: Mapping[str, ArrayLike] | None = None, *, steps: int | None = None
    ) -> None:
        """Gives the networks of the last `ask` their scores. A refused call leaves the search as it was.

        Args:
            fitness: A number per network. Higher is better, and -inf culls one.
            metrics: By name, a number per network, for an algorithm that needs more than the fitness.
            steps: How many steps scoring them all took. A `budget` of steps needs it.
        """
        if self._asked is None:
            raise InputError("tell needs a generation to score. Call ask first.")
        scores = self._scores({**(metrics or {}), "fitness": fitness})
        scores = replace(scores, steps=self._checked_steps(steps))
        tally = self._trainer.task.scenarios[0].tally
        tally.episodes += len(scores.fitness)
        tally.steps += scores.steps
        with self._threads.limit(limits=1):
            try:
                self._trainer.tell(scores)
            except BaseException:
                self._take_back_tell()
                raise
        self._asked = None
        try:
            self._state = self._trainer.state()
        except InputError as refusal:  # A search that is never saved can hold what it likes.
            self._state = refusal

    def _checked_steps(self, steps: Any) -> int:
        budget = self._experiment.config.budget
        if steps is None:
            if budget and budget.steps:
                raise InputError("tell: the budget counts steps, so give `steps`, the total for this generation.")
            return 0
        if isinstance(steps, bool) or not isinstance(steps, int | np.integer) or steps < 0:
            raise InputError(f"tell: steps must be one whole number, the total for this generation, not {steps!r}.")
        return int(steps)

    def _take_back_tell(self) -> None:
        """The algorithm may have learnt half of what it then refused. So the same generation is asked for anew."""
        if not isinstance(self._state, InputError):
            self._go_on_from(decode(encode(self._state)))
            self._trainer.ask()

    def _scores(self, given: Mapping[str, ArrayLike]) -> TaskScores:
        """What the caller has measured counts as one episode of each network."""
        networks: Any = self._trainer.ask().networks
        metrics = {name: _checked(name, values, len(networks))[:, None] for name, values in given.items()}
        overflowed = np.zeros((len(networks), 1), bool)
        played = Played(metrics, metrics["fitness"], overflowed, built_as=[self._built_as(networks)] * len(networks))
        return scores_of(self._trainer.task.objective, networks, [played], _wirings_of(networks))

    def _built_as(self, networks: Controller) -> str | None:
        is_recurrent = networks.remembers and self._spec.kind.is_spelled_in_neat
        return "recurrent" if is_recurrent else None

    def _describe(self, genome: Any) -> Description:
        network = Decoder(self._trainer.algorithm, substrate=None).decode(genome)
        return self._trainer.selector.best.describer.describe(
            network, _wirings_of(network), {}, self._built_as(network)
        )

    def _champion(self) -> Entry:
        best = self._trainer.selector.best
        if not best.entries:
            raise InputError("There is no best network before the first tell.")
        return best.champion

    @property
    def best(self) -> Any:
        """The network with the highest fitness so far, as a function from one row of inputs to its raw outputs.

        With `dimensions`, it is the vector with the highest fitness, as an array.
        """
        return usable(self._champion().description)

    @property
    def best_fitness(self) -> float:
        """The fitness that `best` was told."""
        return float(self._champion().score.overall)

    def save_best(self, path: str | Path) -> Path:
        """Writes `best` as a saved controller, which `load`, `load_genome` and `export` take."""
        return written(self._champion().description, Path(path))

    @property
    def archive(self) -> SearchArchive:
        """The archive of `cma-mae`, `map-elites` or `novelty`, or the front of `nsga2`."""
        if not self.generation:
            raise InputError("There is no archive before the first tell.")
        archive = self._trainer.algorithm.archive()
        if not archive:
            name = self._spec.algorithm.name
            raise InputError(f"{name} keeps no archive. Only cma-mae, map-elites, novelty and nsga2 keep one.")
        return SearchArchive(archive, dict(self._trainer.algorithm.statistics()), self._describe)

    def save(self, path: str | Path) -> Path:
        """Writes the whole state. If a generation has been asked for and not told, `load` asks for it again."""
        if isinstance(self._state, InputError):
            raise self._state
        checkpoint = {
            "config": self._experiment.data | {"warm_start": []},
            "environment": self._experiment.environment(),
            "generation": self.generation - 1,
            "populations": {LABEL: self._state},
        }
        if self._spec.dimensions:
            checkpoint["dimensions"] = self._spec.dimensions
        write_atomically(Path(path), encode(checkpoint))
        return Path(path)

    @classmethod
    def load(cls, path: str | Path, **code: Any) -> Self:
        """A search that goes on exactly as the saved one would have.

        Args:
            path: A file that `save` wrote.
            **code: `algorithm` or `neat` as you first gave it, if it names code of your own. A file never imports any.
        """
        checkpoint = _read(Path(path))
        search = cls.__new__(cls)
        raw = _config_with(code, checkpoint["config"], path)
        dimensions = checkpoint.get("dimensions")
        search._prepare(raw, dimensions)
        refuse_breaking_changes(checkpoint["config"], search._experiment)
        corrections = as_it_was_played(checkpoint, search._experiment)
        if corrections:
            search._prepare(raw.changed(corrections), dimensions)
        different = differences(search._experiment.environment(), checkpoint["environment"])
        if different:
            log.warning(
                "%s was made with %s. The search goes on, but may differ from an unbroken one.", path, different
            )
        search._go_on_from(checkpoint["populations"][LABEL])
        return search


def _checked_dimensions(dimensions: Any, others: Mapping[str, Any]) -> int:
    if isinstance(dimensions, bool) or not isinstance(dimensions, int | np.integer) or dimensions < 1:
        raise InputError(f"Search: `dimensions` must be a whole number of at least 1, not {dimensions!r}.")
    for key in ("inputs", "outputs", *NETWORK_SETTINGS):
        if others.get(key) is not None:
            raise InputError(f"Search: `{key}` describes networks, and `dimensions` plain vectors. Give only one.")
    return int(dimensions)


def _first_vectors(given: ArrayLike | None, dimensions: int) -> list[Genes]:
    """The sources of a warm start, from one vector or from several."""
    if given is None:
        return []
    wanted = f"warm_start: with `dimensions`, give {dimensions} finite numbers, or several rows of as many"
    try:
        vectors = np.atleast_2d(np.array(given, float))
    except (TypeError, ValueError):
        raise InputError(f"{wanted}.") from None
    if vectors.shape[1:] != (dimensions,) or not len(vectors):
        raise InputError(f"{wanted}, not shape {np.shape(given)}.")
    if not np.isfinite(vectors).all():
        raise InputError(f"{wanted}.")
    return [as_genes(vectors)]


def _wirings_of(networks: Any) -> list[Wiring]:
    return [] if isinstance(networks, Vectors) else [networks.wiring]


def _checked(name: str, given: ArrayLike, networks: int) -> Floats:
    try:
        values = np.array(given, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"tell: {name} must be numbers ({error}).") from None
    if values.shape != (networks,):
        raise InputError(f"tell: {name} must have length {networks}, one per network, not shape {values.shape}.")
    is_allowed = np.isfinite(values)
    if name == "fitness":
        is_allowed |= values == -np.inf
    if not is_allowed.all():
        index = int(np.argmin(is_allowed))
        raise InputError(f"tell: {name} of network {index} is {values[index]}, which is not finite.")
    return values


def _read(path: Path) -> dict[str, Any]:
    try:
        checkpoint = read_checkpoint(path)
    except (DamagedCheckpoint, OSError) as damage:
        raise InputError(f"No search can be loaded: {damage}.") from None
    if LABEL not in checkpoint["populations"] or "baselines" in checkpoint:
        raise InputError(f"{path} is a run's checkpoint, not a search. Continue it with `neuroevo resume`.")
    return upgraded(checkpoint)


def _config_with(code: Mapping[str, Any], stored: Mapping[str, Any], path: str | Path) -> RawConfig:
    """The stored config with the caller's `code` put in. It may name no outside code that the caller has not."""
    # Reading a config turns classes and functions into references. It needs a scenario, and any will do.
    given = raw_config_of({"scenarios": ["xor"], **code}, {})
    changes = {f"{key}.{name}": value for key in code for name, value in given.data[key].items()}
    raw = raw_config_of(stored, {}).changed(changes)
    allowed = outside_code(given.validated())
    for reference in outside_code(raw.validated()):
        if reference not in allowed:
            raise InputError(f"{path} uses {reference}, and a file never imports code. Pass it as algorithm= or neat=.")
    return raw
