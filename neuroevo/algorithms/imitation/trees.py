"""scikit-learn's gradient-boosted trees, the usual best method on a table."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from neuroevo.algorithms.comparator import Comparator, Task
from neuroevo.algorithms.imitation.dagger import LABELS
from neuroevo.algorithms.imitation.trees_as_network import network_of
from neuroevo.errors import InputError
from neuroevo.scenarios.contract import Signature
from neuroevo.settings.model import Settings

MOST_SPLITS = 40_000
"""In all trees together, so that the saved controller stays well within the size of file that can be opened."""


class Trees(Comparator):
    """Boosted trees for each of several sizes and numbers of rounds, of which validation picks one."""

    class Params(Settings):
        leaves: tuple[Annotated[int, Field(ge=2, le=256)], ...] = Field((4, 12, 31), min_length=1)
        """The numbers of leaves per tree that are tried."""
        rounds: int = Field(300, ge=1, le=10_000)
        """The most rounds of boosting. A third and a ninth of them are tried too."""
        learning_rate: float = Field(0.1, gt=0, le=1)
        """What each tree's values are multiplied by."""

    def check(self, scenario: Signature) -> None:
        if LABELS not in scenario.datasets:
            raise InputError(f"it fits the labels of a table, and {scenario.name} is none.")

    def train(self, task: Task) -> None:
        inputs, targets = task.scenario.datasets[LABELS]()
        outputs = targets.shape[1]
        for leaves in self.params.leaves:
            rounds = min(self.params.rounds, max(MOST_SPLITS // (outputs * (leaves - 1)), 1))
            model = self.fit(inputs, targets, bool(task.scenario.yes_or_no), leaves, rounds, task.rng)
            for fewer in sorted({max(rounds // divisor, 1) for divisor in (1, 3, 9)}):
                task.submit(network_of(model, fewer, outputs), f"{fewer} rounds, up to {leaves} leaves")

    def fit(self, inputs: Any, targets: Any, has_classes: bool, leaves: int, rounds: int, rng: Any) -> Any:
        """Returns scikit-learn's model. `targets` are [row, output], and a row's class has the largest of them."""
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
        from threadpoolctl import threadpool_limits

        kind = HistGradientBoostingClassifier if has_classes else HistGradientBoostingRegressor
        labels = targets[:, 0]
        if has_classes:
            labels = targets.argmax(axis=1) if targets.shape[1] > 1 else (labels > 0).astype(int)
        model = kind(
            max_leaf_nodes=leaves,
            max_iter=rounds,
            learning_rate=self.params.learning_rate,
            min_samples_leaf=int(np.clip(len(inputs) // 20, 2, 20)),
            early_stopping=False,
            random_state=rng.integers(2**32),
        )
        # The limit around every comparator misses the libraries that scikit-learn has only just loaded.
        with threadpool_limits(1):
            return model.fit(inputs, labels)
