"""The gunner, after the saucer in Ron Jeffries' Python Asteroids articles."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from neuroevo.kernels import CompiledScenario, Settings
from neuroevo.scenarios.gunner import drawing, rules

NEAR_MISS_REWARD = 0.3
MAX_SHOTS = 10_000


class Gunner(CompiledScenario):
    """Lead a coasting ship with a slow shot."""

    class Params(Settings):
        inputs: Literal["sight", "world"] = "sight"
        """`sight` works along the line of sight; `world`, in the field's axes, is harder."""
        shots: int = Field(32, ge=1, le=MAX_SHOTS)
        """Separate situations in an episode."""
        max_ship_speed: float = Field(200, ge=0, le=2000)
        """Each situation draws the ship's speed up to this."""

    name = "gunner"
    metrics = ("hit", "closest")
    bounds = {"hit": (0, 1)}
    fixed_length = True
    most_steps = MAX_SHOTS
    shaping = ("near_miss",)
    scripted = {
        "exact": rules.exact,
        "quadratic": rules.quadratic,
        "distance": rules.distance,
        "one-second": rules.one_second,
        "direct": rules.direct,
    }
    State = rules.State
    Constants = rules.Constants
    reset = rules.reset
    observe = rules.observe
    step = rules.step
    draw = drawing.draw
    draw_paths = drawing.draw_paths
    steps_per_second = 2

    def __init__(self, params: Settings | None = None) -> None:
        super().__init__(params)
        self.max_steps = self.params.shots
        if self.params.inputs == "world":
            self.observations = ("ship_x", "ship_y", "ship_vx", "ship_vy")
            self.actions = ("aim_x", "aim_y")
        else:
            self.observations = ("distance", "speed_along", "speed_across")
            self.actions = ("lead",)

    def constants(self) -> Mapping[str, Any]:
        return {"max_ship_speed": self.params.max_ship_speed, "world": self.params.inputs == "world"}

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        return metrics["hit"] + NEAR_MISS_REWARD * metrics["near_miss"]
