"""PPO (Schulman et al. 2017), with the clipped objective and generalised advantage estimation.

The equations' numbers are those of the paper, https://arxiv.org/abs/1707.06347.
"""

import logging
import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neuroevo.algorithms.ppo.actor import Actor, Scaler
from neuroevo.algorithms.ppo.dullness import Dullness
from neuroevo.algorithms.ppo.perceptron import Adam, Perceptron
from neuroevo.algorithms.ppo.plan import Plan, PpoParams, plan_for
from neuroevo.algorithms.practice import LearnsFromRewards, Practice
from neuroevo.engine.exploring.experience import Experience, Singles
from neuroevo.errors import InputError
from neuroevo.numerics.arrays import Bools, Floats
from neuroevo.numerics.compiler import compiled
from neuroevo.scenarios.contract import Scenario, Signature

log = logging.getLogger(__name__)

LEAST_CRITIC = (64, 64)
"""The critic has the policy's layers, or these if those are smaller. It is not part of the result."""
RESCALING = 0.2
"""How far, in each batch, the critic's scale moves towards that of the returns."""
TINY = 1e-12
LARGEST_LOG_RATIO = 10
"""It keeps a ratio of probabilities from overflowing."""
BRAKING = 1.5
"""A batch that moves the policy too far divides its rate by this. Two that do not make up for that."""


class Ppo(LearnsFromRewards):
    """Proximal policy optimisation. Its likeliest action, taken anew in every step, is what gets validated."""

    Params = PpoParams

    def check(self, scenario: Signature) -> None:
        super().check(scenario)
        if isinstance(self.params.levels, int) and not scenario.clips_actions:
            raise InputError(f"`levels` divides actions from -1 to 1, and {scenario.name} has others. Leave it out.")

    def learn(self, practice: Practice, rng: np.random.Generator) -> None:
        """The paper's algorithm 1."""
        params = self.params
        levels = practice.levels() if params.levels == "auto" else params.levels
        actor = Actor(practice.scenario, params.layers, levels, params.deviation, rng)
        critic = Critic(practice.scenario, max(params.layers, LEAST_CRITIC, key=sum), rng)
        learner = Learner(actor, critic, params, rng)
        if "deviation" in params.model_fields_set and not len(actor.distribution.gaussians):
            log.warning("ppo's `deviation` has no effect on %s, whose actions are all choices.", practice.scenario.name)

        dullness = Dullness()
        while practice.goes_on_with(actor.controller(practice.is_normalised)):
            plan = plan_for(params, practice, dullness.stretch)
            experience, rewards = practice.play(actor, plan.batch, plan.repeat)
            if dullness.finds_lesson_in(experience, rewards, practice.longest_episode):
                learner.update(experience, rewards, plan)


class Critic:
    """Estimates the rewards to come, from an observation and from the episode's measures and steps so far.

    Knowing the steps, it can treat a time limit as the end that it is for the fitness.
    """

    def __init__(self, scenario: Scenario, hidden: tuple[int, ...], rng: np.random.Generator) -> None:
        inputs = len(scenario.observations) + len(scenario.measures) + 1
        self.scaler = Scaler(inputs)
        self.network = Perceptron([inputs, *hidden, 1], 0, rng)
        self._mean = 0.0
        self._deviation = 0.0

    def values(self, inputs: Singles) -> Floats:
        return self._mean + self._deviation * np.asarray(self.network(inputs)[0], np.float64)

    def targets(self, returns: Floats) -> Singles:
        """Returns the returns on the network's scale.

        That scale first moves towards theirs, and the last layer makes up for the move, so that no value changes.
        """
        share = RESCALING if self._deviation else 1
        mean = self._mean + share * (returns.mean() - self._mean)
        deviation = self._deviation + share * (np.sqrt(np.mean((returns - mean) ** 2)) + TINY - self._deviation)
        if self._deviation:
            weights, biases = self.network.layers[-1]
            weights *= self._deviation / deviation
            biases[:] = (self._deviation * biases + self._mean - mean) / deviation
        self._mean = float(mean)
        self._deviation = float(deviation)
        return np.asarray((returns - mean) / deviation, np.float32)


def advantages_of(rewards: Floats, values: Floats, ended: Bools, discount: float, trace: float) -> Floats:
    """Equations 11 and 12, where `trace` is lambda. Arrays are [time, seat], and `values` goes one step further."""
    advantages = np.zeros(values.shape)
    _sum_backwards(rewards, values, ended, discount, trace, advantages)
    return advantages[:-1]


@compiled
def _sum_backwards(
    rewards: Floats, values: Floats, ended: Bools, discount: float, trace: float, advantages: Floats
) -> None:
    for time in range(len(rewards) - 1, -1, -1):
        for seat in range(rewards.shape[1]):
            future = 0.0 if ended[time, seat] else discount
            delta = rewards[time, seat] + future * values[time + 1, seat] - values[time, seat]
            advantages[time, seat] = delta + future * trace * advantages[time + 1, seat]


