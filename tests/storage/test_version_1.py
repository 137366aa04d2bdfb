"""What release 1 stored must open in every later one. Never make these samples again: add new ones beside them."""

import json
import re
import shutil
from pathlib import Path

import neat
import pytest

import neuroevo
from neuroevo.storage.checkpoint import encode, read_checkpoint
from tests.support import SAMPLES, history

VERSION_1 = SAMPLES / "version-1"


def xor(genome, config):
    network = neat.nn.FeedForwardNetwork.create(genome, config)
    return 4 - sum((network.activate((a, b))[0] - (a != b)) ** 2 for a in (0, 1) for b in (0, 1))


def assert_same_but_for_rounding(ours, theirs):
    """The samples come from one kind of processor, and another may round differently."""
    ours, theirs = (re.split(r"(-?\d+\.\d+(?:e-?\d+)?)", path.read_text()) for path in (ours, theirs))
    assert ours[::2] == theirs[::2]
    assert list(map(float, ours[1::2])) == pytest.approx(list(map(float, theirs[1::2])), rel=1e-6)


@pytest.mark.parametrize("name", ["specialists", "generalist", "eval-genome", "gymnasium", "gymnasium-no"])
def test_a_version_1_run_opens_plots_and_goes_on_as_release_1_took_it(name):
    run, expected = Path(shutil.copytree(VERSION_1 / name, name)), VERSION_1 / "continued" / name
    before, function = history(run), {"eval_genome": xor} if name == "eval-genome" else {}
    assert neuroevo.plot(run).exists()
    assert neuroevo.resume(run, settings={"generations": 6}, **function).generations == 6
    neuroevo.resume(run, settings={"generations": 8}, **function)
    for file in (Path("history.csv"), *(file.relative_to(run) for file in run.glob("champions/*"))):
        if (name, file.suffix) != ("gymnasium-no", ".json"):
            assert_same_but_for_rounding(run / file, expected / file)
    again = history(neuroevo.resume(VERSION_1 / name, from_generation=2, out="again", **function).folder)
    assert [row["links"] for row in again] == [row["links"] for row in before]


def finished_work(folder):
    return {file: file.stat().st_mtime_ns for file in Path(folder, "trials").rglob("*") if file.suffix == ".json"}


def test_a_half_finished_comparison_is_completed_as_release_1_would_have(without_report):
    before = finished_work(shutil.copytree(VERSION_1 / "comparison", "out"))
    results = neuroevo.compare(VERSION_1 / "comparison.yaml", out="out").results
    expected = json.loads((VERSION_1 / "studies.json").read_text())["comparison"]
    found = {one.method: {"per_seed": list(one.per_seed), "episodes": one.episodes} for one in results}
    # CMA-ES has no finished seed in the sample. It draws along eigenvectors, which vary with the processor, and
    # release 1 validated it less often than a run of its own. So only its number of seeds can be compared.
    for scores in (found, expected):
        scores["cmaes"] = len(scores["cmaes"]["per_seed"])
    assert found == expected
    assert finished_work("out").items() > before.items()
    assert (len(list(Path("out/trials").glob("*-run-*"))), len(list(Path("out/trials").glob("*.result.json")))) == (
        2,
        12,
    )


def test_a_finished_sweep_is_read_and_not_redone():
    before = finished_work(shutil.copytree(VERSION_1 / "sweep", "out"))
    rows = neuroevo.sweep(VERSION_1 / "sweep.yaml", out="out").rows
    assert [row.metrics["hit"] for row in rows] == json.loads((VERSION_1 / "studies.json").read_text())["sweep"]
    assert finished_work("out") == before


@pytest.mark.parametrize("kind", ["network", "table", "script"])
def test_a_version_1_controller_still_scores_what_it_did(kind):
    expected = json.loads((VERSION_1 / "scores.json").read_text())[kind]
    assert neuroevo.evaluate(VERSION_1 / f"{kind}.json", episodes=200).metrics["hit"].mean == pytest.approx(
        expected, abs=0.011
    )


@pytest.mark.parametrize("file", ["run.json", "checkpoints/000003.npz", "champions/pong.json"])
def test_a_newer_format_is_refused(file):
    path = Path(shutil.copytree(VERSION_1 / "specialists", "run")) / file
    if path.suffix == ".npz":
        path.write_bytes(encode(read_checkpoint(path) | {"version": 99}))
    else:
        path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 99}))
    with pytest.raises(neuroevo.InputError, match=r"format version 99.*Upgrade neuroevo"):
        neuroevo.evaluate(path) if "champions" in file else neuroevo.resume("run")
