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
Call `reset()` before each episode, and make one controller per agent.
"""

{imports}

SCENARIO = {binding.id!r}
OBSERVATIONS = {observations}
ACTIONS = {actions}
'''
USAGE = {
    "numbers": "Make a `Controller()`, and call it with the OBSERVATIONS in order to get the ACTIONS, {range}.",
    "spaces": "Make a `Controller()`. Its `act` takes the observations of the environment, within any WRAPPERS.",
    "columns": "Make a `Controller()`. Its `predict` takes a dict by column, or a list in the order of COLUMNS.",
}
GYMNASIUM = """
    def act(self, observation):
        return to_action(SPACES["action"], iter(self(to_inputs(SPACES["observation"], observation))))


SPACES = {spaces}
WRAPPERS = {wrappers}
{functions}"""
DATASET = """
    outputs = __call__

    def predict(self, row):
        features, target = COLUMNS["features"], COLUMNS["target"]
        if hasattr(row, "keys"):
            by_name = {{name.strip().casefold(): cell for name, cell in row.items()}}
            row = [by_name[one["name"].casefold()] if one.get("categories") != [] else "" for one in features]
        self.reset()
        outputs = self.outputs([x for one, cell in zip(features, row, strict=True) for x in encoded(one, cell)])
        if "categories" not in target:
            return target.get("mean", 0) + target.get("deviation", 1) * outputs[0]
        outputs = [0.0, *outputs] if len(outputs) == 1 else outputs
        return target["categories"][outputs.index(max(outputs))]

    __call__ = act = predict


def encoded(column, cell):
    text = "" if cell is None else unicodedata.normalize("NFC", str(cell).strip()).casefold()
    if "categories" in column:
        return [float(text == category) for category in column["categories"]]
    missing = text in ("", "na", "n/a", "nan", "null", "?", "#n/a")
    value = 0.0 if missing else (float(text) - column.get("mean", 0)) / column.get("deviation", 1)
    return [value, float(missing)] if column.get("has_gaps") else [value]


COLUMNS = {columns}
"""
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


def python_source(saved: SavedController, label: str, interface: dict[str, Any]) -> str:
    binding, network = saved.scenarios[label], saved.controller(label).networks()
    body = _network_source(network, binding) if network else _table_source(saved.table, binding)
    if "spaces" in interface:
        data = {"spaces": pformat(interface["spaces"], compact=True), "wrappers": pformat(binding.wrappers)}
        body += GYMNASIUM.format(**data, functions=_source_of("values.py"))
    if "columns" in interface:
        body += DATASET.format(columns=pformat(interface["columns"], compact=True, sort_dicts=False))
    imports = "\n".join(
        f"import {module}" for module in ("bisect", "math", "statistics", "unicodedata") if f"{module}." in body
    )
    names = {key: pformat(getattr(binding, key), compact=True) for key in ("observations", "actions")}
    limits = "each in [-1, 1]" if binding.clipped else "as the raw outputs that were scored"
    usage = "".join(USAGE.get(key, "") for key in interface) or USAGE["numbers"].format(range=limits)
    return HEAD.format(imports=imports, usage=usage, binding=binding, **names) + body


def _source_of(file: str) -> str:
    """Without its docstring."""
    return files("neuroevo.scenarios.gym").joinpath(file).read_text("utf-8").split('"""', 2)[2]


def _table_source(table: Any, binding: Binding) -> str:
    rows = dict(zip(map(tuple, table.cells), table.actions, strict=True))
    return TABLE.format(
        edges=pformat(table.edges, compact=True),
        table=pformat(rows, sort_dicts=False, compact=True),
        result="[min(max(action, -1.0), 1.0) for action in TABLE[cell]]" if binding.clipped else "list(TABLE[cell])",
    )


def _network_source(network: Networks, binding: Binding) -> str:
    programs = network.programs()
    nodes = programs.instructions[: programs.spans["stop"][0]]
    # Users' names reach the code only as letters and digits, after a prefix of ours.
    inputs = [f"x{index}_{re.sub(r'[^A-Za-z0-9]+', '_', name)}" for index, name in enumerate(binding.observations)]
    results = [f"node_{key}" for key in nodes["key"]]
    now = {ZERO_SLOT: "0.0", ONE_SLOT: "1.0"} | dict(enumerate(inputs + results, FIRST_OBSERVATION))
    sources = {slot: f"self.{name}" if network.recurrent and name in results else name for slot, name in now.items()}
    activations = {key: name_of(code) for key, code in network.genes.nodes[["key", "activation"]].tolist()}
    constants = dict(network.genes.nodes[["key", "time_constant"]].tolist())
    lines = [f"[{', '.join(inputs)}] = observation"]
    for name, mean, deviation in zip(inputs, *binding.normalisation, strict=True) if binding.normalisation else ():
        lines.append(f"{name} = ({name} - {mean!r}) / {deviation!r}")
    for result, node in zip(results, nodes, strict=True):
        terms = [
            f"{weight!r} * {sources[slot]}"
            for slot, weight in programs.terms[node["first_term"] : node["stop_term"]].tolist()
        ]
        total = _aggregated(Aggregation(node["aggregation"]).name, terms)
        scale = "" if node["response"] == 1 else f"{float(node['response'])!r} * "
        lines.append(f"{result} = {activations[node['key']]}_node({float(node['bias'])!r} + {scale}{total})")
        if network.time_step:
            rate = float(network.time_step / constants[node["key"]])
            lines.append(f"{result} = self.older_{result} + {rate!r} * ({result} - self.older_{result})")
    remembered = results if network.recurrent else []
    older = [f"older_{name}" for name in results if network.time_step]
    lines += [f"self.{name} = self.{name.removeprefix('older_')}" for name in older]
    lines += [f"self.{name} = {name}" for name in remembered]
    now |= {slot: f"self.{name}" for slot, name in enumerate(older, programs.first_older)}
    outputs = [f"2 * {now[slot]} - 1" if rescaled else now[slot] for slot, rescaled in programs.outputs[0].tolist()]
    lines.append(f"return [{', '.join(f'limited({output})' for output in outputs)}]")
    definitions = [
        f"def {name}_node(z):\n    return {ACTIVATIONS[name]}\n"
        if name in ACTIVATIONS
        else formula.source(f"{name}_node", network.formulas[name])
        for name in sorted({activations[key] for key in nodes["key"]})
    ]
    return NETWORK.format(
        action="clip(output, 1.0)" if binding.clipped else "output",
        activations="".join(f"\n\n{definition}" for definition in definitions),
        reset="\n        ".join(f"self.{name} = 0.0" for name in remembered + older) or "pass",
        body="\n        ".join(lines),
    )


def _aggregated(aggregation: str, terms: list[str]) -> str:
    if not terms:
        return "1.0" if aggregation == "product" else "0.0"
    indent = "\n" + " " * 12
    return AGGREGATIONS[aggregation].format(indent + f",{indent}".join(terms) + "\n" + " " * 8)
