"""What `load` returns for a champion whose task has values of its own."""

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
        """From the environment's observation to an action for `env.step`. Call `reset` before each episode."""
        if self.interface is None:
            raise InputError("This champion does not record its spaces. Load it with scenario='gym:module:Id'.")
        return to_action(self.interface["action"], iter(self(to_inputs(self.interface["observation"], observation))))


class Predictor(Agent):
    """A champion of `dataset`. Calling it, `act` and `predict` are the same."""

    def predict(self, rows: Any, agent: int = 0) -> Any:
        """Classes, as the text that the file had for them, or numbers in the target's own units.

        Args:
            rows: A CSV file, a DataFrame, dicts by column, or an array with the training file's columns in order,
                without the predicted and the ignored ones. A single row gives a single prediction.
        """
        import pandas as pd

        from neuroevo.scenarios.dataset.reading import read_table

        if isinstance(rows, str | Path):
            return self.predictions(read_table(Path(rows)), Path(rows))
        rows = dict(rows) if isinstance(rows, pd.Series) else rows
        cells = list(rows.values() if isinstance(rows, Mapping) else [] if isinstance(rows, pd.DataFrame) else rows[:1])
        is_one = bool(cells) and not isinstance(cells[0], Mapping) and not np.ndim(cells[0])
        table, names = pd.DataFrame([rows] if is_one else rows), [one.name for one in self.interface.features]
        if isinstance(table.columns, pd.RangeIndex):
            if len(table.columns) != len(names):
                raise InputError(f"A row needs {len(names)} values, not {len(table.columns)}: {', '.join(names)}.")
            table.columns = pd.Index(names)
        text = table.astype(object).where(table.notna(), "").map(str).rename(columns=str)
        predictions = self.predictions(text, Path("the table"))
        return predictions[0] if is_one else predictions

    __call__ = predict  # type: ignore[assignment]

    def predictions(self, table: Any, source: Path) -> Any:
        return np.array(self.interface.predictions(self._batch(self.interface.encoded(table, source))))


def agent_of(saved: SavedController, label: str, interface: Mapping[str, Any]) -> Agent:
    binding = saved.scenarios[label]
    kind = Predictor if "columns" in interface else GymAgent if binding.name.startswith("gym:") else Agent
    agent = kind(saved.controller(label), binding.observations, binding.actions, binding.clipped)
    agent.interface = interface.get("spaces")
    if "columns" in interface:
        from neuroevo.scenarios.dataset.columns import Columns

        agent.interface = validate(Columns, interface["columns"], "the champion's columns")
    return agent
