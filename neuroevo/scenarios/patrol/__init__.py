"""Patrol, after Andrew Gill's "Improvement to the Movement Algorithm in the MANA Agent-Based Distillation"."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from neuroevo.kernels import CompiledScenario, EpisodeCounts, Probability, Settings
from neuroevo.scenarios.patrol import drawing, grid, rules

PROGRESS_REWARD = 2.0
TIME_COST = 0.1


class Patrol(CompiledScenario):
    """Bring an unarmed group across a grid to a flag, past wandering Reds."""

    class Params(Settings):
        blue: int = Field(10, ge=1)
        """Blue agents. Both sides together are limited to 60."""
        red: int = Field(12, ge=0)
        """Red agents."""
        sensor_range: float = Field(20, gt=0, le=300)
        """How far Blue sees, in cells."""
        friend_weight: float = Field(0, ge=-1000, le=1000)
        """The pull towards other Blues, in Blue's scripted rules."""
        red_aimless: Probability = 0.5
        """The chance that a Red which sees Blue still moves at random."""
        red_rule: Literal["standard", "relative"] = "standard"
        """How Red rates cells."""
        hit_chance: Probability = 0.1
        """The chance, per step, that a Red removes the nearest Blue within its reach."""
        alpha: float = Field(1, ge=0, le=10)
        """The `relative` rule's exponent on the number seen."""
        r: float = Field(0.5, gt=0, le=10)
        """The `relative` rule's exponent on the change of distance."""

        @model_validator(mode="after")
        def _within_limit(self) -> Self:
            if self.blue + self.red > grid.MAX_AGENTS:
                raise ValueError(f"blue and red together are limited to {grid.MAX_AGENTS} agents")
            return self

    name = "patrol"
    observations = (
        "flag_distance",
        "off_diagonal",
        "nearest_along",
        "nearest_across",
        "pull_along",
        "pull_across",
        "seen",
    )
    actions = ("along", "across")
    metrics = ("casualties", "losses", "arrived", "steps")
    yes_or_no = ("arrived",)
    bounds = {"casualties": (0, math.inf), "losses": (0, math.inf)}
    higher_is_better = False
    shaping = ("progress",)
    scripted = {"relative": rules.relative, "standard": rules.standard, "straight": rules.straight}
    privileged = ("relative", "standard")
    default_episodes = EpisodeCounts(32, 400, 1000)
    max_steps = rules.MAX_STEPS
    State = grid.State
    Constants = grid.Constants
    reset = rules.reset
    observe = rules.observe
    step = rules.step
    draw = drawing.draw
    draw_paths = drawing.draw_paths
    steps_per_second = 30

    def __init__(self, params: Settings | None = None) -> None:
        super().__init__(params)
        self.agents = self.params.blue

    def constants(self) -> Mapping[str, Any]:
        red_rule = grid.RELATIVE if self.params.red_rule == "relative" else grid.STANDARD
        return dict(self.params) | {"red_rule": red_rule}

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        time_spent = metrics["steps"] / self.max_steps
        return PROGRESS_REWARD * metrics["progress"] - metrics["casualties"] - TIME_COST * time_spent
