"""A table's rows as numbers, shared out between training, validation and test."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuroevo.errors import NOTICE, InputError
from neuroevo.memory import refuse_beyond_memory
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.numerics.seeds import Split, derive_seed
from neuroevo.scenarios.dataset.columns import Column, Columns
from neuroevo.scenarios.dataset.reading import as_numbers, as_text, column_named, read_table

log = logging.getLogger(__name__)

MOST_CLASSES, MOST_NUMBERED_CLASSES, MOST_INPUTS = 100, 10, 4096


@dataclass(frozen=True, eq=False)
class Rows:
    """Each array has an item per row."""

    columns: Columns
    inputs: Floats
    targets: Floats
    """Each class's number, or the standardised value."""
    splits: Ints


def load_rows(params: Any) -> Rows:
    path = Path(params.file)
    table, splits = _joined(params)
    target = column_named(table, params.predict, path)
    ignored = {target, *(column_named(table, name, path) for name in params.ignore)}
    labelled = (as_text(table[target]) != "").to_numpy()
    if not labelled.all():
        log.log(NOTICE, "%d rows have no %s, and are left out.", np.sum(~labelled), target)
    text, splits = table[labelled].apply(as_text), splits[labelled]
    classes, targets = _targets(text[target], params.task, path)
    # A first column without a name holds the row numbers that pandas and R write.
    features = {name: as_numbers(text[name], path) for name in text.columns if name and name not in ignored}
    _share_out(
        splits, targets, pd.DataFrame({name: _comparable(text[name], one) for name, one in features.items()}), params
    )
    training = splits == Split.TRAIN
    fitted = [
        Column.fitted(text[name][training], None if one is None else one[training]) for name, one in features.items()
    ]
    width = sum(len(column.inputs) for column in fitted)
    if not 0 < width <= MOST_INPUTS:
        raise InputError(f"{path} gives {width:,} inputs beside '{target}', and there must be 1 to {MOST_INPUTS:,}.")
    refuse_beyond_memory(24.0 * width * len(text), str(path), "Use fewer rows, or `ignore` some columns.")
    inputs = np.hstack([one.encoded(text[one.name], path, features[one.name]) for one in fitted])
    if classes:
        return Rows(Columns(features=fitted, target=Column(name=target, categories=classes)), inputs, targets, splits)
    scale = Column.fitted(text[target], pd.Series(targets[training]))
    return Rows(Columns(features=fitted, target=scale), inputs, (targets - scale.mean) / scale.deviation, splits)


def _comparable(text: pd.Series, numbers: pd.Series | None) -> pd.Series:
    return text.str.casefold() if numbers is None else numbers


def _joined(params: Any) -> tuple[pd.DataFrame, Ints]:
    """The files' rows under the first one's header, and the split that each file stands for."""
    tables = {Split.TRAIN: read_table(Path(params.file))}
    names = list(tables[Split.TRAIN].columns)
    for split, file in ((Split.VALIDATION, params.validation_file), (Split.TEST, params.test_file)):
        if file:
            other = read_table(Path(file))
            tables[split] = other[[column_named(other, name, Path(file)) for name in names]].set_axis(names, axis=1)
            if tables[split].equals(tables[Split.TRAIN]):
                raise InputError(f"{file} holds the training rows, so a score on it would mean nothing.")
    joined = pd.concat(tables.values(), ignore_index=len(tables) > 1)
    return joined, np.repeat(list(map(int, tables)), list(map(len, tables.values())))


def _targets(text: pd.Series, task: str, path: Path) -> tuple[list[str], Floats]:
    """The classes, if there are any, and each row's class or value."""
    is_words = task == "classification" and pd.to_numeric(text, errors="coerce").isna().any()
    numbers = None if is_words else as_numbers(text, path, required=task == "regression")
    codes, distinct = pd.factorize(_comparable(text, numbers), sort=True)
    if len(distinct) < 2:
        raise InputError(f"{path}: '{text.name}' needs at least two different values, or there is nothing to predict.")
    if numbers is not None and task != "classification":
        is_numbered = len(distinct) <= MOST_NUMBERED_CLASSES and (numbers % 1 == 0).all()
        if task == "regression" or not is_numbered:
            return [], numbers.to_numpy()
    if len(distinct) > MOST_CLASSES:
        raise InputError(f"{path}: '{text.name}' has {len(distinct):,} classes, and the limit is {MOST_CLASSES}.")
    return text.iloc[np.unique(codes, return_index=True)[1]].tolist(), codes.astype(float)


def _share_out(splits: Ints, targets: Floats, features: pd.DataFrame, params: Any) -> None:
    """Moves training rows to the splits that have no file, evenly along the sorted targets.

    Copies of a row stay together, since a copy among the test rows would reward memorising it. Where most rows are
    copies, the table has few possible rows, and they are separate observations.
    """
    rows = np.flatnonzero(splits == Split.TRAIN)
    groups = pd.factorize(pd.util.hash_pandas_object(features.iloc[rows], index=False) if features.size else rows)[0]
    groups = groups if groups.max(initial=0) >= len(rows) / 4 else np.arange(len(rows))
    first = rows[np.unique(groups, return_index=True)[1]]
    rng = np.random.default_rng(derive_seed("rows", params.split_seed))
    shuffled = rng.permutation(len(first))
    order = shuffled[np.argsort(targets[first][shuffled], kind="stable")]
    test = 0 if params.test_file else params.test_share
    validation = 0 if params.validation_file else params.validation_share
    # Multiples of the golden ratio fall evenly into any part of the unit interval, along any stretch of the rows.
    places = np.empty(len(first))
    places[order] = (rng.random() + np.arange(len(first)) * (5**0.5 - 1) / 2) % 1
    splits[rows] = np.select([places < test, places < test + validation], [Split.TEST, Split.VALIDATION], Split.TRAIN)[
        groups
    ]
    for split in Split:
        if np.sum(splits == split) < 2:
            raise InputError(f"{params.file} has too few rows: fewer than two are left for {split.name.lower()}.")
