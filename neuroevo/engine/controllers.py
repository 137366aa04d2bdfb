"""The kinds of controller that the engine plays."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from neuroevo.engine.table import Table
from neuroevo.errors import InputError, suggest
from neuroevo.networks.network import Networks
from neuroevo.networks.packing import pack
from neuroevo.scenarios.contract import Scenario

IDLE = "idle"


@dataclass(frozen=True)
class Script:
    """One of a scenario's scripted controllers."""

    name: str

    def __len__(self) -> int:
        return 1


Controller: TypeAlias = Networks | Table | Script


def script_names(scenario: Scenario) -> list[str]:
    return [*scenario.scripted, IDLE]


def script_of(scenario: Scenario, name: str) -> Script:
    for known in script_names(scenario):
        if known.lower() == name.lower():
            return Script(known)
    fix = suggest(name, script_names(scenario))
    raise InputError(f"{scenario.name} has no scripted controller '{name}' with these parameters. {fix}")


def parameters_of(controller: Controller) -> int:
    """The numbers that were learned: a table's entries, or the weights and biases that reach an action."""
    if isinstance(controller, Networks):
        programs = pack(controller)
        nodes = programs.instructions[: programs.spans["stop"][0]]
        return len(nodes) + int(np.sum(nodes["stop_term"] - nodes["first_term"]))
    return controller.actions.size if isinstance(controller, Table) else 0
