"""A controller as a Python file that needs only the standard library or, for Gymnasium, numpy."""

import re
from importlib.resources import files
from pprint import pformat
from typing import Any

from neuroevo.networks import formula
from neuroevo.networks.names import Aggregation, name_of
from neuroevo.networks.network import Networks
from neuroevo.networks.packing import FIRST_OBSERVATION, ONE_SLOT, ZERO_SLOT
from neuroevo.storage.saved_controller import Binding, SavedController

ACTIVATIONS = {
    "sigmoid": "1 / (1 + math.exp(-clip(5 * z, 60)))",
    "tanh": "math.tanh(2.5 * z)",
    "sin": "math.sin(clip(5 * z, 60))",
    "gauss": "math.exp(-5 * clip(z, 3.4) ** 2)",
    "relu": "max(z, 0.0)",
    "elu": "z if z > 0 else math.exp(z) - 1",
    "lelu": "z if z > 0 else 0.005 * z",
    "selu": "1.0507009873554805 * (z if z > 0 else 1.6732632423543772 * (math.exp(z) - 1))",
    "softplus": "0.2 * math.log(1 + math.exp(clip(5 * z, 60)))",
    "identity": "z",
    "clamped": "clip(z, 1.0)",
    "inv": "1 / z if z else 0.0",
    "log": "math.log(max(z, 1e-7))",
    "exp": "math.exp(clip(z, 60))",
    "abs": "abs(z)",
    "hat": "max(1 - abs(z), 0.0)",
    "square": "z * z",
    "cube": "z * z * z",
}
AGGREGATIONS = {
    # As a list, because Python cannot compile a chain of thousands of additions.
    "sum": "sum([{}])",
    "product": "math.prod([{}])",
    "max": "max([{}])",
    "min": "min([{}])",
    "maxabs": "max([{}], key=abs)",
    "median": "statistics.median([{}])",
    "mean": "statistics.fmean([{}])",
}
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

def clip(x, limit):
    return min(max(x, -limit), limit)


def limited(output):
    return {action} if math.isfinite(output) else 0.0
{activations}

class Controller:
    def __init__(self):
        self.reset()

    def reset(self):
        {reset}

    def __call__(self, observation):
        {body}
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
# Line breaks, with the indentation of a method's statements and of the terms within one.
_NEW_STATEMENT = "\n" + " " * 8
_NEW_TERM = "\n" + " " * 12
_IMPORT_OF_OURS = re.compile(r"\nfrom neuroevo\S* import \(.*?\)\n", re.DOTALL)


def python_source(saved: SavedController, label: str, interface: dict[str, Any]) -> str:
    """Returns the text of the exported file. `interface` holds the scenario's `spaces` or `columns`, if it has any."""
    binding = saved.scenarios[label]
    network = saved.controller(label).networks()
    body = _network_source(network, binding) if network else _table_source(saved.table, binding)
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

    used_modules = [module for module in ("bisect", "math", "statistics") if f"{module}." in body]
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


def _network_source(network: Networks, binding: Binding) -> str:
    code = _NetworkCode(network, binding)
    body = [*code.input_lines(), *code.node_lines(), *code.memory_lines(), code.return_line()]
    return NETWORK.format(
        action="clip(output, 1.0)" if binding.clipped else "output",
        activations="".join(f"\n\n{definition}" for definition in code.activation_definitions()),
        reset=_NEW_STATEMENT.join(code.reset_lines()),
        body=_NEW_STATEMENT.join(body),
    )


