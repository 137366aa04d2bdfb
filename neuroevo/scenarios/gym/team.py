"""A PettingZoo parallel environment as a scenario, in which one network plays every agent."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from itertools import count
from typing import Any

import numpy as np

from neuroevo.errors import InputError, missing_extra, suggest
from neuroevo.scenarios.contract import Act
from neuroevo.scenarios.gym.arguments import arguments_for, with_sequences_as_declared
from neuroevo.scenarios.gym.info import InfoLog, one_number
from neuroevo.scenarios.gym.references import USUAL_MAKER, environment_name, is_faramas, place_and_name
from neuroevo.scenarios.gym.settings import InfoMetric
from neuroevo.scenarios.gym.values import mask_in, role_inputs, to_action
from neuroevo.settings.plugins import Provenance, load_object, provenance_of

try:
    import pettingzoo
    from gymnasium import spaces

    from neuroevo.scenarios.gym.choices import allowed_outputs
    from neuroevo.scenarios.gym.environment import STEP_LIMIT, EnvironmentScenario, Space, picture_of, reset_seed
    from neuroevo.scenarios.gym.spaces import space_data

except ImportError:
    raise missing_extra("A `pettingzoo:` scenario", "pettingzoo") from None

OWN_STEP_LIMIT = "max_cycles"
"""What PettingZoo's environments call their time limit."""


