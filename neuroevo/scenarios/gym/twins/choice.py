"""Decides whether an environment has a twin that knows it as it is set up."""

import inspect
import logging
from importlib import import_module
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from neuroevo.errors import NOTICE
from neuroevo.scenarios.gym.environment import STEP_LIMIT
from neuroevo.scenarios.gym.twins.twin import Original, Twin

log = logging.getLogger(__name__)

TWINS = {
    "classic_control.cartpole.CartPoleEnv": "cartpole.CartPole",
    "classic_control.acrobot.AcrobotEnv": "acrobot.Acrobot",
    "classic_control.mountain_car.MountainCarEnv": "mountain_car.MountainCar",
    "classic_control.continuous_mountain_car.Continuous_MountainCarEnv": "mountain_car.ContinuousMountainCar",
    "classic_control.pendulum.PendulumEnv": "pendulum.Pendulum",
    "mujoco.hopper_v5.HopperEnv": "locomotion.Hopper",
    "mujoco.walker2d_v5.Walker2dEnv": "locomotion.Walker2d",
    "mujoco.half_cheetah_v5.HalfCheetahEnv": "locomotion.HalfCheetah",
    "mujoco.swimmer_v5.SwimmerEnv": "locomotion.Swimmer",
    "mujoco.ant_v5.AntEnv": "locomotion.Ant",
    "mujoco.humanoid_v5.HumanoidEnv": "locomotion.Humanoid",
}
"""From a class in `gymnasium.envs` to one in this package."""
KNOWN_GYMNASIUM = ("1.0", "1.1", "1.2", "1.3", "1.4")
"""Add a series when the twins' tests pass with it."""
KNOWN_NUMPY = "2"
"""numpy 1 rounds elsewhere where a float32 meets a Python float."""
WITHOUT_EFFECT = (
    STEP_LIMIT,
    "disable_env_checker",
    "width",
    "height",
    "camera_id",
    "camera_name",
    "default_camera_config",
)
"""The parameters that leave a step as it is."""


def twin_of(original: Original, spec: EnvSpec, has_wrappers: bool) -> Twin | None:
    """Returns the environment's twin. Where there is one that cannot be used, it says why."""
    maker: Any = spec.entry_point
    place = f"{maker.__module__}.{maker.__name__}" if inspect.isclass(maker) else ""
    reference = TWINS.get(place.removeprefix("gymnasium.envs."))
    if reference is None:
        return None

    arguments = spec.kwargs | dict(original.params)
    obstacle: str | None
    if has_wrappers or spec.additional_wrappers:
        obstacle = "it has wrappers"
    else:
        obstacle = _unknown_version() or _unknown_parameter(maker, arguments) or _replaced_method(maker)
    if not obstacle:
        module, _, name = reference.partition(".")
        kind = getattr(import_module(f"{__package__}.{module}"), name)
        twin: Twin = kind(original, arguments.get(STEP_LIMIT) or spec.max_episode_steps)
        obstacle = twin.obstacle()
        if not obstacle:
            return twin
    log.log(NOTICE, "%s is stepped in Python, which is slower than its compiled twin: %s.", original.name, obstacle)
    return None


def _unknown_version() -> str | None:
    series = ".".join(gymnasium.__version__.split(".")[:2])
    if series not in KNOWN_GYMNASIUM:
        return f"its twin does not know Gymnasium {gymnasium.__version__}"
    if np.__version__.partition(".")[0] != KNOWN_NUMPY:
        return f"its twin does not know numpy {np.__version__}"
    return None


def _unknown_parameter(maker: type, arguments: dict[str, Any]) -> str | None:
    """A twin knows each parameter of its environment that is a number, a flag or a range."""
    parameters = inspect.signature(maker).parameters
    for name, value in arguments.items():
        if name in WITHOUT_EFFECT or (name == "render_mode" and value in (None, "rgb_array")):
            continue
        default = parameters[name].default if name in parameters else None
        if not ((_is_number(default) and _is_number(value)) or (_is_range(default) and _is_range(value))):
            return f"its twin does not know this `{name}`"
    return None


def _is_number(value: Any) -> bool:
    """numpy's own numbers do not count, since they change the precision of what they meet."""
    return type(value) in (bool, int, float)


def _is_range(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2 and all(isinstance(end, int | float) for end in value)


def _replaced_method(maker: type) -> str | None:
    """Notices a program that has patched the environment's class."""
    home = Path(gymnasium.__file__).parent
    own_classes = [kind for kind in maker.__mro__ if kind.__module__.startswith("gymnasium.envs.")]
    for kind in own_classes:
        for name, member in vars(kind).items():
            function = member.fget if isinstance(member, property) else member
            if inspect.isfunction(function) and not Path(function.__code__.co_filename).is_relative_to(home):
                return f"its `{name}` has been replaced"
    return None
