"""Whatever code of the user's decides a result is noticed when it changes."""

import json
import os
import shutil
from pathlib import Path

import pytest

import neuroevo
from tests.support import FEW, command, small, write_config

GAME = """
import neuroevo
{imports}

class Game(neuroevo.PythonScenario):
    observations, actions, metrics = ["x"], ["y"], ["score"]

    def play(self, act, rng):
        {inside}
        return {{"score": {bonus} + act([rng.random()])[0]}}
"""
WAYS = {
    "from": ("rules.py", "from rules import BONUS", "", "BONUS"),
    "alias": ("rules.py", "import rules as r", "", "r.BONUS"),
    "in a function": ("rules.py", "", "import rules", "rules.BONUS"),
    "package": ("parts/rules.py", "from parts import rules", "", "rules.BONUS"),
    "through another": ("rules.py", "from middle import BONUS", "", "BONUS"),
    "by name": ("rules.py", "import importlib", "", "importlib.import_module('ru' + 'les').BONUS"),
}
HERE = {"generations": 2, "population": 6, "engine": {"workers": 1}}


def write_game(folder=Path(), bonus=0, way="from"):
    file, imports, inside, name = WAYS[way]
    (folder / file).parent.mkdir(parents=True, exist_ok=True)
    (folder / file).write_text(f"BONUS = {bonus}\n")
    (folder / "middle.py").write_text("from rules import *\n")
    (folder / "game.py").write_text(GAME.format(imports=imports, inside=inside, bonus=name))


@pytest.mark.parametrize("way", WAYS)
def test_resume_notices_a_changed_helper(way, caplog):
    write_game(way=way)
    neuroevo.run(small("game.py:Game", **HERE), out="run")
    neuroevo.resume("run")
    assert "has changed" not in caplog.text
    write_game(bonus=100, way=way)
    assert neuroevo.resume("run").scores["Game"][0].metrics["score"].mean > 99
    assert "rules.py has changed" in caplog.text


@pytest.mark.parametrize("name", ["game.py:Game", "game:Game"])
def test_a_comparison_never_sets_old_scores_against_new_ones(name, without_report):
    write_game()
    config = small(name, **HERE, seeds=1)
    assert neuroevo.compare(config | {"comparators": ["random"]}, out="out").results[0].score.mean < 2
    write_game(bonus=100)
    results = neuroevo.compare(config | {"comparators": ["random", "mutation"]}, out="out").results
    assert min(one.score.mean for one in results) > 99


def test_a_rivals_helper_and_a_warm_starts_file_count_too(finished):
    Path("rival.py").write_text(
        "import neuroevo, numpy\nfrom size import SIZE\n"
        "class Rival(neuroevo.Comparator):\n"
        "    def train(self, task):\n"
        "        task.submit(neuroevo.layered([6, 1], numpy.zeros((1, 7))), str(SIZE))\n"
    )
    config, remarks, scores = small("pong", generations=1, seeds=1, warm_start="start.json"), [], []
    for size in (1, 22):
        Path("size.py").write_text(f"SIZE = {size}")
        shutil.copy(finished.champions["pong"], "start.json")
        rows = neuroevo.sweep(config | {"comparators": ["rival.py:Rival"]}, vary={"controller": ["Rival"]}).rows
        stored = json.loads(Path(rows[0].controller).with_suffix(".result.json").read_text())
        remarks.append(stored["trial"]["remark"])
    assert remarks == ["1", "22"]
    for seed in (5, 6):
        shutil.copy(
            neuroevo.run(small("pong", generations=1), seed=seed, out=str(seed)).champions["pong"], "start.json"
        )
        scores.append(neuroevo.sweep(config, vary={"population": [20]}, out="warm").rows[0].controller)
    assert scores[0] != scores[1]


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("way", ["from", "in a function"])
def test_two_games_each_get_their_own_helper(way, workers):
    write_game(Path("easy"), 0, way)
    write_game(Path("hard"), 100, way)
    scenarios = {name: FEW | {"use": f"{name}/game.py:Game"} for name in ("easy", "hard")}
    scores = neuroevo.run(small(scenarios=scenarios, **HERE), workers=workers).scores
    assert [round(scores[name][0].metrics["score"].mean, -2) for name in scenarios] == [0, 100]


def test_other_arithmetic_is_noticed_on_resume(tmp_path):
    neuroevo.run(small("xor", generations=1), out="run")
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    said = command("resume", "run", env=generic).stderr
    assert "fused multiply-add against separate" in said
    assert said.count("Compiling the loop that plays episodes.") == 1


KERNELS = """
from neuroevo.kernels import *
from rules import BONUS

class State(EpisodeState):
    total: Row

@kernel
def nothing(state, constants):
    pass

@kernel
def observe(state, constants, observations):
    observations[0] = 0.0

@kernel
def step(state, constants, actions):
    {step}

class Game(CompiledScenario):
    observations, actions, metrics, max_steps = ["x"], ["y"], ["total"], 1
    State, reset, observe, step = State, nothing, observe, step
"""


def test_a_users_kernels_are_cached_until_something_that_they_read_changes():
    Path("game.py").write_text(KERNELS.format(step="state.total = BONUS"))
    config, seen = write_config(small("game.py:Game", generations=1)), []
    for number, bonus in enumerate((111, 111, 222)):
        Path("rules.py").write_text(f"BONUS = {bonus}")
        printed = command("run", config, "--out", number, env=os.environ | {"NUMBA_DEBUG_CACHE": "1"}).stdout
        seen.append(("data saved" in printed, f" {bonus}.0 [" in printed))
    assert seen == [(True, True), (False, True), (True, True)]
    for file in Path("__pycache__").glob("*.nb[ic]"):
        file.write_bytes(b"")
    assert command("run", config, "--out", "emptied").returncode == 0


@pytest.mark.parametrize(
    ("step", "fix"),
    [
        ("if actions[0] > 0: state.total = 1.0", "where(mask, a, b)"),
        ("state.total = np.sin(actions[0])", "`sin` does not take rows"),
        ("state.total = max(actions[0], 0.0)", "minimum, maximum or clip"),
        ("state.totl = 1.0", "no field `totl`"),
    ],
)
def test_a_kernel_that_does_not_compile_gets_two_lines_with_the_fix(step, fix):
    Path("rules.py").write_text("BONUS = 0")
    Path("game.py").write_text("import numpy as np\n" + KERNELS.format(step=step))
    place, advice = neuroevo.check("game.py:Game")[0].problem.splitlines()
    assert (place.endswith(step), "game.py, line" in place, fix in advice) == (True, True, True)
