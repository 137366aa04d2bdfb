import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import neuroevo
from tests.support import COMMAND, ROOT, command, invoke, small, write_config


def test_evaluate_prints_one_json_object_and_writes_a_row_per_episode():
    arguments = ["--scenario", "Intercept", "--episodes", 50, "--set", "max_wind=0", "--json", "--csv", "out/rows.csv"]
    result = json.loads(command("evaluate", "scripted:article", *arguments).stdout)
    assert (result["scenario"], result["episodes"], list(result["metrics"])) == (
        "intercept-v1",
        50,
        ["hit", "steps", "closest"],
    )
    assert result["metrics"]["hit"] == {"mean": 1, "low": pytest.approx(0.9287, abs=1e-4), "high": 1}
    rows = list(csv.DictReader(Path("out/rows.csv").read_text().splitlines()))
    assert sum(float(row["steps"]) for row in rows) / 50 == result["metrics"]["steps"]["mean"]


def test_rows_can_be_written_into_a_pipe():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    neuroevo.evaluate("scripted:idle", scenario="xor", csv="pipe")
    assert os.read(reader, 100) == b"episode,solved,error\n0,0.0,2.0\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "quickstrat"], "Did you mean 'quickstart'?"),
        (["run", "pong", "--set", "seed"], "Write KEY=VALUE"),
        (["resume", "nowhere"], "not a run folder"),
        (["evaluate", "scripted:follow"], "needs a scenario"),
        (["evaluate", "scripted:follow", "--scenario", "pong", "--episodes", "0"], "episodes: must be greater"),
        (
            ["evaluate", "scripted:article", "--scenario", "intercept", "--set", "sectors=5"],
            "no scripted controller 'article'",
        ),
        (["evaluate", "nothing.json"], "No such file"),
        (["replay", "scripted:idle", "--scenario", "pong", "--out", "a.avi"], "ends in .gif"),
        (["play", "gunner"], "Try pong, herding"),
    ],
)
def test_mistakes_say_the_fix(arguments, message):
    with pytest.raises(neuroevo.InputError, match=re.escape(message)):
        invoke(*arguments)


def test_help_and_config_mistakes_load_no_heavy_library():
    for arguments in (["--help"], ["run", "pong", "--set", "sede=1"]):
        imports = subprocess.run(
            [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments], capture_output=True, text=True
        ).stderr
        assert "typer" in imports
        assert not re.search(r"\| +(numba|matplotlib|scipy|neat)\b", imports)


def test_a_warm_evaluation_loads_neither_the_rest_of_the_compiler_nor_what_only_runs_need():
    champion = ROOT / "populations/pong.json"
    neuroevo.evaluate(champion, episodes=8)
    arguments = [sys.executable, "-X", "importtime", *COMMAND[1:], "evaluate", champion, "--episodes", "100"]
    imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    assert "numba" in imports
    assert not re.search(r"\| +(numba.np.linalg|scipy.special|matplotlib)\b", imports)
    assert "Compiling" not in imports


def test_with_a_warm_cache_a_run_compiles_nothing(finished):
    log = command("run", write_config(small(generations=2)), env=os.environ | {"NUMBA_DEBUG_CACHE": "1"}).stdout
    assert "data loaded" in log
    assert "data saved" not in log


def test_version_and_completion():
    assert invoke("--version").stdout == f"neuroevo {neuroevo.__version__}\n"
    asking = {"_NEUROEVO_COMPLETE": "complete_bash", "COMP_WORDS": "neuroevo re", "COMP_CWORD": "1"}
    assert command(env=os.environ | asking).stdout.split() == ["resume", "replay-failure", "replay"]