class Samples(NamedTuple):
    """Decisions to learn from. Each array has a column for each."""

    inputs: Singles
    draws: Singles
    allowed: Singles
    """1 or 0 for each output, or no rows if nothing was forbidden."""
    old_log_probabilities: Singles
    advantages: Singles
    critic_inputs: Singles
    targets: Singles

    def minibatches(self, size: int, epochs: int, rng: np.random.Generator) -> Iterator["Samples"]:
        """Yields all samples `epochs` times, each time in a new random order."""
        # With each sample's numbers side by side, fetching it misses the cache once instead of once for each number.
        table = np.vstack(self, dtype=np.float32).T.copy()
        ends = np.cumsum([len(field) for field in self]).tolist()
        for _ in range(epochs):
            for indices in np.array_split(rng.permutation(len(table)), max(round(len(table) / size), 1)):
                rows = table.take(indices, axis=0).T.copy()
                yield Samples(*(rows[start:end] for start, end in pairwise([0, *ends])))


class ActorGradients(NamedTuple):
    network: Singles
    log_deviations: Singles
    divergence: float
    """An estimate of the Kullback-Leibler divergence from the policy that played to the present one."""


def actor_gradients(actor: Actor, samples: Samples, clip: float, entropy: float) -> ActorGradients:
    """The loss is minus the clipped objective of equation 7, less `entropy` times the policy's entropy."""
    values = actor.network.forward(samples.inputs)
    likelihood = actor.distribution.likelihood(values[-1], samples.draws, samples.allowed)
    log_ratios = np.minimum(likelihood.log_probabilities - samples.old_log_probabilities, LARGEST_LOG_RATIO)
    ratios = np.exp(log_ratios)
    is_clipped = np.where(samples.advantages > 0, ratios > 1 + clip, ratios < 1 - clip)
    by_log_probability = np.where(is_clipped, 0, ratios * samples.advantages)

    count = ratios.size
    by_outputs = by_log_probability * likelihood.by_outputs + entropy * likelihood.entropy_by_outputs
    by_log_deviations = likelihood.by_log_deviations @ by_log_probability[0] / count + entropy
    return ActorGradients(
        network=actor.network.backward(values, -by_outputs / count),
        log_deviations=-by_log_deviations,
        divergence=float((ratios - 1 - log_ratios).sum()) / count,
    )


def critic_gradient(critic: Critic, samples: Samples) -> Singles:
    """Returns the gradient of half the mean squared error. The critic shares no weights, so its loss stands alone."""
    values = critic.network.forward(samples.critic_inputs)
    errors = values[-1] - samples.targets
    return critic.network.backward(values, errors / errors.size)


class Learner:
    """Improves an actor and a critic on one batch after another."""

    def __init__(self, actor: Actor, critic: Critic, params: PpoParams, rng: np.random.Generator) -> None:
        self._actor = actor
        self._critic = critic
        self._params = params
        self._rng = rng
        self._throttle = 1.0
        """The share of the planned rate that the policy gets."""
        self._actor_adam = Adam(actor.network.parameters)
        self._deviations_adam = Adam(actor.distribution.log_deviations)
        self._critic_adam = Adam(critic.network.parameters)

    def update(self, experience: Experience, rewards: Floats, plan: Plan) -> None:
        samples = self._samples(experience, rewards, plan)
        log_deviations = self._actor.distribution.log_deviations
        divergences = []
        for minibatch in samples.minibatches(plan.minibatch, plan.epochs, self._rng):
            gradients = actor_gradients(self._actor, minibatch, self._params.clip, plan.entropy)
            self._actor_adam.descend(gradients.network, self._throttle * plan.rate)
            self._deviations_adam.descend(gradients.log_deviations, plan.rate)
            np.maximum(log_deviations, math.log(plan.least_deviation), out=log_deviations)
            self._critic_adam.descend(critic_gradient(self._critic, minibatch), plan.rate)
            divergences.append(gradients.divergence)
        if np.median(divergences) > self._params.divergence:
            self._throttle /= BRAKING
        else:
            self._throttle = min(self._throttle * BRAKING**0.5, 1)

    def _samples(self, experience: Experience, rewards: Floats, plan: Plan) -> Samples:
        """Adds the batch to the scalers, and works out its advantages and the critic's targets."""
        actor = self._actor
        critic = self._critic
        count = rewards.size
        observations = _flat(experience.observations)
        situations = np.vstack([observations, np.nan_to_num(_flat(experience.measures), posinf=0, neginf=0)])
        actor.scaler.add(observations)
        critic.scaler.add(situations)
        inputs = actor.scaler(observations[:, :count])
        critic_inputs = critic.scaler(situations)

        values = critic.values(critic_inputs).reshape(len(rewards) + 1, -1)
        advantages = advantages_of(rewards, values, experience.ended, plan.discount, plan.trace).ravel()
        advantages = (advantages - advantages.mean()) / (advantages.std() + TINY)
        returns = advantages_of(rewards, values, experience.ended, plan.discount, plan.critic_trace) + values[:-1]

        draws = _flat(experience.draws)
        allowed = draws[:0] if experience.allowed is None else _flat(experience.allowed).astype(np.float32)
        old = actor.distribution.likelihood(actor.network(inputs), draws, allowed)
        return Samples(
            inputs=inputs,
            draws=draws,
            allowed=allowed,
            old_log_probabilities=old.log_probabilities[None],
            advantages=advantages[None].astype(np.float32),
            critic_inputs=critic_inputs[:, :count],
            targets=critic.targets(returns.reshape(1, -1)),
        )


def _flat(array: np.ndarray) -> np.ndarray:
    """Turns [row, time, seat] into [row, sample]."""
    return array.reshape(len(array), -1)
