from pathlib import Path

import numpy as np
import pytest

import neuroevo
from neuroevo.storage.checkpoint import encode, read_checkpoint
from neuroevo.storage.run_folder import RunFolder
from tests.support import promised, small


def test_only_the_chosen_checkpoints_are_kept():
    folder = neuroevo.run(small("pong", generations=12, checkpoints={"keep": 2, "keep_every": 4})).folder
    assert RunFolder(folder).checkpointed_generations() == [0, 4, 8, 10, 11]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: data[:300] + bytes([data[300] ^ 1]) + data[301:],
    ],
)
def test_a_damaged_newest_checkpoint_falls_back_with_a_warning(run, finished, damage, caplog):
    newest = RunFolder(run).checkpoint(5)
    newest.write_bytes(damage(newest.read_bytes()))
    with (run / "history.csv").open("a") as file:
        file.write("6,pong,po")
    neuroevo.resume(run)
    assert "000005.npz is damaged" in caplog.text
    assert promised(run) == promised(finished.folder)


def test_without_a_usable_checkpoint_nothing_is_lost(run, finished):
    for file in run.glob("checkpoints/*"):
        file.write_text("lost")
    with pytest.raises(neuroevo.InputError, match="no usable checkpoint"):
        neuroevo.resume(run)
    assert promised(run) == promised(finished.folder)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_a_checkpoint_that_holds_a_pickle_is_damaged_and_is_not_run(run, monkeypatch, caplog):
    newest, write_array = RunFolder(run).checkpoint(5), np.lib.format.write_array
    state = read_checkpoint(newest) | {"extra": np.array([Trap()])}
    with monkeypatch.context() as patch:
        patch.setattr(np.lib.format, "write_array", lambda file, array, allow_pickle: write_array(file, array))
        newest.write_bytes(encode(state))
    neuroevo.resume(run)
    assert "damaged" in caplog.text
    assert not Path("sprung").exists()
