"""The same settings and seed give the same bytes, whatever happens to the processes."""

import resource
import signal
import time
from pathlib import Path

import pytest

import neuroevo
from neuroevo.storage.run_folder import RunFolder
from tests.support import (
    RESTLESS,
    command,
    history,
    promised,
    small,
    start,
    wait_for,
    wait_for_generation,
    write_config,
)


@pytest.mark.parametrize("mode", ["specialists", "generalist"])
@pytest.mark.parametrize("recurrent", [False, True])
def test_workers_and_kills_change_nothing(mode, recurrent):
    neat = RESTLESS | {"feed_forward": not recurrent, "max_stagnation": 6}
    # Keeping so many makes it write every checkpoint, so that a slow disk cannot delay a kill past the end.
    config = small(mode=mode, generations=60, population=40, neat=neat, checkpoints={"keep": 11})
    neuroevo.run(config, out="one", workers=1)
    neuroevo.run(config, out="two", workers=2)
    assert promised("one") == promised("two")

    arguments = ["run", write_config(config), "--out", "killed"]
    for generation, delay in ((None, 0), (5, 0.004), (15, 0.011)):
        process = start(*arguments)
        if generation is None:
            wait_for(Path("killed/config.yaml").exists)
        else:
            wait_for_generation("killed", generation)
        time.sleep(delay)
        process.kill()
        process.communicate()
        arguments = ["resume", "killed", "--workers", 1 + (generation is None)]
    assert history("killed")[-1]["generation"] < 59
    neuroevo.resume("killed")
    assert promised("killed") == promised("one")


def test_another_seed_gives_another_run(finished):
    assert promised(neuroevo.run(small(), seed=2).folder) != promised(finished.folder)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_live_run_refuses_a_second_writer_plots_and_stops_with_the_command(number):
    process = start("run", write_config(small("pong", generations=10**6)), "--out", "my run")
    try:
        wait_for_generation("my run", 2)
        with pytest.raises(neuroevo.InputError, match="in use by another process"):
            neuroevo.resume("my run")
        assert neuroevo.plot("my run").exists()
        process.send_signal(number)
        errors = process.communicate(timeout=60)[1]
    finally:
        process.kill()
    assert (process.returncode, "Traceback" in errors) == (130, False)
    assert errors.startswith("Generation 1/1000000")
    assert errors.endswith("neuroevo resume 'my run'\n")
    total = int(history("my run")[-1]["generation"]) + 3
    assert neuroevo.resume("my run", settings={"generations": total}).generations == total


def test_a_write_that_the_disk_refuses_loses_no_checkpoint():
    """A limit on file size fails a write halfway, as a full disk does."""
    config = small("pong", generations=40, neat={"node_add_prob": 1, "node_delete_prob": 0})
    whole = RunFolder(neuroevo.run(config | {"checkpoints": {"keep": "all"}}, out="whole").folder)
    limit = whole.checkpoint(12).stat().st_size
    # Which checkpoints a running writer skips depends on the clock, but a run that ends always leaves its last.
    neuroevo.run(config | {"checkpoints": {"keep": 1}, "generations": 5}, out="cut")
    result = command(
        *("resume", "cut", "--set", "generations=40"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "File too large" in result.stderr
    assert "neuroevo resume cut" in result.stderr
    assert len(list(Path("cut/checkpoints").iterdir())) == 1
    assert RunFolder(Path("cut")).newest_checkpoint()["generation"] >= 4
    neuroevo.resume("cut")
    assert promised("cut") == promised("whole")
