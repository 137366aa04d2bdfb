"""A Gymnasium environment as a scenario."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any, TypeAlias
from uuid import uuid4

import numpy as np

from neuroevo.errors import missing_extra
from neuroevo.messages import about
from neuroevo.scenarios.contract import Act, Scenario
from neuroevo.scenarios.gym.arguments import arguments_for, with_sequences_as_declared
from neuroevo.scenarios.gym.info import InfoLog, one_number
from neuroevo.scenarios.gym.references import environment_name, outside_wrappers, place_and_name
from neuroevo.scenarios.gym.reuse import reused
from neuroevo.scenarios.gym.settings import InfoMetric
from neuroevo.scenarios.gym.values import mask_in, to_action, to_inputs
from neuroevo.settings.plugins import Provenance, load_module, provenance_of, provenance_of_object

try:
    import gymnasium
    from gymnasium import spaces
    from gymnasium.envs.registration import EnvSpec, load_env_creator

    from neuroevo.scenarios.gym.choices import allowed_outputs
    from neuroevo.scenarios.gym.environment import (
        DEFAULT_STEP_LIMIT,
        EnvironmentScenario,
        Space,
        picture_of,
        reset_seed,
    )
    from neuroevo.scenarios.gym.spaces import space_data
    from neuroevo.scenarios.gym.twins.choice import twin_of

except ImportError:
    raise missing_extra("A `gym:` scenario", "gym") from None

log = logging.getLogger(__name__)
FORGET_ON_RESET = tuple(f"gymnasium.envs.{family}" for family in ("classic_control", "mujoco", "toy_text"))
"""The families whose environments are built once per worker.

