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
MOTION = ("x", "y", "vx", "vy")


@cache
def _baseline() -> dict[str, Any]:
    """The weights and biases of the original's built-in opponent."""
    return dict(json.loads(Path(__file__).with_name("baseline.json").read_bytes()))


class Slime(CompiledScenario):
    """Play volleyball against another slime, for five lives or 3,000 steps."""

    class Params(Settings):
        rally_reward: float = Field(0, ge=0, le=1000)
        """Added to the fitness of a match that lasts all its steps, and in proportion to a shorter one."""

    name = "slime"
    sides = 2
    observations = [*MOTION, *(f"ball_{name}" for name in MOTION), *(f"opponent_{name}" for name in MOTION)]
    actions = ("forward", "backward", "jump")
    metrics = ("score", "won", "lost", "steps")
    bounds = {"score": (-rules.LIVES, rules.LIVES)}
    scripted = {"baseline": rules.baseline}
    default_episodes = EpisodeCounts(8, 200, 1000)
    max_steps = rules.MAX_STEPS
    fixed_length = True
    State = rules.State
    Constants = rules.Constants
    reset = rules.reset
    observe = rules.observe
    step = rules.step
    draw = drawing.draw
    draw_paths = drawing.draw_paths
    towards = drawing.towards
    steps_per_second = 30

    def constants(self) -> Mapping[str, Any]:
        baseline = _baseline()
        return {"baseline_weights": baseline["weights"], "baseline_biases": baseline["biases"]}

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        """The score counts for more when the match ends early.

        At first every match is lost five to nothing, so a slower loss has to count as a smaller one.
        """
        time_left = 1 - metrics["steps"] / self.max_steps
        weighted_score = metrics["score"] * (1 + EARLY_END_REWARD / rules.LIVES * time_left)
        return weighted_score + self.params.rally_reward * (1 - time_left)
