"""A Gymnasium environment as a scenario."""

import logging
import os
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
from neuroevo.scenarios.gym.arguments import arguments_for
from neuroevo.scenarios.gym.values import to_action, to_inputs
from neuroevo.scenarios.gym.wrappers import outside_wrappers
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
WIDEST_USEFUL_BOUND = 1e9
PICTURE_PIXELS = 400
MOST_REUSED = 16
"""How many environments a process keeps for reuse."""
FORGET_ON_RESET = tuple(f"gymnasium.envs.{family}" for family in ("classic_control", "mujoco", "toy_text"))
"""The families whose environments are built once per process.

Others may keep something across `reset`, as Box2D's walker keeps its world.
"""
Env: TypeAlias = gymnasium.Env[Any, Any]
_reused: dict[UUID, Env] = {}


def gym_name(reference: str) -> str:
    """Returns the scenario's name, which seeds its episodes. It says which module registers the id, but not where."""
    place, identifier = _place_and_id(reference)
    module = Path(place).stem if place.endswith(".py") else place
    return ":".join(part for part in ("gym", module, identifier) if part)


def _place_and_id(reference: str) -> tuple[str, str]:
    """Splits a reference into the module or file that registers the environment, which may be '', and its id."""
    place, _, identifier = reference.removeprefix("gym:").rpartition(":")
    return place, identifier


def _reset_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**32))


class GymScenario(PythonScenario):
    """A Gymnasium environment. Its parameters go to `gymnasium.make`."""

    class Params(Settings):
        model_config = ConfigDict(extra="allow")

    metrics = ("reward", "steps")

    def __init__(self, reference: str, params: Mapping[str, Any], wrappers: Sequence[Mapping[str, Any]] = ()) -> None:
        self.name = gym_name(reference)
        place, identifier = _place_and_id(reference)
        try:
            # Workers that are not forked have registries of their own, so the whole recipe goes to them.
            self._spec = _spec_of(place, identifier)
            self._wrappers = list(map(_wrapper, wrappers))
            super().__init__(self.Params(**arguments_for(self._spec.entry_point, params, self._spec.kwargs)))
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
        """Takes the observations and actions from the environment's spaces, and refuses what cannot be played."""
        self._observation_space = space_data(env.observation_space, is_action=False)
        self._action_space = space_data(env.action_space, is_action=True)
        if max(map(spaces.flatdim, (env.observation_space, env.action_space))) > MAX_OBSERVATIONS:
            raise InputError(f"the limit is {MAX_OBSERVATIONS:,} observations or actions.")
        if not _has_time_limit(env):
            raise InputError("its episodes may never end. Set the parameter max_episode_steps.")
        self.observations = [f"observation_{index}" for index in range(spaces.flatdim(env.observation_space))]
        self.actions = [f"action_{index}" for index in range(spaces.flatdim(env.action_space))]
        # A discrete choice goes to the largest of several outputs, and clipping could make them equal.
        self.clips_actions = not any("counts" in leaf for leaf in leaves(self._action_space))
        self.steps_per_second = env.metadata.get("render_fps") or self.steps_per_second
        widest = _widest_bound(self._action_space)
        if widest > WIDEST_USEFUL_BOUND:
            log.warning("%s: outputs of -1 to 1 are stretched over bounds as wide as %.3g.", self.name, widest)

    def interface(self) -> dict[str, Any]:
        return {"spaces": {"observation": self._observation_space, "action": self._action_space}}

    def _provenance(self, place: str, wrappers: Sequence[Mapping[str, Any]]) -> Provenance:
        found = Provenance({}, {"gymnasium": gymnasium.__version__}) | provenance_of_object(self._spec.entry_point)
        if self._action_space["kind"] == "Box" and not self._action_space["dtype"].startswith("float"):
            # Release 1 rounded these down, so its results are not today's.
            found |= Provenance({"The mapping onto whole-number actions": "equal bins"}, {})
        for use in outside_wrappers(wrappers):
            found |= provenance_of(use)
        if place not in ("", "__main__"):
            found |= provenance_of(f"{place}:", plain_name=True)
        return found

    def _make(self, **changes: Any) -> Env:
        return gymnasium.make(self._spec, **{"disable_env_checker": True, **dict(self.params), **changes})

    def _wrapped(self, env: Env) -> Env:
        for wrapper, arguments in self._wrappers:
            env = wrapper(env, **arguments)
        return env

    def _environment(self, rendered: bool) -> AbstractContextManager[Env]:
        """Returns an environment for one episode. Its wrappers are always new, since they may remember earlier ones."""
        if rendered:
            return self._wrapped(self._make(render_mode="rgb_array"))
        if not self._reuse_key:
            return self._wrapped(self._make())
        if self._reuse_key not in _reused:
            if len(_reused) >= MOST_REUSED:
                oldest = next(iter(_reused))
                _reused.pop(oldest).close()
            _reused[self._reuse_key] = self._make()
        return nullcontext(self._wrapped(_reused[self._reuse_key]))

    def play(self, act: Act, rng: np.random.Generator) -> Mapping[str, float]:
        steps_per_picture = getattr(act, "steps_per_picture", 0)
        observation_space = self._observation_space
        action_space = self._action_space
        # A Box goes straight in as an array, which is quicker than `to_inputs`.
        box_dtype = observation_space["dtype"] if observation_space["kind"] == "Box" else None

        with self._environment(rendered=bool(steps_per_picture)) as env:
            observation, _ = env.reset(seed=_reset_seed(rng))
            total = 0.0
            for steps in count(1):
                if box_dtype:
                    outputs = act(np.asarray(observation, box_dtype).ravel())
                else:
                    outputs = act(to_inputs(observation_space, observation))
                if steps_per_picture and (steps - 1) % steps_per_picture == 0:
                    act.show(picture=_shrunk(env.render()))
                observation, reward, terminated, truncated, _ = env.step(to_action(action_space, iter(outputs)))
                total += float(reward)
                if terminated or truncated:
                    break
        return {"reward": total, "steps": steps}

    def episode_columns(self, seeds: Floats) -> dict[str, list[int]]:
        return {"reset_seed": [_reset_seed(np.random.default_rng(int(seed))) for seed in seeds]}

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


