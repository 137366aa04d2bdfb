"""What every game provides. Subclass `PythonScenario` or `CompiledScenario`."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self, TypeAlias

import numpy as np

from neuroevo.numerics.arrays import LANES, Floats
from neuroevo.numerics.records import Record, fields_of
from neuroevo.numerics.rows import Row
from neuroevo.numerics.seeds import Split, episode_seeds
from neuroevo.settings.model import Settings
from neuroevo.settings.plugins import Provenance

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Frame: TypeAlias = SimpleNamespace
"""One moment of one episode: `observations` and `actions` as [agent, index], and the game's state fields."""


class EpisodeCounts(NamedTuple):
    train: int
    validation: int
    test: int


class Assessment(NamedTuple):
    """What a controller's answers on a whole test show, beyond each episode's own measures."""

    metrics: Mapping[str, Floats]
    """Further metrics, each as a value for each episode, whose mean is the score."""
    confusion: dict[Any, dict[Any, int]] | None = None


class Signature:
    """What a controller is scored on: its name, its inputs and outputs, and what is measured."""

    name: str
    version: int = 1
    """The version of its rules. Raise it with any change that moves scores."""
    Params: ClassVar[type[Settings]] = Settings
    observations: Sequence[str]
    actions: Sequence[str]
    """The names of one agent's observations and actions. Every action lies in [-1, 1]."""
    metrics: Sequence[str]
    """What each episode reports. The first is the headline metric."""
    higher_is_better: bool = True
    yes_or_no: Sequence[str] = ()
    """The metrics that are always 0 or 1, which get Wilson's interval. Plain Python can return a bool instead."""
    bounds: Mapping[str, tuple[float, float]] = {}
    """The lowest and highest possible values of other metrics. Intervals stay within them."""
    clips_actions: bool = True
    """Whether outputs are clipped to [-1, 1] before they count."""
    linear_outputs: bool = False
    """Whether networks should leave out their outputs' tanh."""
    privileged: Sequence[str] = ()
    """The scripted controllers that read more than the observations."""
    datasets: Mapping[str, Callable[[], tuple[Floats, Floats]]] = {}
    """Fixed rows of (observations, actions) by name, which `backprop` can fit instead of a teacher's play."""
    default_episodes = EpisodeCounts(16, 200, 1000)
    input_files: Mapping[str, bytes] = {}
    """The files that its parameters named, by name. A run keeps copies."""
    provenance = Provenance()
    """The outside code that it runs."""

    def __init__(self, params: Settings | None = None) -> None:
        self.params: Any = self.Params() if params is None else params

    @property
    def id(self) -> str:
        return f"{self.name}-v{self.version}"

    @property
    def headline(self) -> str:
        return self.metrics[0]

    def seeds(self, split: Split, count: int, seed: int = 0, generation: int = 0) -> Floats:
        """Returns the seeds that identify a split's first `count` episodes."""
        return episode_seeds(split, self.name, count, seed, generation)

    def most_episodes(self, split: Split) -> float:
        return math.inf

    def interface(self) -> dict[str, Any] | None:
        """Returns, as data, what a saved controller needs to take and give the task's own values."""
        return None

    def substrate(self) -> list[Floats] | None:
        """Returns HyperNEAT's substrate: each layer's coordinates as [node, axis], from observations to actions."""
        return None

    def limits(self, metric: str) -> tuple[float, float]:
        if metric in self.yes_or_no:
            return (0, 1)
        return self.bounds.get(metric, (-math.inf, math.inf))


