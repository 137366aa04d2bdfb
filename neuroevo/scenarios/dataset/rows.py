"""A table's rows as a network's inputs and targets, with an account of how they were read."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuroevo.errors import InputError
from neuroevo.memory import refuse_beyond_memory
from neuroevo.numerics.arrays import Bools, Floats, Ints
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.dataset import splits as splitting
from neuroevo.scenarios.dataset.columns import Column, Columns
from neuroevo.scenarios.dataset.fitting import common_categories, described, fit, scale_of
from neuroevo.scenarios.dataset.gathering import Gathered, gather
from neuroevo.scenarios.dataset.kinds import CATEGORY, UNUSED, Reading
from neuroevo.scenarios.dataset.knots import choose_knots
from neuroevo.scenarios.dataset.params import DatasetParams
from neuroevo.scenarios.dataset.table import Table, counted, quoted

MOST_INPUTS = 4096
FEWEST_TO_VALIDATE = 5
"""An estimator that cannot spare so many rows validates on its training rows."""
RARE_CLASS = 0.2
"""A class is rare if it has less than this share of the rows that each would have if all were equally common."""
_BYTES_PER_INPUT = 24.0


@dataclass(frozen=True)
class Account:
    """How a table was read."""

    columns: list[tuple[str, str, str]] = field(default_factory=list)
    """Each one's name, its kind, and details."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Rows:
    """Each array has an item per row."""

    columns: Columns
    inputs: Floats
    targets: Floats
    """Each class's number, or the standardised value."""
    splits: Ints
    training_digest: str
    digest: str
    account: Account


def load_rows(params: DatasetParams, given: Table | None = None) -> Rows:
    """Reads the files that the parameters name, or else takes the `given` table."""
    gathered = gather(params, given)
    splits = _split(gathered, params)
    if (splits < 0).any():
        gathered = gathered.take(splits >= 0)
        splits = splits[splits >= 0]
    if not given:
        _refuse_too_few(splits, params)
    elif min(np.sum(splits == Split.TRAIN), np.sum(splits == Split.VALIDATION)) < FEWEST_TO_VALIDATE:
        splits[:] = Split.TRAIN

    training = splits == Split.TRAIN
    features = _fitted_features(gathered, training)
    used = [(one, reading.values) for one, reading in zip(features, gathered.features, strict=True) if one.inputs]
    inputs = np.hstack([column.encoded(values) for column, values in used])
    columns = _columns(gathered, features, training, params)
    targets = gathered.target.values
    if columns.target.categories is None:
        targets = (targets - columns.target.mean) / columns.target.deviation

    content = [values for _, values in used] + [gathered.target.values]
    training_digest = _digest([values[training] for values in content])
    account = _account(gathered, columns, splits, params)
    account.warnings.extend(_leaks(inputs, targets, splits))
    return Rows(columns, inputs, targets, splits, training_digest, _digest([*content, splits]), account)


def _comparable(reading: Reading) -> Any:
    """Returns a column as the network will see it: all categories without an input are alike."""
    if reading.kind != CATEGORY:
        return reading.values
    return pd.Index(common_categories(reading.values), dtype=object).get_indexer(pd.Index(reading.values, dtype=object))


def _split(gathered: Gathered, params: DatasetParams) -> Ints:
    """Returns each row's split, or -1 for a row to leave out."""
    targets = gathered.target.values
    seen = [_comparable(reading) for reading in gathered.features if reading.kind != UNUSED] or [targets]
    groups = splitting.groups_of(seen)
    if splitting.has_few_possible_rows(seen, groups):
        groups = np.arange(len(groups))

    splits = gathered.files.copy()
    own = splits == Split.TRAIN
    if not own.all():
        with_label = splitting.groups_of([groups, targets])
        repeated = splitting.recurring(with_label, own, among=~own)
        if repeated[own].all():
            file = params.test_file if (splits == Split.TEST).any() else params.validation_file
            raise InputError(f"{file} holds the training rows, so a score on it would mean nothing.")
        if repeated.any():
            gathered.warnings.append(
                f"{counted(int(repeated.sum()), 'row')} of {Path(params.file).name} are also among the validation or "
                "test rows, and are left out of training."
            )
        splits[repeated] = -1
        own &= ~repeated
    if gathered.times is None:
        splits[own] = splitting.split_evenly(groups[own], targets[own], params)
    else:
        splits[own] = splitting.split_in_order(gathered.times[own], params)
    return splits


def _refuse_too_few(splits: Ints, params: DatasetParams) -> None:
    for split in Split:
        if np.sum(splits == split) < 2:
            what = f"different values in '{params.order}'" if params.order else "different rows"
            raise InputError(f"{params.file} has too few {what}: under two rows are left for {split.name.lower()}.")


