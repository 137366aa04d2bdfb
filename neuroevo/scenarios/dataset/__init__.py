"""Classification and regression from a table. An episode is one row.

`records` and `reading` make a `table` of text from a file. `kinds` decides what each column holds, `splits` shares the
rows out, and `fitting` makes the `columns` that turn values into inputs. `rows` puts these together.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from neuroevo.numerics.arrays import Floats, Ints
from neuroevo.numerics.seeds import Split, derive_seed
from neuroevo.scenarios.contract import Assessment, EpisodeCounts, OneStepScenario
from neuroevo.scenarios.dataset import scores
from neuroevo.scenarios.dataset.params import DatasetParams
from neuroevo.settings.plugins import Provenance

if TYPE_CHECKING:
    from neuroevo.scenarios.dataset.rows import Rows
    from neuroevo.scenarios.dataset.table import Table

BATCH = 512
MOST_VALIDATION_ROWS = 5000
CONFIDENT = 4.0
"""The logit that `backprop` and `lookup` are taught for the right class, and its negative for the others."""


class Dataset(OneStepScenario):
    """Predict one column of a CSV file from the others."""

    Params = DatasetParams
    name = "dataset"
    metrics = ["accuracy", "log_loss"]
    shaping = ["loss"]
    bounds = {"balanced_accuracy": (0, 1), "roc_auc": (0, 1), "r2": (-np.inf, 1)}

    def __init__(self, params: DatasetParams, table: Table | None = None) -> None:
        """A `table` takes the place of the file, and needs no test rows."""
        super().__init__(params)
        self.version = params.version
        self.rows = _load(params, table)
        columns = self.rows.columns
        self.observations = [name for column in columns.features for name in column.inputs]
        self.actions = columns.outputs
        self.provenance = Provenance({params.file: self.rows.digest})
        self.datasets = {"labels": self._labels}
        self._interface = {"columns": columns.model_dump(mode="json", exclude_defaults=True)}

        self._of = [np.flatnonzero(self.rows.splits == split) for split in Split]
        if len(self._of[Split.VALIDATION]) == 0:  # Only a `table` can be too small to spare any.
            self._of[Split.VALIDATION] = self._of[Split.TRAIN]
        training, validation, test = map(len, self._of)
        self.default_episodes = EpisodeCounts(min(training, BATCH), min(validation, MOST_VALIDATION_ROWS), test)

        self._classes = len(columns.target.categories or ())
        if self._classes:
            self.yes_or_no = ["accuracy"]
        else:
            self.metrics = ["r2", "absolute_error"]
            self._variances = np.array([_variance(self.rows.targets[rows]) for rows in self._of])
        if params.balance:
            self.metrics = ["balanced_accuracy", *self.metrics]
            self._prepare_balance()

    def _prepare_balance(self) -> None:
        """Training draws as many rows of each class. The other splits weigh their rows instead."""
        labels = self.rows.targets.astype(np.int64)
        training = self._of[Split.TRAIN]
        self._training_by_class = [training[labels[training] == one] for one in np.unique(labels[training])]
        self._weights = np.ones(len(labels))
        for split in (Split.VALIDATION, Split.TEST):
            rows = self.rows.splits == split
            if rows.any():
                self._weights[rows] = scores.class_weights(labels[rows])

    @property
    def id(self) -> str:
        """It changes with the training rows. So a champion is never tested on rows that it may have learnt."""
        return f"{super().id}, training rows {self.rows.training_digest[:8]}"

    def most_episodes(self, split: Split) -> float:
        return len(self._of[split])

    def seeds(self, split: Split, count: int, seed: int = 0, generation: int = 0) -> Floats:
        """An episode's seed is its row's index."""
        rows = self._of[split]
        is_balanced = self.params.balance and split is Split.TRAIN
        if count < len(rows) or is_balanced:
            rng = np.random.default_rng(derive_seed("batch", *([seed, generation] if split is Split.TRAIN else [])))
            count = min(count, len(rows))
            rows = self._balanced(count, rng) if is_balanced else rng.choice(rows, count, replace=False)
        return rows.astype(float)

    def _balanced(self, count: int, rng: np.random.Generator) -> Ints:
        """Returns training rows whose classes take turns. Those of a small class are repeated."""
        each = math.ceil(count / len(self._training_by_class))
        drawn = [np.resize(rng.choice(rows, min(each, len(rows)), False), each) for rows in self._training_by_class]
        return rng.permutation(drawn).T.ravel()[:count]

    def observe(self, seeds: Floats) -> Floats:
        return self.rows.inputs[seeds.astype(np.int64)]

    def measure(self, seeds: Floats, outputs: Floats, squared_weights: Floats) -> Mapping[str, Any]:
        rows = seeds.astype(np.int64)
        measures = self._of_classes(rows, outputs) if self._classes else self._of_numbers(rows, outputs)
        penalty = self.params.penalty * squared_weights[:, None] / (2 * len(self._of[Split.TRAIN]))
        return measures | {"loss": measures["loss"] + penalty}

    def _of_numbers(self, rows: Ints, outputs: Floats) -> dict[str, Any]:
        errors = outputs[:, :, 0] - self.rows.targets[rows]
        return {
            "r2": 1 - errors**2 / self._variances[self.rows.splits[rows]],
            "absolute_error": np.abs(errors) * self.rows.columns.target.deviation,
            "loss": errors**2 / 2,
        }

    def _of_classes(self, rows: Ints, outputs: Floats) -> dict[str, Any]:
        columns = self.rows.columns
        labels = self.rows.targets[rows].astype(np.int64)
        logits = np.ascontiguousarray(np.moveaxis(columns.logits(outputs), 2, 0))
        margins = logits - logits.max(axis=0)  # [class, controller, row]
        log_loss = np.log(np.exp(margins).sum(axis=0)) - margins[labels, :, np.arange(len(rows))].T
        is_right = np.where(margins[columns.commonest] == 0, columns.commonest, margins.argmax(axis=0)) == labels

        measures = {"accuracy": is_right, "log_loss": log_loss, "loss": log_loss}
        if self.params.balance:
            measures["balanced_accuracy"] = self._weights[rows] * is_right
            measures["loss"] = self._weights[rows] * log_loss
        return measures

    def assess(self, seeds: Floats, outputs: Floats) -> Assessment:
        columns = self.rows.columns
        if not self._classes:
            return Assessment({})
        labels = self.rows.targets[seeds.astype(np.int64)].astype(np.int64)
        chosen = columns.chosen(outputs)
        counts = np.zeros((self._classes, self._classes), int)
        np.add.at(counts, (labels, chosen), 1)
        classes = columns.classes
        confusion = {
            actual: dict(zip(classes, row, strict=True)) for actual, row in zip(classes, counts.tolist(), strict=True)
        }
        metrics = {
            "balanced_accuracy": scores.balanced_accuracy(labels, chosen),
            "roc_auc": scores.roc_auc(labels, columns.logits(outputs)),
        }
        return Assessment(metrics, confusion)

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        return -metrics["loss"]

    def interface(self) -> dict[str, Any]:
        return self._interface

    def _labels(self) -> tuple[Floats, Floats]:
        """The training rows for rivals that fit labels. With `balance`, rare classes are repeated here too."""
        training = self._of[Split.TRAIN]
        if self.params.balance:
            each = min(max(map(len, self._training_by_class)), 3 * len(training) // len(self._training_by_class))
            training = np.concatenate([np.resize(rows, each) for rows in self._training_by_class])
        targets = self.rows.targets[training, None]
        if self._classes:
            targets = np.where(targets == np.arange(self._classes), CONFIDENT, -CONFIDENT)[:, -len(self.actions) :]
        return self.rows.inputs[training], targets


def _load(params: DatasetParams, table: Table | None) -> Rows:
    if params.version == 1:
        from neuroevo.scenarios.dataset import version_1

        return version_1.load_rows(params)
    from neuroevo.scenarios.dataset.rows import load_rows

    return load_rows(params, table)


def _variance(values: Floats) -> float:
    return float(values.var() or 1) if len(values) else 1.0