class Scenario(Signature):
    """A game with its fitness function. Attributes that depend on parameters can be set in `__init__`."""

    agents: int = 1
    sides: int = 1
    """With 2, the game is a match, and its metrics are those of the first side."""
    opponent: Any = None
    """Who plays the second side: a controller, or a script's name. By default, the first script."""
    shaping: Sequence[str] = ()
    """Further measures of an episode, which fitness functions see and reports do not."""
    scripted: Mapping[str, Callable[..., Any]] = {}
    """Scripted controllers by name. Every scenario also has `idle`."""
    steps_per_second: float = 60
    """How fast replays and `play` run."""

    @property
    def measures(self) -> list[str]:
        return [*self.metrics, *self.shaping]

    def across_episodes(self, metrics: dict[str, Floats]) -> dict[str, Floats]:
        """Adds what no single episode can tell. Each array is [controller, episode]."""
        return metrics

    def fastest_form(self) -> Scenario:
        """Returns what plays its training and validation episodes: itself, or a faster game with the same scores."""
        return self

    def against(self, opponent: Any) -> Self:
        other = copy(self)
        other.opponent = opponent
        return other

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        """Returns an episode's fitness. Higher is better, and -inf culls the genome.

        A compiled scenario gets and returns arrays, with an item per episode.
        """
        return metrics[self.headline] if self.higher_is_better else -metrics[self.headline]

    def episode_columns(self, seeds: Floats) -> Mapping[str, Sequence[int]]:
        """Returns columns for `evaluate`'s CSV that let others repeat these episodes."""
        return {}

    def films_itself(self) -> bool:
        """Whether it can `show` a `picture` whenever `act.steps_per_picture` steps have passed."""
        return False

    def draw(self, axes: Axes, frame: Frame) -> None:
        """Draws one moment. Without this, replays plot the observations and actions."""
        raise NotImplementedError

    def draw_paths(self, axes: Axes, frames: Sequence[Frame]) -> None:
        """Draws a whole episode as one still."""
        self.draw(axes, frames[-1])


class Act(Protocol):
    opponent: Act
    """In a match, the second side's."""

    def __call__(self, observation: Sequence[float] | Floats, agent: int = 0) -> list[float]: ...

    def show(self, **state: Any) -> None:
        """Adds fields to the frame of the latest action, for `draw`."""


class PythonScenario(Scenario, ABC):
    """A game in plain Python. A scripted controller is a function from an observation to actions."""

    default_episodes = EpisodeCounts(4, 20, 100)
    compiled_play: Any = None
    """With `compile: true`, the engine keeps the machine code of `play` here."""

    @abstractmethod
    def play(self, act: Act, rng: np.random.Generator) -> Mapping[str, float]:
        """Plays one episode, with all its randomness from `rng`, and returns its metrics."""


class OneStepScenario(Scenario, ABC):
    """A task in which an episode is one observation and one answer, so that whole batches are scored at once."""

    clips_actions = False
    linear_outputs = True

    @abstractmethod
    def observe(self, seeds: Floats) -> Floats:
        """Returns the observation of each seed's episode, as [episode, observation]."""

    @abstractmethod
    def measure(self, seeds: Floats, outputs: Floats, squared_weights: Floats) -> Mapping[str, Any]:
        """Returns each measure as [controller, episode], from outputs of [controller, episode, action]."""

    def assess(self, seeds: Floats, outputs: Floats) -> Assessment:
        """Judges one controller's outputs, of [episode, action], on all the test episodes at once."""
        return Assessment({})


class EpisodeState(Record):
    """The fields that the engine keeps for every compiled game. Subclass it to add the game's own."""

    seed: Row
    steps: Row
    """The number of steps so far: 0 in `reset`, and 1 in the first `step`."""
    done: Row
    """Set it to end the episode. A lane that enters `step` done holds no episode, and may be skipped."""
    side: Row
    """In a scripted controller, which side of a match it is playing: 0 or 1."""
    _episode: Row
    _bad_observation: Row
    _bad_action: Row


class CompiledScenario(Scenario):
    """A game as kernels that advance eight episodes at once. Each metric is a field of `State`.

    Observations and actions are rows, side after side and agent after agent. A scripted controller is a kernel
    `(state, constants, observations, actions)`.
    """

    State: ClassVar[type]
    """A subclass of `EpisodeState`."""
    Constants: ClassVar[type] = Record
    """A subclass of `Record`."""
    max_steps: int
    fixed_length: bool = False
    """Whether `max_steps` is the task's own end, and not a time limit."""
    episodes_at_once: int = LANES
    """How many episodes take no longer than one. Workers get multiples of this."""
    reset: ClassVar[Callable[..., None]]
    """A kernel `(state, constants)` that fills in a zeroed state."""
    observe: ClassVar[Callable[..., None]]
    """A kernel `(state, constants, observations)` that writes the observations."""
    step: ClassVar[Callable[..., None]]
    """A kernel `(state, constants, actions)` that advances the state by one step."""

    def constants(self) -> Mapping[str, Any]:
        """Returns a value for each field of `Constants`. By default, that is the parameter of the same name."""
        return dict(self.params)

    def starting_fields(self, seeds: Floats) -> Mapping[str, Floats]:
        """Returns fields of `State` that are set before `reset`, each as [episode] or [episode, index]."""
        return {}

    def row_of(self, measure: str) -> int:
        """Returns the row of the state that holds a measure: by default, the field of that name."""
        return fields_of(self.State)[measure].offset
