"""The settings of neat-cma. Those that are left out follow from the budget, as plan.py has it."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar

from pydantic import Field

from neuroevo.settings.markers import IN_STATE, FromConfig
from neuroevo.settings.model import Settings, added


class NeatCmaSettings(Settings):
    other_keys = "It finds its own layers. For loops, set `network: recurrent`."
    scenario_defaults: ClassVar[Mapping[str, Any]] = {"episodes": "auto"}
    wanted_generations: ClassVar[int] = 1500
    """More generations help it more than more episodes do, since its mean averages luck out over them."""
    keys_that_need_a_budget: ClassVar[tuple[str, ...]] = ("bold",)
    revision: ClassVar[int] = 4

    population: Annotated[int | None, FromConfig()] = Field(None, ge=4, le=100_000)
    """Networks per generation. By default 16 to 128, by the budget, or up to 1,024 in a game with luck. With
    neither a budget nor luck, 32."""
    spread: float | None = Field(None, gt=0, le=1000)
    """The size of the first steps. Later ones are at most twice as large, or five times in a very noisy game. By
    default 0.1, with smaller first steps where there are many weights."""
    least_step: float | None = added(gt=0, le=1000)
    """Steps never get smaller. By default a hundredth of the spread, or up to three tenths in a game with luck and
    a budget."""
    grow: int | None = Field(None, ge=0, le=100)
    """The hidden nodes that each change of the topology adds. By default, as many as the budget can train."""
    prune: float | None = Field(None, ge=0, le=100)
    """Each change removes the weights that lie within so many steps of 0. By default 1.5, but only late in a
    budget, and once the steps have become fine."""
    hidden: int | None = Field(None, ge=0, le=1000)
    """The hidden nodes to start with. By default, most of those that the budget can train."""
    decay: float = added(0.5, ge=0, le=10)
    """Chance makes weights grow until nodes saturate. This share of that growth is taken back. In a game with
    luck it is up to three times as much, but less where an episode is nearly all luck."""
    bold: bool = added(True)
    """`false` keeps the usual steps and update in a very noisy game with a large budget."""
    biases: Annotated[bool, IN_STATE] = True
    """`false` suits a task whose mirror image calls for the opposite actions."""
    mirrored: bool = True
    """Tries each step in both directions."""
    starts: int = Field(1, ge=1)
    """With more than one, the search starts afresh each time that it stalls, and in the end goes on with its best
    start. Every second start has three times the spread."""
    patience: int = Field(60, ge=2, le=100_000)
    """It has stalled when so many generations are no better than as many before them."""

    def idle_keys(self, is_warm: bool) -> Iterator[tuple[str, str]]:
        if is_warm:
            yield "hidden", "a warm start brings its own nodes"
            yield "starts", "a warm start is the only start"
        if is_warm or self.starts == 1:
            yield "patience", "there is only one start"
