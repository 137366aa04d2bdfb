"""A compiled game whose kernels check their indices."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from typing import Any

import numpy as np
from numba.core.errors import NumbaError

from neuroevo.engine.batch import game_of
from neuroevo.engine.scripts import Script
from neuroevo.networks.controller import Layout
from neuroevo.numerics.arrays import Ints
from neuroevo.numerics.checked import arrays_checked, with_bounds
from neuroevo.numerics.records import size_of
from neuroevo.scenarios.contract import CompiledScenario


class CheckedGame:
    def __init__(self, original: CompiledScenario) -> None:
        records = [size_of(original.State), size_of(original.Constants)]
        observations = original.agents * len(original.observations)
        actions = original.agents * len(original.actions)
        self._declared = {
            "reset": records,
            "observe": [*records, original.sides * observations],
            "step": [*records, original.sides * actions],
            "scripted": [*records, observations, actions],
        }
        self._kernels: list[tuple[str, Ints]] = []

        kind: Any = type(original)
        kernels = {name: self._checked(name, getattr(kind, name)) for name in ("reset", "observe", "step")}
        self.scenario = copy(original)
        self.scenario.__class__ = type(kind.__name__, (kind,), kernels)
        scripts = original.scripted.items()
        self.scenario.scripted = {name: self._checked("scripted", script) for name, script in scripts}

        # A kernel that does not compile fails again when it is played, and is explained there.
        with arrays_checked(), suppress(NumbaError):
            game_of(self.scenario, Script())
            for name in self.scenario.scripted:
                Script(name).policy(Layout(blocks=1), self.scenario)

    def _checked(self, role: str, function: Callable[..., None]) -> Callable[..., None]:
        kernel, lengths = with_bounds(function, len(self._declared[role]))
        lengths[:] = self._declared[role]
        self._kernels.append((role, lengths))
        return kernel

    def allow(self, factor: int) -> None:
        """Lets kernels use this many times the declared rows of observations and actions."""
        for role, lengths in self._kernels:
            lengths[2:] = factor * np.array(self._declared[role][2:])
