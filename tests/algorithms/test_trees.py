"""Boosted trees as a rival."""

import numpy as np
import pytest

import neuroevo
from neuroevo.algorithms.imitation.trees import Trees
from neuroevo.algorithms.imitation.trees_as_network import network_of
from neuroevo.networks.batch import outputs_for


@pytest.mark.parametrize("classes", [[], [0, 1], [0, 1, 2], [0, 2], [0, 2, 3]], ids=str)
def test_the_network_gives_what_scikit_learns_trees_give(classes):
    rng = np.random.default_rng(0)
    inputs = np.column_stack([rng.normal(size=(300, 2)), 2 * rng.integers(0, 3, 300)])
    signal = np.sin(3 * inputs[:, 0]) + inputs[:, 1] * inputs[:, 2]
    targets = signal[:, None]
    if classes:
        labels = np.take(classes, (3 * signal).astype(int) % len(classes))
        targets = np.where(labels[:, None] == np.arange(max(classes) + 1), 4, -4)[:, int(classes == [0, 1]) :]
    model = Trees().fit(inputs, targets, bool(classes), leaves=9, rounds=5, rng=rng)

    new = np.column_stack([rng.normal(size=(200, 2)), rng.integers(0, 5, 200)])  # 1 and 3 lie on thresholds.
    outputs = outputs_for(network_of(model, 5, targets.shape[1]), new, targets.shape[1])[0]
    expected = model.decision_function(new) if classes else model.predict(new)
    modelled = outputs[:, classes] if len(classes) > 2 else outputs[:, -1]
    assert modelled == pytest.approx(expected, abs=1e-9)


def test_trees_are_refused_for_a_game():
    with pytest.raises(neuroevo.InputError, match="it fits the labels of a table, and xor is none"):
        neuroevo.compare({"scenarios": ["xor"], "comparators": ["trees"]})
