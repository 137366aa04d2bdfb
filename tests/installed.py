"""The package as users install it, away from the checkout. It takes minutes, so `make wheel-test` runs it apart."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, program

TINY = ["--set", "generations=2", "--set", "scenarios.herding.population=4", "--set", "scenarios.patrol.population=4"]
LIMITS = ["--constraint", ROOT / "constraints.txt"]


def succeed(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("source", ["read-only wheel without extras", "git URL with extras"])
def test_the_main_commands_work_in_an_empty_folder(source, tmp_path):
    environment, home = tmp_path / "environment", tmp_path / "home"
    succeed(sys.executable, "-m", "venv", environment)
    pip, command = (
        [environment / "bin/python", "-m", "pip", "install", "--quiet", *LIMITS],
        [environment / "bin/neuroevo"],
    )
    if "wheel" in source:
        succeed(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
        succeed(*pip, *tmp_path.glob("*.whl"))
        succeed("chmod", "-R", "a-w", environment)
        if os.geteuid() == 0:  # Root writes anywhere, unless it gives up that power.
            command = [program("setpriv"), "--bounding-set=-dac_override", "--inh-caps=-dac_override", *command]
    else:
        # Older pips refuse this form of URL without a host.
        succeed(*pip, f"neuroevo[cluster,gym,tune] @ git+{ROOT.as_uri().replace('file://', 'file://localhost')}")
    assert list(environment.rglob("neuroevo/py.typed"))
    assert list(environment.rglob("neuroevo/populations/pong.json"))
    Path("empty").mkdir()
    options = {"cwd": "empty", "env": {"PATH": os.environ["PATH"], "HOME": str(home)}}

    assert "scripted:relative" in succeed(*command, "run", "quickstart", *TINY, **options)
    assert "After 3 generations" in succeed(
        *command, "resume", "populations/quickstart", "--set", "generations=3", **options
    )
    assert Path(
        "empty", succeed(*command, "plot", "populations/quickstart", "--out", "a.svg", **options).strip()
    ).exists()
    assert "backprop" in succeed(*command, "compare", "gunner", "--seeds", 2, "--set", "generations=2", **options)
    assert Path("empty/reports/gunner/report.html").exists()

    assert "sweep.csv" in succeed(*command, "sweep", "study-patrol-rule", **options)

    assert "accuracy" in succeed(*command, "run", "wine", "--set", "generations=5", **options)
    succeed(*command, "predict", "populations/wine", ROOT / "configs/wine.csv", "--out", "predicted.csv", **options)
    succeed(*command, "run", "gunner-front", "--set", "generations=3", **options)
    assert "gunner.npz#0" in succeed(*command, "archive", "populations/gunner-front", **options)
    tuning = subprocess.run([*command, "tune", "xor", "--trials", "2"], capture_output=True, text=True, **options)
    assert "needs the 'tune' extra" in tuning.stderr if "wheel" in source else "best of 2 trials" in tuning.stdout

    for extra, change in (("gym", "scenarios=[gym:CartPole-v1]"), ("cluster", "engine.backend=dask")):
        arguments = [
            "run",
            "gunner",
            "--set",
            "generations=1",
            "--set",
            "population=4",
            "--set",
            change,
            "--out",
            extra,
        ]
        result = subprocess.run([*command, *arguments], capture_output=True, text=True, **options)
        assert (result.returncode, f"needs the '{extra}' extra" in result.stderr) == (
            (2, True) if "wheel" in source else (0, False)
        )
    assert bool(list(home.rglob("*.nbi"))) == ("wheel" in source)
    succeed("chmod", "-R", "u+w", environment)
