"""Reading the training file, and any validation and test files, into one set of columns."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from neuroevo.errors import InputError
from neuroevo.numerics.arrays import Bools, Floats, Ints
from neuroevo.numerics.seeds import Split
from neuroevo.scenarios.dataset.columns import Column
from neuroevo.scenarios.dataset.kinds import (
    CATEGORY,
    NUMBER,
    UNUSED,
    Reader,
    Reading,
    missing_in,
    refuse_unknown_columns,
)
from neuroevo.scenarios.dataset.numbers import Missing
from neuroevo.scenarios.dataset.params import DatasetParams
from neuroevo.scenarios.dataset.reading import UNNAMED, read_sheet
from neuroevo.scenarios.dataset.rereading import values_of
from neuroevo.scenarios.dataset.table import Table, counted
from neuroevo.scenarios.dataset.target import Target, has_label, read_target, target_of, words_of


@dataclass(frozen=True)
class Gathered:
    """All rows that have a value to predict."""

    source: str
    names: list[str]
    """Of all the training file's columns."""
    features: list[Reading]
    left_out: dict[str, str]
    """The columns that were not read, with the reasons."""
    target: Target
    times: Floats | None
    """The values of the `order` column."""
    files: Ints
    """The split that each row's file stands for."""
    notes: list[str]
    warnings: list[str]

    def take(self, rows: Bools) -> Self:
        return replace(
            self,
            features=[replace(reading, values=reading.values[rows]) for reading in self.features],
            target=replace(self.target, values=self.target.values[rows]),
            times=None if self.times is None else self.times[rows],
            files=self.files[rows],
        )


def gather(params: DatasetParams, given: Table | None) -> Gathered:
    whole = given or _read(params.file, params)
    whole.refuse_repeated_names()
    refuse_unknown_columns(whole, params)
    name = whole[params.predict].name
    missing = missing_in(whole, name, params)
    notes = list(whole.notes)
    table = _labelled(whole, name, missing, notes)

    left_out = _left_out(table, params)
    feature_names = [one for one in table.names if one != name and one not in left_out]
    order_names = [table[params.order].name] if params.order else []
    reader = Reader(table, [*feature_names, name, *order_names], params)
    features = [reader.read(one) for one in feature_names]
    target = read_target(reader, table, name, params)

    tables = {Split.TRAIN: table}
    for split, file in ((Split.VALIDATION, params.validation_file), (Split.TEST, params.test_file)):
        if file:
            other = _read(file, params)
            notes += [f"{Path(file).name}: {note}" for note in other.notes]
            tables[split] = _labelled(other, name, missing, notes)
            _append(tables[split], features, target)
    files = np.repeat(list(map(int, tables)), [len(one.lines) for one in tables.values()])

    times = None
    if order_names:
        # Only the first file's rows are shared out, so the others need no time.
        times = np.zeros(len(files))
        times[files == Split.TRAIN] = _times(reader.read(order_names[0]), table)
    labels = [one[name] for one in tables.values()]
    task = _task(table, name, params)
    found = target_of(target, lambda row: _text_at(labels, row), task, table.source)
    if table.classes:
        found = replace(found, column=Column(name=name, categories=list(table.classes)))
    if params.balance and found.column.categories is None:
        raise InputError(f"`balance` is for classes, and '{name}' holds numbers. Leave it out, or see `task`.")

    gathered = Gathered(table.source, table.names, features, left_out, found, times, files, notes, [])
    is_known = np.isfinite(found.values)
    _note_unlabelled(int(np.sum(~is_known)), name, notes)
    return gathered.take(is_known)


def _read(file: str, params: DatasetParams) -> Table:
    table = read_sheet(Path(file), [params.predict], params.encoding, params.header).table
    return table.take(~table.empty_rows())


def _labelled(table: Table, name: str, missing: Missing, notes: list[str]) -> Table:
    cells = table[name]
    rows = ~np.isnan(cells.values) if cells.is_typed else has_label(cells, missing)
    if not rows.any():
        raise InputError(f"{table.source} has no row with a value in '{name}'.")
    _note_unlabelled(int(np.sum(~rows)), name, notes)
    return table.take(rows)


def _note_unlabelled(count: int, name: str, notes: list[str]) -> None:
    if count:
        notes.append(f"Left out {counted(count, 'row')} with no value in '{name}'.")


def _left_out(table: Table, params: DatasetParams) -> dict[str, str]:
    chosen = {table[name].name: kind for name, kind in params.columns.items()}
    reasons = {name: "it has no name" for name in table.names if name.startswith(UNNAMED) and name not in chosen}
    reasons |= {name: "`columns` says so" for name, kind in chosen.items() if kind == UNUSED}
    return reasons | {table[name].name: "`ignore` names it" for name in params.ignore}


def _task(table: Table, name: str, params: DatasetParams) -> str:
    chosen = {table[key].name: kind for key, kind in params.columns.items()}
    return {NUMBER: "regression", CATEGORY: "classification"}.get(chosen.get(name, ""), params.task)


def _append(other: Table, features: list[Reading], target: Reading) -> None:
    """Adds another file's rows to each reading."""
    read = [reading for reading in features if reading.kind != UNUSED]
    if target.kind == NUMBER:
        read.append(target)
    else:
        target.values = np.concatenate([target.values, words_of(other[target.column.name])])
    for reading, values in zip(read, values_of(other, [reading.column for reading in read]), strict=True):
        reading.values = np.concatenate([reading.values, values])
    for reading in features:
        if reading.kind == UNUSED:
            reading.values = np.concatenate([reading.values, np.full(len(other.lines), np.nan)])


def _times(reading: Reading, table: Table) -> Any:
    cells = table[reading.column.name]
    if reading.kind == CATEGORY:
        raise InputError(f"order: '{cells.name}' must hold dates or numbers. `columns` can say how to read it.")
    unknown = np.flatnonzero(np.isnan(reading.values))
    if len(unknown):
        raise cells.fault(cells.codes[unknown[0]], "is a gap, and `order` needs the time of every row.")
    return reading.values


def _text_at(columns: list[Any], row: int) -> str:
    """Returns a cell's text, where rows count on from one file's column to the next."""
    for cells in columns:
        if row < len(cells.codes):
            break
        row -= len(cells.codes)
    return str(cells.texts[cells.codes[row]])
