"""A Gymnasium environment as a scenario."""

import inspect
import logging
import os
import re
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from ctypes.util import find_library
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias
from uuid import UUID, uuid4

import numpy as np
from pydantic import ConfigDict

from neuroevo.errors import USER_FAULTS, InputError, missing_extra
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.contract import Act, PythonScenario
from neuroevo.scenarios.gym.values import to_action, to_inputs
from neuroevo.scenarios.registry import outside_wrappers
from neuroevo.settings.model import Settings
from neuroevo.settings.plugins import (
    Provenance,
    describe,
    load_module,
    load_object,
    provenance_of,
    provenance_of_object,
)

try:
    import gymnasium
    from gymnasium import spaces
    from gymnasium.envs.registration import EnvSpec, load_env_creator

    from neuroevo.scenarios.gym.spaces import leaves, space_data

except ImportError:
    raise missing_extra("A `gym:` scenario", "gym") from None

log = logging.getLogger(__name__)
MAX_OBSERVATIONS = 4096
WIDEST_USEFUL_BOUND, PICTURE_PIXELS, MOST_REUSED = 1e9, 400, 16
FORGET_ON_RESET = tuple(f"gymnasium.envs.{family}" for family in ("classic_control", "mujoco", "toy_text"))
"""These are built once per process. Others may keep something across `reset`, as Box2D's walker keeps its world."""
Env: TypeAlias = gymnasium.Env[Any, Any]
_reused: dict[UUID, Env] = {}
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

    def __init__(self, reference: str, params: Mapping[str, Any], wrappers: Sequence[Mapping[str, Any]] = ()) -> None:
        self.name, (place, _, identifier) = gym_name(reference), reference.removeprefix("gym:").rpartition(":")
        try:
            # Workers that are not forked have registries of their own, so the whole recipe goes to them.
            self._spec, self._wrappers = _spec_of(place, identifier), list(map(_wrapper, wrappers))
            super().__init__(self.Params(**_arguments(self._spec.entry_point, params, self._spec.kwargs)))
            with self._wrapped(self._make()) as env:
                self._read_spaces(env)
        except gymnasium.error.DependencyNotInstalled as error:
            raise InputError(f"{self.name}: {_what_to_install(error)}") from None
        except (gymnasium.error.Error, InputError) as error:
            raise InputError(f"{self.name}: {error}") from None
        except USER_FAULTS as error:
            raise InputError(f"{self.name} could not be built: {describe(error)}") from error
        self.provenance = self._provenance(place, wrappers)
        forgets = getattr(self._spec.entry_point, "__module__", "").startswith(FORGET_ON_RESET)
        self._reuse_key = uuid4() if forgets and not outside_wrappers(wrappers) else None

    @property
    def id(self) -> str:
        return self.name

    def _read_spaces(self, env: Env) -> None:
        self._seen, self._chosen = space_data(env.observation_space, False), space_data(env.action_space, True)
        if max(map(spaces.flatdim, (env.observation_space, env.action_space))) > MAX_OBSERVATIONS:
            raise InputError(f"the limit is {MAX_OBSERVATIONS:,} observations or actions.")
        if not _has_time_limit(env):
            raise InputError("its episodes may never end. Set the parameter max_episode_steps.")
        self.observations = [f"observation_{index}" for index in range(spaces.flatdim(env.observation_space))]
        self.actions = [f"action_{index}" for index in range(spaces.flatdim(env.action_space))]
        # The largest of several outputs is lost once they are clipped.
        self.clips_actions = not any("counts" in leaf for leaf in leaves(self._chosen))
        self.steps_per_second = env.metadata.get("render_fps") or self.steps_per_second
        bounds = (abs(bound) for leaf in leaves(self._chosen) for one in leaf.get("bounds", ()) for bound in one[:2])
        if (widest := max(bounds, default=0)) > WIDEST_USEFUL_BOUND:
            log.warning("%s: outputs of -1 to 1 are stretched over bounds as wide as %.3g.", self.name, widest)

    def interface(self) -> dict[str, Any]:
        return {"spaces": {"observation": self._seen, "action": self._chosen}}

    def _provenance(self, place: str, wrappers: Sequence[Mapping[str, Any]]) -> Provenance:
        found = Provenance({}, {"gymnasium": gymnasium.__version__}) | provenance_of_object(self._spec.entry_point)
        if self._chosen["kind"] == "Box" and not self._chosen["dtype"].startswith("float"):
            # Release 1 rounded these down, so its results are not today's.
            found |= Provenance({"The mapping onto whole-number actions": "equal bins"}, {})
        for use in outside_wrappers(wrappers):
            found |= provenance_of(use)
        return found | provenance_of(f"{place}:", plain_name=True) if place not in ("", "__main__") else found

    def _make(self, **changes: Any) -> Env:
        return gymnasium.make(self._spec, **{"disable_env_checker": True, **dict(self.params), **changes})

    def _wrapped(self, env: Env) -> Env:
        for wrapper, arguments in self._wrappers:
            env = wrapper(env, **arguments)
        return env

    def _environment(self, rendered: bool) -> AbstractContextManager[Env]:
        """Wrappers are always new, since they may remember earlier episodes."""
        if rendered or not self._reuse_key:
            return self._wrapped(self._make(**{"render_mode": "rgb_array"} if rendered else {}))
        if self._reuse_key not in _reused:
            if len(_reused) >= MOST_REUSED:
                _reused.pop(next(iter(_reused))).close()
            _reused[self._reuse_key] = self._make()
        return nullcontext(self._wrapped(_reused[self._reuse_key]))

    def play(self, act: Act, rng: np.random.Generator) -> Mapping[str, float]:
        every, seen, chosen = getattr(act, "steps_per_picture", 0), self._seen, self._chosen
        with self._environment(bool(every)) as env:
            observation, _ = env.reset(seed=int(rng.integers(2**32)))
            total, dtype = 0.0, seen["dtype"] if seen["kind"] == "Box" else None
            for steps in count(1):
                outputs = act(np.asarray(observation, dtype).ravel() if dtype else to_inputs(seen, observation))
                if every and (steps - 1) % every == 0:
                    act.show(picture=_shrunk(env.render()))
                observation, reward, terminated, truncated, _ = env.step(to_action(chosen, iter(outputs)))
                total += float(reward)
                if terminated or truncated:
                    break
        return {"reward": total, "steps": steps}

    def episode_columns(self, seeds: Floats) -> dict[str, list[int]]:
        return {"reset_seed": [int(np.random.default_rng(int(seed)).integers(2**32)) for seed in seeds]}

    def films_itself(self) -> bool:
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):  # MuJoCo would try to open a window.
            os.environ.setdefault("MUJOCO_GL", "osmesa" if find_library("OSMesa") else "egl")
        try:
            with warnings.catch_warnings(action="ignore"), self._environment(rendered=True) as env:
                env.reset(seed=0)
                return np.ndim(_shrunk(env.render())) == 3
        except Exception as error:
            log.warning("%s gives no pictures (%s), so its values are plotted instead.", self.name, describe(error))
            return False