Others may keep something across `reset`, as Box2D's walker keeps its world.
"""
Env: TypeAlias = gymnasium.Env[Any, Any]


class GymScenario(EnvironmentScenario):
    """A Gymnasium environment. Its parameters go to `gymnasium.make`."""

    def __init__(
        self,
        reference: str,
        params: Mapping[str, Any],
        wrappers: Sequence[Mapping[str, Any]],
        info: Mapping[str, InfoMetric],
        action_mask: bool | None,
    ) -> None:
        super().__init__(environment_name(reference), wrappers, info)
        place, identifier = place_and_name(reference)
        with self._reporting_faults():
            # Workers that are not forked have registries of their own, so the whole recipe goes to them.
            self._spec = _spec_of(place, identifier)
            self.params = self.Params(**arguments_for(self._spec.entry_point, params, self._spec.kwargs))
            with closing(self._first_environment()) as env:
                self._read_spaces(env)
                limits = [one for one in _layers(env) if isinstance(one, gymnasium.wrappers.TimeLimit)]
                if not limits:
                    self._limit_steps()
                self.max_steps = min((one._max_episode_steps for one in limits), default=DEFAULT_STEP_LIMIT)
                self._decide_on_masks(env, [self._action_space], action_mask)
                self._warn_if_unrepeatable(env)
        self.provenance |= self._own_provenance(place)
        forgets = getattr(self._spec.entry_point, "__module__", "").startswith(FORGET_ON_RESET)
        self._reuse_key = uuid4() if forgets and not outside_wrappers(wrappers) else None

    @property
    def reward_threshold(self) -> float | None:
        """The reward at which its spec calls it solved. That holds only for the environment as it was registered."""
        if self._wrappers or dict(self.params):
            return None
        return self._spec.reward_threshold

    def _read_spaces(self, env: Env) -> None:
        """Takes the observations and actions from the environment's spaces, and refuses what cannot be played."""
        self._observation_space = space_data(env.observation_space, is_action=False)
        self._action_space = space_data(_effective_action_space(env), is_action=True)
        self._size_network(spaces.flatdim(env.observation_space), spaces.flatdim(env.action_space))
        self._suit_outputs_to([self._action_space])
        self.steps_per_second = env.metadata.get("render_fps") or self.steps_per_second

    def _warn_if_unrepeatable(self, env: Env) -> None:
        arguments = self._spec.kwargs | dict(self.params)
        is_lake = any(kind.__name__ == "FrozenLakeEnv" for kind in type(env.unwrapped).__mro__)
        if is_lake and arguments.get("map_name", "") is None and arguments.get("desc") is None:
            rows = [b"".join(row).decode() for row in env.unwrapped.desc]  # type: ignore[attr-defined]
            log.warning(
                "%s is not repeatable: with `map_name: null` it draws a map, without a seed, whenever it is built. "
                "Workers, resumes and tests all get different maps. To keep one, give the parameter `desc: [%s]`.",
                self.name,
                ", ".join(rows),
                extra=about(self.name),
            )
        elif self._spec.nondeterministic:
            log.warning("%s is registered as nondeterministic, so a run of it is not repeatable.", self.name)

    def interface(self) -> dict[str, Any]:
        return {"spaces": {"observation": self._observation_space, "action": self._action_space}}

    def _own_provenance(self, place: str) -> Provenance:
        found = Provenance({}, {"gymnasium": gymnasium.__version__}) | provenance_of_object(self._spec.entry_point)
        if self._action_space["kind"] == "Box" and not self._action_space["dtype"].startswith("float"):
            # Release 1 rounded these down, so its results are not today's.
            found |= Provenance({"The mapping onto whole-number actions": "equal bins"}, {})
        if place not in ("", "__main__"):
            found |= provenance_of(f"{place}:", plain_name=True)
        return found

    def _make(self, **changes: Any) -> Env:
        arguments = with_sequences_as_declared(self._spec.entry_point, dict(self.params))
        return gymnasium.make(self._spec, **{"disable_env_checker": True, **arguments, **changes})

    def reused_environment(self) -> Env:
        """Returns this thread's own environment, without the config's wrappers."""
        assert self._reuse_key
        env: Env = reused(self._reuse_key, self._make)
        return env

    def _environment(self, rendered: bool) -> AbstractContextManager[Env]:
        """Returns an environment for one episode. Its wrappers are always new, since they may remember earlier ones."""
        if rendered:
            return self._rendering_environment()
        if self._reuse_key:
            return nullcontext(self._wrapped(self.reused_environment()))
        return closing(self._wrapped(self._make()))

    def fastest_form(self) -> Scenario:
        return self._twin or self

    @cached_property
    def _twin(self) -> Scenario | None:
        return twin_of(self, self._spec, has_wrappers=bool(self._wrappers))

    def _first_masks(self, env: Env, seed: int) -> list[tuple[Space, Any]]:
        return [(self._action_space, _mask_of(env, *env.reset(seed=seed)))]

    def play(self, act: Act, rng: np.random.Generator) -> Mapping[str, float]:
        steps_per_picture = getattr(act, "steps_per_picture", 0)
        inform = getattr(act, "inform", None)  # Only a learner from rewards has it.
        observation_space = self._observation_space
        action_space = self._action_space
        # A Box goes straight in as an array, which is quicker than `to_inputs`.
        box_dtype = observation_space["dtype"] if observation_space["kind"] == "Box" else None
        info_log = InfoLog(self.info)

        with self._environment(rendered=bool(steps_per_picture)) as env:
            observation, info = env.reset(seed=reset_seed(rng))
            total = 0.0
            for steps in count(1):
                mask = _mask_of(env, observation, info) if self.obeys_action_masks else None
                if inform:
                    allowed = None if mask is None else allowed_outputs(action_space, mask)
                    inform([total, steps - 1, *info_log.so_far()], allowed)
                if box_dtype:
                    outputs = act(np.asarray(observation, box_dtype).ravel())
                else:
                    outputs = act(to_inputs(observation_space, observation))
                if steps_per_picture and (steps - 1) % steps_per_picture == 0:
                    act.show(picture=picture_of(env))
                action = to_action(action_space, iter(outputs), mask)
                observation, reward, terminated, truncated, info = env.step(action)
                total += one_number(reward, "a reward")
                if self.info:
                    info_log.add(info)
                if terminated or truncated:
                    break
        return {"reward": total, "steps": steps, **info_log.metrics()}


def _layers(env: Any) -> Iterator[Any]:
    """Yields the wrappers from the outside in, and then the environment itself."""
    yield env
    if isinstance(env, gymnasium.Wrapper):
        yield from _layers(env.env)


def _mask_of(env: Env, observation: Any, info: Any) -> Any:
    """Returns the present action mask, or None. Environments for MaskablePPO give it by a method."""
    mask = mask_in(observation, info)
    if mask is not None:
        return mask
    for layer in _layers(env):
        if callable(getattr(layer, "action_masks", None)):
            return layer.action_masks()
    return None


def _effective_action_space(env: Env) -> Any:
    """Returns the action space, with the bounds that ClipAction hides, since no action beyond them does more."""
    for layer in _layers(env):
        if layer.action_space is not env.action_space:
            break
        if isinstance(layer, gymnasium.wrappers.ClipAction):
            return _effective_action_space(layer.env)
    return env.action_space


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
