"""A Gymnasium environment as a scenario."""

import inspect
import logging
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ConfigDict

from neuroevo.errors import USER_FAULTS, InputError, missing_extra
from neuroevo.scenarios.contract import Act, PythonScenario
from neuroevo.settings.model import Settings
from neuroevo.settings.plugins import Provenance, describe, load_module, provenance_of, provenance_of_object

try:
    import gymnasium
    from gymnasium import spaces
    from gymnasium.envs.registration import EnvSpec, load_env_creator

except ImportError:
    raise missing_extra("A `gym:` scenario", "gym") from None

log = logging.getLogger(__name__)
MAX_OBSERVATIONS = 4096
WIDEST_USEFUL_BOUND = 1e9
WORDS = {"yes": True, "y": True, "on": True, "true": True, "no": False, "n": False, "off": False, "false": False}


def gym_name(reference: str) -> str:
    """The name, which seeds the episodes, says which module registers the id but not where that lies."""
    place, _, identifier = reference.removeprefix("gym:").rpartition(":")
    return ":".join(filter(None, ["gym", Path(place).stem if place.endswith(".py") else place, identifier]))


class GymScenario(PythonScenario):
    """A Gymnasium environment. Its parameters go to `gymnasium.make`."""

    class Params(Settings):
        model_config = ConfigDict(extra="allow")

    metrics = ("reward", "steps")

    def __init__(self, reference: str, params: Mapping[str, Any], wrappers=()) -> None:
        self.name, (place, _, identifier) = gym_name(reference), reference.removeprefix("gym:").rpartition(":")
        try:
            # Workers that are not forked have registries of their own, so the whole recipe goes to them.
            self._spec = _spec_of(place, identifier)
            super().__init__(self.Params(**{key: _as_meant(self._spec, key, value) for key, value in params.items()}))
            env = self._make()
        except (gymnasium.error.Error, InputError) as error:
            raise InputError(f"{self.name}: {error}") from None
        except USER_FAULTS as error:
            raise InputError(f"{self.name} could not be built: {describe(error)}") from error
        with env:
            seen, chosen = env.observation_space, env.action_space
            self._refuse_unsupported(env)
        self.observations = [f"observation_{index}" for index in range(spaces.flatdim(seen))]
        self.actions = [f"action_{index}" for index in range(spaces.flatdim(chosen))]
        # The largest of several outputs is lost once they are clipped.
        self.clips_actions = not isinstance(chosen, spaces.Discrete)
        self.provenance = self._provenance(place, chosen)

    @property
    def id(self) -> str:
        return self.name

    def _provenance(self, place: str, actions: Any) -> Provenance:
        found = Provenance({}, {"gymnasium": gymnasium.__version__}) | provenance_of_object(self._spec.entry_point)
        if isinstance(actions, spaces.Box) and actions.dtype and actions.dtype.kind in "iub":
            # Release 1 rounded these down, so its results are not today's.
            found |= Provenance({"The mapping onto whole-number actions": "equal bins"}, {})
        return found | provenance_of(f"{place}:", plain_name=True) if place not in ("", "__main__") else found

    def _make(self) -> gymnasium.Env[Any, Any]:
        return gymnasium.make(self._spec, **{"disable_env_checker": True, **dict(self.params)})

    def _refuse_unsupported(self, env: gymnasium.Env[Any, Any]) -> None:
        for space in (env.observation_space, env.action_space):
            if not isinstance(space, spaces.Box | spaces.Discrete):
                raise InputError(f"{self.name}: only Box and Discrete spaces work, not {space}.")
        if isinstance(box := env.action_space, spaces.Box):
            if not box.is_bounded():
                raise InputError(f"{self.name}: its actions have no bounds, so [-1, 1] cannot be mapped onto them.")
            if (widest := max(map(abs, [*box.low.ravel().tolist(), *box.high.ravel().tolist()]))) > WIDEST_USEFUL_BOUND:
                log.warning("%s: outputs of -1 to 1 are stretched over bounds as wide as %.3g.", self.name, widest)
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
                observation, reward, terminated, truncated, _ = env.step(to_action(chosen, actions))
                total += float(reward)
                if terminated or truncated:
                    break
        return {"reward": total, "steps": steps}


def _spec_of(place: str, identifier: str) -> EnvSpec:
    # Another module may register the same id later, so a module keeps what it registered.
    known = vars(load_module(place, plain_name=True)).setdefault("__gym_specs__", {}) if place else {}
    if identifier not in known:
        versions = [one for one in gymnasium.registry.values() if one.id.rpartition("-v")[0] == identifier]
        spec = max(versions, key=lambda one: one.version or 0) if versions else gymnasium.spec(identifier)
        creator: Any = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
        known[identifier] = replace(spec, entry_point=creator)
    return known[identifier]  # type: ignore[no-any-return]


def _as_meant(spec: EnvSpec, key: str, value: Any) -> Any:
    """YAML leaves `no`, `None` and `0,5` as text, which an environment would take as true, or fail on much later."""
    if isinstance(value, Mapping | list):
        items = [_as_meant(spec, "", item) for item in (value.values() if isinstance(value, Mapping) else value)]
        return dict(zip(value, items, strict=True)) if isinstance(value, Mapping) else items
    if not isinstance(value, str):
        return value
    parameter = inspect.signature(spec.entry_point).parameters.get(key)  # type: ignore[arg-type]
    default = spec.kwargs.get(key, parameter.default if parameter else None)
    word = value.strip().lower()
    if isinstance(default, str) or (parameter and re.search(r"\b(str|Literal)\b", str(parameter.annotation))):
        return value
    if isinstance(default, bool) and word not in WORDS:
        raise InputError(f"{key} must be true or false, not '{value}'.")
    if type(default) in (int, float):
        raise InputError(f"{key} must be a number, not '{value}'.")
    if isinstance(default, bool) or len(word) > 1:
        return None if value == "None" else WORDS.get(word, value)
    return value