def _fitted_features(gathered: Gathered, training: Bools) -> list[Column]:
    features = [fit(reading, training) for reading in gathered.features]
    width = sum(len(column.inputs) for column in features)
    if not 0 < width <= MOST_INPUTS:
        unused = [f" '{one.column.name}': {one.remarks[0]}." for one in gathered.features if one.kind == UNUSED]
        raise InputError(
            f"{gathered.source} gives {width:,} inputs beside '{gathered.target.column.name}', and there must be "
            f"1 to {MOST_INPUTS:,}.{''.join(unused[:3])}"
        )
    refuse_beyond_memory(
        _BYTES_PER_INPUT * width * len(training), gathered.source, "Use fewer rows, or `ignore` some columns."
    )

    values = [reading.values[training] for reading in gathered.features]
    inputs = np.hstack([column.encoded(one) for column, one in zip(features, values, strict=True) if column.inputs])
    targets = gathered.target.values[training, None]
    if classes := gathered.target.column.categories:
        targets = np.array(targets == np.arange(len(classes)), float)
    numeric = [index for index, column in enumerate(features) if column.categories is None]
    for index, knots in zip(numeric, choose_knots([values[one] for one in numeric], inputs, targets), strict=True):
        features[index] = features[index].model_copy(update={"knots": knots})
    return features


def _columns(gathered: Gathered, features: list[Column], training: Bools, params: DatasetParams) -> Columns:
    target = gathered.target.column
    values = gathered.target.values[training]
    commonest = 0
    if target.categories is None:
        target = target.model_copy(update=scale_of(values))
    else:
        commonest = int(np.bincount(values.astype(int)).argmax())
    has_header = params.header is not False
    return Columns(
        features=features,
        target=target,
        commonest=commonest,
        version=2,
        encoding=params.encoding,
        header=has_header,
        file_columns=0 if has_header else len(gathered.names),
    )


def _digest(columns: Sequence[Any]) -> str:
    """Of the values as they were read, before any arithmetic that a library or a processor could round otherwise."""
    digest = hashlib.sha256()
    for values in columns:
        if values.dtype == object:
            digest.update("\0".join(values).encode(errors="replace"))
        else:
            digest.update(np.where(np.isnan(values), np.inf, values).astype("<f8").tobytes())
    return digest.hexdigest()


def _leaks(inputs: Floats, targets: Floats, splits: Ints) -> list[str]:
    """The last word on copies, whatever the cause: it compares the very numbers that the network gets."""
    groups = splitting.groups_of([targets, *inputs.T])
    leaked = splitting.recurring(groups, splits == Split.TEST, among=splits == Split.TRAIN).sum()
    if not leaked:
        return []
    return [
        f"{leaked:,} of the {np.sum(splits == Split.TEST):,} test rows have the same inputs and label as a training "
        "row. If they are copies, and not separate observations, the test score is too high."
    ]


def _account(gathered: Gathered, columns: Columns, splits: Ints, params: DatasetParams) -> Account:
    entries = {name: (name, UNUSED, reason) for name, reason in gathered.left_out.items()}
    warnings = list(gathered.warnings)
    for reading, column in zip(gathered.features, columns.features, strict=True):
        kind = "time" if column.date == "time" else reading.kind
        entries[column.name] = (column.name, kind, described(reading, column))
        if reading.is_doubtful:
            state = UNUSED if kind == UNUSED else f"read as a {kind}"
            warnings.append(f"Column {quoted(column.name)} is {state}: {'; '.join(reading.remarks)}.")

    target = columns.target
    if target.categories is None:
        reading = Reading("number", target, gathered.target.values, gathered.target.remarks)
        entries[target.name] = (target.name, "number to predict", described(reading, target))
    else:
        counts = np.bincount(gathered.target.values.astype(int), minlength=len(target.categories))
        listed = [f"{quoted(name)} ({count:,})" for name, count in zip(target.categories, counts, strict=True)]
        details = ", ".join(listed[:6]) + (f" and {len(listed) - 6} more" if len(listed) > 6 else "")
        entries[target.name] = (target.name, "class to predict", "; ".join([details, *gathered.target.remarks]))
        if counts.min() < RARE_CLASS * counts.mean() and not params.balance:
            rarest = quoted(target.categories[counts.argmin()])
            share = f"{counts.min() / counts.sum():.1%}"
            warnings.append(f"Only {share} of the rows are {rarest}. To find such rows, set `balance: true`.")

    sizes = [f"{np.sum(splits == split):,}" for split in Split]
    order = f", in the order of '{params.order}'" if params.order else ""
    notes = [*gathered.notes, "{} rows train, {} validate and {} test".format(*sizes) + f"{order}."]
    return Account([entries[name] for name in gathered.names], notes, warnings)
