"""PPO's gradients, advantages and saved network, each against a plain reference."""

from types import SimpleNamespace

import numpy as np
import pytest

from neuroevo.algorithms.ppo.actor import Actor
from neuroevo.algorithms.ppo.algorithm import Critic, Samples, actor_gradients, advantages_of, critic_gradient
from neuroevo.algorithms.ppo.distribution import Distribution
from neuroevo.algorithms.ppo.dullness import Dullness
from neuroevo.networks.batch import outputs_for

CLIP = 0.2
ENTROPY = 0.3
# Two Gaussians, around a choice of three.
MIXED = SimpleNamespace(observations="abc", actions="vwxyz", choices=[range(1, 4)], measures=["reward"])


def plain_outputs(sizes, parameters, inputs):
    """The network in double precision."""
    values = inputs
    for layer, size in enumerate(sizes[1:], start=2):
        weights, biases, parameters = np.split(parameters, [size * len(values), size * len(values) + size])
        values = weights.reshape(size, -1) @ values + biases[:, None]
        if layer < len(sizes):
            values = np.tanh(values)
    return values


def plain_log_probabilities_and_entropy(outputs, log_deviations, draws, allowed):
    distances = (draws[[0, 4]] - outputs[[0, 4]]) / np.exp(log_deviations)[:, None]
    odds = np.exp(outputs[1:4]) * allowed[1:4]
    chances = odds / odds.sum(axis=0)
    logs = np.log((chances * draws[1:4]).sum(axis=0)) - (distances**2).sum(axis=0) / 2 - log_deviations.sum()
    entropy = -(chances * np.log(np.where(chances > 0, chances, 1))).sum(axis=0) + log_deviations.sum()
    return logs, entropy


def finite_differences(loss, parameters):
    step = 1e-6
    return [
        (loss(parameters + nudge) - loss(parameters - nudge)) / (2 * step) for nudge in step * np.eye(len(parameters))
    ]


def lively_actor(scenario, levels, rng):
    actor = Actor(scenario, (5, 4), levels, 0.5, rng)
    actor.network.parameters[:] = rng.normal(0, 0.7, actor.network.parameters.shape)
    return actor


def test_the_actors_gradient_is_that_of_the_clipped_objective():
    rng = np.random.default_rng(0)
    actor = lively_actor(MIXED, None, rng)
    count = 40
    inputs = rng.normal(size=(3, count)).astype(np.float32)
    allowed = np.ones((5, count), np.float32)
    allowed[2, ::2] = 0
    draws = actor.draw(inputs, allowed, rng)
    advantages = rng.normal(size=(1, count)).astype(np.float32)
    parameters = np.append(actor.network.parameters, actor.distribution.log_deviations).astype(float)

    def logs_and_entropy(parameters):
        outputs = plain_outputs(actor.network.sizes, parameters[:-2], inputs)
        return plain_log_probabilities_and_entropy(outputs, parameters[-2:], draws, allowed)

    old = (logs_and_entropy(parameters)[0] + rng.normal(0, 0.3, (1, count))).astype(np.float32)

    def loss(parameters):
        logs, entropy = logs_and_entropy(parameters)
        ratios = np.exp(logs - old)
        clipped = np.minimum(ratios * advantages, np.clip(ratios, 1 - CLIP, 1 + CLIP) * advantages)
        return -clipped.mean() - ENTROPY * entropy.mean()

    gradients = actor_gradients(actor, Samples(inputs, draws, allowed, old, advantages, None, None), CLIP, ENTROPY)
    found = np.append(gradients.network, gradients.log_deviations)
    assert found == pytest.approx(finite_differences(loss, parameters), abs=1e-4)


