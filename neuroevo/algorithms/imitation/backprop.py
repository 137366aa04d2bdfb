"""A scikit-learn network that imitates a teacher. Its weights then run in our engine."""

import warnings
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from neuroevo.algorithms.comparator import Comparator, Task
from neuroevo.algorithms.contract import Layers
from neuroevo.algorithms.imitation.dagger import LABELS, ImitationParams, imitate
from neuroevo.errors import InputError, suggest
from neuroevo.networks.controller import Controller
from neuroevo.networks.layered import layered
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.contract import Signature

EPOCHS_BETWEEN_CHECKS, PENALTIES = 100, (0.01, 0.1, 1, 10, 100)


class Backprop(Comparator):
    """Tanh layers and linear outputs, fitted by L-BFGS on backpropagated gradients."""

    class Params(ImitationParams):
        layers: Layers = (16,)
        """The hidden layers' sizes."""
        tolerance: float = Field(0.001, ge=0)
        """Training stops when no row's error is larger."""
        epochs: Annotated[int, Field(ge=1, le=100_000)] = 300
        """Or after this many passes over the rows."""
        dataset: str | None = None
        """Fits one of the scenario's fixed sets of rows, such as herding's `article`, instead of the teacher's play."""

    def check(self, scenario: Signature) -> None:
        name = self.params.dataset
        if name and name not in scenario.datasets:
            raise InputError(
                f"{scenario.name} has no dataset '{name}' with these parameters. {suggest(name, scenario.datasets)}"
            )

    def train(self, task: Task) -> None:
        fit = partial(self.fit, rng=task.rng)
        if self.params.dataset:
            task.submit(*fit(*task.scenario.datasets[self.params.dataset]()))
        elif LABELS in task.scenario.datasets:
            self._fit_labels(task)
        else:
            imitate(task, self.params, fit)

    def _fit_labels(self, task: Task) -> None:
        """With the loss that the table is scored by. Validation picks the strength of the penalty on weights."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier, MLPRegressor
        from threadpoolctl import threadpool_limits

        (inputs, targets), layers = task.scenario.datasets[LABELS](), self.params.layers
        labels: Any
        kind, labels = MLPRegressor, targets[:, 0]
        if task.scenario.yes_or_no:
            kind, labels = MLPClassifier, targets.argmax(axis=1) if targets.shape[1] > 1 else targets[:, 0] > 0
            if len(np.unique(labels)) < max(targets.shape[1], 2):
                return task.submit(*self.fit(inputs, targets, task.rng))  # A class has no training row.
        for penalty in PENALTIES:
            options = {"solver": "lbfgs", "alpha": penalty, "max_iter": self.params.epochs}
            model = kind(hidden_layer_sizes=layers, activation="tanh", random_state=task.rng.integers(2**32), **options)
            with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model.fit(inputs, labels)
            parameters = np.concatenate([array.ravel() for array in (*model.coefs_, *model.intercepts_)])
            network = layered([inputs.shape[1], *layers, targets.shape[1]], parameters[None], linear_output=True)
            task.submit(network, f"fitted to the labels, penalty {penalty:g}")
        return None

    def fit(self, observations: Floats, actions: Floats, rng: np.random.Generator) -> tuple[Controller, str]:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPRegressor
        from threadpoolctl import threadpool_limits

        params = self.params
        # Each distinct row counts once, so that a rare one is fitted as closely as a common one.
        observations, actions = np.split(
            np.unique(np.hstack([observations, actions]), axis=0), [observations.shape[1]], axis=1
        )
        centre, spread = observations.mean(axis=0), observations.std(axis=0)
        spread[spread < 1e-9] = 1
        inputs, seed = (observations - centre) / spread, int(rng.integers(2**32))
        model = MLPRegressor(
            hidden_layer_sizes=params.layers,
            activation="tanh",
            solver="lbfgs",
            alpha=0,
            tol=0,
            random_state=seed,
            warm_start=True,
        )
        # The limit around every comparator misses the libraries that scikit-learn has only just loaded.
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for done in range(0, params.epochs, EPOCHS_BETWEEN_CHECKS):
                model.set_params(max_iter=min(EPOCHS_BETWEEN_CHECKS, params.epochs - done))
                model.fit(inputs, actions if actions.shape[1] > 1 else actions.ravel())
                error = np.abs(model.predict(inputs).reshape(actions.shape) - actions).max()
                if error <= params.tolerance:
                    break
        weights, biases = model.coefs_, model.intercepts_
        weights[0] = weights[0] / spread[:, None]
        biases[0] = biases[0] - centre @ weights[0]
        parameters = np.concatenate([array.ravel() for array in (*weights, *biases)])
        network = layered([inputs.shape[1], *params.layers, actions.shape[1]], parameters[None], linear_output=True)
        return network, f"{len(inputs):,} rows, largest error {error:.2g}"
