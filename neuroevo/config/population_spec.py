"""One population of an experiment, before anything is built for it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from neuroevo.algorithms.contract import Algorithm, Setup
from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.config.choices import AlgorithmChoice
from neuroevo.config.neat_section import OwnFunctions
from neuroevo.errors import USER_FAULTS, InputError
from neuroevo.networks.formula import Formula
from neuroevo.networks.hyperneat import Substrate
from neuroevo.networks.kinds.kind import Kind
from neuroevo.networks.wiring import Wiring
from neuroevo.search.game_scorer import SIZES
from neuroevo.search.problem import Problem
from neuroevo.settings.budget import Budget
from neuroevo.settings.plugins import describe
from neuroevo.stopwatch import Stopwatch


@dataclass(frozen=True)
class PopulationSpec:
    """The games that a population's genomes play, their inputs and outputs, and how they are searched."""

    name: str
    problems: list[Problem]
    size: int
    algorithm: AlgorithmChoice
    neat: NeatSettings
    own: OwnFunctions
    inputs: list[str]
    outputs: list[str]
    single: bool
    """Whether the networks' arithmetic is in single precision."""
    kind: Kind
    wirings: list[Wiring] = field(default_factory=list)
    """For a generalist: how it connects to each of its games."""
    substrate: Substrate | None = None
    """For HyperNEAT. The inputs and outputs are then the CPPN's."""
    dimensions: int | None = None
    """For a search over plain vectors: their length."""

    @property
    def formulas(self) -> Mapping[str, Formula]:
        return self.own.formulas

    @property
    def output_nodes(self) -> int:
        """How many outputs a genome has, with its kind's own."""
        return len(self.outputs) + len(self.kind.own_outputs)

    @property
    def is_built_by_neat_python(self) -> bool:
        """Whether a fitness function is given the genomes, and builds their networks itself."""
        problem = self.problems[0]
        return not problem.is_game and problem.scorer_type is not None

    def build(self, seed: int, watch: Stopwatch | None = None, budget: Budget | None = None) -> Algorithm:
        """A new algorithm for this population, which has not been started."""
        setup = Setup(
            name=self.name,
            inputs=len(self.inputs),
            outputs=self.output_nodes,
            population=self.size,
            seed=seed,
            neat=self.neat,
            formulas=self.formulas,
            operators=self.own.operators,
            watch=watch or Stopwatch(),
            linear_outputs=not self.substrate and all(problem.scenario.linear_outputs for problem in self.problems),
            metrics=self._metrics(),
            single=self.single,
            kind=self.kind,
            built_by_neat_python=self.is_built_by_neat_python,
            budget=budget,
            dimensions=self.dimensions,
        )
        try:
            return self.algorithm.kind(self.algorithm.params, setup)
        except InputError:
            raise
        except USER_FAULTS as error:
            raise InputError(f"The algorithm {self.algorithm.name} could not be built: {describe(error)}") from error

    def _metrics(self) -> dict[str, tuple[float, float]] | None:
        """The metrics' names with their bounds, or None where the caller gives the scores."""
        if self.problems[0].scorer_type is None:
            return None
        metrics: dict[str, tuple[float, float]] = dict.fromkeys(SIZES, (0, math.inf))
        for problem in self.problems:
            scenario = problem.scenario
            prefix = f"{problem.label}." if self.wirings else ""
            for name in getattr(scenario, "measures", scenario.metrics):
                metrics[prefix + name] = scenario.limits(name)
        return metrics
