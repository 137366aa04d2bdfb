"""The agents that `load` returns. Those of Gymnasium tasks and of tables take and give their task's own values."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.engine.agent import Agent
from neuroevo.errors import InputError
from neuroevo.scenarios.gym.values import to_action, to_inputs
from neuroevo.settings.model import validate
from neuroevo.storage.saved_controller import SavedController


class GymAgent(Agent):
    """A champion of a Gymnasium task."""

    def act(self, observation: Any) -> Any:
        """Returns the action for `env.step`, given the environment's observation.

        Call `reset` before each episode.
        """
        if self.interface is None:
            raise InputError("This champion does not record its spaces. Load it with scenario='gym:module:Id'.")
        inputs = to_inputs(self.interface["observation"], observation)
        outputs = self(inputs)
        return to_action(self.interface["action"], iter(outputs))


class Predictor(Agent):
    """A champion of `dataset`. Calling it, `act` and `predict` are the same."""

    def predict(self, rows: Any, agent: int = 0) -> Any:
        """Predicts classes, spelt as in the training file, or numbers in the target's own units.

        Args:
            rows: A CSV file, a DataFrame, dicts by column, or an array with the training file's columns in order,
                without the predicted and the ignored ones. A single row gives a single prediction.
        """
        import pandas as pd

        from neuroevo.scenarios.dataset.reading import read_table

        if isinstance(rows, str | Path):
            return self.predictions(read_table(Path(rows)), Path(rows))
        if isinstance(rows, pd.Series):
            rows = dict(rows)
        is_single_row = _is_single_row(rows)
        table = pd.DataFrame([rows] if is_single_row else rows)

        names = [feature.name for feature in self.interface.features]
        columns_are_unnamed = isinstance(table.columns, pd.RangeIndex)
        if columns_are_unnamed:
            if len(table.columns) != len(names):
                raise InputError(f"A row needs {len(names)} values, not {len(table.columns)}: {', '.join(names)}.")
            table.columns = pd.Index(names)

        # Cells become text, as if read from a CSV file, in which a missing value is an empty cell.
        filled = table.astype(object).where(table.notna(), "")
        text = filled.map(str).rename(columns=str)
        predictions = self.predictions(text, Path("the table"))
        return predictions[0] if is_single_row else predictions

    __call__ = predict  # type: ignore[assignment]

    def predictions(self, table: Any, source: Path) -> Any:
        inputs = self.interface.encoded(table, source)
        outputs = self._batch(inputs)
        return np.array(self.interface.predictions(outputs))


def _is_single_row(rows: Any) -> bool:
    """Whether `rows` holds the cells of one row, as opposed to several rows or columns."""
    import pandas as pd

    if isinstance(rows, pd.DataFrame):
        return False
    items = list(rows.values() if isinstance(rows, Mapping) else rows[:1])
    if not items:
        return False
    return not isinstance(items[0], Mapping) and np.ndim(items[0]) == 0


def agent_of(saved: SavedController, label: str, interface: Mapping[str, Any]) -> Agent:
    """Builds the kind of agent that suits the controller's scenario `label`."""
    binding = saved.scenarios[label]
    kind: type[Agent]
    if "columns" in interface:
        kind = Predictor
    elif binding.name.startswith("gym:"):
        kind = GymAgent
    else:
        kind = Agent
    agent = kind(saved.controller(label), binding.observations, binding.actions, binding.clipped)

    if "columns" in interface:
        from neuroevo.scenarios.dataset.columns import Columns

        agent.interface = validate(Columns, interface["columns"], "the champion's columns")
    else:
        agent.interface = interface.get("spaces")
    return agent