class _NetworkCode:
    """Writes a network's program as Python statements, with a variable for each input and each node.

    A recurrent network keeps each node's last value as `self.node_K`. A CTRNN also keeps the value before that, as
    `self.older_node_K`.
    """

    def __init__(self, network: Networks, binding: Binding) -> None:
        self._network = network
        self._binding = binding
        self._programs = network.programs()
        self._nodes = self._programs.instructions[: self._programs.spans["stop"][0]]
        genes = network.genes.nodes
        self._activations = {key: name_of(code) for key, code in genes[["key", "activation"]].tolist()}
        self._time_constants = dict(genes[["key", "time_constant"]].tolist())

        # Users' names reach the code only as letters and digits, after a prefix of ours.
        safe_names = [re.sub(r"[^A-Za-z0-9]+", "_", name) for name in binding.observations]
        self._inputs = [f"x{index}_{name}" for index, name in enumerate(safe_names)]
        self._results = [f"node_{key}" for key in self._nodes["key"]]

    def _expressions_by_slot(self, results: list[str]) -> dict[int, str]:
        """Returns the expression that reads each slot of the program, given those for the nodes."""
        constants = {ZERO_SLOT: "0.0", ONE_SLOT: "1.0"}
        return constants | dict(enumerate(self._inputs + results, start=FIRST_OBSERVATION))

    def input_lines(self) -> list[str]:
        lines = [f"[{', '.join(self._inputs)}] = observation"]
        if self._binding.normalisation:
            means, deviations = self._binding.normalisation
            for name, mean, deviation in zip(self._inputs, means, deviations, strict=True):
                lines.append(f"{name} = ({name} - {mean!r}) / {deviation!r}")
        return lines

    def node_lines(self) -> list[str]:
        if self._network.remembers:
            sources = self._expressions_by_slot([f"self.{name}" for name in self._results])
        else:
            sources = self._expressions_by_slot(self._results)

        lines = []
        for result, node in zip(self._results, self._nodes, strict=True):
            links = self._programs.terms[node["first_term"] : node["stop_term"]].tolist()
            terms = [f"{weight!r} * {sources[slot]}" for slot, weight in links]
            total = _aggregated(Aggregation(node["aggregation"]).name, terms)
            if node["response"] != 1:
                total = f"{float(node['response'])!r} * {total}"
            activation = self._activations[node["key"]]
            lines.append(f"{result} = {activation}_node({float(node['bias'])!r} + {total})")
            if self._network.kind.neat_keys()["time_step"]:
                rate = float(self._network.kind.neat_keys()["time_step"] / self._time_constants[node["key"]])
                lines.append(f"{result} = self.older_{result} + {rate!r} * ({result} - self.older_{result})")
        return lines

    def memory_lines(self) -> list[str]:
        """Returns the statements that keep values for the next step."""
        lines = []
        if self._network.kind.neat_keys()["time_step"]:
            lines += [f"self.older_{name} = self.{name}" for name in self._results]
        if self._network.remembers:
            lines += [f"self.{name} = {name}" for name in self._results]
        return lines

    def return_line(self) -> str:
        values = self._expressions_by_slot(self._results)
        if self._network.kind.neat_keys()["time_step"]:
            for slot, name in enumerate(self._results, start=self._programs.first_older):
                values[slot] = f"self.older_{name}"
        actions = []
        for slot, is_rescaled in self._programs.outputs[0].tolist():
            output = f"2 * {values[slot]} - 1" if is_rescaled else values[slot]
            actions.append(f"limited({output})")
        return f"return [{', '.join(actions)}]"

    def reset_lines(self) -> list[str]:
        lines = []
        if self._network.remembers:
            lines += [f"self.{name} = 0.0" for name in self._results]
        if self._network.kind.neat_keys()["time_step"]:
            lines += [f"self.older_{name} = 0.0" for name in self._results]
        return lines or ["pass"]

    def activation_definitions(self) -> list[str]:
        """Returns a function for each activation that the network uses."""
        definitions = []
        for name in sorted({self._activations[key] for key in self._nodes["key"]}):
            if name in ACTIVATIONS:
                definitions.append(f"def {name}_node(z):\n    return {ACTIVATIONS[name]}\n")
            else:
                definitions.append(formula.source(f"{name}_node", self._network.formulas[name]))
        return definitions


def _aggregated(aggregation: str, terms: list[str]) -> str:
    """Returns the expression that aggregates a node's terms, with each term on a line of its own."""
    if not terms:
        return "1.0" if aggregation == "product" else "0.0"
    listed = _NEW_TERM + f",{_NEW_TERM}".join(terms) + _NEW_STATEMENT
    return AGGREGATIONS[aggregation].format(listed)
