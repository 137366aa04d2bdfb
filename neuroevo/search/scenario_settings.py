"""One entry under `scenarios` in a config: the keys that every scenario has, and those that the parts add."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, create_model, field_validator

from neuroevo.scenarios.gym.settings import InfoMetrics
from neuroevo.search.parts.registry import PARTS
from neuroevo.search.wrappers import Wrappers
from neuroevo.settings.markers import IN_LAYOUT, IN_SCORES
from neuroevo.settings.model import Settings, added

MAX_POPULATION = 100_000
MAX_EPISODES = 1_000_000
PopulationSize = Annotated[int, Field(ge=2, le=MAX_POPULATION)]
EpisodeNumber = Annotated[int, Field(ge=1, le=MAX_EPISODES)]


class _CommonKeys(Settings):
    other_keys = "If it is one of the game's parameters, put it under `params`."

    use: str
    """The scenario: a name, `gym:Id`, `pettingzoo:module`, `module:Object` or `file.py:Object`. By default, the
    entry's key."""
    params: dict[str, Any] = {}
    """The scenario's own parameters."""
    episodes: EpisodeNumber | Literal["auto"] | None = None
    """How many training episodes each genome plays in a generation. `auto` plays as many as it takes to tell the
    genomes apart. The default is the scenario's own number or, with `neat-cma`, `auto`."""
    validation_episodes: Annotated[EpisodeNumber | None, IN_SCORES] = None
    """How many episodes the champion is picked on."""
    test_episodes: EpisodeNumber | None = None
    """How many episodes the reported scores come from."""
    fitness: Annotated[str | None, IN_SCORES] = None
    """Replaces the scenario's fitness. Give a metric's name, or your own function of an episode's metrics, as
    `module:function` or `file.py:function`."""
    target: float | dict[str, float] | None = None
    """Like `target` at the top level, but for this scenario. A generalist must reach the target of every scenario."""
    population: PopulationSize | None = None
    """The size of this scenario's population of specialists."""
    weight: Annotated[float, IN_SCORES] = Field(1, gt=0, le=1e6)
    """This scenario's weight in a generalist's mean."""
    scale: Annotated[tuple[float, float] | None, IN_SCORES] = None
    """What counts as 0 and as 1: a generalist's fitnesses, or the headline metric in a comparison of specialists.
    By default, those of `idle` and of the best script."""
    neat: dict[str, Any] = {}
    """Overrides `neat` for this scenario's specialists."""
    algorithm: dict[str, Any] | None = added()
    """Overrides `algorithm` for this scenario's specialists."""
    precision: Annotated[Literal["double", "single"] | None, IN_SCORES] = added()
    """Overrides `precision` for this scenario's specialists."""
    wrappers: Annotated[Wrappers, IN_LAYOUT] = added([])
    """For Gymnasium: a list of wrappers, the innermost first. Each is `{use: module:Class, ...}` with its arguments."""
    info: Annotated[InfoMetrics, IN_SCORES] = added({})
    """For Gymnasium: further metrics to read from each step's `info`, as in `{x: {key: x_position, take: last}}`."""
    action_mask: Annotated[bool | None, IN_SCORES] = added()
    """For Gymnasium: whether actions obey the environment's mask. By default they do, if `reset` gives one."""
    compile: bool = added(False)
    """For a plain Python scenario: plays its training and validation episodes in machine code."""
    opponent: Annotated[str | None, IN_SCORES] = added()
    """Who plays the second side of a match: `self`, `scripted:NAME` or a saved controller. By default, the scenario's
    first script."""
    comparators: dict[str, dict[str, Any]] = {}
    """Overrides comparators' settings for this scenario."""

    @field_validator("scale")
    @classmethod
    def _rising(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale and scale[0] >= scale[1]:
            raise ValueError("give [low, high], with low below high")
        return scale


GAME_KEYS = [key for part in PARTS if not part.suits_eval_genome for key in part.Keys.model_fields]
"""The parts' keys that only a game takes."""
EPISODE_KEYS = [key for part in PARTS if part.suits_eval_genome for key in part.Keys.model_fields]
"""Those that an `eval_genome` takes too, since each of its calls is an episode."""

if TYPE_CHECKING:

    class ScenarioSettings(_CommonKeys):
        def __getattr__(self, key: str) -> Any: ...

else:
    # pydantic lists the last base's fields first, so the common keys lead in config.yaml and in the manual.
    _parts_keys = [part.Keys for part in reversed(PARTS) if part.Keys.model_fields]
    ScenarioSettings = create_model("ScenarioSettings", __base__=(*_parts_keys, _CommonKeys), __module__=__name__)
