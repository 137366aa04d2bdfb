"""Every setting of a config, with its default and help."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.config.substrate_settings import HyperNeatSettings
from neuroevo.engine.settings import EngineSettings
from neuroevo.search.scenario_settings import PopulationSize, ScenarioSettings
from neuroevo.settings.budget import Budget
from neuroevo.settings.markers import IN_DYNAMICS, IN_LAYOUT, IN_SCORES, Fixed
from neuroevo.settings.model import Settings, added

MAX_SEEDS = 1000
MAX_GENERATIONS = 10**9
GENERALIST = "generalist"
RELEASE_1_ALGORITHM = {"use": "neat-python"}
"""The algorithm of a config that was stored before there was a choice."""
_IN_EPISODES = Fixed(f"it fixes the validation episodes, so {IN_SCORES.reason}")
_IN_FIRST_GENERATION = Fixed("the first generation has been made")


class CheckpointSettings(Settings):
    keep: Annotated[int, Field(ge=1)] | Literal["all"] = 10
    """How many of the newest checkpoints are kept, or `all`."""
    keep_every: int | None = Field(None, ge=1)
    """Also keeps the checkpoint of every generation that is a multiple of this, so that you can branch from it."""


class Span(Settings):
    """A range for `tune` to search. If both ends are whole numbers, so are the values that it tries."""

    low: int | float
    high: int | float
    log: bool | None = None
    """Whether to search in ratios. By default, where `high` is at least ten times a positive `low`."""

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("`low` must be below `high`, and above 0 with `log`")
        return self


class Config(Settings):
    name: str = Field("run", min_length=1, max_length=100)
    """Names the run's folder. By default, the config file's name."""
    seed: Annotated[int, _IN_EPISODES] = Field(1, ge=0, lt=2**63)
    """The number from which all of the run's random numbers follow."""
    generations: int = Field(100, ge=1, le=MAX_GENERATIONS)
    """The run stops after this many generations in all. If you set `budget` or `patience`, the default is no limit.
    A run on a table of data has a default of its own."""
    budget: Budget | None = added()
    """What each population may spend, validation included: a number of episodes, `{steps: N}` or `{seconds: S}`."""
    algorithm: dict[str, Any] = {"use": "neat"}
    """The search algorithm: its name, `file.py:Object` for your own, or `{use: NAME, ...}` with its settings."""
    network: Annotated[dict[str, Any] | None, IN_DYNAMICS] = added()
    """The kind of network: `feed-forward` (the default), `recurrent`, `ctrnn`, `plastic` or `spiking`. To give it
    settings, write `{use: NAME, ...}`."""
    encoding: Annotated[HyperNeatSettings | None, IN_DYNAMICS] = added()
    """With `hyperneat`, a genome does not play itself, but computes the weights of a larger network that does. To give
    it settings, write `{use: hyperneat, ...}`."""
    precision: Annotated[Literal["double", "single"], IN_SCORES] = added("double")
    """The networks' arithmetic: `double` or `single`, which is faster for larger networks and just as repeatable."""
    target: float | dict[str, float] | None = None
    """A population stops once its champion reaches this on the validation episodes. A number is a fitness. For the
    headline metric, write its name, as in `{hit: 0.99}`."""
    patience: int | None = added(ge=1, le=MAX_GENERATIONS)
    """A population stops after this many generations without a better champion. In a curriculum, each new stage
    starts the count again."""
    time_limit: float | None = Field(None, gt=0)
    """The run stops after the generation in which it has used this many seconds, counting all its resumes."""
    population: PopulationSize = 150
    """How many genomes each population has."""
    mode: Annotated[Literal["specialists", "generalist"], IN_LAYOUT] = "specialists"
    """`specialists` gives each scenario a population. `generalist` has one, whose every genome plays them all."""
    combine: Annotated[Literal["mean", "worst"], IN_SCORES] = "mean"
    """Whether a generalist's fitness is the `mean` of its scaled fitnesses in the scenarios, or the `worst` of them."""
    slots: Annotated[Literal["shared", "separate"], IN_LAYOUT] = "shared"
    """Whether a generalist's inputs and outputs are `shared` by its games, or `separate` for each."""
    fixed_episodes: bool = False
    """Trains on the same episodes in every generation, instead of fresh ones."""
    candidates: int = Field(2, ge=1, le=100)
    """How many of a generation's best genomes play the validation episodes, to see whether one beats the champion."""
    keep_best: int = added(10, ge=1, le=1000)
    """How many of the genomes that did best on validation are kept for `neuroevo best`, counting the champion."""
    warm_start: Annotated[list[str], _IN_FIRST_GENERATION] = []
    """Champion files or run folders that the first generation starts from. In Python, also neat-python genomes."""
    seeds: int = Field(3, ge=1, le=MAX_SEEDS)
    """How many seeds `compare` and `sweep` run, counting up from `seed`."""
    scenarios: dict[str, ScenarioSettings] = Field(min_length=1)
    """What is to be learnt: a list of scenarios' names, or each name with its settings. It is the only required key."""
    neat: NeatSettings = Field(default_factory=NeatSettings)
    """NEAT's settings."""
    engine: EngineSettings = Field(default_factory=EngineSettings)
    """Where episodes are played."""
    checkpoints: CheckpointSettings = Field(default_factory=CheckpointSettings)
    """Which checkpoints are kept."""
    page: bool = added(True)
    """Whether a run ends by writing report.html, which takes a second or two for each scenario."""
    tracking: Literal["tensorboard"] | None = added()
    """With `tensorboard`, the history is also written as TensorBoard's event files, in the run's folder."""
    comparators: dict[str, dict[str, Any]] = {}
    """The methods that `compare` sets against the algorithm: a list of names, or each name with its settings."""
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    """What `sweep` varies: settings, named as for `--set`, or `controller`. Each has a list of values to try."""
    tune: dict[str, Span | Annotated[list[Any], Field(min_length=1)]] = added({})
    """What `tune` searches: settings, named as for `--set`. Each has a range such as `{low: 0.01, high: 1}`, or a
    list of choices."""

    @field_validator("warm_start", mode="before")
    @classmethod
    def _listed(cls, sources: Any) -> Any:
        if isinstance(sources, str):
            return [sources]
        return sources or []

    @model_validator(mode="after")
    def _one_population(self) -> Self:
        for label, scenario in self.scenarios.items():
            has_own_search = scenario.neat or scenario.population or scenario.algorithm or scenario.precision
            if self.mode == GENERALIST and has_own_search:
                raise ValueError(
                    f"a generalist is one population, so move `algorithm`, `neat`, `population` and `precision` "
                    f"from scenarios.{label} to the top"
                )
        return self


