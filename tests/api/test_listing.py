import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import neuroevo
from neuroevo.storage.run_folder import RunFolder, locked
from tests.support import COMMAND, SAMPLES, history, invoke, small


def only(folder):
    (info,) = neuroevo.list_runs(folder)
    return info


def test_a_run_is_running_then_finished_and_after_a_broken_resume_interrupted():
    states = []

    def watch(generation):
        states.append(only("populations").state)
        return generation.number == 1

    folder = neuroevo.run(small("pong"), on_generation=watch).folder
    (folder / "run.log").unlink()
    info = only("populations")
    assert states == ["running", "running"]
    assert (info.state, info.reason, info.generations) == ("finished", "callback", 2)
    assert (info.algorithms, info.scores) == ({"pong": "neat"}, {"pong": ("won", history(folder)[-1]["headline"])})

    with pytest.raises(ZeroDivisionError):
        neuroevo.resume(folder, on_generation=lambda _: 1 / 0)
    assert (only(folder).state, only(folder).generations) == ("interrupted", 3)


def test_what_earlier_releases_stored_is_listed():
    found = {info.folder.relative_to(SAMPLES).as_posix(): info for info in neuroevo.list_runs(SAMPLES)}
    runs = {name: info for name, info in found.items() if info.kind == "run" and "continued" not in name}
    assert len(runs) == len([*SAMPLES.glob("*/config.yaml"), *SAMPLES.glob("*/*/config.yaml")])
    assert {name: info.state for name, info in runs.items() if info.state != "finished"} == {
        "version-2/population": "paused"
    }
    assert found["version-1/generalist"].algorithms == {"pong": "neat-python", "intercept": "neat-python"}
    assert found["version-1/generalist"].scores["intercept"] == ("hit", 0.875)
    assert (found["version-1/sweep"].kind, found["version-1/comparison"].kind) == ("sweep", "study")


def test_an_earlier_releases_log_says_why_its_run_stopped():
    folder = Path(shutil.copytree(SAMPLES / "version-2/cmaes", "old"))
    log = "12:00 INFO MainProcess Starting at generation 0, on {}\n12:01 INFO MainProcess Stopped by: target\n"
    (folder / "run.log").write_text(log)
    assert (only(folder).state, only(folder).reason) == ("finished", "target")
    (folder / "run.log").write_text(log + "12:02 INFO MainProcess Starting at generation 4, on {}\n")
    assert only(folder).state == "interrupted"


def test_a_studys_own_folder_gives_its_runs_too():
    folder = Path(shutil.copytree(SAMPLES / "version-1/sweep", "sweep"))
    study, *runs = neuroevo.list_runs(folder)
    assert (study.kind, study.state, len(runs)) == ("sweep", "finished", len(list(folder.glob("trials/*/run.json"))))
    with locked(folder / "trials"):
        assert "running sweep" in invoke("runs", ".").stdout


HEADER = ",".join(RunFolder(Path()).history.columns) + "\n"
DAMAGE = [
    ("config.yaml", None, "damaged", "config.yaml is missing"),
    ("config.yaml", "scenarios: [", "damaged", "config.yaml"),
    ("config.yaml", "scenarios: [pong]\nalgorithm: {layers: [2]}\npopulation: many", "damaged", "population"),
    ("run.json", "{", "damaged", "run.json is damaged"),
    ("run.json", '{"scenarios": [1]}', "damaged", "run.json is damaged"),
    ("run.json", json.dumps({"version": 99}), "unreadable", "Upgrade neuroevo"),
    ("history.csv", HEADER + "0,oops\n", "damaged", "a damaged row"),
    ("history.csv", HEADER + ",".join(["nan"] * 17) + "\n", "damaged", "a damaged row"),
    ("history.csv", HEADER + "x" * 200_000 + "\n", "damaged", "history.csv is damaged"),
    ("history.csv", None, "damaged", "cut short"),
    ("checkpoints/000003.npz", "PK", "damaged", "no usable checkpoint"),
]


@pytest.mark.parametrize(("file", "content", "state", "reason"), DAMAGE, ids=range(len(DAMAGE)))
def test_a_broken_folder_is_named_and_the_others_are_listed(file, content, state, reason):
    for name in ("broken", "whole"):
        shutil.copytree(SAMPLES / "version-2/cmaes", f"populations/{name}")
    Path("populations/broken", file).unlink()
    if content:
        Path("populations/broken", file).write_text(content)
    assert [info.state for info in neuroevo.list_runs()] == [state, "finished"]
    assert reason in invoke("runs").stdout


def test_other_folders_are_passed_over():
    assert invoke("runs").stdout == "There are no runs in populations.\n"
    Path("other").mkdir()
    Path("other/config.yaml").write_text("learning_rate: 0.1")
    Path("other/loop").symlink_to("..")
    assert neuroevo.list_runs(".") == []
    with pytest.raises(neuroevo.InputError, match="nowhere is not a folder"):
        neuroevo.list_runs("nowhere")


def test_listing_loads_no_heavy_library():
    arguments = [sys.executable, "-X", "importtime", *COMMAND[1:], "runs", SAMPLES / "version-2"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "program.py:" in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert imported & {"typer", "numba", "matplotlib", "scipy", "pandas", "neat"} == {"typer"}
