"""Version 1's reading of a table, kept so that its runs go on, and its champions are tested, on the very same rows.

Do not improve it: any change moves the rows of stored runs.
"""

import csv
import hashlib
import io
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from neuroevo.errors import InputError
from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.dataset.cells import VERSION_1_NOTHING
from neuroevo.scenarios.dataset.columns import Column, Columns
from neuroevo.scenarios.dataset.params import DatasetParams
from neuroevo.scenarios.dataset.records import MAX_BYTES
from neuroevo.scenarios.dataset.rows import Account, Rows
from neuroevo.scenarios.dataset.splits import split_evenly
from neuroevo.settings.yaml_file import read_bytes

SEPARATORS = ",;\t|"
MOST_CATEGORIES = 32
MOST_NUMBERED_CLASSES = 10


def load_rows(params: DatasetParams) -> Rows:
    """The table could be read when its run began, so any fault means that it has changed."""
    try:
        return _load(params)
    except (ValueError, KeyError, IndexError, csv.Error) as error:
        raise InputError(f"{params.file} has changed, and no longer reads as version 1 did ({error}).") from None


def _load(params: DatasetParams) -> Rows:
    text, splits = _joined(params)
    target = _named(text, params.predict)
    ignored = {target, *(_named(text, name) for name in params.ignore)}
    is_labelled = (text[target] != "").to_numpy()
    text = text[is_labelled]
    splits = splits[is_labelled]

    classes, targets = _targets(text[target], params.task)
    features = {name: _values(text[name]) for name in text.columns if name and name not in ignored}
    own = splits == Split.TRAIN
    groups = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(features)[own], index=False))[0]
    if groups.max() < len(groups) / 4:
        groups = np.arange(len(groups))
    splits[own] = split_evenly(groups, targets[own], params)

    training = splits == Split.TRAIN
    fitted = [_fitted(name, values[training]) for name, values in features.items()]
    inputs = np.hstack([column.encoded(features[column.name].to_numpy()) for column in fitted])
    target_column = Column(name=target, categories=classes)
    if not classes:
        target_column = _fitted(target, pd.Series(targets[training]))
        targets = (targets - target_column.mean) / target_column.deviation

    columns = Columns(features=fitted, target=target_column)
    digests = _digest(inputs[training], targets[training]), _digest(inputs, targets, splits)
    return Rows(columns, inputs, targets, splits, *digests, _account(columns))


def _digest(*arrays: Any) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def _account(columns: Columns) -> Account:
    entries = []
    for column in columns.features:
        kind = "number" if column.categories is None else "category"
        entries.append((column.name, kind if column.inputs else "unused", ""))
    return Account(entries, ["The table is read as when this run began, by version 1. A new run may read more of it."])


def _read(path: Path) -> pd.DataFrame:
    """Returns every cell as stripped text, with nothing for a missing value."""
    text = read_bytes(path, MAX_BYTES).decode("utf-8-sig")
    lines = [line for line in text[:1_000_000].splitlines()[:50] if line.strip(f"{SEPARATORS} ")]

    def merit(separator: str) -> tuple[int, int]:
        widths = Counter(len(cells) for cells in csv.reader(lines, delimiter=separator) if len(cells) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    separator = max(SEPARATORS, key=merit)
    width = max(len(cells) for cells in csv.reader(lines, delimiter=separator))
    options: dict[str, Any] = {"index_col": False, "na_filter": False, "skipinitialspace": True}
    cells = pd.read_csv(io.StringIO(text), sep=separator, header=None, names=range(width), dtype=str, **options)
    cells = cells.apply(lambda column: column.str.strip())
    is_filled = cells != ""
    cells = cells.loc[is_filled.any(axis=1), is_filled.any(axis=0)]
    rows = cells.iloc[1:].apply(lambda column: column.str.normalize("NFC"))
    rows = rows.apply(lambda column: column.mask(column.str.lower().isin(VERSION_1_NOTHING), ""))
    return pd.DataFrame(rows.set_axis(list(cells.iloc[0]), axis=1))


def _named(table: pd.DataFrame, name: str) -> str:
    return {column.casefold(): column for column in table.columns}[name.strip().casefold()]


def _joined(params: DatasetParams) -> tuple[pd.DataFrame, Ints]:
    """Returns the files' rows under the first one's header, and the split that each file stands for."""
    tables = {Split.TRAIN: _read(Path(params.file))}
    names = list(tables[Split.TRAIN].columns)
    for split, file in ((Split.VALIDATION, params.validation_file), (Split.TEST, params.test_file)):
        if file:
            other = _read(Path(file))
            tables[split] = other[[_named(other, name) for name in names]].set_axis(names, axis=1)
    splits = np.repeat(list(map(int, tables)), list(map(len, tables.values())))
    return pd.concat(tables.values(), ignore_index=True), splits


def _values(text: pd.Series) -> pd.Series:
    """Returns a column as numbers if all its cells are, and otherwise as words."""
    given = text[text != ""]
    numbers = pd.to_numeric(given, errors="coerce")
    if numbers.isna().any() and given.str.fullmatch(r"[-+]?\d*,?\d+([eE][-+]?\d+)?").all():
        numbers = pd.to_numeric(given.str.replace(",", "."))
    if (numbers.abs() < 1e100).all():
        return numbers.astype(float).reindex(text.index)
    return text.str.casefold()


def _targets(text: pd.Series, task: str) -> tuple[list[str], Floats]:
    """Returns the classes, if there are any, and each row's class or value."""
    is_words = task == "classification" and pd.to_numeric(text, errors="coerce").isna().any()
    values = text.str.casefold() if is_words else _values(text)
    codes, distinct = pd.factorize(values, sort=True)
    if values.dtype == float and task != "classification":
        is_numbered = len(distinct) <= MOST_NUMBERED_CLASSES and (values % 1 == 0).all()
        if task == "regression" or not is_numbered:
            return [], values.to_numpy(float)
    return text.iloc[np.unique(codes, return_index=True)[1]].tolist(), codes.astype(float)


def _fitted(name: str, values: pd.Series) -> Column:
    if values.dtype != float:
        counts = values[values != ""].value_counts().sort_index()
        common = counts[counts > 1].sort_values(ascending=False, kind="stable").head(MOST_CATEGORIES)
        return Column(name=name, categories=sorted(common.index))
    known = values.dropna().to_numpy()
    if not len(known):
        return Column(name=name, categories=[])
    deviation = known.std() if np.ptp(known) else 1
    return Column(name=name, mean=known.mean(), deviation=deviation, has_gaps=len(known) < len(values))