def homes() -> dict[str, str]:
    """Where each key belongs, for the message about one that is misplaced."""
    sections: dict[str, type[Settings]] = {
        "under `scenarios.NAME`": ScenarioSettings,
        "under `neat`": NeatSettings,
        "under `engine`": EngineSettings,
        "under `checkpoints`": CheckpointSettings,
        "at the top level": Config,
    }
    places = {key: f"Put it {place}." for place, model in sections.items() for key in model.model_fields}
    return places | {
        "pop_size": "Use `population`, at the top level.",
        "fitness_threshold": "Use `target`, at the top level.",
        "fitness_criterion": "Fitness is always maximised, and `target` applies to the champion.",
        "no_fitness_termination": "Without a `target`, fitness never stops a run.",
        "reset_on_extinction": "Extinction always restarts, and keeps the champion.",
        "num_inputs": "The scenario sets it.",
        "num_outputs": "The scenario sets it.",
    }


NOT_IN_RESULTS = (
    "name",
    "engine",
    "checkpoints",
    "keep_best",
    "seeds",
    "comparators",
    "sweep",
    "tune",
    "page",
    "tracking",
)


def deciding_settings(data: dict[str, Any]) -> dict[str, Any]:
    """The part of a resolved config that a run's results depend on."""
    scenarios = {label: settings | {"comparators": {}} for label, settings in data["scenarios"].items()}
    ignored = list(NOT_IN_RESULTS)
    if data["algorithm"] == RELEASE_1_ALGORITHM:
        # Release 1 had no such key, and its finished trials are found by a digest of these settings.
        ignored.append("algorithm")
    return {key: value for key, value in data.items() if key not in ignored} | {"scenarios": scenarios}
