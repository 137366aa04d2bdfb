import shutil
from pathlib import Path

import pytest

import neuroevo
from neuroevo.scenarios.registry import SCENARIOS
from tests.support import (
    FEW,
    ROOT,
    SAMPLES,
    command,
    history,
    invoke,
    sample,
    small,
)


@pytest.mark.parametrize(
    "name", [*SCENARIOS.built_in, sample("Guess"), sample("Count"), "gym:CartPole-v1", "gym:Pendulum-v1"]
)
def test_sound_scenarios_pass_the_check(name):
    params = {"file": str(ROOT / "configs/wine.csv"), "predict": "cultivar"} if name == "dataset" else {}
    assert [finding.problem for finding in neuroevo.check(name, params=params)] == [None] * 5


@pytest.mark.parametrize(
    ("name", "check"),
    {
        "WrongShape": "shapes",
        "MisnamedMetric": "shapes",
        "WritesTooMuch": "shapes",
        "WritesTooLittle": "shapes",
        "NanMetric": "finite values",
        "NanObservation": "finite values",
        "CompiledNan": "finite values",
        "Clocked": "determinism",
        "PeeksAtLanes": "independence from batch size",
        "Unscaled": "bounds",
        "Overreaching": "bounds",
    }.items(),
)
def test_broken_scenarios_fail_the_check(name, check):
    result = invoke("check", sample(name))
    assert result.exit_code == 1
    assert result.stdout.splitlines()[-1].startswith(f"FAILED  {check}:")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"use": sample("WrongShape")}, r"must hold 1 numbers, but has shape \(2,\)"),
        ({"use": sample("NanMetric")}, "'closeness' is nan"),
        ({"use": sample("CompiledNan")}, "an observation is not finite"),
        ({"use": sample("CompiledRaises")}, "ValueError: too high"),
        ({"use": "pong", "fitness": sample("nan_fitness")}, "the fitness is nan"),
    ],
)
def test_a_broken_contract_names_the_controller_and_the_episode(entry, cause):
    with pytest.raises(
        neuroevo.ScenarioError, match=rf"^\w+, (genome \d+|scripted:\w+), .*episode \d+: .*{cause}"
    ) as caught:
        neuroevo.run(small(scenarios={"mine": FEW | entry}, engine={"backend": "threads"}))
    assert "neuroevo resume populations/run" in caught.value.__notes__[0]


def test_a_fitness_function_of_ones_own_replaces_the_games():
    result = neuroevo.run(small(scenarios={"pong": FEW | {"fitness": sample("returns_only")}}))
    assert all((row["best"] * 4).is_integer() for row in history(result.folder))
    assert history(result.folder)[-1]["best"] > 0


def test_scenarios_from_modules_and_entry_points_join_built_in_ones_in_a_generalist(monkeypatch, tmp_path):
    Path("site/mine-1.dist-info").mkdir(parents=True)
    Path("site/mine-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
    Path("site/mine-1.dist-info/entry_points.txt").write_text("[neuroevo.scenarios]\ninstalled = my_games:Guess\n")
    shutil.copy(SAMPLES / "games.py", "site/my_games.py")
    monkeypatch.syspath_prepend(tmp_path / "site")
    config = small("installed", "my_games:Count", "pong", mode="generalist", generations=2)
    config["scenarios"]["my_games:Count"]["scale"] = [0, 5]
    assert list(neuroevo.run(config).scores) == ["installed", "Count", "pong"]
    assert neuroevo.list_scenarios()[-1].name == "installed"


def test_a_run_folder_announces_outside_code_and_a_champion_never_imports_it():
    Path("mine.py").write_text(
        (SAMPLES / "games.py").read_text() + "\nimport sys\nprint('IMPORTED', file=sys.stderr)\n"
    )
    champion = neuroevo.run(small("mine.py:Guess", generations=1), out="run").champions["Guess"]
    refused = command("evaluate", champion)
    assert (refused.returncode, "IMPORTED" in refused.stderr, "--scenario" in refused.stderr) == (2, False, True)
    assert neuroevo.evaluate(champion, scenario="mine.py:Guess").scenario == "Guess-v1"
    with Path("mine.py").open("a") as file:
        file.write("# edited\n")
    errors = command("resume", "run").stderr
    assert errors.index("names outside code") < errors.index("IMPORTED") < errors.index("mine.py has changed")


@pytest.mark.parametrize("name", ["mine.py:Guess", "gym:mine:Guess-v0"])
def test_a_champion_edited_to_name_code_imports_none(finished, name):
    Path("mine.py").write_text("open('imported', 'w')")
    Path("edited.json").write_text(
        finished.champions["pong"].read_text().replace('"name": "pong"', f'"name": "{name}"')
    )
    with pytest.raises(neuroevo.InputError, match="never imports"):
        neuroevo.evaluate("edited.json")
    assert not Path("imported").exists()


def test_check_names_the_rows_at_fault():
    assert "left out row 1 and wrote row 2" in neuroevo.check(sample("WritesElsewhere"))[0].problem
