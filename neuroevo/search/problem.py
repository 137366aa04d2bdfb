"""One entry under `scenarios`, ready to be scored: what is played, on which episodes, and with which fitness."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from neuroevo.config.schema import ScenarioSettings
from neuroevo.engine.episodes import Request
from neuroevo.engine.scripts import script_names
from neuroevo.errors import InputError
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.contract import Scenario, Signature
from neuroevo.scenarios.registry import is_outside_code

if TYPE_CHECKING:
    from neuroevo.search.task import Evaluator

FIRST_AUTO_EPISODES, SELF = 4, "self"


@dataclass(frozen=True, eq=False)
class Problem:
    label: str
    scenario: Signature
    settings: ScenarioSettings
    evaluator_type: type[Evaluator]
    function: Callable[..., Any] | None = None
    """The user's own fitness function."""
    seed: int = 0
    fixed_episodes: bool = False
    stages: Sequence[Signature] = ()
    """A curriculum's scenarios. The last is `scenario`."""
    training_episodes: int = 0
    """What `episodes: auto` has come to."""
    records_interface: bool = True

    @property
    def is_self_play(self) -> bool:
        return self.settings.opponent == SELF

    @property
    def is_auto(self) -> bool:
        return self.settings.episodes == "auto"

    @property
    def is_game(self) -> bool:
        """Otherwise only the user's function can score a network, and there is nothing to watch or to imitate."""
        return isinstance(self.scenario, Scenario)

    @property
    def game(self) -> Scenario:
        if not isinstance(self.scenario, Scenario):
            raise InputError(f"{self.label} is a fitness function, not a game, so it can only score networks.")
        return self.scenario

    @property
    def scripts(self) -> list[str]:
        return script_names(self.game) if self.is_game else []

    def episodes(self, split: Split) -> int:
        automatic = self.training_episodes or min(self.scenario.default_episodes.train, FIRST_AUTO_EPISODES)
        training = automatic if self.settings.episodes == "auto" else self.settings.episodes
        chosen = (training, self.settings.validation_episodes, self.settings.test_episodes)
        return int(min(chosen[split] or self.scenario.default_episodes[split], self.scenario.most_episodes(split)))

    def seeds(self, split: Split, generation: int = 0) -> Floats:
        draw = 0 if self.fixed_episodes else generation
        return self.scenario.seeds(split, self.episodes(split), self.seed, draw)

    def request(
        self, controllers: Controller, names: Sequence[int | str] | Ints, split: Split, generation: int = 0
    ) -> Request:
        episodes = f"generation {generation}, training" if split is Split.TRAIN else split.name.lower()
        return Request(self.scenario, controllers, self.seeds(split, generation), names, f"{episodes} episode")

    def binding(self) -> dict[str, Any]:
        """As a saved controller records it."""
        scenario = self.scenario
        return {
            "name": scenario.name,
            "id": scenario.id,
            "outside_code": is_outside_code(self.settings.use, self.settings.wrappers),
            "params": scenario.params.model_dump(mode="json"),
            "observations": list(scenario.observations),
            "actions": list(scenario.actions),
            "interface": scenario.interface() if self.records_interface else None,
            "wrappers": self.settings.wrappers,
        }
