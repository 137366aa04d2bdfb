import json
import shutil
from pathlib import Path

import pytest

import neuroevo
from tests.support import SAMPLES, history, promised


def test_a_history_that_an_editor_saved_again_loses_no_row(run, finished):
    path = run / "history.csv"
    path.write_bytes(path.read_text().rstrip().replace("\n", "\r\n").encode("utf-8-sig"))
    neuroevo.resume(run)
    assert promised(run) == promised(finished.folder)


@pytest.mark.parametrize("source", ["today", "release 1"])
def test_a_history_that_was_cut_short_is_mended(run, source):
    run = run if source == "today" else Path(shutil.copytree(SAMPLES / "version-1/specialists", "old"))
    whole = (run / "history.csv").read_bytes()
    (run / "history.csv").write_bytes(whole[:-3])
    neuroevo.resume(run)
    assert (run / "history.csv").read_bytes() == whole


def test_a_run_goes_on_without_its_history_and_says_so(run, caplog):
    (run / "history.csv").unlink()
    assert history(neuroevo.resume(run, settings={"generations": 7}).folder)[-1]["generation"] == 6
    assert "lacks 10 of its rows" in caplog.text


@pytest.mark.parametrize("scenarios", [[1], {"pong": 3}, {"pong": {"id": "pong-v1"}}])
def test_an_edited_summary_is_named_and_can_be_written_again(run, finished, scenarios):
    (run / "run.json").write_text(json.dumps({"version": 1, "scenarios": scenarios}))
    with pytest.raises(neuroevo.InputError, match=r"run.json is damaged"):
        neuroevo.plot(run)
    (run / "run.json").unlink()
    neuroevo.resume(run)
    assert (run / "run.json").read_text() == (finished.folder / "run.json").read_text()
