"""What the scenarios of Gymnasium's and of PettingZoo's environments have in common."""

import logging
import os
import sys
import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from ctypes.util import find_library
from itertools import repeat
from typing import Any

import gymnasium
import numpy as np
from pydantic import ConfigDict, model_serializer

from neuroevo.errors import USER_FAULTS, InputError
from neuroevo.numerics.arrays import Floats
from neuroevo.scenarios.contract import PythonScenario
from neuroevo.scenarios.gym.arguments import (
    arguments_for,
    as_tuples,
    with_infinities_as_text,
    with_sequences_as_declared,
)
from neuroevo.scenarios.gym.choices import choices_in
from neuroevo.scenarios.gym.references import outside_wrappers
from neuroevo.scenarios.gym.settings import InfoMetric
from neuroevo.scenarios.gym.spaces import has_choices, lacks_bounds, widest_bound
from neuroevo.scenarios.gym.values import to_action
from neuroevo.settings.model import Settings
from neuroevo.settings.plugins import describe, load_object, provenance_of

log = logging.getLogger(__name__)
MAX_OBSERVATIONS = 4096
WIDEST_USEFUL_BOUND = 1e9
PICTURE_PIXELS = 400
DEFAULT_STEP_LIMIT = 1000
STEP_LIMIT = "max_episode_steps"
"""The parameter that limits an episode's steps."""
PROBING_SEEDS = range(3)

Space = dict[str, Any]
"""A space as `spaces.space_data` gives it."""


def reset_seed(rng: np.random.Generator) -> int:
    """Returns what `env.reset` is given in the episode that has this generator."""
    return int(rng.integers(2**32))


