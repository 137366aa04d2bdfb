"""Sharing a table's rows out between training, validation and test, so that no test row has been trained on."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from neuroevo.numerics.arrays import Bools, Floats, Ints
from neuroevo.numerics.seeds import Split, derive_seed
from neuroevo.scenarios.dataset.params import DatasetParams

FEWEST_GROUPS = 20
"""Fewer different rows than this cannot be shared out whole."""
COPIES_BY_CHANCE = 4
"""With so many rows for each different one, a table may simply have few possible rows."""


def groups_of(columns: Sequence[Any]) -> Ints:
    """Numbers the rows, from 0, so that rows which agree in all these columns get the same number."""
    groups = np.zeros(len(columns[0]), np.int64)
    for values in columns:
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        groups = pd.factorize(groups * len(distinct) + codes)[0]
        if groups[-1] == len(groups) - 1:  # Every row differs already.
            break
    return groups


def has_few_possible_rows(columns: Sequence[Any], groups: Ints) -> bool:
    """Then equal rows are separate observations, as in a table of sex and ticket class, and no copies."""
    different = groups.max() + 1
    if different < min(FEWEST_GROUPS, len(groups)):
        return True
    if COPIES_BY_CHANCE * different > len(groups):
        return False
    return math.prod(len(pd.unique(values)) for values in columns) <= 2 * len(groups)


def shares_of(params: DatasetParams) -> tuple[float, float]:
    """Returns the shares of the first file's rows that go to validation and to test."""
    return 0 if params.validation_file else params.validation_share, 0 if params.test_file else params.test_share


def split_evenly(groups: Ints, targets: Floats, params: DatasetParams) -> Ints:
    """Returns each row's split. They fall evenly along the sorted targets, and each group stays together."""
    _, first, members = np.unique(groups, return_index=True, return_inverse=True)
    rng = np.random.default_rng(derive_seed("rows", params.split_seed))
    shuffled = rng.permutation(len(first))
    order = shuffled[np.argsort(targets[first][shuffled], kind="stable")]
    # Multiples of the golden ratio fall evenly into any part of the unit interval, along any stretch of the rows.
    places = np.empty(len(first))
    places[order] = (rng.random() + np.arange(len(first)) * (5**0.5 - 1) / 2) % 1
    return _by_place(places, params)[members]


def split_in_order(times: Floats, params: DatasetParams) -> Ints:
    """Returns each row's split, with the latest rows in the test. Rows of the same time stay together."""
    _, members, counts = np.unique(times, return_inverse=True, return_counts=True)
    middles = np.cumsum(counts) - counts / 2
    return _by_place(1 - middles / len(times), params)[members]


def _by_place(places: Floats, params: DatasetParams) -> Ints:
    validation, test = shares_of(params)
    return np.select([places < test, places < test + validation], [Split.TEST, Split.VALIDATION], Split.TRAIN)


def recurring(groups: Ints, these: Bools, among: Bools) -> Bools:
    """Returns which of `these` rows have a copy `among` the others."""
    return these & np.isin(groups, groups[among])
