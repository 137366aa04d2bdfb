"""`stages`: training goes through easier forms of a scenario, while validation always uses the last."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import field_validator

from neuroevo.search.parts.part import Part, PartSetup
from neuroevo.search.rollout import Episodes, Played, finite_mean
from neuroevo.search.wrappers import Wrappers
from neuroevo.settings.markers import IN_SCORES
from neuroevo.settings.model import Settings, added

if TYPE_CHECKING:
    from neuroevo.scenarios.contract import Signature

GENERATION = "generation"
FITNESS = "fitness"


class Stage(Settings):
    params: dict[str, Any] = {}
    """The parameters that differ from the scenario's `params`."""
    wrappers: Wrappers = []
    """For Gymnasium: more wrappers, around the scenario's own. They can shape the reward of early training."""
    until: float | dict[str, float] | None = None
    """When the stage ends. A number is a fitness to reach on validation, `{hit: 0.99}` is a value of the headline
    metric, and `{generation: 50}` is a time. If you give several, the first that is reached counts."""

    def marks(self) -> dict[str, float]:
        """The values that end the stage, by the name of what must reach them."""
        if self.until is None:
            return {}
        if isinstance(self.until, dict):
            return dict(self.until)
        return {FITNESS: self.until}


class Curriculum(Part):
    class Keys(Part.Keys):
        stages: Annotated[list[Stage], IN_SCORES] = added([], max_length=100)
        """A curriculum: the forms of the game that training goes through. Validation and test always use the last."""

        @field_validator("stages")
        @classmethod
        def _each_ends(cls, stages: list[Stage]) -> list[Stage]:
            if not stages:
                return stages
            *earlier, last = stages
            if last.marks() or not all(stage.marks() for stage in earlier):
                raise ValueError("every stage needs an `until`, except the last, which lasts as long as the run")
            if last.wrappers:
                raise ValueError(
                    "the last stage is the task itself, so its wrappers go under the scenario's `wrappers`"
                )
            return stages

    name = "curriculum"
    further_validations = 1

    def __init__(self, setup: PartSetup) -> None:
        super().__init__(setup)
        self._stage = 0

    @property
    def _scenario(self) -> Signature:
        return self.setup.stages[self._stage]

    def choose(self, episodes: Episodes) -> Episodes:
        if not episodes.is_training:
            return episodes
        return replace(episodes, scenario=self._scenario)

    def after_generation(self, generations: int, validate: Callable[[Signature], Played] | None) -> bool:
        if not self._has_ended(generations, validate):
            return False
        self._stage += 1
        return True

    def _has_ended(self, generations: int, validate: Callable[[Signature], Played] | None) -> bool:
        marks = self.setup.settings.stages[self._stage].marks()
        last_generation = marks.pop(GENERATION, math.inf)
        if generations >= last_generation:
            return True
        if not marks or validate is None:
            return False
        played = validate(self._scenario)
        return any(self._reaches(played, name, mark) for name, mark in marks.items())

    def _reaches(self, played: Played, name: str, mark: float) -> bool:
        if name == FITNESS:
            return bool(finite_mean(played.fitness) >= mark)
        headline = float(played.metrics[name].mean())
        if self._scenario.higher_is_better:
            return headline >= mark
        return headline <= mark

    def statistics(self) -> Mapping[str, float]:
        return {"stage": self._stage + 1}

    def state(self) -> dict[str, Any]:
        return {"stage": self._stage}

    def restore(self, state: dict[str, Any]) -> None:
        self._stage = state["stage"]
