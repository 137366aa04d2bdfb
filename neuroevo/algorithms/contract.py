"""What every algorithm provides, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field

from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.algorithms.vectors import VectorEncoding
from neuroevo.algorithms.weight_rows import WeightRows
from neuroevo.errors import InputError, suggest
from neuroevo.networks.encodings import Direct, Encoding, in_layers
from neuroevo.networks.formula import Formula
from neuroevo.networks.genes import Genes
from neuroevo.networks.kinds.kind import Kind
from neuroevo.networks.kinds.registry import spelled_in_neat
from neuroevo.networks.names import Activation
from neuroevo.networks.spec import NetworkSpec
from neuroevo.numerics.arrays import Bools, Floats, Ints
from neuroevo.numerics.seeds import derive_seed
from neuroevo.settings.budget import Budget
from neuroevo.settings.markers import Fixed, marked
from neuroevo.settings.model import Settings, added
from neuroevo.settings.plugins import Registry
from neuroevo.stopwatch import Stopwatch

ALGORITHMS = Registry(
    "algorithm",
    {
        "neat": "neuroevo.algorithms.neat.algorithm:Neat",
        "neat-python": "neuroevo.algorithms.neat_python.breeder:NeatPython",
        "neat-cma": "neuroevo.algorithms.neat_cma.algorithm:NeatCma",
        "novelty": "neuroevo.algorithms.novelty:Novelty",
        "map-elites": "neuroevo.algorithms.map_elites:MapElites",
        "cma-mae": "neuroevo.algorithms.cma_mae:CmaMae",
        "nsga2": "neuroevo.algorithms.nsga2:Nsga2",
        "cmaes": "neuroevo.algorithms.cma_es:CmaEs",
        "pgpe": "neuroevo.algorithms.pgpe:Pgpe",
        "mutation": "neuroevo.algorithms.mutation:Mutation",
        "random": "neuroevo.algorithms.random_search:RandomSearch",
    },
)

GIVEN_ATTRIBUTES = ("params", "setup", "population", "rng", "encoding")
"""Those that every `Algorithm` has from the start."""

Layers = Annotated[tuple[Annotated[int, Field(ge=1, le=256)], ...], Field(max_length=8)]
"""The sizes of hidden layers, as a setting."""
_SHAPES_LAYERS = Fixed("the weights were evolved for other layers")


def _known_activation(name: str) -> str:
    if name.lower() not in Activation.__members__:
        advice = suggest(name, Activation.__members__, "One of your own goes in `neat.activation_default`.")
        raise ValueError(f"unknown activation '{name}'. {advice}")
    return name.lower()


def layer_options(params: Settings) -> dict[str, Any]:
    """The settings of `Algorithm.Params` that shape the layers. A subclass's own of those names do not."""
    return {
        key: getattr(params, key) for key, marker in marked(type(params), Fixed).items() if marker is _SHAPES_LAYERS
    }


@dataclass(frozen=True, eq=False)
class Scores:
    """How the genomes of one `ask` did. Each array has an item per genome.

    Attributes:
        fitness: Finite, and higher is better.
        metrics: Each metric's mean over the episodes, and `nodes` and `links`. A generalist's are `scenario.metric`.
        valid: False for a genome that was culled or whose outputs overflowed. Its fitness is then the worst.
        luck: With `episodes: auto`, the share of the variance of `fitness` that is due to the episodes. Otherwise 0.
        progress: The share of the budget that is spent now, from 0 to 1. It is None without a `budget`.
        steps: How many steps all these genomes' episodes took.
        episodes: How many episodes each genome played.
        affordable: About how many episodes the whole budget pays for, in any unit. It is None without a `budget`.
    """

    fitness: Floats
    metrics: dict[str, Floats]
    valid: Bools
    luck: float = 0.0
    progress: float | None = None
    steps: int = 0
    episodes: int = 1
    affordable: float | None = None


@dataclass(frozen=True, eq=False)
class Setup:
    """The population that an algorithm is to evolve."""

    name: str
    inputs: int
    outputs: int
    population: int
    seed: int
    neat: NeatSettings
    formulas: Mapping[str, Formula] = field(default_factory=dict)
    operators: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    """`formulas` are the user's own activations, and `operators` their `mutation` and `selection` functions."""
    watch: Stopwatch = field(default_factory=Stopwatch)
    linear_outputs: bool = False
    metrics: Mapping[str, tuple[float, float]] | None = None
    """The names in `Scores.metrics` with their bounds, or None where the caller gives the metrics to `tell`."""
    single: bool = False
    """Whether the networks' arithmetic is in single precision."""
    kind: Kind | None = None
    """The kind of network, unless `neat` tells it. `outputs` counts its own outputs too."""
    built_by_neat_python: bool = False
    """Whether a fitness function builds the networks from their genomes."""
    budget: Budget | None = None
    """What the population may spend in all, as a `unit` and an `amount`. A resume may change it."""
    dimensions: int | None = None
    """Where genomes are plain vectors and no networks: their length."""

    @cached_property
    def network(self) -> NetworkSpec:
        """What every algorithm builds its networks from."""
        numbers = dict(self.neat)
        activation = str(self.neat.own_name("activation_default"))
        output_activation = self.neat.own_name("output_activation")
        if output_activation is None and self.linear_outputs:
            output_activation = "identity"
        return NetworkSpec(
            inputs=self.inputs,
            outputs=self.outputs,
            kind=self.kind or spelled_in_neat(not self.neat.feed_forward, self.neat.time_step),
            recurrent=not self.neat.feed_forward,
            time_constant=numbers["time_constant_init_mean"],
            activation="tanh" if activation == "random" else activation,
            output_activation=output_activation,
            formulas=self.formulas,
            weight_bounds=(numbers["weight_min_value"], numbers["weight_max_value"]),
            bias_bounds=(numbers["bias_min_value"], numbers["bias_max_value"]),
            single=self.single,
            built_by_neat_python=self.built_by_neat_python,
        )

    @property
    def direct(self) -> Direct:
        """The encoding of genomes whose genes are their networks' nodes and links."""
        return Direct.of(self.network)

    def check_metrics(self, key: str, names: Iterable[str], known: Iterable[str] | None = None) -> None:
        """Refuses the names in the setting `key` that are neither `fitness` nor a metric, if the metrics are known."""
        if known is None:
            known = self.metrics
        if known is None:
            return
        allowed = ["fitness", *known]
        for name in names:
            if name not in allowed:
                raise InputError(f"{key}: '{name}' is not a metric of {self.name}. {suggest(name, allowed)}")

    def columns(self, key: str, names: Sequence[str], scores: Scores) -> Floats:
        """The values of the metrics, or of `fitness`, that the setting `key` names, as [genome, name]."""
        self.check_metrics(key, names, scores.metrics)
        return np.stack([scores.fitness if name == "fitness" else scores.metrics[name] for name in names], axis=1)


