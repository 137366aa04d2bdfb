"""Descriptions that no kind of network gives yet, but one may: nested loops, swapped states and unread values."""

from pathlib import Path

import numpy as np
import pytest

from neuroevo.exports.c_header import c_header
from neuroevo.exports.description import Description
from neuroevo.exports.javascript import javascript_module
from neuroevo.exports.onnx_model import onnx_model
from neuroevo.exports.ports import Port
from neuroevo.exports.python import network_source
from neuroevo.networks.steps.step import Memory, Step, repeat
from neuroevo.networks.steps.values import Value, aggregate, argmax, dot, join, sums, where
from tests.exports.players import actions_of, players

WEIGHTS = np.array([[0.5, -0.25, 0.125], [0.25, 0.5, -0.5], [-0.5, 0.25, 0.25]])
WRITERS = {
    ".h": lambda controller: c_header(controller, "odd", single=False).encode(),
    ".js": lambda controller: javascript_module(controller).encode(),
    ".onnx": lambda controller: onnx_model(controller, single=False),
    ".py": lambda controller: f"import math, operator\nOBSERVATIONS = 'abc'{network_source(controller.step)}".encode(),
}


def described():
    observation = Value("given", size=3, name="observation")
    memory = Memory()
    left = memory.state("left", [1.0, 2.0, 3.0])
    right = memory.state("right", [0.0, 0.0, 0.0])
    total = memory.state("total", -1.0)
    drive = observation * 0.5 + left

    def outer(level, first, second, _unread):
        (inner,) = repeat(2, lambda value: [dot(WEIGHTS, value) + drive * first], value=level)
        return where(inner > 1, inner - 1, inner), second, first, 7.0

    level, first, _, _ = repeat(3, outer, level=right, first=observation[0], second=0.25, unread=0.0)
    memory.update(left, right)
    memory.update(right, level)
    memory.update(total, total + aggregate("sum", level >= 0))
    action = join([sums(level[[2, 0, 0, 1]], [1, 0, 3]), first, total, (level < 0)[1], argmax(level)])
    return Step(observation, action, memory.states())


def plain(observations):
    left = np.array([1.0, 2.0, 3.0])
    right = np.zeros(3)
    total = -1.0
    for observation in observations:
        level = right
        for first in (observation[0], 0.25, observation[0]):
            for _ in range(2):
                level = WEIGHTS @ level + (observation * 0.5 + left) * first
            level = np.where(level > 1, level - 1, level)
        yield [level[2], 0, 2 * level[0] + level[1], 0.25, total, level[1] < 0, level.argmax()]
        left, right = right, level
        total += np.sum(level >= 0)


@pytest.mark.parametrize("ending", WRITERS)
def test_loops_and_states_mean_the_same_in_every_language(ending):
    ports = [Port(name) for name in "abcdefg"]
    controller = Description(described(), ports[:3], ports, "odd-v1", "", {}, kind="odd", single=False)
    Path(f"odd{ending}").write_bytes(WRITERS[ending](controller))
    observations = np.random.default_rng(0).uniform(-1, 1, (6, 3)).astype(np.float32).astype(float)
    with players([f"odd{ending}"]) as (export,):
        for _episode in range(2):
            np.testing.assert_allclose(actions_of(export, observations), list(plain(observations)), rtol=1e-6)
