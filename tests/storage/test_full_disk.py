import resource
from pathlib import Path

import neuroevo
from tests.support import command, limited, promised, small, write_config


def test_after_a_full_disk_at_the_start_the_same_command_works(finished):
    config = write_config(small())
    assert command("run", config, "--out", "run", **limited(resource.RLIMIT_FSIZE, 200)).returncode == 1
    assert promised(neuroevo.run(config, out="run").folder) == promised(finished.folder)


def test_a_plot_that_cannot_be_written_costs_no_scores(caplog, with_final_plot):
    Path("reports").touch()
    result = neuroevo.run(small("pong", generations=1), out="run")
    assert (result.plot.exists(), "pong" in result.scores, "plot was not written" in caplog.text) == (True, True, True)
