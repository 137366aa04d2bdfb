"""The agents that `load` returns. Those of Gymnasium tasks and of tables take and give their task's own values."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from neuroevo.engine.agent import Agent
from neuroevo.errors import InputError, suggest
from neuroevo.scenarios.gym.values import expected_mask, role_inputs, to_action, to_inputs
from neuroevo.settings.model import validate
from neuroevo.storage.saved_controller import SavedController


class GymAgent(Agent):
    """A champion of a Gymnasium task."""

    def act(self, observation: Any, info: Mapping[str, Any] | None = None) -> Any:
        """Returns the action for `env.step`, given the environment's observation.

        Call `reset` before each episode.

        Args:
            info: What came with the observation. A champion that evolved with action masks reads `action_mask` there.
        """
        if self.interface is None:
            raise InputError("This champion does not record its spaces. Load it with scenario='gym:module:Id'.")
        inputs = to_inputs(self.interface["observation"], observation)
        outputs = self(inputs)
        mask = expected_mask(observation, info) if self.interface.get("obeys_masks") else None
        return to_action(self.interface["action"], iter(outputs), mask)


class TeamAgent(Agent):
    """A champion of a PettingZoo environment. It plays every agent, each with a memory of its own."""

    def act(self, observations: Mapping[Any, Any], infos: Mapping[Any, Any] | None = None) -> dict[Any, Any]:
        """Returns the actions for `env.step`, by agent. Call `reset` before each episode.

        Args:
            observations: By agent. Each of these agents gets an action.
            infos: By agent. A champion that evolved with action masks reads `action_mask` there.
        """
        team = self.interface
        numbers = {name: number for number, name in enumerate(team["agents"])}
        actions = {}
        for agent, observation in observations.items():
            if str(agent) not in numbers:
                raise InputError(f"This champion has no agent {agent!r}. {suggest(agent, numbers)}")
            role = team["agents"][str(agent)]
            outputs = self(role_inputs(team, role, observation), numbers[str(agent)])
            info = None if infos is None else infos.get(agent, {})
            mask = expected_mask(observation, info) if team["obeys_masks"] else None
            actions[agent] = to_action(team["roles"][role]["action"], iter(outputs), mask)
        return actions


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
    elif "team" in interface:
        kind = TeamAgent
    elif binding.name.startswith("gym:"):
        kind = GymAgent
    else:
        kind = Agent
    agent = kind(saved.controller(label), binding.observations, binding.actions, binding.clipped)

    if "columns" in interface:
        from neuroevo.scenarios.dataset.columns import Columns

        agent.interface = validate(Columns, interface["columns"], "the champion's columns")
    elif spaces := interface.get("team") or interface.get("spaces"):
        agent.interface = spaces | {"obeys_masks": binding.action_mask}
    return agent
