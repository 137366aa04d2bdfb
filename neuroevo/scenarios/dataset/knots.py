"""Where the effect of a column of numbers bends or jumps.

Evolution is slow to find a rush hour or a threshold in one input. So such a column is also cut into stretches, each
with an input that rises along it (Gorishniy, Rubachev and Babenko 2022). The cuts, or knots, are those that most
improve an additive least-squares fit to the training rows, chosen one after another as in Friedman's MARS.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from neuroevo.numerics.arrays import Floats

FEWEST_ROWS = 500
MOST_ROWS = 4000
MOST_INPUTS = 200
MOST_PLACES = 32
"""A column's candidate knots are its values if it has no more than so many, and otherwise so many quantiles."""
ALL_PLACES = 600
MOST_CHOICES = 32
LEAST_GAIN = 0.001
"""The share of the target's variance that a choice must explain."""
SIGNIFICANCE = 20
"""And the multiple of what one would explain by chance."""
_TINY = 1e-9


def ramps(values: Floats, knots: Sequence[float]) -> Floats:
    """Returns [row, stretch]: -1 up to a stretch's first knot, 1 from its second, and 0 where a value is missing."""
    places = np.array(knots)
    along = (values[:, None] - places[:-1]) / np.diff(places)
    return np.asarray(np.nan_to_num(2 * np.clip(along, 0, 1) - 1))


def choose_knots(columns: Sequence[Floats], inputs: Floats, targets: Floats) -> list[list[float]]:
    """Returns each column's knots, with its least and its largest value, or none if a straight line does as well.

    `inputs` are all that the network has without knots, as [row, input], and `targets` are [row, output].
    """
    if len(inputs) < FEWEST_ROWS or inputs.shape[1] > MOST_INPUTS or not columns:
        return [[] for _ in columns]
    rows = np.linspace(0, len(inputs) - 1, min(len(inputs), MOST_ROWS)).astype(int)
    count = min(MOST_PLACES, max(ALL_PLACES // len(columns), 3))
    places = [_places(values[rows], count) for values in columns]
    candidates = [(column, pair) for column, own in enumerate(places) for pair in _stretches(own)]
    if not candidates:
        return [[] for _ in columns]

    features = np.hstack([ramps(columns[column][rows], pair) for column, pair in candidates])
    knots: list[set[float]] = [set() for _ in columns]
    for index in _forward_selection(features, inputs[rows], targets[rows]):
        column, pair = candidates[index]
        knots[column] |= {*pair, places[column][0], places[column][-1]}
    return [sorted(own) for own in knots]


def _places(values: Floats, count: int) -> list[float]:
    known = values[np.isfinite(values)]
    distinct = np.unique(known)
    if len(distinct) > count:
        distinct = np.unique(np.quantile(known, np.linspace(0, 1, count + 1), method="lower"))
    return list(distinct.tolist()) if len(distinct) > 2 else []


def _stretches(places: list[float]) -> list[tuple[float, float]]:
    """Each place gives a bend, which is a ramp from the least value to it, and a jump to the next place."""
    bends = [(places[0], place) for place in places[2:-1]]
    return [*bends, *pairwise(places)]


def _forward_selection(features: Floats, given: Floats, targets: Floats) -> list[int]:
    """Returns the indices of the features that explain the most of what the `given` ones leave, best first."""
    variance = np.sum((targets - targets.mean(axis=0)) ** 2)
    basis, lengths, _ = np.linalg.svd(np.column_stack([np.ones(len(given)), given]), full_matrices=False)
    basis = basis[:, lengths > _TINY * lengths[0]]
    features = features - basis @ (basis.T @ features)
    residuals = targets - basis @ (basis.T @ targets)

    chosen: list[int] = []
    squares = np.einsum("ij,ij->j", features, features)
    directions = np.zeros((len(given), 0))
    while len(chosen) < MOST_CHOICES and variance > 0:
        explained = np.sum((features.T @ residuals) ** 2, axis=1) / np.where(squares > 1e-3, squares, np.inf)
        # Rounded, so that the last bits of a processor do not choose between equal candidates.
        gains = np.round(explained / variance, 8)
        best = int(gains.argmax())
        by_chance = np.sum(residuals**2) / len(residuals) / variance
        if gains[best] < max(LEAST_GAIN, SIGNIFICANCE * by_chance):
            break
        chosen.append(best)
        direction = features[:, best] - directions @ (directions.T @ features[:, best])
        direction /= np.linalg.norm(direction)
        directions = np.column_stack([directions, direction])
        residuals = residuals - np.outer(direction, direction @ residuals)
        squares = squares - (direction @ features) ** 2
    return chosen
