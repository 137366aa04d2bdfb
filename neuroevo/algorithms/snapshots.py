"""All of an algorithm that a checkpoint keeps: its `state`, and what it has done to the attributes it was given."""

import logging
from typing import Any

from neuroevo.algorithms.contract import Algorithm
from neuroevo.algorithms.own_state import packed, unpacked
from neuroevo.algorithms.traits import FIRST_REVISION, traits_of
from neuroevo.errors import InputError

log = logging.getLogger(__name__)

UNCHANGEABLE = ("params", "setup", "encoding")


class Snapshots:
    """Make it once the algorithm has been started, since a resume repeats all that happens until then."""

    def __init__(self, algorithm: Algorithm) -> None:
        self._algorithm = algorithm
        self._at_start = dict(vars(algorithm))
        self._revision = traits_of(type(algorithm)).revision
        # Our own `state` methods give only what a checkpoint can hold, and never change it afterwards.
        state = type(algorithm).state
        self._needs_packing = state is Algorithm.state or not state.__module__.startswith("neuroevo.")
        self._has_default_state = state is Algorithm.state

    def take(self) -> dict[str, Any]:
        algorithm = self._algorithm
        if self._has_default_state:
            self._refuse_replaced_attributes()
        state = algorithm.state()
        is_resized = algorithm.population != self._at_start["population"]
        return {
            "algorithm": packed(state) if self._needs_packing else state,
            "random": algorithm.rng.bit_generator.state,
            "spawned": getattr(algorithm.rng.bit_generator.seed_seq, "n_children_spawned", 0),
            "population": int(algorithm.population) if is_resized else None,
            "deleted": [name for name in self._at_start if name not in vars(algorithm)],
            "revision": self._revision,
        }

    def _refuse_replaced_attributes(self) -> None:
        for name in UNCHANGEABLE:
            if getattr(self._algorithm, name) is not self._at_start[name]:
                raise InputError(
                    f"The algorithm has replaced its `{name}`, which a resume would build anew from the config. "
                    "Keep what changes in attributes of your own, or write `state` and `restore`."
                )

    def restore(self, snapshot: dict[str, Any]) -> None:
        algorithm = self._algorithm
        if snapshot.get("revision", FIRST_REVISION) < self._revision:
            log.warning(
                "The algorithm of %s has been improved since its checkpoint was written, and goes on as it is now.",
                algorithm.setup.name,
            )
        for name in snapshot["deleted"]:
            vars(algorithm).pop(name, None)
        if snapshot["population"] is not None:
            algorithm.population = snapshot["population"]
        state = snapshot["algorithm"]
        algorithm.restore(unpacked(state) if self._needs_packing else state)
        self._at_start |= {name: getattr(algorithm, name) for name in UNCHANGEABLE}

        generator = algorithm.rng.bit_generator
        if snapshot["random"]:
            generator.state = snapshot["random"]
        missing_children = snapshot["spawned"] - getattr(generator.seed_seq, "n_children_spawned", 0)
        if missing_children > 0:
            generator.spawn(missing_children)
