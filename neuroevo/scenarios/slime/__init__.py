"""David Ha's Slime Volleyball, with the rules of the package slimevolleygym 0.1.0."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field

from neuroevo.kernels import CompiledScenario, EpisodeCounts, Settings
from neuroevo.scenarios.slime import drawing, rules

EARLY_END_REWARD = 3.0


@cache
def _baseline() -> dict[str, Any]:
    return dict(json.loads(Path(__file__).with_name("baseline.json").read_bytes()))


class Slime(CompiledScenario):
    """Play volleyball against another slime, for five lives or 3,000 steps."""

    class Params(Settings):
        rally_reward: float = Field(0, ge=0, le=1000)
        """Added to the fitness of a match that lasts all its steps, and in proportion to a shorter one."""

    name = "slime"
    sides = 2
    observations = [prefix + name for prefix in ("", "ball_", "opponent_") for name in ("x", "y", "vx", "vy")]
    actions = ("forward", "backward", "jump")
    metrics, bounds = ("score", "won", "lost", "steps"), {"score": (-rules.LIVES, rules.LIVES)}
    scripted = {"baseline": rules.baseline}
    default_episodes = EpisodeCounts(8, 200, 1000)
    max_steps, fixed_length = rules.MAX_STEPS, True
    State, Constants = rules.State, rules.Constants
    reset, observe, step = rules.reset, rules.observe, rules.step
    draw, draw_paths, towards = drawing.draw, drawing.draw_paths, drawing.towards
    steps_per_second = 30

    def constants(self) -> Mapping[str, Any]:
        return {f"baseline_{key}": _baseline()[key] for key in ("weights", "biases")}

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        """At first every match is lost five to nothing, so a slower loss counts as a smaller one."""
        time_left = 1 - metrics["steps"] / self.max_steps
        return metrics["score"] * (1 + EARLY_END_REWARD / rules.LIVES * time_left) + self.params.rally_reward * (
            1 - time_left
        )
