"""Search: ask and tell, for code that owns its loop."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from neuroevo.api.arguments import raw_config_of
from neuroevo.config.changes import refuse_breaking_changes
from neuroevo.config.experiment import outside_code
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.problem_setup import Functions
from neuroevo.config.raw_config import RawConfig
from neuroevo.engine.agent import Agent
from neuroevo.engine.engine import Engine
from neuroevo.engine.environment import differences
from neuroevo.errors import InputError
from neuroevo.networks.batch import NetworkBatch
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import Split
from neuroevo.runs.loop import play_generation
from neuroevo.runs.run import new_population, run_environment
from neuroevo.runs.warm_start import warm_genomes
from neuroevo.scenarios.registry import EVAL_GENOMES
from neuroevo.search.problem import Problem
from neuroevo.search.task import Evaluator, Names, Played
from neuroevo.stopwatch import Stopwatch
from neuroevo.storage.checkpoint import DamagedCheckpoint, encode, read_checkpoint
from neuroevo.storage.files import write_atomically

log = logging.getLogger(__name__)
LABEL = "search"


class _Told(Evaluator):
    """Hands the loop the scores that the caller has given."""

    repeatable = knows_its_metrics = False
    scores: dict[str, Floats]

    def play(
        self, problem: Problem, controllers: Controller, names: Names, split: Split, generation: int = 0
    ) -> Played:
        metrics, networks = {name: values[:, None] for name, values in self.scores.items()}, len(controllers)
        built_as = ["recurrent" if getattr(controllers, "recurrent", False) else None] * networks
        return Played(metrics, metrics["fitness"], np.zeros((networks, 1), bool), built_as=built_as)


class Search:
    """Any of our algorithms as ask and tell. You score the networks, in whatever way you like.

    Args:
        inputs: The networks' number of inputs.
        outputs: Their number of outputs.
        algorithm: As in a config: a name, a dict such as {"use": "cmaes", "layers": [8]}, or an `Algorithm` class.
        population: Genomes per generation. By default 150, or an algorithm's own rule.
        seed: The root of all randomness.
        **settings: Other keys of a config: `neat`, `precision`, `warm_start` and `keep_best`.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        algorithm: Any = "neat",
        population: int | None = None,
        seed: int = 1,
        **settings: Any,
    ) -> None:
        for key in settings.keys() - {"neat", "precision", "warm_start", "keep_best"}:
            raise InputError(
                f"Search takes no '{key}'. NEAT's settings go in neat={{...}}, and others in algorithm={{...}}."
            )
        entry = {"use": EVAL_GENOMES, "params": {"num_inputs": inputs, "num_outputs": outputs}}
        config = {"scenarios": {LABEL: entry}, "algorithm": algorithm, "seed": seed, "keep_best": 1, **settings}
        self._build(raw_config_of(config | ({} if population is None else {"population": population}), {}))
        self._population.start(warm_genomes(self._experiment).get(LABEL, ()))

    def _build(self, raw: RawConfig) -> None:
        self._experiment = prepare_to_run(replace(raw, source="Search"), Functions(evaluator_type=_Told))
        (self._spec,), config = self._experiment.populations, self._experiment.config
        self._population = new_population(self._spec, config, Engine(), Stopwatch(), {})
        self._asked: NetworkBatch | None = None
        self._snapshot: dict[str, Any] | None = None
        self._threads = ThreadpoolController().select(user_api="blas")

    @property
    def generation(self) -> int:
        """How many generations have been told."""
        return self._population.generation + 1

    def ask(self) -> NetworkBatch:
        """The next generation's networks. Until `tell`, asking again gives the same ones."""
        if self._asked is None:
            self._snapshot = self._population.snapshot()
            with self._threads.limit(limits=1):
                networks: Any = self._population.ask().networks
            raw = replace(networks, wiring=replace(networks.wiring, raw=True))
            self._asked = NetworkBatch(raw, len(self._spec.inputs), len(self._spec.outputs), networks.recurrent)
        return self._asked

    def tell(self, fitness: ArrayLike, metrics: Mapping[str, ArrayLike] | None = None) -> None:
        """Gives the networks of the last `ask` their scores.

        Args:
            fitness: A number per network. Higher is better, and -inf culls one.
            metrics: By name, a number per network, for an algorithm that needs more than the fitness.
        """
        if self._asked is None:
            raise InputError("tell needs a generation to score. Call ask first.")
        scores = {name: self._checked(name, values) for name, values in {**(metrics or {}), "fitness": fitness}.items()}
        self._population.evaluator.scores = scores  # type: ignore[attr-defined]
        with self._threads.limit(limits=1):
            play_generation(self._population)
        self._asked = None

    def _checked(self, name: str, given: ArrayLike) -> Floats:
        assert self._asked
        try:
            values = np.array(given, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"tell: {name} must be numbers ({error}).") from None
        if values.shape != (len(self._asked),):
            raise InputError(
                f"tell: {name} must have length {len(self._asked)}, one per network, not shape {values.shape}."
            )
        for index in np.flatnonzero(~np.isfinite(values) & ((values != -np.inf) | (name != "fitness")))[:1]:
            raise InputError(f"tell: {name} of network {index} is {values[index]}, which is not finite.")
        return values

    def _champion(self) -> Any:
        if not self._population.best.entries:
            raise InputError("There is no best network before the first tell.")
        return self._population.best.champion

    @property
    def best(self) -> Agent:
        """The network with the highest fitness so far, as a function from one row of inputs to its raw outputs."""
        return Agent(self._champion().saved.controller(LABEL), self._spec.inputs, self._spec.outputs, clipped=False)

    @property
    def best_fitness(self) -> float:
        """The fitness that `best` was told."""
        return float(self._champion().score.overall)

    def save_best(self, path: str | Path) -> Path:
        """Writes `best` as a saved controller, which `load`, `load_genome` and `export` take."""
        self._champion().saved.write(Path(path))
        return Path(path)

    def save(self, path: str | Path) -> Path:
        """Writes the whole state. If a generation has been asked for and not told, `load` asks for it again."""
        state = self._population.snapshot() if self._asked is None else self._snapshot
        header = {
            "config": self._experiment.data | {"warm_start": []},
            "environment": run_environment(self._experiment),
        }
        write_atomically(
            Path(path), encode(header | {"generation": self.generation - 1, "populations": {LABEL: state}})
        )
        return Path(path)

    @classmethod
    def load(cls, path: str | Path, **code: Any) -> Self:
        """A search that goes on exactly as the saved one would have.

        Args:
            path: A file that `save` wrote.
            **code: `algorithm` or `neat` as you first gave it, if it names code of your own. A file never imports any.
        """
        try:
            checkpoint = read_checkpoint(Path(path))
        except (DamagedCheckpoint, OSError) as damage:
            raise InputError(f"No search can be loaded: {damage}.") from None
        if LABEL not in checkpoint["populations"] or "baselines" in checkpoint:
            raise InputError(f"{path} is a run's checkpoint, not a search. Continue it with `neuroevo resume`.")
        stored, given = raw_config_of(checkpoint["config"], {}), raw_config_of({"scenarios": ["xor"], **code}, {})
        changes = {f"{key}.{name}": value for key in code for name, value in given.data[key].items()}
        raw, search = stored.changed(changes), cls.__new__(cls)
        for reference in set(outside_code(raw.validated())) - set(outside_code(given.validated())):
            raise InputError(f"{path} uses {reference}, and a file never imports code. Pass it as algorithm= or neat=.")
        search._build(raw)
        refuse_breaking_changes(checkpoint["config"], search._experiment)
        if different := differences(run_environment(search._experiment), checkpoint["environment"]):
            log.warning(
                "%s was made with %s. The search goes on, but may differ from an unbroken one.", path, different
            )
        search._population.restore(checkpoint["populations"][LABEL])
        return search
