"""Classifier and Regressor: the scenario `dataset` as scikit-learn estimators."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from neuroevo.api.agents import agent_of
from neuroevo.api.arguments import raw_config_of
from neuroevo.config.building import new_trainer
from neuroevo.config.limits import prepare_to_run
from neuroevo.config.problem_setup import Functions
from neuroevo.config.unused import warn_of_unused
from neuroevo.engine.engine import Engine
from neuroevo.errors import InputError
from neuroevo.scenarios.dataset import Dataset
from neuroevo.scenarios.dataset.cells import text_of
from neuroevo.scenarios.dataset.params import DatasetParams
from neuroevo.scenarios.dataset.stored import DATASET
from neuroevo.scenarios.dataset.table import table_of
from neuroevo.settings.model import validate
from neuroevo.storage.files import write_atomically
from neuroevo.storage.saved_controller import SavedController

log = logging.getLogger(__name__)
SETTINGS = ("neat", "network", "population", "precision", "budget", "candidates", "engine", "encoding", "target")


class InvalidValue(InputError, ValueError):
    """A fault in an estimator's parameters or data, as the ValueError that scikit-learn expects."""


class _Estimator(BaseEstimator):
    """What both estimators share. scikit-learn reads their parameters from the signature of `__init__`."""

    def __init__(
        self,
        *,
        algorithm: Any = "neat-cma",
        generations: int | None = None,
        patience: int | None = None,
        validation_share: float = 0.2,
        penalty: float = 1.0,
        columns: Mapping[str, str] | None = None,
        missing: Any = (),
        settings: Mapping[str, Any] | None = None,
        random_state: Any = None,
    ) -> None:
        self.algorithm = algorithm
        self.generations = generations
        self.patience = patience
        self.validation_share = validation_share
        self.penalty = penalty
        self.columns = columns
        self.missing = missing
        self.settings = settings
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def _frame(self, rows: Any, is_fitting: bool) -> pd.DataFrame:
        """Checks rows as scikit-learn does. Columns without names are called x0, x1 and so on."""
        if isinstance(rows, pd.DataFrame) and rows.size:
            validate_data(self, rows, reset=is_fitting, skip_check_array=True)
        else:
            options = {"dtype": None, "ensure_all_finite": "allow-nan", "ensure_min_samples": 2 if is_fitting else 1}
            rows = pd.DataFrame(validate_data(self, rows, reset=is_fitting, **options))
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(rows.shape[1])])
        return pd.DataFrame(rows.set_axis(list(names), axis=1))

    def _checked_target(self, frame: pd.DataFrame, y: Any, dtype: Any) -> Any:
        if y is None:
            raise InvalidValue(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        target = column_or_1d(check_array(y, ensure_2d=False, dtype=dtype, input_name="y"), warn=True)
        check_consistent_length(frame, target)
        return target

    def _fit(self, frame: pd.DataFrame, target: Any, classes: Sequence[str] = (), **params: Any) -> Self:
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        try:
            dataset = self._dataset(frame, target, classes, params | {"split_seed": seed})
            self._train(dataset, seed)
        except InputError as error:
            raise InvalidValue(str(error)) from None
        account = dataset.rows.account
        self.reading_ = pd.DataFrame(account.columns, columns=["column", "read as", "details"]).set_index("column")
        for warning in account.warnings:
            log.warning("%s", warning)
        return self

    def _dataset(self, frame: pd.DataFrame, target: Any, classes: Sequence[str], params: dict[str, Any]) -> Dataset:
        name = "y"
        while name in map(str.casefold, frame.columns):
            name += "_"
        own = {key: getattr(self, key) for key in ("validation_share", "penalty", "columns", "missing")}
        # The codes for a gap are for X alone: every value of y is one to learn.
        if np.size(self.missing) and not isinstance(self.missing, Mapping):
            own["missing"] = dict.fromkeys(frame.columns, self.missing)
        given = own | params | {"file": "X", "predict": name, "test_share": 1e-9}
        checked = validate(DatasetParams, given, type(self).__name__)
        # The caller tests, so no rows are kept for that. A config could not say so.
        checked = checked.model_copy(update={"file": "X", "test_share": 0.0})
        table = table_of(frame.assign(**{name: target}), "X")
        return Dataset(checked, replace(table, classes=classes))

    def _train(self, dataset: Dataset, seed: int) -> None:
        for key in self.settings or ():
            if key.partition(".")[0] not in SETTINGS and not key.startswith(("algorithm.", "scenarios.")):
                raise InputError(f"settings: an estimator takes no '{key}', but only {', '.join(SETTINGS)}.")
        ends = {key: getattr(self, key) for key in ("generations", "patience") if getattr(self, key) is not None}
        config = {"scenarios": [DATASET], "algorithm": self.algorithm, "seed": seed, "keep_best": 1, **ends}
        # Cross-validation has workers of its own, and most of a generation's time is not spent in the engine.
        raw = raw_config_of(config | {"engine": {"workers": 1}}, self.settings or {})
        experiment = prepare_to_run(replace(raw, source=type(self).__name__), Functions(scenario=dataset))
        warn_of_unused([experiment])

        (population,) = experiment.populations
        with Engine(experiment.config.engine) as engine, threadpool_limits(1, "blas"):
            trainer = new_trainer(population, experiment.config, engine)
            trainer.start()
            while trainer.generations < experiment.config.generations and not trainer.stopped_by:
                trainer.train()
            trainer.finish()
        self.generations_ = trainer.generations
        self.champion_ = trainer.selector.best.champion.saved.content()

    def _predictor(self) -> Any:
        check_is_fitted(self, "champion_")
        saved = SavedController.model_validate_json(self.champion_)
        return agent_of(saved, DATASET, saved.scenarios[DATASET].interface or {})

    def _answer(self, method: str, rows: Any) -> Any:
        predictor = self._predictor()
        try:
            return getattr(predictor, method)(self._frame(rows, is_fitting=False))
        except InputError as error:
            raise InvalidValue(str(error)) from None

    def _save(self, path: str | Path) -> Path:
        check_is_fitted(self, "champion_")
        write_atomically(Path(path), self.champion_)
        return Path(path)


class Regressor(RegressorMixin, _Estimator):
    """A scikit-learn estimator that evolves a network to predict a number.

    `X` is an array or a DataFrame. Its columns are read as a CSV file's are, so it may hold words, dates and gaps.
    After `fit`, `reading_` is a DataFrame of how each column was read, and `generations_` is how many there were.

    Args:
        algorithm: As in a config: a name, or a dict such as {"use": "neat-cma", "hidden": 8}.
        generations: The most generations. Without this and `patience`, it ends as a table's run does.
        patience: Stops after so many generations without a better champion.
        validation_share: The share of the rows on which the champion is picked.
        penalty: Against overfitting, as for the scenario `dataset`.
        columns: Overrules how columns are read, as for that scenario. An array's are called x0, x1 and so on.
        missing: Further codes for a missing value.
        settings: Other dotted keys of a config, such as `neat.activation_default` or `precision`.
        random_state: The root of all randomness.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Evolves a champion for these rows."""
        frame = self._frame(X, is_fitting=True)
        return self._fit(frame, self._checked_target(frame, y, np.float64), task="regression")

    def predict(self, X: Any) -> Any:
        """Returns a number for each row."""
        return self._answer("predict", X)

    def save(self, path: str | Path) -> Path:
        """Writes the champion as a saved controller, which `load`, `predict` and `export` take."""
        return self._save(path)


class Classifier(ClassifierMixin, _Estimator):
    """A scikit-learn estimator that evolves a network to predict a class. It takes all that `Regressor` takes.

    Args:
        balance: Gives every class the same weight, however rare it is.
    """

    def __init__(
        self,
        *,
        algorithm: Any = "neat-cma",
        generations: int | None = None,
        patience: int | None = None,
        validation_share: float = 0.2,
        penalty: float = 1.0,
        balance: bool = False,
        columns: Mapping[str, str] | None = None,
        missing: Any = (),
        settings: Mapping[str, Any] | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            algorithm=algorithm,
            generations=generations,
            patience=patience,
            validation_share=validation_share,
            penalty=penalty,
            columns=columns,
            missing=missing,
            settings=settings,
            random_state=random_state,
        )
        self.balance = balance

    def fit(self, X: Any, y: Any) -> Self:
        """Evolves a champion for these rows."""
        frame = self._frame(X, is_fitting=True)
        labels = self._checked_target(frame, y, None)
        check_classification_targets(labels)
        classes, indices = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise InvalidValue("y has only one class, so there is nothing to predict.")
        self.classes_ = classes
        return self._fit(frame, indices, list(map(text_of, classes)), task="classification", balance=self.balance)

    def predict(self, X: Any) -> Any:
        """Returns one of `classes_` for each row."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def predict_proba(self, X: Any) -> Any:
        """Returns the probability of each of `classes_`, as [row, class]."""
        return self._answer("predict_proba", X)

    def save(self, path: str | Path) -> Path:
        """Writes the champion as a saved controller, which `load`, `predict` and `export` take."""
        return self._save(path)
