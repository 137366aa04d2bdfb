"""What a part of a task provides. Each method has a default that does nothing, so a part writes only what it needs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from neuroevo.networks.wiring import Wiring
from neuroevo.search.rollout import Episodes, Played, Rollout
from neuroevo.settings.model import Settings

# A config's schema imports the parts, so none of them may load the compiler when it is imported.
if TYPE_CHECKING:
    from neuroevo.networks.controller import Controller
    from neuroevo.scenarios.contract import Signature
    from neuroevo.storage.saved_controller import Binding


@dataclass
class Tally:
    """What has been played in one scenario so far, validation included."""

    episodes: int = 0
    steps: int = 0


@dataclass(frozen=True, eq=False)
class PartSetup:
    """The scenario that a part belongs to."""

    settings: Any
    """The scenario's entry in the config, which holds the part's `Keys`."""
    scenario: Signature
    stages: Sequence[Signature]
    """The scenario as each of the entry's `stages` has it."""
    first_training: Episodes
    """The training episodes, before any part has changed them."""
    tally: Tally
    contenders: float
    """The share of a generation, from the best down, whose order matters to the search."""


class Part:
    """A feature that changes how one scenario is played, and learns from the outcome."""

    class Keys(Settings):
        """The keys that the part adds to a scenario's entry in a config. Declare each with `added`."""

    name: ClassVar[str]
    """What checkpoints keep its state under."""
    further_validations: ClassVar[int] = 0
    """How many controllers it may add to a validation, for which a budget must leave room."""
    suits_eval_genome: ClassVar[bool] = False
    """Whether it also works where a user's function scores each genome, and not only in a game."""
    applies_outside_search: ClassVar[bool] = False
    """Whether a new one also gets to `adjust` and `learn` in a baseline's episodes and in a test."""

    def __init__(self, setup: PartSetup) -> None:
        self.setup = setup

    @classmethod
    def is_wanted(cls, settings: Any) -> bool:
        """Whether a scenario with these settings has the part. By default, if any of its `Keys` is set."""
        return any(getattr(settings, key) for key in cls.Keys.model_fields)

    @classmethod
    def unmet_need(cls, settings: Any, source: Binding) -> str | None:
        """The setting that a warm start from `source` needs and does not have. It is asked of unwanted parts too."""
        return None

    def start_from(self, source: Binding) -> None:
        """Takes over what the source of a warm start had learnt."""

    def choose(self, episodes: Episodes) -> Episodes:
        """Changes which episodes are played. It is also asked what they would cost, so it must change no state."""
        return episodes

    def rewire(self, wiring: Wiring) -> Wiring:
        """Changes how networks are connected to the scenario. Saved champions keep this. It must change no state."""
        return wiring

    def adjust(self, rollout: Rollout) -> Rollout:
        """Changes how the episodes are played. It must change no state."""
        return rollout

    def learn(self, rollout: Rollout, played: Played) -> Played:
        """Sees the outcome of each rollout, and may add to it."""
        return played

    def before_validation(self, leader: Controller, generation: int) -> bool:
        """Sees the best candidate. Returns whether earlier scores on validation are no longer comparable."""
        return False

    def after_generation(self, generations: int, validate: Callable[[Signature], Played] | None) -> bool:
        """Returns whether training has changed, so that earlier scores say little about the next ones.

        If the generation was validated, `validate` plays its best candidate on a scenario's validation episodes.
        """
        return False

    def statistics(self) -> Mapping[str, float]:
        """Its figures for statistics.csv."""
        return {}

    def state(self) -> dict[str, Any]:
        """What a checkpoint keeps, as arrays and JSON values. They are written later, so nothing may change them."""
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        """Takes back what `state` gave."""
