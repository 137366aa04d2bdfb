import re
from pathlib import Path

import pytest

import neuroevo
from tests.support import ROOT, invoke

GAME = """
from typing import Annotated
import numpy as np
import neuroevo
from neuroevo.kernels import EpisodeState, Numbers, Record, Row, Rows, kernel, lane, skip

TABLE = np.arange(3.0)

class State(EpisodeState):
    trail: Annotated[Rows, 3]
    score: Row

class Constants(Record):
    prices: Annotated[Numbers, 2]
    fault: float

@kernel
def second(rows):
    return rows[1]

def reset(state, constants):
    pass

def observe(state, constants, observations):
    observations[0] = state.score

def step(state, constants, actions):
    late = int(state.steps[0] > 3)
    wrong = late * int(constants.fault)
    state.trail[2 + (wrong == 1)] = 1.0
    state.score += constants.prices[-(wrong == 2)]
    state.score += actions[10**9 * (wrong == 3)]
    state.score += second(skip(state.trail, 1 + (wrong == 4)))
    lane(state, 7 + (wrong == 5)).trail[0] = 0.0
    state.score += TABLE[2 + (wrong == 6)]
    state.score += actions[int(wrong == 7)]

class Game(neuroevo.CompiledScenario):
    class Params(neuroevo.Settings):
        prices: list[float] = [1, 2]
        fault: int = 0

    observations, actions, metrics = ["a"], ["b"], ["score"]
    max_steps = 5
    State, Constants = State, Constants
    reset, observe, step = reset, observe, step
"""


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (1, r"index 3 is not within 0 to 2, at .*game.py, line 30: state.trail"),
        (2, "index -1 is not within 0 to 1"),
        (3, "index 1000000000 is not within"),
        (4, r"index 1 is not within -2 to 0, .*return rows\[1\]"),
        (5, "index 8 is not within 0 to 7"),
        (6, "out of bounds"),
        (7, "index 1 is not within 0 to 0"),
    ],
)
def test_an_index_out_of_bounds_in_a_kernel_fails_the_check(fault, message, tmp_path_factory):
    file = tmp_path_factory.getbasetemp() / "game.py"
    file.write_text(GAME)
    (finding,) = neuroevo.check(f"{file}:Game", params={"fault": fault})
    assert finding.check == "shapes"
    assert re.search(message, finding.problem)


def test_check_says_what_compiling_would_gain():
    result = invoke("check", f"{ROOT}/examples/plain_games/flappy.py:Flappy")
    assert result.exit_code == 0
    assert re.search(r"`compile: true`.* \d+ times as fast, with the same scores", result.stdout)


def test_a_game_that_would_not_compile_passes_with_the_line_at_fault():
    text = (ROOT / "examples/plain_games/flappy.py").read_text()
    Path("game.py").write_text(text.replace("bird.flap()", "repr(bird)"))
    findings = neuroevo.check("game.py:Flappy")
    assert not any(finding.problem for finding in findings)
    assert re.search(r"would not work.*\n.*game.py, line \d+: repr\(bird\)\n", findings[-1].note)