class Archive(NamedTuple):
    """Genomes that are a result beside the champion. Each array has an item per genome."""

    kind: Literal["grid", "centroids", "behaviours", "front"]
    genes: Genes | WeightRows
    keys: Ints
    fitness: Floats
    names: Sequence[str]
    values: Floats
    """[genome, name]: its behaviour, or its objectives."""
    ranges: Sequence[tuple[float, float]] = ()
    cells: int = 0
    """Along each axis of a grid."""


class Genealogy(NamedTuple):
    """Where the genomes of the last `ask` come from. The first three arrays have an item per genome."""

    keys: Ints
    """A genome that passes unchanged keeps its key."""
    parents: Ints
    """[genome, 2]: keys, the fitter first, or 0 for none."""
    species: Ints
    kept: Ints = np.zeros(0, np.int64)
    """The keys of earlier genomes that may still become parents."""


def _encoding_of(params: Settings, setup: Setup) -> Encoding:
    layers = getattr(params, "layers", ())
    options = layer_options(params)
    if not setup.dimensions:
        return in_layers(setup.network, layers, **options)
    for key, value in {"layers": layers, **options}.items():
        if value:
            raise InputError(f"`{key}` shapes a network, and a search with `dimensions` has plain vectors.")
    return VectorEncoding(setup.dimensions)


class Algorithm(ABC):
    """A search that proposes genomes and is told their scores. Subclass it, and write `ask` and `tell`.

    Attributes:
        params: Its settings from the config, as an instance of `Params`.
        rng: The source of all its randomness, which checkpoints keep.
        population: How many genomes the config asks for in a generation.
        dimensions: How many weights and biases a network of `params.layers` has, or the `dimensions` of a `Search`.
    """

    class Params(Settings):
        layers: Layers = ()
        """The hidden layers' sizes."""
        activation: Annotated[Annotated[str, AfterValidator(_known_activation)] | None, _SHAPES_LAYERS] = added()
        """The hidden layers' activation, such as `relu`. By default `neat.activation_default`, which is `tanh`."""
        gated: Annotated[bool, _SHAPES_LAYERS] = added(False)
        """With `network: recurrent`, makes each recurrent layer a gated recurrent unit (GRU)."""

    def __init__(self, params: Settings, setup: Setup) -> None:
        self.params: Any = params
        self.setup = setup
        self.population = setup.population
        # Do not rename "comparator": it is hashed into the seed, so stored results depend on it.
        self.rng = np.random.default_rng(derive_seed("comparator", setup.name, setup.seed))
        self.encoding: Encoding = _encoding_of(params, setup)

    @property
    def dimensions(self) -> int:
        return int(self.encoding.dimensions)  # type: ignore[attr-defined]

    def start(self) -> None:  # noqa: B027
        """Sets up the state. It is called once, before the first `ask` or a `restore`."""

    @abstractmethod
    def ask(self) -> Any:
        """The next generation: an array of shape (genomes, dimensions), or a list of neat-python genomes."""

    @abstractmethod
    def tell(self, scores: Scores) -> None:
        """Takes the scores of the last `ask`."""

    def statistics(self) -> Mapping[str, float]:
        """Figures of its own for the last generation, which go to statistics.csv."""
        return {}

    def state(self) -> dict[str, Any]:
        """All that the next `ask` depends on, beside `rng` and `population`. By default, its own attributes."""
        return {name: value for name, value in vars(self).items() if name not in GIVEN_ATTRIBUTES}

    def restore(self, state: dict[str, Any]) -> None:
        """Takes back what `state` gave."""
        vars(self).update(state)

    def favourite(self) -> Any:
        """A genome to validate before the generation's best, such as a distribution's mean. As from `ask`, or None."""
        return None

    def start_from(self, sources: Sequence[Genes]) -> None:
        """For `warm_start`: takes each source's genomes, best first, before `start`."""
        raise InputError(f"warm_start: {type(self).__name__} cannot start from genomes.")

    def revise(self, genes: Genes) -> None:  # noqa: B027
        """Takes the last generation as a fitness function has edited it, before `tell`."""

    def genealogy(self) -> Genealogy | None:
        # Only an algorithm whose genomes have parents overrides this.
        return None

    def archive(self) -> Archive | None:
        # Only an algorithm that keeps an archive or a front overrides this.
        return None

    def task_changed(self) -> None:  # noqa: B027
        """A new stage has begun, or there are new opponents, so earlier scores say little about the next ones."""

    def memory(self) -> float:
        """Roughly the most bytes that the first generations take."""
        return 48.0 * self.population * self.dimensions
