"""A classifier's scores that no single row can give.

Each is returned as a value for each row: the score, plus that row's influence on it. Their mean is then the score,
and their standard error is the score's own, so intervals and comparisons work as for any other metric.
"""

import numpy as np

from neuroevo.numerics.arrays import Bools, Floats, Ints


def class_weights(classes: Ints) -> Floats:
    """Returns weights for the rows that average 1, and give each class that occurs the same total."""
    counts = np.bincount(classes)
    return np.asarray(len(classes) / (np.count_nonzero(counts) * counts[classes]))


def balanced_accuracy(classes: Ints, chosen: Ints) -> Floats:
    """The mean, over the classes that occur, of the share of their rows that are right."""
    is_right = chosen == classes
    recalls = np.bincount(classes, is_right) / np.maximum(np.bincount(classes), 1)
    weights = class_weights(classes)
    return np.asarray(np.mean(weights * is_right) + weights * (is_right - recalls[classes]))


def roc_auc(classes: Ints, logits: Floats) -> Floats:
    """The area under the ROC curve of each class against the rest, averaged over the classes that occur."""
    present = np.unique(classes)
    if len(present) < 2:
        return np.full(len(classes), 0.5)
    areas = []
    for one in present:
        # The log odds rank the rows as the probabilities do, and are never rounded to a tie at 0 or 1.
        odds = logits[:, one] - np.logaddexp.reduce(np.delete(logits, one, axis=1), axis=1)
        areas.append(_area(odds, classes == one))
    return np.asarray(np.mean(areas, axis=0))


def _area(scores: Floats, is_positive: Bools) -> Floats:
    """The influences are those of DeLong, DeLong and Clarke-Pearson 1988."""
    placements = np.empty(len(scores))
    placements[is_positive] = _share_below(scores[is_positive], scores[~is_positive])
    placements[~is_positive] = 1 - _share_below(scores[~is_positive], scores[is_positive])
    area = placements[is_positive].mean()
    share = np.where(is_positive, is_positive.mean(), 1 - is_positive.mean())
    return np.asarray(area + (placements - area) / share)


def _share_below(scores: Floats, others: Floats) -> Floats:
    """For each score, the share of the others that are lower. A tie counts half."""
    ranked = np.sort(others)
    return (np.searchsorted(ranked, scores, "left") + np.searchsorted(ranked, scores, "right")) / (2 * len(others))