class EnvironmentScenario(PythonScenario):
    """An environment with spaces, wrappers, rewards and `info`. Its parameters go to whatever builds it."""

    class Params(Settings):
        model_config = ConfigDict(extra="allow")

        @model_serializer
        def _as_stored(self) -> dict[str, Any]:
            return {key: with_infinities_as_text(value) for key, value in self}

    def __init__(self, name: str, wrappers: Sequence[Mapping[str, Any]], info: Mapping[str, InfoMetric]) -> None:
        super().__init__()
        self.name = name
        self.info = dict(info)
        self.metrics = ("reward", "steps", *info)
        self.obeys_action_masks = False
        with self._reporting_faults():
            self._wrappers = list(map(_wrapper, wrappers))
        for use in outside_wrappers(wrappers):
            self.provenance |= provenance_of(use)

    @property
    def id(self) -> str:
        return self.name

    @abstractmethod
    def _make(self, **changes: Any) -> Any:
        """Builds the environment, without the config's wrappers."""

    @abstractmethod
    def _first_masks(self, env: Any, seed: int) -> Iterable[tuple[Space, Any]]:
        """Resets the environment, and returns each agent's action space with its mask, which may be None."""

    def _wrapped(self, env: Any) -> Any:
        for wrapper, arguments in self._wrappers:
            env = wrapper(env, **arguments)
        return env

    def _first_environment(self) -> Any:
        """Builds the environment within its wrappers, and finds out which of them need tuples without saying so."""
        env = self._make()
        for index, (wrapper, arguments) in enumerate(self._wrappers):
            try:
                env = wrapper(env, **arguments)
            except (AssertionError, TypeError, ValueError):
                if not any(isinstance(value, list) for value in arguments.values()):
                    raise
                self._wrappers[index] = (wrapper, as_tuples(arguments))
                env = wrapper(env, **as_tuples(arguments))
        return env

    @contextmanager
    def _reporting_faults(self) -> Iterator[None]:
        """Turns whatever goes wrong in building the environment into a message that names it."""
        try:
            yield
        except gymnasium.error.DependencyNotInstalled as error:
            raise InputError(f"{self.name}: {_what_to_install(error)}") from None
        except (gymnasium.error.Error, InputError) as error:
            raise InputError(f"{self.name}: {error}") from None
        except USER_FAULTS as error:
            raise InputError(f"{self.name} could not be built: {describe(error)}") from error

    def _size_network(self, inputs: int, outputs: int) -> None:
        if max(inputs, outputs) > MAX_OBSERVATIONS:
            raise InputError(f"the limit is {MAX_OBSERVATIONS:,} observations or actions.")
        self.observations = [f"observation_{index}" for index in range(inputs)]
        self.actions = [f"action_{index}" for index in range(outputs)]

    def _suit_outputs_to(self, action_spaces: Sequence[Space]) -> None:
        self.linear_outputs = any(map(lacks_bounds, action_spaces))
        # A discrete choice goes to the largest of several outputs, and clipping could make them equal.
        self.clips_actions = not (self.linear_outputs or any(map(has_choices, action_spaces)))
        self.choices = choices_in(action_spaces)
        widest = max(map(widest_bound, action_spaces))
        if widest > WIDEST_USEFUL_BOUND:
            log.warning("%s: outputs of -1 to 1 are stretched over bounds as wide as %.3g.", self.name, widest)

    def _limit_steps(self) -> None:
        """Gives an environment without a time limit the default one, as a parameter, so that it is recorded."""
        if dict(self.params).get(STEP_LIMIT) is not None:
            raise InputError(f"its episodes may never end. Set the parameter {STEP_LIMIT} to 1 or more.")
        self.params = self.Params(**dict(self.params) | {STEP_LIMIT: DEFAULT_STEP_LIMIT})
        log.warning(
            "%s has no time limit, so its episodes are cut off after %s steps. The parameter %s changes that.",
            self.name,
            DEFAULT_STEP_LIMIT,
            STEP_LIMIT,
        )

    def _decide_on_masks(self, env: Any, action_spaces: Sequence[Space], wanted: bool | None) -> None:
        """Unless `wanted` settles it, masks are obeyed if the environment gives one on `reset`."""
        if wanted is False:
            return
        if not any(map(has_choices, action_spaces)):
            if wanted:
                raise InputError("`action_mask` is for Discrete and MultiDiscrete actions, and it has none.")
            return
        if wanted:
            self.obeys_action_masks = True
        masks = [(space, mask) for space, mask in self._probed_masks(env) if mask is not None]
        if wanted and not masks:
            log.warning("%s gave no action_mask on reset. Steps without one allow every action.", self.name)
        if wanted or not masks:
            return
        try:
            for space, mask in masks:
                to_action(space, repeat(0.0), mask)
        except (TypeError, ValueError) as error:
            log.warning("%s: %s, so it is not used.", self.name, error)
        else:
            self.obeys_action_masks = True

    def _probed_masks(self, env: Any) -> list[tuple[Space, Any]]:
        for seed in PROBING_SEEDS:
            try:
                return list(self._first_masks(env, seed))
            except USER_FAULTS:  # The episodes report a faulty `reset`, in the way that the config asks for.
                log.info("%s raised on reset(seed=%s)", self.name, seed, exc_info=True)
        return []

    def episode_columns(self, seeds: Floats) -> dict[str, list[int]]:
        return {"reset_seed": [reset_seed(np.random.default_rng(int(seed))) for seed in seeds]}

    def _rendering_environment(self) -> closing[Any]:
        return closing(self._wrapped(self._make(render_mode="rgb_array")))

    def films_itself(self) -> bool:
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):  # MuJoCo would try to open a window.
            os.environ.setdefault("MUJOCO_GL", "osmesa" if find_library("OSMesa") else "egl")
            os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # pygame would complain of each search for a screen.
        try:
            with warnings.catch_warnings(action="ignore"), self._rendering_environment() as env:
                env.reset(seed=0)
                return np.ndim(picture_of(env)) == 3
        except Exception as error:
            log.warning("%s gives no pictures (%s), so its values are plotted instead.", self.name, describe(error))
            return False


def picture_of(env: Any) -> Any:
    from PIL import Image

    image = Image.fromarray(np.asarray(env.render(), np.uint8))
    image.thumbnail((PICTURE_PIXELS, PICTURE_PIXELS))
    return np.asarray(image)


def _what_to_install(error: Exception) -> str:
    for extra in ("box2d", "mujoco"):
        if extra in str(error).lower():
            return f'it needs an engine that is not installed. Run: pip install "gymnasium[{extra}]"'
    return str(error)


def _wrapper(entry: Mapping[str, Any]) -> tuple[Callable[..., Any], dict[str, Any]]:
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
    return wrapper, with_sequences_as_declared(wrapper, arguments_for(wrapper, given, defaults={}))
