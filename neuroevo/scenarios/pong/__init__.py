"""Pong, after MonMog's "deep-learning-pong"."""

import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from neuroevo.kernels import CompiledScenario, Settings
from neuroevo.scenarios.pong import drawing, rules

Measure = Literal["won", "lost", "returns", "steps", "aligned_steps", "stalled"]
WEIGHTS: dict[str, dict[str, float]] = {
    "score": {"won": 5, "lost": -0.5, "returns": 0.5},
    "article": {"won": 1, "lost": -0.5, "returns": 0.5, "steps": 0.1, "aligned_steps": 0.1, "stalled": -20},
}


class Inputs(NamedTuple):
    code: int
    """What the kernels know this choice of inputs by."""
    names: tuple[str, ...]


BALL = ("ball_x", "ball_y", "ball_vx", "ball_vy")
INPUTS = {
    "fair": Inputs(rules.FAIR, (*BALL, "paddle", "ball_offset")),
    "article": Inputs(rules.ARTICLE, (*BALL, "ball_offset", "to_paddle", "to_top", "to_bottom")),
    "leaky": Inputs(rules.LEAKY, (*BALL, "paddle", "opponent", "opponent_velocity")),
}


class Pong(CompiledScenario):
    """Play the bottom paddle against one that follows the ball."""

    class Params(Settings):
        inputs: Literal["fair", "article", "leaky"] = "fair"
        """What the player sees. `leaky` includes the opponent, which a network can copy."""
        opponent_inputs: Literal["live", "frozen"] = "live"
        """`frozen` holds the two opponent inputs of `leaky` at zero."""
        fitness: Literal["score", "article"] = "score"
        """The set of fitness weights."""
        weights: dict[Measure, float] = {}
        """Replaces single weights of that set."""

    name = "pong"
    actions = ("move",)
    metrics = ("won", "returns", "lost", "steps")
    yes_or_no = ("lost",)
    bounds = {"won": (0, math.inf), "returns": (0, math.inf)}
    shaping = ("aligned_steps", "stalled")
    scripted = {"follow": rules.follow}
    max_steps = rules.MAX_STEPS
    State = rules.State
    Constants = rules.Constants
    reset = rules.reset
    observe = rules.observe
    step = rules.step
    draw = drawing.draw
    draw_paths = drawing.draw_paths
    towards = drawing.towards

    def __init__(self, params: Settings | None = None) -> None:
        super().__init__(params)
        self.observations = INPUTS[self.params.inputs].names

    def constants(self) -> Mapping[str, Any]:
        return {
            "inputs": INPUTS[self.params.inputs].code,
            "opponent_visible": self.params.opponent_inputs == "live",
        }

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        weights = WEIGHTS[self.params.fitness] | self.params.weights
        return sum(weight * metrics[name] for name, weight in sorted(weights.items()))
