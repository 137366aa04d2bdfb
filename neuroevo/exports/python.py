"""A controller as a Python file that needs only the standard library or, for Gymnasium, numpy."""

import re
from importlib.resources import files
from pprint import pformat
from typing import Any

from neuroevo.exports.description import describe
from neuroevo.exports.python_syntax import PythonSyntax
from neuroevo.exports.statements import Statements
from neuroevo.networks.steps.step import Step
from neuroevo.storage.saved_controller import Binding, SavedController

HEAD = '''"""A controller exported by neuroevo.

{usage}
Call `reset()` before each episode{per_agent}.
"""

{imports}

SCENARIO = {binding.id!r}
OBSERVATIONS = {observations}
ACTIONS = {actions}
'''
USAGE = {
    "numbers": "Make a `Controller()`, and call it with the OBSERVATIONS in order to get the ACTIONS, {range}.",
    "spaces": "Make a `Controller()`. Its `act` takes the observations of the environment, within any WRAPPERS.",
    "team": "Make one `Controller()` for all agents. Its `act` takes their observations by name, within any WRAPPERS.",
    "columns": "Make a `Controller()`. Its `predict` takes a dict by column, or a list in the order of COLUMNS.",
}
GYMNASIUM = """
    def act(self, observation, info=None):
        outputs = self(to_inputs(SPACES["observation"], observation))
        mask = expected_mask(observation, info) if OBEYS_MASKS else None
        return to_action(SPACES["action"], iter(outputs), mask)


SPACES = {spaces}
"""
TEAM = """

Member = Controller


class Controller:
    def __init__(self):
        self.reset()

    def reset(self):
        self.members = {{name: Member() for name in TEAM["agents"]}}

    def act(self, observations, infos=None):
        actions = {{}}
        for agent, observation in observations.items():
            role = TEAM["agents"][str(agent)]
            outputs = self.members[str(agent)](role_inputs(TEAM, role, observation))
            info = None if infos is None else infos.get(agent, {{}})
            mask = expected_mask(observation, info) if OBEYS_MASKS else None
            actions[agent] = to_action(TEAM["roles"][role]["action"], iter(outputs), mask)
        return actions


TEAM = {team}
"""
ENVIRONMENT = """WRAPPERS = {wrappers}
OBEYS_MASKS = {obeys_masks}
{functions}"""
DATASET = """
    outputs = __call__

    def predict(self, row):
        self.reset()
        return row_prediction(COLUMNS, self.outputs(row_inputs(COLUMNS, row)))

    def predict_proba(self, row):
        self.reset()
        return row_probabilities(self.outputs(row_inputs(COLUMNS, row)))

    __call__ = act = predict


COLUMNS = {columns}
{functions}"""
NETWORK = """

{definitions}


class Controller:
    def __init__(self):
        self.reset()

    def reset(self):
{reset}

    def __call__(self, observation):
        observation = [float(number) for number in observation]
        if len(observation) != len(OBSERVATIONS):
            raise ValueError(f"an observation must hold {{len(OBSERVATIONS)}} numbers, not {{len(observation)}}")
{step}
"""
TABLE = """
# The values that part each observation's levels, and the actions for each cell of levels.
EDGES = {edges}
TABLE = {table}


class Controller:
    def reset(self):
        pass

    def __call__(self, observation):
        cell = tuple(bisect.bisect(edges, value) for edges, value in zip(EDGES, observation))
        if cell not in TABLE:
            cell = min(TABLE, key=lambda row: sum(abs(a - b) for a, b in zip(row, cell)))
        return {result}
"""
_IMPORT_OF_OURS = re.compile(r"\nfrom neuroevo\S* import \(.*?\)\n", re.DOTALL)


def python_source(saved: SavedController, label: str, interface: dict[str, Any]) -> str:
    """Returns the text of the exported file. `interface` holds the scenario's `spaces` or `columns`, if it has any."""
    binding = saved.scenarios[label]
    body = network_source(describe(saved, label).step) if saved.network else _table_source(saved.table, binding)
    if "spaces" in interface:
        body += GYMNASIUM.format(spaces=pformat(interface["spaces"], compact=True))
    if "team" in interface:
        body += TEAM.format(team=pformat(interface["team"], compact=True))
    if "spaces" in interface or "team" in interface:
        wrappers = pformat(binding.wrappers)
        body += ENVIRONMENT.format(wrappers=wrappers, obeys_masks=binding.action_mask, functions=_gym_conversions())
    if "columns" in interface:
        columns = pformat(interface["columns"], compact=True, sort_dicts=False)
        body += DATASET.format(columns=columns, functions=_table_conversions())

    used_modules = [module for module in ("bisect", "math", "operator", "statistics") if f"{module}." in body]
    head = HEAD.format(
        usage=_usage(binding, interface),
        per_agent="" if "team" in interface else ", and make one controller per agent",
        imports="\n".join(f"import {module}" for module in used_modules),
        binding=binding,
        observations=pformat(binding.observations, compact=True),
        actions=pformat(binding.actions, compact=True),
    )
    return head + body


def _usage(binding: Binding, interface: dict[str, Any]) -> str:
    if for_interface := "".join(USAGE.get(key, "") for key in interface):
        return for_interface
    limits = "each in [-1, 1]" if binding.clipped else "as the raw outputs that were scored"
    return USAGE["numbers"].format(range=limits)


def _gym_conversions() -> str:
    return _code_of("neuroevo.scenarios.gym", "values.py")


def _table_conversions() -> str:
    cells = _code_of("neuroevo.scenarios.dataset", "cells.py")
    rows = _code_of("neuroevo.scenarios.dataset", "standalone.py")
    return cells + _IMPORT_OF_OURS.sub("", rows)


def _code_of(package: str, file: str) -> str:
    """Returns the source of one of our modules, without its docstring."""
    source = files(package).joinpath(file).read_text("utf-8")
    _before, _docstring, code = source.split('"""', maxsplit=2)
    return code


def _table_source(table: Any, binding: Binding) -> str:
    rows = {tuple(cell): actions for cell, actions in zip(table.cells, table.actions, strict=True)}
    return TABLE.format(
        edges=pformat(table.edges, compact=True),
        table=pformat(rows, sort_dicts=False, compact=True),
        result="[min(max(action, -1.0), 1.0) for action in TABLE[cell]]" if binding.clipped else "list(TABLE[cell])",
    )


def network_source(step: Step) -> str:
    """Returns the class `Controller`, after the functions and tables that it needs."""
    syntax = PythonSyntax()
    given = {state.value: f"self.{state.value.name}_state" for state in step.states}
    code = Statements(syntax, given | {step.observation: "observation"})
    lines, variables = code.step(step, {"action": step.action})
    lines.append(f"return {variables['action']}")
    reset = code.reset(step)
    return NETWORK.format(
        definitions="\n\n\n".join(code.definitions()),
        reset="\n".join(syntax.indented(reset or ["pass"], levels=2)),
        step="\n".join(syntax.indented(lines, levels=2)),
    )
