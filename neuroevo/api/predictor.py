"""The agent that `load` returns for a champion of a table."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from neuroevo.engine.agent import Agent
from neuroevo.errors import InputError
from neuroevo.numerics.arrays import Floats

if TYPE_CHECKING:
    from neuroevo.scenarios.dataset.table import Table


class Predictor(Agent):
    """A champion of `dataset`. Calling it, `act` and `predict` are the same."""

    @property
    def classes(self) -> list[Any]:
        """The classes, in the order of the columns of `predict_proba`. A champion that predicts numbers has none."""
        return list(self.interface.classes)

    def predict(self, rows: Any, agent: int = 0) -> Any:
        """Predicts classes, or numbers in the target's own units.

        Classes are integers if all are whole numbers, and otherwise text, spelt as in the training file.

        Args:
            rows: A CSV file, a DataFrame, dicts by column, or an array with the training file's columns in order,
                without the predicted and the ignored ones. A single row gives a single prediction.
        """
        return self._answer(rows, self.interface.predictions)

    __call__ = predict  # type: ignore[assignment]

    def predict_proba(self, rows: Any) -> Any:
        """Returns the probability of each of `classes`, as [row, class]. It takes what `predict` takes."""
        if not self.classes:
            raise InputError(f"This champion predicts the number '{self.interface.target.name}', so it has no classes.")
        return self._answer(rows, self.interface.probabilities)

    def _answer(self, rows: Any, from_outputs: Any) -> Any:
        import pandas as pd

        from neuroevo.scenarios.dataset.new_rows import sheet_for, table_for

        if isinstance(rows, str | Path):
            return from_outputs(self._outputs_for(sheet_for(Path(rows), self.interface).table))
        if isinstance(rows, pd.Series):
            rows = dict(rows)
        is_single_row = not isinstance(rows, pd.DataFrame) and _is_single_row(rows)
        table = table_for(pd.DataFrame([rows] if is_single_row else rows), self.interface)
        answers = from_outputs(self._outputs_for(table))
        return answers[0] if is_single_row else answers

    def _outputs_for(self, table: Table) -> Floats:
        from neuroevo.scenarios.dataset.rereading import inputs_of

        return np.asarray(self._batch(inputs_of(table, self.interface)))

    def _copy_of(self, file: Path, encoding: str | None, probabilities: bool) -> bytes:
        """Returns what the command `predict` writes."""
        from neuroevo.scenarios.dataset.new_rows import added_columns, sheet_for
        from neuroevo.scenarios.dataset.writing import with_columns

        sheet = sheet_for(file, self.interface, encoding)
        outputs = self._outputs_for(sheet.table)
        return with_columns(sheet, added_columns(sheet.table, self.interface, outputs, probabilities))


def _is_single_row(rows: Any) -> bool:
    """Whether `rows` holds the cells of one row, as opposed to several rows or columns."""
    items = list(rows.values() if isinstance(rows, Mapping) else rows[:1])
    if not items:
        return False
    return not isinstance(items[0], Mapping) and np.ndim(items[0]) == 0
