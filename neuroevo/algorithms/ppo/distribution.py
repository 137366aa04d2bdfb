"""How a network's outputs become random decisions, and how likely a decision is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neuroevo.engine.exploring.experience import Singles
from neuroevo.numerics.arrays import Bools

FORBIDDEN = np.float32(-1e4)
"""The logit of a choice that a mask forbids. Its probability rounds to 0."""


class Likelihood(NamedTuple):
    """Decisions' log-probabilities, less a constant, with their slopes. Each array has a column for each decision."""

    log_probabilities: Singles
    by_outputs: Singles
    by_log_deviations: Singles
    entropy_by_outputs: Singles
    """The slopes of the choices' entropy."""


class Distribution:
    """Each group of outputs in `choices` holds the logits of one choice. Every other output is a Gaussian's mean.

    A draw has a number for each output: a sample of its Gaussian or, within a choice, 1 for the chosen and else 0.
    """

    def __init__(self, outputs: int, choices: Sequence[range], deviation: float) -> None:
        self.outputs = outputs
        self.choices = [slice(choice.start, choice.stop) for choice in choices]
        self.gaussians = np.setdiff1d(np.arange(outputs), [output for choice in choices for output in choice])
        self.log_deviations = np.full(len(self.gaussians), np.log(deviation), np.float32)

    def draw(self, outputs: Singles, allowed: Bools | None, rng: np.random.Generator) -> Singles:
        draws = np.empty_like(outputs)
        if len(self.gaussians):
            means = outputs[self.gaussians]
            noise = rng.standard_normal(means.shape, np.float32)
            draws[self.gaussians] = means + np.exp(self.log_deviations[:, None]) * noise
        for choice in self.choices:
            logits = _logits(outputs, allowed, choice)
            # With Gumbel's noise, each logit is the largest as often as softmax says.
            noisy = logits + rng.gumbel(size=logits.shape)
            draws[choice] = noisy == noisy.max(axis=0)
        return draws

    def likelihood(self, outputs: Singles, draws: Singles, allowed: Singles) -> Likelihood:
        by_outputs = np.empty_like(outputs)
        entropy_by_outputs = np.zeros_like(outputs)

        log_deviations = self.log_deviations[:, None]
        deviations = np.exp(log_deviations)
        distances = (draws[self.gaussians] - outputs[self.gaussians]) / deviations
        log_probabilities = -(distances**2 / 2 + log_deviations).sum(axis=0)
        by_outputs[self.gaussians] = distances / deviations

        for choice in self.choices:
            logits = _logits(outputs, allowed, choice)
            logs = logits - logits.max(axis=0)
            logs -= np.log(np.exp(logs).sum(axis=0))
            probabilities = np.exp(logs)
            entropy = -(probabilities * logs).sum(axis=0)
            log_probabilities += (draws[choice] * logs).sum(axis=0)
            by_outputs[choice] = draws[choice] - probabilities
            entropy_by_outputs[choice] = -probabilities * (logs + entropy)
        return Likelihood(log_probabilities, by_outputs, distances**2 - 1, entropy_by_outputs)


def _logits(outputs: Singles, allowed: Bools | Singles | None, choice: slice) -> Singles:
    if allowed is None or not len(allowed):
        return outputs[choice]
    return np.where(allowed[choice], outputs[choice], FORBIDDEN)
