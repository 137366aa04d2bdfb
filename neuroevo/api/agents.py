"""The agents that `load` returns. Those of Gymnasium tasks and of tables take and give their task's own values."""

from collections.abc import Mapping
from typing import Any

from neuroevo.api.predictor import Predictor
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