def _shrunk(picture: Any) -> Any:
    from PIL import Image

    image = Image.fromarray(np.asarray(picture, np.uint8))
    image.thumbnail((PICTURE_PIXELS, PICTURE_PIXELS))
    return np.asarray(image)


def _has_time_limit(env: Any) -> bool:
    return isinstance(env, gymnasium.wrappers.TimeLimit) or (hasattr(env, "env") and _has_time_limit(env.env))


def _what_to_install(error: Exception) -> str:
    for extra in ("box2d", "mujoco"):
        if extra in str(error).lower():
            return f'it needs an engine that is not installed. Run: pip install "gymnasium[{extra}]"'
    return str(error)


def _wrapper(entry: Mapping[str, Any]) -> tuple[Callable[..., Env], dict[str, Any]]:
    if ":" not in (use := str(entry.get("use", ""))):
        raise InputError(
            f"name each wrapper as {{use: module:Class}}, such as gymnasium.wrappers:{use or 'ClipAction'}."
        )
    if use == "gymnasium.wrappers:NormalizeObservation":
        log.warning("NormalizeObservation starts afresh in every episode. `normalise: true` keeps its statistics.")
    wrapper = load_object(use)
    return wrapper, _arguments(wrapper, {key: value for key, value in entry.items() if key != "use"}, {})


def _spec_of(place: str, identifier: str) -> EnvSpec:
    # Another module may register the same id later, so a module keeps what it registered.
    known = vars(load_module(place, plain_name=True)).setdefault("__gym_specs__", {}) if place else {}
    if identifier not in known:
        versions = [one for one in gymnasium.registry.values() if one.id.rpartition("-v")[0] == identifier]
        spec = max(versions, key=lambda one: one.version or 0) if versions else gymnasium.spec(identifier)
        creator: Any = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
        known[identifier] = replace(spec, entry_point=creator)
    return known[identifier]  # type: ignore[no-any-return]


def _arguments(function: Any, given: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _as_meant(function, defaults, key, value) for key, value in given.items()}


def _as_meant(function: Any, defaults: Mapping[str, Any], key: str, value: Any) -> Any:
    """YAML leaves `no`, `None` and `0,5` as text, which an environment would take as true, or fail on much later."""
    if isinstance(value, Mapping | list):
        items = [
            _as_meant(function, {}, "", item) for item in (value.values() if isinstance(value, Mapping) else value)
        ]
        return dict(zip(value, items, strict=True)) if isinstance(value, Mapping) else items
    if not isinstance(value, str):
        return value
    parameter = inspect.signature(function).parameters.get(key)
    default = defaults.get(key, parameter.default if parameter else None)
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
