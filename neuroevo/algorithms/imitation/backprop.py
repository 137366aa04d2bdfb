"""A scikit-learn network that imitates a teacher. Its weights then run in our engine."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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

EPOCHS_BETWEEN_CHECKS = 100
PENALTIES = (0.01, 0.1, 1, 10, 100)
LEAST_SPREAD = 1e-9
"""An observation that varies less is a constant, and is not scaled."""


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
        if self.params.dataset:
            observations, actions = task.scenario.datasets[self.params.dataset]()
            task.submit(*self.fit(observations, actions, task.rng))
        elif LABELS in task.scenario.datasets:
            self._fit_labels(task)
        else:
            imitate(task, self.params, partial(self.fit, rng=task.rng))

    def _fit_labels(self, task: Task) -> None:
        """Fits a table's labels, with the loss that the table is scored by.

        It submits a network for each strength of the penalty on weights, so validation picks the strength.
        """
        from sklearn.neural_network import MLPClassifier, MLPRegressor

        inputs, targets = task.scenario.datasets[LABELS]()
        outputs = targets.shape[1]
        labels: Any
        if task.scenario.yes_or_no:
            kind = MLPClassifier
            labels = targets.argmax(axis=1) if outputs > 1 else targets[:, 0] > 0
            classes = max(outputs, 2)
            if len(np.unique(labels)) < classes:  # A classifier would lack the output of a class with no row.
                task.submit(*self.fit(inputs, targets, task.rng))
                return
        else:
            kind = MLPRegressor
            labels = targets[:, 0]

        for penalty in PENALTIES:
            model = kind(
                hidden_layer_sizes=self.params.layers,
                activation="tanh",
                solver="lbfgs",
                alpha=penalty,
                max_iter=self.params.epochs,
                random_state=task.rng.integers(2**32),
            )
            with _quietly_on_one_thread():
                model.fit(inputs, labels)
            network = _network([inputs.shape[1], *self.params.layers, outputs], model.coefs_, model.intercepts_)
            task.submit(network, f"fitted to the labels, penalty {penalty:g}")

    def fit(self, observations: Floats, actions: Floats, rng: np.random.Generator) -> tuple[Controller, str]:
        """Fits a network by least squares, and returns it with a remark on how well it fits."""
        # Each distinct row counts once, so that a rare one is fitted as closely as a common one.
        rows = np.unique(np.hstack([observations, actions]), axis=0)
        observations, actions = np.split(rows, [observations.shape[1]], axis=1)

        centre = observations.mean(axis=0)
        spread = observations.std(axis=0)
        spread[spread < LEAST_SPREAD] = 1
        model, error = self._fit_to_tolerance((observations - centre) / spread, actions, int(rng.integers(2**32)))

        # The first layer takes over the scaling, so that the network reads observations as they come.
        weights = model.coefs_
        biases = model.intercepts_
        weights[0] = weights[0] / spread[:, None]
        biases[0] = biases[0] - centre @ weights[0]
        network = _network([observations.shape[1], *self.params.layers, actions.shape[1]], weights, biases)
        return network, f"{len(rows):,} rows, largest error {error:.2g}"

    def _fit_to_tolerance(self, inputs: Floats, actions: Floats, seed: int) -> tuple[Any, float]:
        """Returns scikit-learn's model, and its largest error."""
        from sklearn.neural_network import MLPRegressor

        params = self.params
        model = MLPRegressor(
            hidden_layer_sizes=params.layers,
            activation="tanh",
            solver="lbfgs",
            alpha=0,
            tol=0,
            random_state=seed,
            warm_start=True,
        )
        targets = actions if actions.shape[1] > 1 else actions.ravel()
        with _quietly_on_one_thread():
            for epochs_done in range(0, params.epochs, EPOCHS_BETWEEN_CHECKS):
                model.set_params(max_iter=min(EPOCHS_BETWEEN_CHECKS, params.epochs - epochs_done))
                model.fit(inputs, targets)
                error = np.abs(model.predict(inputs).reshape(actions.shape) - actions).max()
                if error <= params.tolerance:
                    break
        return model, error


@contextmanager
def _quietly_on_one_thread() -> Iterator[None]:
    """Lets scikit-learn fit on one thread, and without a warning when its epochs run out."""
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    # The limit around every comparator misses the libraries that scikit-learn has only just loaded.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield


def _network(sizes: list[int], weights: Sequence[Floats], biases: Sequence[Floats]) -> Controller:
    """Our network with these layers, from scikit-learn's arrays for each layer."""
    parameters = np.concatenate([array.ravel() for array in (*weights, *biases)])
    return layered(sizes, parameters[None], linear_output=True)
