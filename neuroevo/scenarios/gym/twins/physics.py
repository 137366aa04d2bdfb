"""MuJoCo, made ready to be stepped from compiled code: its functions' addresses, and a model and data to give them."""

import ctypes
import threading
import warnings
from copy import copy
from functools import cache
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from neuroevo.kernels import Floats

KNOWN_MUJOCO = ("3", "4")
"""The major versions in which `carried` is all that Gymnasium's robots carry from one step to the next."""
LIBRARY_FILES = ("libmujoco.so*", "libmujoco.*.dylib", "mujoco.dll")
MOST_LISTED_PAIRS = 32
"""With more pairs of shapes than this, searching for the near ones is quicker than testing them all."""
WIDE_MARGIN = 50.0
"""In metres. With this margin, every pair of shapes that can touch is in contact."""
TRIAL_STEPS = 400

_building = threading.Lock()
_models: dict[str, Any] = {}


class _Own(threading.local):
    def __init__(self) -> None:
        self.data: dict[str, Any] = {}


_own = _Own()


def obstacle() -> str | None:
    """Returns why MuJoCo cannot be stepped from compiled code, or None if it can."""
    if mujoco.__version__.partition(".")[0] not in KNOWN_MUJOCO:
        return f"its twin does not know MuJoCo {mujoco.__version__}"
    if _library() is None:
        return "MuJoCo's library does not lie in its package"
    return None


@cache
def _library() -> ctypes.CDLL | None:
    """Returns the library that the package `mujoco` has loaded, or None if it keeps that elsewhere."""
    folder = Path(mujoco.__file__).parent
    files = [file for pattern in LIBRARY_FILES for file in folder.glob(pattern)]
    return ctypes.CDLL(str(files[0])) if len(files) == 1 else None


def address_of(function: str) -> int | None:
    return ctypes.cast(getattr(_library(), function), ctypes.c_void_p).value


def carried(data: Any) -> list[Floats]:
    """Returns the state. The solver starts from the last step's accelerations, so these belong to it."""
    return [data.qpos, data.qvel, data.qacc_warmstart]


def simulation(env: Any) -> tuple[Any, Any]:
    """Returns an mjModel that moves as the environment's does, and this thread's own mjData for it."""
    file = env.fullpath
    with _building:
        if file not in _models:
            _models[file] = _quickest_equal(env.model, file)
    if file not in _own.data:
        _own.data[file] = mujoco.MjData(_models[file])
    _stop_profiling()
    return _models[file], _own.data[file]


def _stop_profiling() -> None:
    """Turns off the timers that each new mjData turns on. Their clock takes up to a quarter of a step's time."""
    library = _library()
    is_users_own = mujoco.get_mjcb_time() is not None
    if library and not is_users_own:
        # `set_mjcb_time(None)` would only put the package's own clock back.
        ctypes.c_void_p.in_dll(library, "mjcb_time").value = None


def _quickest_equal(model: Any, file: str) -> Any:
    """Returns the model with its pairs of shapes listed, if it then moves the same to the bit, and else as it is.

    That spares each step the search for shapes that are near each other, which is a tenth of its time.
    """
    contacts = _possible_contacts(model)
    if len(contacts) > MOST_LISTED_PAIRS or not hasattr(mujoco, "MjSpec"):
        return model
    try:
        listed = _with_listed_pairs(model, file, contacts)
    except (AttributeError, TypeError, ValueError):  # MjSpec's interface was still changing in MuJoCo 3.2.
        return model
    return listed if np.array_equal(_trial(listed), _trial(model)) else model


def _possible_contacts(model: Any) -> list[Any]:
    """Returns a contact for each pair of shapes that can touch, with the friction and softness that MuJoCo gives it."""
    widened = copy(model)
    widened.geom_margin[:] = WIDE_MARGIN
    # The trees of bounding boxes know nothing of the new margin.
    widened.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_MIDPHASE)
    data = mujoco.MjData(widened)
    mujoco.mj_kinematics(widened, data)
    mujoco.mj_collision(widened, data)
    return list({tuple(contact.geom): copy(contact) for contact in data.contact}.values())


def _with_listed_pairs(model: Any, file: str, contacts: list[Any]) -> Any:
    spec = mujoco.MjSpec.from_file(file)
    for number, shape in enumerate(spec.geoms):
        shape.name = str(number)
        shape.contype = 0
        shape.conaffinity = 0
    for contact in contacts:
        margins = model.geom_margin[contact.geom]
        margins_add_up = contact.includemargin > WIDE_MARGIN  # Older versions take the wider of the two.
        spec.add_pair(
            geomname1=str(contact.geom[0]),
            geomname2=str(contact.geom[1]),
            condim=contact.dim,
            friction=contact.friction,
            solref=contact.solref,
            solimp=contact.solimp,
            margin=margins.sum() if margins_add_up else margins.max(),
        )
    with warnings.catch_warnings(action="ignore"):  # Building the environment has given the file's warnings.
        listed = spec.compile()
    # One robot is one island of constraints, so there is no need to look for several.
    listed.opt.disableflags |= int(getattr(mujoco.mjtDisableBit, "mjDSBL_ISLAND", 0))
    return listed


def _trial(model: Any) -> Floats:
    """Lets the robot thrash about, and returns the state that it ends in."""
    data = mujoco.MjData(model)
    steps_per_control = 10
    for controls in np.random.default_rng(0).uniform(-1, 1, (TRIAL_STEPS // steps_per_control, model.nu)):
        data.ctrl[:] = controls
        mujoco.mj_step(model, data, steps_per_control)
    return np.concatenate(carried(data))
