"""One entry under `scenarios`, ready to be scored: what is played, on which episodes, and with which fitness."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from neuroevo.engine.engine import Engine
from neuroevo.engine.scripts import script_names
from neuroevo.errors import InputError
from neuroevo.networks.controller import Controller
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.contract import Scenario, Signature
from neuroevo.scenarios.registry import is_outside_code
from neuroevo.search.game_scorer import GameScorer
from neuroevo.search.parts.part import PartSetup, Tally
from neuroevo.search.parts.registry import PARTS
from neuroevo.search.rollout import Episodes, Played, Rollout
from neuroevo.search.scenario_settings import ScenarioSettings
from neuroevo.search.scorer import Scorer

FIRST_AUTO_EPISODES = 4


@dataclass(frozen=True, eq=False)
class Problem:
    label: str
    scenario: Signature
    settings: ScenarioSettings
    scorer_type: type[Scorer] | None = GameScorer
    """None where the caller scores the networks, as with `Search`."""
    function: Callable[..., Any] | None = None
    """The user's own fitness function."""
    seed: int = 0
    fixed_episodes: bool = False
    stages: Sequence[Signature] = ()
    """The scenario as each of the entry's `stages` has it. The last is `scenario`."""
    records_interface: bool = True

    @property
    def is_repeatable(self) -> bool:
        """Whether a controller can be scored again. If not, there is no validation and no test."""
        return self.scorer_type is not None and self.scorer_type.is_repeatable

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
        """How many episodes a split has. Where that adapts, how many it starts with."""
        return self.episodes_of(split).count

    def episodes_of(self, split: Split, generation: int = 0) -> Episodes:
        settings = self.settings
        default = self.scenario.default_episodes[split]
        given = (settings.episodes, settings.validation_episodes, settings.test_episodes)[split]
        wanted = min(default, FIRST_AUTO_EPISODES) if isinstance(given, str) else given or default
        return Episodes(self.scenario, split, wanted, self.seed, generation, self.fixed_episodes)

    def seeds(self, split: Split, generation: int = 0) -> Floats:
        return self.episodes_of(split, generation).seeds()

    def part_setup(self, tally: Tally, contenders: float) -> PartSetup:
        return PartSetup(self.settings, self.scenario, self.stages, self.episodes_of(Split.TRAIN), tally, contenders)

    def play(self, controller: Controller, name: str, split: Split, engine: Engine) -> Played:
        """Plays a finished controller apart from any search: nothing is counted, and most parts stay out."""
        assert self.scorer_type
        setup = self.part_setup(Tally(), contenders=1)
        parts = [kind(setup) for kind in PARTS if kind.applies_outside_search and kind.is_wanted(self.settings)]
        rollout = Rollout(self.episodes_of(split), controller, [name])
        for part in parts:
            rollout = part.adjust(rollout)
        played = self.scorer_type(engine, self.function).play(rollout)
        for part in parts:
            played = part.learn(rollout, played)
        return played

    def binding(self) -> dict[str, Any]:
        """The scenario as a saved controller records it."""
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
            "info": {name: metric.model_dump() for name, metric in self.settings.info.items()},
            "action_mask": bool(self.settings.action_mask),
        }
