"""A Gymnasium environment as a scenario."""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
from pydantic import ConfigDict

from neuroevo.errors import InputError, missing_extra
from neuroevo.scenarios.contract import Act, PythonScenario
from neuroevo.settings.model import Settings

try:
    import gymnasium
    from gymnasium import spaces
except ImportError:
    raise missing_extra("A `gym:` scenario", "gym") from None

MAX_OBSERVATIONS = 4096


class GymScenario(PythonScenario):
    """A Gymnasium environment. Its parameters go to `gymnasium.make`."""

    class Params(Settings):
        model_config = ConfigDict(extra="allow")

    metrics = ("reward", "steps")

    def __init__(self, environment: str, params: Mapping[str, Any]) -> None:
        super().__init__(self.Params(**params))
        self.name = f"gym:{environment}"
        try:
            env = self._make()
        except (gymnasium.error.Error, ImportError, TypeError, ValueError) as error:
            raise InputError(f"{self.name}: {error}") from None
        with env:
            seen, chosen = env.observation_space, env.action_space
            self._refuse_unsupported(env)
        self.observations = [f"observation_{index}" for index in range(spaces.flatdim(seen))]
        self.actions = [f"action_{index}" for index in range(spaces.flatdim(chosen))]

    @property
    def id(self) -> str:
        return self.name

    def _make(self) -> gymnasium.Env[Any, Any]:
        return gymnasium.make(self.name.removeprefix("gym:"), **{"disable_env_checker": True, **dict(self.params)})

    def _refuse_unsupported(self, env: gymnasium.Env[Any, Any]) -> None:
        for space in (env.observation_space, env.action_space):
            if not isinstance(space, spaces.Box | spaces.Discrete):
                raise InputError(f"{self.name}: only Box and Discrete spaces work, not {space}.")
        if isinstance(env.action_space, spaces.Box) and not env.action_space.is_bounded():
            raise InputError(f"{self.name}: its actions have no bounds, so [-1, 1] cannot be mapped onto them.")
        if spaces.flatdim(env.observation_space) > MAX_OBSERVATIONS:
            raise InputError(f"{self.name}: the limit is {MAX_OBSERVATIONS:,} observations.")
        if env.spec and env.spec.max_episode_steps is None:
            raise InputError(f"{self.name}: its episodes may never end. Set the parameter max_episode_steps.")

    def play(self, act: Act, rng: np.random.Generator) -> Mapping[str, float]:
        # A new environment each time, since nothing guarantees that `reset` forgets everything.
        with self._make() as env:
            observation, _ = env.reset(seed=int(rng.integers(2**32)))
            total, seen, chosen = 0.0, env.observation_space, env.action_space
            for steps in count(1):  # noqa: B007
                actions = act(np.asarray(spaces.flatten(seen, observation)))
                observation, reward, terminated, truncated, _ = env.step(_to_space(chosen, actions))
                total += float(reward)
                if terminated or truncated:
                    break
        return {"reward": total, "steps": steps}


def _to_space(space: Any, actions: list[float]) -> Any:
    if isinstance(space, spaces.Discrete):
        return int(space.start) + actions.index(max(actions))
    share = (np.reshape(actions, space.shape) + 1) / 2
    return np.clip(space.low + share * (space.high - space.low), space.low, space.high).astype(space.dtype)
