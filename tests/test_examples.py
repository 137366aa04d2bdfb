import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

EXAMPLES = ROOT / "examples"
EXPECTED = {
    "own_algorithm.py": lambda steps: steps > 490,
    "ask_and_tell.py": lambda frames: frames == 400,
    "neat_python_shared_world.py": lambda balls: balls == 20,
    "neat_python_duel.py": lambda miss: miss < 0.05,
    "fit_a_table.py": lambda percent: percent > 90,
    "gymnasium_task.py": lambda reward: reward > 400,
    "quality_diversity.py": lambda cells: cells > 400,
    "novelty_search.py": lambda distance: distance <= 5,
    "two_objectives.py": lambda hits: hits > 0.4,
    "self_play.py": lambda points: points > 3,
    "curriculum.py": lambda stage: stage > 1,
    "ablation.py": lambda runs: runs == 20,
}
"""What must hold for the first number on each one's last line."""


def result_in(printed):
    return float(re.search(r"-?\d+(\.\d+)?", printed.splitlines()[-1])[0])


@pytest.mark.parametrize("name", sorted(file.name for file in EXAMPLES.glob("*.py")))
def test_every_example_runs_and_learns(name, capsys):
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    assert EXPECTED[name](result_in(capsys.readouterr().out))


@pytest.mark.parametrize("name", ["neat_python_shared_world.py", "neat_python_duel.py"])
def test_the_neat_python_scripts_pass_on_neat_python(name):
    text = (EXAMPLES / name).read_text()
    assert text.count("neuroevo") == 1
    Path(name).write_text(text.replace("from neuroevo import neat", "import neat"))
    Path("neat.ini").write_text((EXAMPLES / "neat.ini").read_text())
    assert EXPECTED[name](result_in(subprocess.check_output([sys.executable, name], text=True)))


def test_a_complete_algorithm_takes_under_40_lines():
    assert (EXAMPLES / "own_algorithm.py").read_text().count("\n") < 40
