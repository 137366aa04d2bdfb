"""Every setting of a config, with its default and help."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from neuroevo.algorithms.neat.settings import NeatSettings
from neuroevo.config.substrate_settings import HyperNeatSettings
from neuroevo.engine.settings import EngineSettings
from neuroevo.settings.model import Settings, added

MAX_POPULATION, MAX_EPISODES = 100_000, 1_000_000
MAX_EPISODES_AT_ONCE = 10_000_000
"""Population times episodes, over all scenarios."""
MAX_FIRST_LINKS = 20_000_000
MAX_SEEDS, MAX_GENERATIONS = 1000, 10**9
RELEASE_1_ALGORITHM = {"use": "neat-python"}
"""What a config means that was stored before there was a choice."""

Population = Annotated[int, Field(ge=2, le=MAX_POPULATION)]
Episodes = Annotated[int, Field(ge=1, le=MAX_EPISODES)]


def _in_long_form(wrappers: Any) -> Any:
    listed = wrappers if isinstance(wrappers, list | tuple) else [wrappers] if wrappers else []
    return [{"use": one} if isinstance(one, str) else one for one in listed]


Wrappers = Annotated[list[dict[str, Any]], BeforeValidator(_in_long_form), Field(max_length=20)]


class Stage(Settings):
    params: dict[str, Any] = {}
    """The parameters that differ from the scenario's `params`."""
    wrappers: Wrappers = []
    """For Gymnasium: more wrappers, around the scenario's own. They can shape the reward of early training."""
    until: float | dict[str, float] | None = None
    """When the next stage begins: a fitness or a headline on validation, as `{hit: 0.99}`, or `{generation: 50}`.
    Of several, the first that is reached."""


