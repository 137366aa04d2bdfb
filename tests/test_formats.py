"""What release 1 stored must open in every later one. Never make these samples again: add new ones beside them."""

import json
import shutil
from pathlib import Path

import pytest

import neuroevo
from neuroevo.storage.checkpoint import encode, read_checkpoint
from tests.support import SAMPLES, history

VERSION_1 = SAMPLES / "version-1"


@pytest.mark.parametrize("name", ["specialists", "generalist"])
def test_a_version_1_run_opens_plots_and_resumes(name):
    run = Path(shutil.copytree(VERSION_1 / name, name))
    before = history(run)
    assert neuroevo.plot(run).exists()
    assert neuroevo.resume(run, settings={"generations": 6}).generations == 6
    assert history(run)[: len(before)] == before
    # Generation 3 is bred from the older checkpoint as it was then, give or take another processor's rounding.
    again = history(neuroevo.resume(VERSION_1 / name, from_generation=2, out="again").folder)
    assert [row["links"] for row in again] == [row["links"] for row in before]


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
        path.write_bytes(encode(read_checkpoint(path) | {"version": 2}))
    else:
        path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 2}))
    with pytest.raises(neuroevo.InputError, match=r"format version 2.*Upgrade neuroevo"):
        neuroevo.evaluate(path) if "champions" in file else neuroevo.resume("run")