def _widest_bound(space: dict[str, Any]) -> float:
    """Returns the greatest size of any bound in an action space, or 0 if it has none."""
    widest = 0
    for leaf in leaves(space):
        for low, high, _span in leaf.get("bounds", ()):
            widest = max(widest, abs(low), abs(high))
    return widest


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
    """Returns the class and the arguments of a wrapper that a config lists."""
    use = str(entry.get("use", ""))
    if ":" not in use:
        raise InputError(
            f"name each wrapper as {{use: module:Class}}, such as gymnasium.wrappers:{use or 'ClipAction'}."
        )
    if use == "gymnasium.wrappers:NormalizeObservation":
        log.warning("NormalizeObservation starts afresh in every episode. `normalise: true` keeps its statistics.")
    wrapper = load_object(use)
    given = {key: value for key, value in entry.items() if key != "use"}
    return wrapper, arguments_for(wrapper, given, defaults={})


def _spec_of(place: str, identifier: str) -> EnvSpec:
    """Returns the spec of an id, with its entry point loaded. An id without a version means the latest."""
    # Another module may register the same id later, so a module keeps what it registered.
    known: dict[str, EnvSpec] = {}
    if place:
        known = vars(load_module(place, plain_name=True)).setdefault("__gym_specs__", {})
    if identifier not in known:
        versions = [one for one in gymnasium.registry.values() if one.id.rpartition("-v")[0] == identifier]
        spec = max(versions, key=lambda one: one.version or 0) if versions else gymnasium.spec(identifier)
        creator: Any = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
        known[identifier] = replace(spec, entry_point=creator)
    return known[identifier]
