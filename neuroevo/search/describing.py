"""From a controller in a search to the data of its file."""

import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from neuroevo.networks.controller import Controller
from neuroevo.networks.wiring import Wiring
from neuroevo.search.objective import Objective
from neuroevo.storage.saved_controller import SavedController
from neuroevo.storage.saved_network import mapping_of, output_activations

FASTEST_COMPRESSION = 1


class Description:
    """A controller's saved form. It is made on demand, since most are replaced before any checkpoint is written."""

    def __init__(self, data: Callable[[], dict[str, Any]]) -> None:
        self.data = data

    @cached_property
    def saved(self) -> SavedController:
        return SavedController.model_validate(self.data())

    @cached_property
    def _packed(self) -> Any:
        return np.frombuffer(zlib.compress(json.dumps(self.data()).encode(), FASTEST_COMPRESSION), np.uint8)

    def stored(self) -> Any:
        """As a checkpoint holds it."""
        return self._packed

    @classmethod
    def restored(cls, stored: Any) -> "Description":
        return cls(lambda: json.loads(zlib.decompress(stored)))


@dataclass(frozen=True, eq=False)
class Describer:
    """What all the saved controllers of one population have in common."""

    objective: Objective
    method: str
    inputs: Sequence[str]
    outputs: Sequence[str]

    def describe(
        self, controller: Controller, wirings: Sequence[Wiring], origin: dict[str, Any], built_as: str | None = None
    ) -> Description:
        """`wirings` say how a network meets each scenario. Other controllers have none."""
        return Description(partial(self._data, controller, wirings, origin, built_as))

    def _data(
        self, controller: Controller, wirings: Sequence[Wiring], origin: dict[str, Any], built_as: str | None
    ) -> dict[str, Any]:
        problems = self.objective.problems
        bindings = {problem.label: problem.binding() for problem in problems}
        data = controller.data(*self._names(controller, wirings))
        if wirings:
            data["network"]["built_as"] = built_as
            for problem, wiring in zip(problems, wirings, strict=True):
                mapping = mapping_of(output_activations(data, wiring.outputs), problem.scenario.clips_actions)
                bindings[problem.label] |= wiring.data() | {"mapping": mapping}
        if "table" in data and not problems[0].scenario.clips_actions:
            bindings[problems[0].label]["mapping"] = ["raw"] * len(self.outputs)
        return {"method": self.method, "origin": origin, "scenarios": bindings, **data}

    def _names(self, controller: Controller, wirings: Sequence[Wiring]) -> tuple[Sequence[str], Sequence[str]]:
        """The names of the controller's own inputs and outputs. A comparator's network may be wired in any way."""
        is_generalist = bool(self.objective.combine)
        if not wirings or is_generalist or hasattr(controller, "substrate"):
            return self.inputs, self.outputs
        (wiring,) = wirings
        inputs = [self.inputs[source] if source >= 0 else "constant" for source in wiring.inputs]
        actions = dict(zip(wiring.outputs, self.outputs, strict=True))
        outputs = [actions.get(index, f"output_{index}") for index in range(max(wiring.outputs) + 1)]
        return inputs, outputs