class TeamScenario(EnvironmentScenario):
    """A PettingZoo parallel environment. One network plays every agent, and `reward` is the sum over them."""

    def __init__(
        self,
        reference: str,
        params: Mapping[str, Any],
        wrappers: Sequence[Mapping[str, Any]],
        info: Mapping[str, InfoMetric],
        action_mask: bool | None,
    ) -> None:
        super().__init__(environment_name(reference), wrappers, info)
        place, maker = place_and_name(reference)
        target = f"{place}:{maker}"
        with self._reporting_faults():
            if is_faramas(reference):
                _refuse_missing(place)
            self._maker: Callable[..., Any] = load_object(target)
            self.params = self.Params(**arguments_for(self._maker, params, {STEP_LIMIT: 0}))
            with closing(self._first_environment()) as env:
                self._read_spaces(env)
                self._check_step_limit(env)
                self._decide_on_masks(env, [role["action"] for role in self._team["roles"]], action_mask)
        self.provenance |= Provenance({}, {"pettingzoo": pettingzoo.__version__}) | provenance_of(target)

    def _read_spaces(self, env: Any) -> None:
        """Sorts the agents into roles by their spaces, and sizes the network for the largest."""
        if not getattr(env, "possible_agents", None):
            raise InputError("it must list its agents in `possible_agents`.")
        roles: list[dict[str, Space]] = []
        self._numbers_and_roles: dict[Any, tuple[int, int]] = {}
        for number, agent in enumerate(env.possible_agents):
            role = {
                "observation": space_data(env.observation_space(agent), is_action=False),
                "action": space_data(env.action_space(agent), is_action=True),
            }
            if role not in roles:
                roles.append(role)
            self._numbers_and_roles[agent] = (number, roles.index(role))

        longest = max(spaces.flatdim(env.observation_space(agent)) for agent in env.possible_agents)
        outputs = max(spaces.flatdim(env.action_space(agent)) for agent in env.possible_agents)
        self._size_network(longest if len(roles) == 1 else longest + len(roles), outputs)
        self._suit_outputs_to([role["action"] for role in roles])
        self._team: dict[str, Any] = {
            "roles": roles,
            "longest": longest,
            "agents": {str(agent): role for agent, (_, role) in self._numbers_and_roles.items()},
        }
        self.agents = len(env.possible_agents)
        # A replay has a frame for each agent's turn.
        frames_per_second = getattr(env, "metadata", {}).get("render_fps") or self.steps_per_second
        self.steps_per_second = frames_per_second * self.agents

    def _check_step_limit(self, env: Any) -> None:
        limit = dict(self.params).get(STEP_LIMIT)
        if limit is not None:
            if type(limit) is not int or limit < 1:
                raise InputError(f"{STEP_LIMIT} must be a whole number, 1 or more, not {limit!r}.")
        elif not (dict(self.params).get(OWN_STEP_LIMIT) or getattr(env.unwrapped, OWN_STEP_LIMIT, None)):
            self._limit_steps()

    def interface(self) -> dict[str, Any]:
        return {"team": self._team}

    def _make(self, **changes: Any) -> Any:
        arguments = {key: value for key, value in self.params if key != STEP_LIMIT}
        env = self._maker(**with_sequences_as_declared(self._maker, arguments) | changes)
        if not isinstance(env, pettingzoo.ParallelEnv):
            raise InputError(f"it must make a pettingzoo.ParallelEnv, whose agents act at once, not {type(env)}.")
        return env

    def _first_masks(self, env: Any, seed: int) -> list[tuple[Space, Any]]:
        observations, infos = env.reset(seed=seed)
        return [(self._action_space(agent), mask_in(observations[agent], infos.get(agent))) for agent in env.agents]

    def _action_space(self, agent: Any) -> Space:
        _, role = self._numbers_and_roles[agent]
        space: Space = self._team["roles"][role]["action"]
        return space

    def play(self, act: Act, rng: np.random.Generator) -> Mapping[str, float]:
        turns_per_picture = getattr(act, "steps_per_picture", 0)
        inform = getattr(act, "inform", None)  # Only a learner from rewards has it.
        limit = dict(self.params).get(STEP_LIMIT)
        info_log = InfoLog(self.info)
        turns = count()
        total = 0.0
        steps = 0

        with self._rendering_environment() if turns_per_picture else closing(self._wrapped(self._make())) as env:
            observations, infos = env.reset(seed=reset_seed(rng))
            while env.agents and steps != limit:
                actions = {}
                for agent in env.agents:
                    if agent not in self._numbers_and_roles:
                        raise ValueError(f"the agent {agent!r} is not among `possible_agents`")
                    mask = mask_in(observations[agent], infos.get(agent)) if self.obeys_action_masks else None
                    if inform:
                        inform([total, steps, *info_log.so_far()], self._allowed_outputs(agent, mask))
                    actions[agent] = self._action_of(act, agent, observations[agent], mask)
                    if turns_per_picture and next(turns) % turns_per_picture == 0:
                        act.show(picture=picture_of(env))
                observations, rewards, terminations, truncations, infos = env.step(actions)
                steps += 1
                # In a fixed order, since an environment may fill its dicts from a set.
                for agent in self._numbers_and_roles:
                    if agent in rewards:
                        total += one_number(rewards[agent], "a reward")
                    if self.info and agent in infos:
                        info_log.add(infos[agent], agent)
                # An environment should drop the agents that are done, but not all do.
                if all(terminations.get(agent) or truncations.get(agent) for agent in env.agents):
                    break
        return {"reward": total, "steps": steps, **info_log.metrics()}

    def _action_of(self, act: Act, agent: Any, observation: Any, mask: Any) -> Any:
        number, role = self._numbers_and_roles[agent]
        outputs = act(role_inputs(self._team, role, observation), number)
        return to_action(self._action_space(agent), iter(outputs), mask)

    def _allowed_outputs(self, agent: Any, mask: Any) -> list[bool]:
        """An agent with fewer actions than the network has outputs cannot choose the others."""
        allowed = allowed_outputs(self._action_space(agent), mask)
        return allowed + [False] * (len(self.actions) - len(allowed))


def _refuse_missing(module: str) -> None:
    """Raises if one of the Farama Foundation's own environments is not there, or has no parallel form."""
    package, _, name = module.rpartition(".")
    try:
        folders = importlib.import_module(package).__path__
    except ModuleNotFoundError as error:
        raise InputError(f"{package} is not installed ({error}).") from None
    known = [found.name for found in pkgutil.iter_modules(folders) if not found.ispkg and "_v" in found.name]
    if name not in known:
        raise InputError(f"the installed {package} has no {name}. {suggest(name, known)}")
    if not hasattr(importlib.import_module(module), USUAL_MAKER):
        raise InputError("its agents take turns, and only parallel environments can be played.")
