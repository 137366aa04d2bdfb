"""Intercept, after aimlfun's "You call that a MISSile? I call mine a HITile"."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator

from neuroevo.kernels import CompiledScenario, EpisodeCounts, Settings
from neuroevo.scenarios.intercept import drawing, rules

NEAR_MISS_REWARD = 0.2
NEAR_MISS_DISTANCE = 20.0


def _span(fixed: float | None, most: float) -> tuple[float, float]:
    """The range from which each episode draws a value: from 0 to `most`, unless a parameter fixes it."""
    return (0, most) if fixed is None else (fixed, fixed)


class Intercept(CompiledScenario):
    """Steer a rocket through wind onto a falling target."""

    class Params(Settings):
        sectors: int = Field(17, ge=3, le=rules.MAX_SECTORS)
        """The sensor's sectors, an odd number."""
        sweep: float = Field(100, gt=0, le=240)
        """Degrees between the centres of the outermost sectors."""
        launch: Literal["upright", "aimed"] = "upright"
        """`aimed` starts the rocket pointing at the target, within 45 degrees of upright."""
        max_wind: float = Field(12, ge=0, le=1000)
        """Each episode draws its wind's strength up to this."""
        max_wander: float = Field(30, ge=0, le=360)
        """Each episode draws up to this how many degrees its wind can turn in a step."""
        wind: float | None = Field(None, ge=0, le=1000)
        """Fixes the wind's strength."""
        wind_direction: float | None = Field(None, ge=-360, le=360)
        """Fixes the wind's first direction, in degrees anticlockwise from +x."""
        wander: float | None = Field(None, ge=0, le=360)
        """Fixes the wander, in degrees."""
        gusty: bool | None = None
        """Fixes whether the wind is gusty or steady."""

        @field_validator("sectors")
        @classmethod
        def _odd(cls, sectors: int) -> int:
            if sectors % 2 == 0:
                raise ValueError(f"must be odd, so that one sector is dead ahead. Try {sectors + 1}")
            return sectors

    name = "intercept"
    actions = ("turn",)
    metrics = ("hit", "steps", "closest")
    yes_or_no = ("hit",)
    default_episodes = EpisodeCounts(64, 1000, 2000)
    max_steps = rules.MAX_STEPS
    State = rules.State
    Constants = rules.Constants
    reset = rules.reset
    observe = rules.observe
    step = rules.step
    draw = drawing.draw
    draw_paths = drawing.draw_paths
    steps_per_second = 20

    def __init__(self, params: Settings | None = None) -> None:
        super().__init__(params)
        numbers = range(1, self.params.sectors // 2 + 1)
        left = [f"left_{number}" for number in reversed(numbers)]
        right = [f"right_{number}" for number in numbers]
        self.observations = [*left, "ahead", *right]
        if self.params.sectors == len(rules.ARTICLE_TURNS):
            self.scripted = {"article": rules.article, "table": rules.table}
        else:
            self.scripted = {"table": rules.table}

    def constants(self) -> Mapping[str, Any]:
        params = self.params
        return {
            "sectors": params.sectors,
            "sector_width": math.radians(params.sweep) / (params.sectors - 1),
            "aimed": params.launch == "aimed",
            "gusty_chance": 0.5 if params.gusty is None else params.gusty,
            "wind": _span(params.wind, params.max_wind),
            "wind_direction": np.radians(_span(params.wind_direction, 360)),
            "wander": np.radians(_span(params.wander, params.max_wander)),
        }

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        nearness = NEAR_MISS_REWARD / (1 + metrics["closest"] / NEAR_MISS_DISTANCE)
        return np.where(metrics["hit"], 1.0, nearness)
