"""PGPE (Sehnke et al. 2010) with the optimiser ClipUp (Toklu, Liskowski and Srivastava 2020, arXiv 2008.02387).

It keeps a Gaussian over the weights, with a centre and a deviation for each, and follows estimates of the fitness's
gradient for both. Time and memory are linear in the number of weights.
"""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from neuroevo.algorithms.contract import Algorithm, Scores, Setup
from neuroevo.algorithms.weight_search import PopulationSetting, WeightSearch
from neuroevo.numerics.arrays import Floats, Structs
from neuroevo.settings.markers import IN_STATE, FromConfig
from neuroevo.settings.model import Settings, added

Length = Annotated[float | None, Field(gt=0, le=1000)]
"""A distance in the space of all the weights."""

USUAL_RADIUS = 4.5
"""A compromise: of 2, 4.5 and 9, intercept does best with the smallest and pong with the largest."""
RADIUS_PER_SPEED = 15
RATE_PER_SPEED = 0.5
"""The paper's rules of thumb: a radius of 10 to 20 times the top speed, and a rate of half of that speed."""
MOST_DEVIATION_CHANGE = 0.2
"""The largest share by which a deviation changes in a generation."""
FEWEST_PAIRS = 16
MOST_PAIRS = 128


class Pgpe(WeightSearch):
    """Its centre is the first that is validated."""

    class Params(Algorithm.Params):
        population: Annotated[PopulationSetting, FromConfig()] = None
        """Networks per generation. By default the config's `population`, or else 2 sqrt(weights), from 32 to 256."""
        radius: Annotated[Length, IN_STATE] = None
        """How far the first networks lie from the centre, over all weights together. By default 15 times `max_speed`
        or, without that, 4.5."""
        max_speed: Length = None
        """The furthest that the centre moves in a generation. By default, a fifteenth of `radius`."""
        last_speed: Length = added()
        """With a `budget`, the top speed falls from `max_speed` to this by the end, and `rate` falls in proportion.
        By default neither changes."""
        rate: Length = None
        """The length of the push that each generation gives the centre. By default, half of `max_speed`."""
        momentum: float = Field(0.9, ge=0, lt=1)
        """The share of its velocity that the centre keeps from one generation to the next."""
        deviation_rate: float = Field(0.1, ge=0, le=10)
        """The learning rate of each weight's standard deviation. 0 keeps them as they start."""

        scenario_defaults: ClassVar[Mapping[str, Any]] = {"episodes": "auto"}
        keys_that_need_a_budget: ClassVar[tuple[str, ...]] = ("last_speed",)

    def __init__(self, params: Settings, setup: Setup) -> None:
        super().__init__(params, setup)
        usual_pairs = min(max(round(math.sqrt(self.dimensions)), FEWEST_PAIRS), MOST_PAIRS)
        self.population = self.params.population or 2 * usual_pairs

    @property
    def _first_radius(self) -> float:
        if self.params.radius:
            return float(self.params.radius)
        if self.params.max_speed:
            return float(RADIUS_PER_SPEED * self.params.max_speed)
        return USUAL_RADIUS

    @property
    def _max_speed(self) -> float:
        return float(self.params.max_speed or self._first_radius / RADIUS_PER_SPEED)

    def start(self) -> None:
        self.centre = self._first_centre() if self.given is None else self.given[0]
        self.deviations = np.full(self.dimensions, self._first_radius / math.sqrt(self.dimensions))
        self.velocity = np.zeros(self.dimensions)

    def _first_centre(self) -> Floats:
        """Weights into hidden nodes are drawn with a variance of 1 / fan-in, and all else is 0.

        With zeros throughout, no single weight would have any effect, so the gradient would vanish.
        """
        if self.setup.dimensions:  # Plain vectors have no nodes.
            return np.zeros(self.dimensions)
        targets = self._searched_links()["target"]
        _, node_of_link, fan_ins = np.unique(targets, return_inverse=True, return_counts=True)
        drawn = self.rng.normal(size=len(targets)) / np.sqrt(fan_ins[node_of_link])
        is_hidden = targets >= self.setup.outputs
        centre = np.zeros(self.dimensions)
        centre[: len(targets)] = np.where(is_hidden, drawn, 0)
        return self.within_bounds(centre)

    def _searched_links(self) -> Structs:
        """The links whose weights are a genome's first numbers. A gated layer also has links that are fixed."""
        zeros_and_ones = np.outer([0.0, 1.0], np.ones(self.dimensions))
        networks = self.encoding.decode(zeros_and_ones).networks()
        assert networks
        at_zero, at_one = np.split(networks.genes.links, 2)
        return np.asarray(at_zero[at_zero["weight"] != at_one["weight"]])

    def ask(self) -> Floats:
        """The centre plus each offset, then the centre less each. An odd population ends with the centre itself."""
        pairs, unpaired = divmod(self.population, 2)
        self._offsets = self.deviations * self.rng.normal(size=(pairs, self.dimensions))
        if self.given is not None:  # So that a warm start's first generation holds its source.
            self._offsets[0] = 0
            self.given = None
        offsets = np.vstack([self._offsets, -self._offsets, np.zeros((unpaired, self.dimensions))])
        return self.within_bounds(self.centre + offsets)

    def tell(self, scores: Scores) -> None:
        offsets = self._offsets
        del self._offsets  # They are large, and no checkpoint needs them.
        pairs = len(offsets)
        plus, minus = np.split(centred_ranks(scores.fitness[: 2 * pairs]), 2)
        # Centred ranks have a mean of 0, which is the paper's baseline.
        centre_gradient = (plus - minus) / 2 @ offsets / pairs
        deviation_gradient = (plus + minus) / 2 @ (offsets**2 - self.deviations**2) / self.deviations / pairs

        self._accelerate(centre_gradient, self._share_of_speed(scores.progress))
        self.centre = self.within_bounds(self.centre + self.velocity)
        most_change = MOST_DEVIATION_CHANGE * self.deviations
        change = np.clip(self.params.deviation_rate * deviation_gradient, -most_change, most_change)
        self.deviations = self.deviations + change

    def _share_of_speed(self, progress: float | None) -> float:
        """How much of the first speed is left. Each equal part of the budget changes it by the same factor."""
        if self.params.last_speed is None or progress is None:
            return 1.0
        return float((self.params.last_speed / self._max_speed) ** progress)

    def _accelerate(self, gradient: Floats, share_of_speed: float) -> None:
        """ClipUp: only the gradient's direction counts, and the speed has a limit."""
        top_speed = share_of_speed * self._max_speed
        velocity = self.params.momentum * self.velocity
        steepness = np.linalg.norm(gradient)
        if steepness:
            rate = self.params.rate or RATE_PER_SPEED * self._max_speed
            velocity += share_of_speed * rate * gradient / steepness
        speed = np.linalg.norm(velocity)
        if speed > top_speed:
            velocity *= top_speed / speed
        self.velocity = velocity

    def favourite(self) -> Floats:
        return self.centre[None]

    def statistics(self) -> Mapping[str, float]:
        return {"radius": float(np.linalg.norm(self.deviations)), "speed": float(np.linalg.norm(self.velocity))}


def centred_ranks(fitness: Floats) -> Floats:
    """Ranks, spread evenly from -0.5 for the worst to 0.5 for the best. Equal values share the mean of theirs."""
    _, group, sizes = np.unique(fitness, return_inverse=True, return_counts=True)
    mean_ranks = np.cumsum(sizes) - (sizes + 1) / 2
    return np.asarray(mean_ranks[group] / (len(fitness) - 1) - 0.5)
