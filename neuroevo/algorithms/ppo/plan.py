"""PPO's settings, and how those that are left out follow from the budget and from the episodes so far."""

import math
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from neuroevo.algorithms.contract import Layers
from neuroevo.algorithms.practice import Practice
from neuroevo.settings.model import Settings

BATCH_PER_ROOT = 3
"""A batch is this times the square root of all the decisions, so a larger budget buys more batches and larger ones."""
SMALLEST_BATCH = 256
LARGEST_BATCH = 65_536
MOST_NUMBERS_IN_BATCH = 2**24
FEWEST_OUTCOMES = 8
FEWEST_BATCHES = 50
MINIBATCHES = 16
SMALLEST_MINIBATCH = 128
LARGEST_MINIBATCH = 1024

MOST_EPOCHS = 10
FEWEST_EPOCHS = 2
DECISIONS_FOR_MOST_EPOCHS = 500_000
EPOCHS_EXPONENT = 0.4

SHORTEST_HORIZON = 100
HORIZONS_IN_EPISODE = 4
"""The horizon is 1 / (1 - gamma), in steps."""
LONGEST_TRACE = 20
TRACES_IN_EPISODE = 12
"""A trace's length is 1 / (1 - lambda), in decisions."""
BEGINNERS_SHARE = 0.05

STEPS_FOR_EACH_REPEAT = 1000
MOST_REPEAT = 3
SHARE_WITH_REPEAT = 0.9
LAST_DEVIATION = 0.02
"""The noise has a floor, which falls to this share of its first value. Without one, gunner stops exploring too soon."""


class PpoParams(Settings):
    layers: Layers = (64, 64)
    """The sizes of the policy's hidden tanh layers."""
    rate: float = Field(0.003, gt=0, le=1)
    """Adam's first learning rate. It falls to 0 over the budget."""
    clip: float = Field(0.2, gt=0, le=10)
    """How far a batch may change the probability of a decision, as a share of it."""
    divergence: float = Field(0.02, gt=0, le=1000)
    """The policy's rate is lowered while a batch moves it by more than this Kullback-Leibler divergence."""
    entropy: float = Field(0.005, ge=0, le=10)
    """The first weight of the bonus for exploring. It falls with the rate."""
    deviation: float = Field(0.6, ge=1e-6, le=1000)
    """The first standard deviation of the noise on continuous actions. It is then learnt."""
    levels: Annotated[int, Field(ge=2, le=16)] | Literal["auto"] | None = "auto"
    """Makes each action a choice between so many values, evenly spaced from -1 to 1. `null` keeps them continuous."""
    discount: float | None = Field(None, ge=0, le=1)
    """Gamma, for each step."""
    trace: float | None = Field(None, ge=0, le=1)
    """The lambda of the advantages, for each decision."""
    repeat: int | None = Field(None, ge=1, le=100)
    """The steps for which an exploring decision is held, until the last tenth of the budget."""
    batch: int | None = Field(None, ge=16, le=2**20)
    """The decisions that are played between two updates."""
    minibatch: int | None = Field(None, ge=2, le=2**20)
    """The decisions in each step of Adam."""
    epochs: int | None = Field(None, ge=1, le=1000)
    """The passes over each batch."""


class Plan(NamedTuple):
    """The settings for one batch."""

    batch: int
    minibatch: int
    epochs: int
    repeat: int
    discount: float
    """For each decision."""
    trace: float
    critic_trace: float
    """The lambda of the critic's targets. A reward at the very end must reach the whole episode."""
    rate: float
    entropy: float
    least_deviation: float


def plan_for(params: PpoParams, practice: Practice, stretch: int) -> Plan:
    """Unless `repeat` is set, decisions are held `stretch` times as long, and a batch has as many times fewer."""
    repeat = params.repeat or int(_within(practice.longest_episode // STEPS_FOR_EACH_REPEAT, 1, MOST_REPEAT))
    decisions = max(practice.expected_steps / repeat, 1)
    if practice.progress >= SHARE_WITH_REPEAT:
        repeat = 1  # The saved controller decides in every step, so the end of training must too.

    batch = params.batch or _batch(practice, decisions, repeat)
    if not params.repeat:
        repeat *= stretch
        batch = math.ceil(batch / stretch)
    # Where steps are few, each must teach all that it can. Where they are many, fresh ones teach more in the same time.
    scarcity = (DECISIONS_FOR_MOST_EPOCHS / decisions) ** EPOCHS_EXPONENT
    epochs = _within(MOST_EPOCHS * scarcity, FEWEST_EPOCHS, MOST_EPOCHS)
    trace = params.trace
    if trace is None:
        trace = 1 - 1 / _within(practice.longest_episode / TRACES_IN_EPISODE, 1, LONGEST_TRACE)
    share_left = 1 - practice.progress
    return Plan(
        batch=batch,
        minibatch=params.minibatch or int(_within(batch / MINIBATCHES, SMALLEST_MINIBATCH, LARGEST_MINIBATCH)),
        epochs=params.epochs or round(epochs),
        repeat=repeat,
        discount=_discount(params, practice) ** repeat,
        trace=trace,
        critic_trace=1 if _is_decided_at_end(practice) else trace,
        rate=params.rate * share_left,
        entropy=params.entropy * share_left,
        least_deviation=params.deviation * LAST_DEVIATION**practice.progress,
    )


def _batch(practice: Practice, decisions: float, repeat: int) -> int:
    batch = BATCH_PER_ROOT * math.sqrt(decisions)
    if _is_decided_at_end(practice):
        # A batch can only compare as many outcomes as it has episodes.
        batch = max(batch, min(FEWEST_OUTCOMES * practice.longest_episode / repeat, decisions / FEWEST_BATCHES))
    largest = min(LARGEST_BATCH, MOST_NUMBERS_IN_BATCH // len(practice.scenario.observations))
    return int(_within(batch, SMALLEST_BATCH, largest))


def _discount(params: PpoParams, practice: Practice) -> float:
    if params.discount is not None:
        return params.discount
    if _is_decided_at_end(practice):
        return 1  # Any less would pay the policy for hurrying to a good end, and for putting off a bad one.
    return 1 - 1 / max(practice.longest_episode / HORIZONS_IN_EPISODE, SHORTEST_HORIZON)


def _is_decided_at_end(practice: Practice) -> bool:
    """Whether most of the reward comes in episodes' last steps. A beginner's short episodes can make it seem so."""
    return practice.final_share == 1 or (practice.final_share > 0.5 and practice.progress > BEGINNERS_SHARE)


def _within(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)
