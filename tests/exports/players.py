"""Exported files, run by the real tools. Each player has `reset()`, and is called with an observation."""

import ctypes
import json
import math
import re
import runpy
import statistics
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tests.support import program

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow", "-Wdouble-promotion", "-Wconversion"]
C_ENTRIES = """
#include "{file}"
const int {name}_sizes[] = {{{NAME}_OBSERVATIONS, {NAME}_ACTIONS, sizeof({name}_state)}};
const char *{name}_names[] = {NAME}_OBSERVATION_NAMES;
void {name}_start({name}_state *state) {{ {name}_reset(state); }}
void {name}_act({name}_state *state, const float *seen, float *action) {{ {name}_step(state, seen, action); }}
"""
NODE_SERVER = """
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
const players = new Map();
for await (const line of createInterface({ input: process.stdin })) {
  const [file, request] = JSON.parse(line);
  if (!players.has(file)) {
    const module = await import("data:text/javascript;base64," + readFileSync(file, "base64"));
    players.set(file, [new module.Controller(), module.OBSERVATIONS]);
  }
  const [controller, names] = players.get(file);
  const answer = request ? controller.step(request.map((number) => number ?? NaN)) : (controller.reset(), names);
  console.log(JSON.stringify(answer));
}
"""


class CPlayer:
    def __init__(self, library, name):
        observations, self._actions, state_bytes = (ctypes.c_int * 3).in_dll(library, f"{name}_sizes")
        self.observations = [
            text.decode() for text in (ctypes.c_char_p * observations).in_dll(library, f"{name}_names")
        ]
        self._state = ctypes.create_string_buffer(b"\x7f" * state_bytes)
        self._start = library[f"{name}_start"]
        self._act = library[f"{name}_act"]
        self.reset()

    def reset(self):
        self._start(self._state)

    def __call__(self, observation):
        action = (ctypes.c_float * self._actions)()
        self._act(self._state, (ctypes.c_float * len(self.observations))(*observation), action)
        return list(action)


class NodePlayer:
    def __init__(self, node, file):
        self._node = node
        self._file = str(file)
        self.observations = self._ask(None)

    def _ask(self, request):
        print(json.dumps([self._file, request]), file=self._node.stdin, flush=True)
        return json.loads(self._node.stdout.readline())

    def reset(self):
        self._ask(None)

    def __call__(self, observation):
        return self._ask([None if math.isnan(number) else float(number) for number in observation])


class OnnxPlayer:
    def __init__(self, file):
        import onnx
        import onnxruntime

        onnx.checker.check_model(str(file), full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])
        self.observations = json.loads(self.session.get_modelmeta().custom_metadata_map["observations"])
        self.reset()

    def reset(self):
        types = {"tensor(float)": np.float32, "tensor(double)": np.float64}
        states = self.session.get_inputs()[1:]
        self._state = {one.name: np.zeros((1, one.shape[1]), types[one.type]) for one in states}

    def __call__(self, observation):
        action, *state = self.session.run(None, {"observation": np.array([observation], np.float32), **self._state})
        self._state = dict(zip(self._state, state, strict=True))
        return action[0].tolist()


class FormulaPlayer:
    """Reads the formulas of a .tex file as a person would, by rewriting them as Python. Names must be plain."""

    REWRITES = (
        (r"\s+|\\allowbreak|\\bigl|\\bigr", " "),
        (r"f_\{\\text\{(\w+)\}\} *", r"f_\1"),
        (r"\\text\{(?!if |otherwise)([^{}]*)\}", lambda found: f"named[{found[1].replace(chr(92), '')!r}]"),
        (r"([htx])_\{(\d+)\}", r"\1\2"),
        (r"(\d\S*) \\cdot 10\^\{(-?\d+)\}", r"\1e\2"),
        (r"\\operatorname\{(\w+)\}", r"of_\1"),
        (r"\\begin\{cases\}", "cases("),
        (r"& \\text\{if \}|\\\\", ","),
        (r"& \\text\{otherwise\} \\end\{cases\}", ")"),
        (r"\\frac", "divide"),
        (r"\}\{", ","),
        (r"\{", "("),
        (r"\}|\\rvert", ")"),
        (r"\\lvert", "abs("),
        (r"\\cdot", "*"),
        (r" = ", " == "),
        (r"\\", ""),
    )

    def __init__(self, file, observations, actions):
        self.observations = observations
        self._actions = actions
        self._scope = {name: getattr(np, name) for name in ("exp", "tanh", "sin", "cos", "divide")} | {
            "ln": np.log,
            "infty": math.inf,
            "cases": lambda if_true, condition, if_false: if_true if condition else if_false,
            "of_product": lambda *terms: math.prod(terms),
            "of_max": max,
            "of_min": min,
            "of_maxabs": lambda *terms: max(terms, key=abs),
            "of_median": lambda *terms: statistics.median(terms),
            "of_mean": lambda *terms: statistics.fmean(terms),
        }
        lines = []
        for formula in re.findall(r"^\\formula\{(.*(?:\n  .*)*)\}$", Path(file).read_text(), re.MULTILINE):
            for pattern, replacement in self.REWRITES:
                formula = re.sub(pattern, replacement, formula)
            left, right = formula.split(" == ", 1)
            if left.endswith("(z)"):
                exec(f"def {left}: return {right}", self._scope)
            else:
                lines.append(f"{left} = {right}")
        self._code = compile("\n".join(lines), str(file), "exec")

    def reset(self):
        pass

    def __call__(self, observation):
        self._scope["named"] = dict(zip(self.observations, observation, strict=True))
        with np.errstate(all="ignore"):
            exec(self._code, self._scope)
        return [self._scope["named"][name] for name in self._actions]


def _c_players(files):
    """All headers go into one program, as several champions may in a user's."""
    source = files[0].with_suffix(".c")
    source.write_text("".join(C_ENTRIES.format(file=one.name, name=one.stem, NAME=one.stem.upper()) for one in files))
    library = source.with_suffix(".so").resolve()
    subprocess.run([program("gcc"), *STRICT, "-shared", "-fPIC", source, "-o", library, "-lm"], check=True)
    return [CPlayer(ctypes.CDLL(str(library)), file.stem) for file in files]


@contextmanager
def players(files):
    """Yields a player for each of these files, which have the same ending and lie in one folder."""
    files = list(map(Path, files))
    match files[0].suffix:
        case ".py":
            yield [runpy.run_path(str(file))["Controller"]() for file in files]
        case ".h":
            yield _c_players(files)
        case ".onnx":
            yield list(map(OnnxPlayer, files))
        case ".js":
            command = [program("node"), "--input-type=module", "--eval", NODE_SERVER]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as node:
                yield [NodePlayer(node, file) for file in files]


def actions_of(player, observations):
    """Returns [step, action] for one episode."""
    player.reset()
    return np.array([player(list(observation)) for observation in observations])


def observations_for(player, steps=12, seed=0):
    """Returns numbers that single precision holds exactly, so that every format sees the same ones."""
    rows = np.random.default_rng(seed).uniform(-1, 1, (steps, len(player.observations)))
    return rows.astype(np.float32).tolist()