class ScenarioSettings(Settings):
    other_keys = "If it is one of the game's parameters, put it under `params`."

    use: str
    """The scenario: a name, `gym:Id`, `module:Object` or `file.py:Object`. By default, the entry's key."""
    params: dict[str, Any] = {}
    """The scenario's own parameters."""
    episodes: Episodes | Literal["auto"] | None = None
    """Training episodes per genome and generation. By default the scenario's choice or, with `neat-cma`, `auto`,
    which plays as many as it takes to tell the genomes apart."""
    validation_episodes: Episodes | None = None
    """The fixed episodes on which the champion is picked."""
    test_episodes: Episodes | None = None
    """The episodes on which results are reported."""
    fitness: str | None = None
    """Your own function of an episode's metrics, as `module:function` or `file.py:function`."""
    target: float | dict[str, float] | None = None
    """As `target` at the top, for this scenario. A generalist must meet every scenario's."""
    population: Population | None = None
    """The size of this scenario's population of specialists."""
    weight: float = Field(1, gt=0, le=1e6)
    """This scenario's weight in a generalist's mean."""
    scale: tuple[float, float] | None = None
    """The fitnesses that a generalist counts as 0 and 1. By default, those of `idle` and of the best script."""
    neat: dict[str, Any] = {}
    """Overrides `neat` for this scenario's specialists."""
    algorithm: dict[str, Any] | None = added()
    """Overrides `algorithm` for this scenario's specialists."""
    normalise: bool = added(False)
    """Scales each observation by its mean and standard deviation in the training episodes so far."""
    wrappers: Wrappers = added([])
    """For Gymnasium: each a `{use: module:Class}` with its arguments, the innermost first."""
    opponent: str | None = added()
    """In a match: `self`, `scripted:NAME` or a saved controller. By default, the first scripted controller."""
    stages: list[Stage] = added([], max_length=100)
    """A curriculum: training goes through these in order. Validation and test always use the last."""
    comparators: dict[str, dict[str, Any]] = {}
    """Overrides comparators' settings for this scenario."""

    @field_validator("stages")
    @classmethod
    def _each_ends(cls, stages: list[Stage]) -> list[Stage]:
        for number, stage in enumerate(stages, 1):
            if (stage.until in (None, {})) != (number == len(stages)):
                raise ValueError("every stage needs an `until`, except the last, which lasts as long as the run")
        if stages and stages[-1].wrappers:
            raise ValueError("the last stage is the task itself, so its wrappers go under the scenario's `wrappers`")
        return stages

    @field_validator("scale")
    @classmethod
    def _rising(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale and scale[0] >= scale[1]:
            raise ValueError("give [low, high], with low below high")
        return scale


class CheckpointSettings(Settings):
    keep: Annotated[int, Field(ge=1)] | Literal["all"] = 10
    """How many of the newest are kept."""
    keep_every: int | None = Field(None, ge=1)
    """Also keeps every generation that is a multiple of this, to branch from."""


class Span(Settings):
    """Whole numbers at both ends give whole numbers."""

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
    seed: int = Field(1, ge=0, lt=2**63)
    """The root of all randomness."""
    generations: int = Field(100, ge=1, le=MAX_GENERATIONS)
    """Stops after this many in all. With a `budget`, there is no such limit by default."""
    budget: int | None = added(ge=1, le=10**15)
    """The most episodes that a population plays, validation included."""
    algorithm: dict[str, Any] = {"use": "neat"}
    """The search: a name, `file.py:Object`, or `{use: NAME}` with its settings."""
    encoding: HyperNeatSettings | None = added()
    """`hyperneat`, alone or as `{use: hyperneat}` with its settings, makes each genome a pattern of weights."""
    precision: Literal["double", "single"] = added("double")
    """Of the networks' arithmetic. `single` is faster for larger networks, and just as repeatable."""
    target: float | dict[str, float] | None = None
    """Stops a population whose champion reaches this on validation: a fitness, or the headline, as `{hit: 0.99}`."""
    time_limit: float | None = Field(None, gt=0)
    """Stops after the generation in which this many seconds are used up, resumes included."""
    population: Population = 150
    """Genomes in each population."""
    mode: Literal["specialists", "generalist"] = "specialists"
    """A population per scenario, or one whose every genome plays them all."""
    combine: Literal["mean", "worst"] = "mean"
    """How a generalist's scaled fitnesses make one."""
    slots: Literal["shared", "separate"] = "shared"
    """Whether a generalist's games share inputs and outputs."""
    fixed_episodes: bool = False
    """Trains on the same episodes in every generation, instead of fresh ones."""
    candidates: int = Field(2, ge=1, le=100)
    """How many of each generation's best are validated, to challenge the champion."""
    keep_best: int = added(10, ge=1, le=1000)
    """How many of the genomes that validated best are kept, the champion among them."""
    warm_start: list[str] = []
    """Champion files or run folders that the first generation starts from. In Python, also neat-python genomes."""
    seeds: int = Field(3, ge=1, le=MAX_SEEDS)
    """How many seeds `compare` and `sweep` run, counting up from `seed`."""
    scenarios: dict[str, ScenarioSettings] = Field(min_length=1)
    """The games: a list of names, or names with their settings. The only required key."""
    neat: NeatSettings = Field(default_factory=NeatSettings)
    """NEAT's settings."""
    engine: EngineSettings = Field(default_factory=EngineSettings)
    """Where episodes are played."""
    checkpoints: CheckpointSettings = Field(default_factory=CheckpointSettings)
    """Which checkpoints are kept."""
    page: bool = added(True)
    """Whether a run ends by writing report.html, which takes a second or two for each scenario."""
    tracking: Literal["tensorboard"] | None = added()
    """`tensorboard` also writes event files, to the run's folder."""
    comparators: dict[str, dict[str, Any]] = {}
    """The algorithm's rivals in `compare`: a list of names, or names with their settings."""
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    """The grid of `sweep`: dotted keys, or `controller`, each with a list of values."""

    tune: dict[str, Span | Annotated[list[Any], Field(min_length=1)]] = added({})
    """What `tune` searches: dotted keys, each with `{low: 0.01, high: 1}` or a list of choices."""

    @field_validator("warm_start", mode="before")
    @classmethod
    def _listed(cls, sources: Any) -> Any:
        return [sources] if isinstance(sources, str) else sources or []

    @model_validator(mode="after")
    def _one_population(self) -> Self:
        for label, scenario in self.scenarios.items():
            if self.mode == "generalist" and (scenario.neat or scenario.population or scenario.algorithm):
                raise ValueError(
                    f"a generalist is one population, so move `algorithm`, `neat` and `population` "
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


_NOT_IN_RESULTS = (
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
    ignored = (*_NOT_IN_RESULTS, *["algorithm"] * (data["algorithm"] == RELEASE_1_ALGORITHM))
    return {key: value for key, value in data.items() if key not in ignored} | {"scenarios": scenarios}