def test_the_critics_gradient_is_that_of_its_squared_error_and_rescaling_keeps_its_values():
    rng = np.random.default_rng(0)
    critic = Critic(MIXED, (4,), rng)
    critic.network.parameters[:] = rng.normal(size=critic.network.parameters.shape)
    inputs = rng.normal(size=(5, 20)).astype(np.float32)
    targets = critic.targets(rng.normal(50, 10, (1, 20)))

    def loss(parameters):
        return np.mean((plain_outputs(critic.network.sizes, parameters, inputs) - targets) ** 2) / 2

    found = critic_gradient(critic, Samples(*[None] * 5, inputs, targets))
    assert found == pytest.approx(finite_differences(loss, critic.network.parameters.astype(float)), abs=1e-4)
    before = critic.values(inputs)
    critic.targets(rng.normal(-300, 100, (1, 20)))
    assert critic.values(inputs) == pytest.approx(before, abs=1e-3)


def test_advantages_are_the_papers_sums_and_stop_where_an_episode_ends():
    rng = np.random.default_rng(0)
    rewards = rng.normal(size=(12, 3))
    values = rng.normal(size=(13, 3))
    ended = rng.random((12, 3)) < 0.2
    expected = np.zeros((12, 3))
    for start, seat in np.ndindex(12, 3):
        for time in range(start, 12):
            next_value = 0 if ended[time, seat] else values[time + 1, seat]
            delta = rewards[time, seat] + 0.9 * next_value - values[time, seat]
            expected[start, seat] += (0.9 * 0.7) ** (time - start) * delta
            if ended[time, seat]:
                break
    assert advantages_of(rewards, values, ended, 0.9, 0.7) == pytest.approx(expected)


def test_choices_are_drawn_as_softmax_says_and_never_against_a_mask():
    count = 20_000
    logits = np.tile(np.log([[1], [3], [100], [4]], dtype=np.float32), count)
    allowed = np.tile([[True], [True], [False], [True]], count)
    draws = Distribution(4, [range(4)], 1).draw(logits, allowed, np.random.default_rng(0))
    assert draws.mean(axis=1) == pytest.approx([1 / 8, 3 / 8, 0, 4 / 8], abs=0.015)
    assert not draws[2].any()


@pytest.mark.parametrize("normalised", [False, True])
@pytest.mark.parametrize("levels", [None, 2, 3, 5])
def test_the_saved_network_takes_the_likeliest_decision(levels, normalised):
    rng = np.random.default_rng(0)
    actor = lively_actor(SimpleNamespace(observations="abc", actions="xy"), levels, rng)
    observations = rng.normal([[1000], [0], [-3]], [[50], [0.01], [1]], (3, 200))
    actor.scaler.add(observations)
    outputs = actor.network(actor.scaler(observations))
    controller = actor.controller(normalised)
    actions = outputs_for(controller, observations.T.copy(), 2)[0].T

    assert bool(controller.wiring.normalisation) == normalised
    if levels is None:
        assert actions == pytest.approx(outputs, abs=1e-4)
        return
    logits = outputs.reshape(2, levels, -1)
    second, first = np.sort(logits, axis=1)[:, -2:].transpose(1, 0, 2)
    is_clear = first - second > 0.05
    expected = np.linspace(-1, 1, levels)[logits.argmax(axis=1)]
    assert len(np.unique(expected[is_clear])) > 1
    assert actions[is_clear] == pytest.approx(expected[is_clear], abs=1e-3)


def test_batches_whose_rewards_are_all_alike_are_skipped_and_lengthen_the_decisions():
    def finds_lesson(dullness, rewards, lengths):
        return dullness.finds_lesson_in(SimpleNamespace(final_measures=np.array([lengths])), np.array(rewards), 200)

    dullness = Dullness()
    assert not any(finds_lesson(dullness, [-1, -1], [200]) for _ in range(20))
    assert dullness.stretch == 16
    assert all(finds_lesson(dullness, [-1, -1], [150]) for _ in range(8))
    assert dullness.stretch == 1

    rare = Dullness()
    assert [finds_lesson(rare, rewards, []) for rewards in ([0, 0], [0, 1], [0, 0])] == [False, True, True]
