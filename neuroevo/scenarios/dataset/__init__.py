"""Classification and regression from a CSV file. An episode is one row."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationInfo, field_validator, model_validator

from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.seeds import Split, derive_seed
from neuroevo.scenarios.contract import EpisodeCounts, OneStepScenario
from neuroevo.settings.model import Settings
from neuroevo.settings.plugins import Provenance

BATCH, MOST_VALIDATION_ROWS = 512, 5000
CONFIDENT = 4.0
"""The logit that `backprop` and `lookup` are taught for the right class, and its negative for the others."""


class Dataset(OneStepScenario):
    """Predict one column of a CSV file from the others."""

    class Params(Settings):
        file: str
        """The CSV file, with a header."""
        predict: str
        """The column to predict."""
        task: Literal["auto", "classification", "regression"] = "auto"
        """`auto` classifies words, and whole numbers with up to ten different values."""
        ignore: tuple[str, ...] = ()
        """Columns that the network must not see."""
        validation_share: float = Field(0.2, gt=0, lt=1)
        """The share of the rows on which the champion is picked."""
        test_share: float = Field(0.2, gt=0, lt=1)
        """The share of the rows on which it is reported."""
        validation_file: str | None = None
        """A file of validation rows, instead of a share."""
        test_file: str | None = None
        """A file of test rows, instead of a share."""
        split_seed: int = Field(0, ge=0)
        """Decides which rows go where. The run's `seed` does not, so that all runs meet the same test rows."""
        penalty: float = Field(1.0, ge=0, le=1e9)
        """Against overfitting: this times half the sum of squared weights is added to the rows' total loss."""

        @field_validator("file", "validation_file", "test_file", mode="before")
        @classmethod
        def _from_any_folder(cls, file: Any, info: ValidationInfo) -> Any:
            folder = (info.context or {}).get("folder", Path())
            return str((folder / Path(file).expanduser()).resolve()) if isinstance(file, str | Path) else file

        @field_validator("ignore", mode="before")
        @classmethod
        def _listed(cls, names: Any) -> Any:
            return [names] if isinstance(names, str) else names

        @model_validator(mode="after")
        def _leaves_training_rows(self) -> Self:
            if self.validation_share + self.test_share >= 1:
                raise ValueError("validation_share and test_share must add up to less than 1")
            return self

    name = "dataset"
    metrics, shaping = ["accuracy", "log_loss"], ["loss"]

    def __init__(self, params: Settings | None = None) -> None:
        from neuroevo.scenarios.dataset.splits import load_rows

        super().__init__(params)
        self.rows = rows = load_rows(self.params)
        self._of = [np.flatnonzero(rows.splits == split) for split in Split]
        self.observations = [name for column in rows.columns.features for name in column.inputs]
        self.actions, self._classes = rows.columns.outputs, len(rows.columns.target.categories or ())
        if self._classes:
            self.yes_or_no = ["accuracy"]
        else:
            self.metrics = ["r2", "absolute_error"]
            self._variances = np.array([rows.targets[chosen].var() or 1 for chosen in self._of])
        training, validation, test = map(len, self._of)
        self.default_episodes = EpisodeCounts(min(training, BATCH), min(validation, MOST_VALIDATION_ROWS), test)
        digest = hashlib.sha256(b"".join(array.tobytes() for array in (rows.inputs, rows.targets, rows.splits)))
        self.provenance = Provenance({self.params.file: digest.hexdigest()})
        self.datasets = {"labels": self._labels}

    @property
    def id(self) -> str:
        """It changes with the training rows. So a champion is never tested on rows that it may have learnt."""
        rows, training = self.rows, self._of[Split.TRAIN]
        content = rows.inputs[training].tobytes() + rows.targets[training].tobytes()
        return f"{super().id}, training rows {hashlib.sha256(content).hexdigest()[:8]}"

    def most_episodes(self, split: Split) -> float:
        return len(self._of[split])

    def seeds(self, split: Split, count: int, seed: int = 0, generation: int = 0) -> Floats:
        rows = self._of[split]
        if count < len(rows):
            rng = np.random.default_rng(derive_seed("batch", *([seed, generation] if split is Split.TRAIN else [])))
            rows = rng.choice(rows, count, replace=False)
        return rows.astype(float)

    def observe(self, seeds: Floats) -> Floats:
        return self.rows.inputs[seeds.astype(np.int64)]

    def measure(self, seeds: Floats, outputs: Floats, squared_weights: Floats) -> Mapping[str, Any]:
        rows = seeds.astype(np.int64)
        targets, splits = self.rows.targets[rows], self.rows.splits[rows]
        penalty = self.params.penalty * squared_weights[:, None] / (2 * len(self._of[Split.TRAIN]))
        if not self._classes:
            errors = outputs[:, :, 0] - targets
            return {
                "r2": 1 - errors**2 / self._variances[splits],
                "absolute_error": np.abs(errors) * self.rows.columns.target.deviation,
                "loss": errors**2 / 2 + penalty,
            }
        logits, right = np.moveaxis(self.rows.columns.logits(outputs), 2, 0), targets.astype(np.int64)
        margins = np.ascontiguousarray(logits) - logits.max(axis=0)
        log_loss = np.log(np.exp(margins).sum(axis=0)) - margins[right, :, np.arange(len(rows))].T
        return {"accuracy": margins.argmax(axis=0) == right, "log_loss": log_loss, "loss": log_loss + penalty}

    def fitness(self, metrics: Mapping[str, Any]) -> Any:
        return -metrics["loss"]

    def interface(self) -> dict[str, Any]:
        return {"columns": self.rows.columns.model_dump(mode="json", exclude_defaults=True)}

    def _labels(self) -> tuple[Floats, Floats]:
        training = self._of[Split.TRAIN]
        targets = self.rows.targets[training, None]
        if self._classes:
            targets = np.where(targets == np.arange(self._classes), CONFIDENT, -CONFIDENT)[:, -len(self.actions) :]
        return self.rows.inputs[training], targets
