"""A fault leaves no mess, and its message is true."""

import json
import os
import re
import resource
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

import neuroevo
from tests.support import SAMPLES, command, history, is_gone, promised, sample, small, wait_for, write_config


@pytest.fixture
def run(finished):
    return Path(shutil.copytree(finished.folder, "copy"))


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


def test_changed_settings_are_shown(run):
    assert "neat.elitism changed from 1 to 2" in command("resume", run, "--set", "neat.elitism=2").stderr


def limited(kind, limit):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (limit, limit))}


def test_after_a_full_disk_at_the_start_the_same_command_works(finished):
    config = write_config(small())
    assert command("run", config, "--out", "run", **limited(resource.RLIMIT_FSIZE, 200)).returncode == 1
    assert promised(neuroevo.run(config, out="run").folder) == promised(finished.folder)


def test_a_plot_that_cannot_be_written_costs_no_scores(caplog):
    Path("reports").touch()
    result = neuroevo.run(small("pong", generations=1), out="run")
    assert (result.plot.exists(), "pong" in result.scores, "plot was not written" in caplog.text) == (True, True, True)


WIDE = {"params": {"num_inputs": 784, "num_outputs": 10}, "fitness": sample("eval_genome")}


@pytest.mark.parametrize(
    ("verb", "config"),
    [
        ("run", {"scenarios": {"eval-genome": WIDE}, "population": 2500}),
        ("compare", small("pong", comparators={"cmaes": {"layers": [200, 200], "covariance": "full"}})),
    ],
)
def test_what_cannot_fit_in_memory_is_refused_before_any_work(verb, config):
    single = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    result = command(verb, write_config(config), env=single, **limited(resource.RLIMIT_AS, 3 * 2**30))
    assert (result.returncode, "resume" in result.stderr) == (2, False)
    assert re.search(r"needs about [\d,.]+ GB of memory", result.stderr)
    assert [path.name for path in Path().iterdir()] == ["config.yaml"]


def test_failing_runs_leave_no_threads_or_handles():
    def fail(number):
        with pytest.raises(neuroevo.ScenarioError):
            neuroevo.run(small(sample("NanMetric")), workers=2, out=str(number))
        return threading.active_count(), psutil.Process().num_fds()

    counts = [fail(number) for number in range(12)]
    assert all(last <= first + 1 for first, last in zip(counts[0], counts[-1], strict=True))


def test_closing_a_pool_needs_no_queue_size_and_windows_gets_at_most_61_workers(monkeypatch):
    def missing(_):
        raise NotImplementedError

    monkeypatch.setattr("multiprocessing.queues.Queue.qsize", missing)
    assert neuroevo.run(small(sample("Logs"), generations=1), workers=2).generations == 1
    code = "import sys, neuroevo.engine.backends.processes as p, importlib; sys.platform = 'win32'"
    code += "; print(importlib.reload(p).Processes(100, None).workers)"
    code = f"import multiprocessing; multiprocessing.set_start_method('fork'); {code}"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "61\n"


def test_under_forkserver_a_worker_stuck_in_c_code_dies_with_the_run():
    code = "import multiprocessing, neuroevo; multiprocessing.set_start_method('forkserver');"
    parent = psutil.Popen([sys.executable, "-c", code + f"neuroevo.run({small(sample('HoldsTheGil'))}, workers=2)"])
    workers = []
    try:
        wait_for(Path("stuck").exists)
        time.sleep(0.2)
        workers = parent.children(recursive=True)
        parent.kill()
        wait_for(lambda: all(map(is_gone, workers)), seconds=10)
    finally:
        for process in [parent, *workers]:
            if not is_gone(process):
                process.kill()


def test_check_names_the_rows_at_fault():
    assert "left out row 1 and wrote row 2" in neuroevo.check(sample("WritesElsewhere"))[0].problem


def test_an_unknown_key_is_not_blamed_on_an_argument():
    with pytest.raises(neuroevo.InputError, match=r"^the config: sede: unknown key"):
        neuroevo.run(small(sede=1), workers=1)


def test_a_rivals_networks_of_the_wrong_shape_are_refused():
    config = small("intercept", generations=1, seeds=1, comparators=[sample("Misfit")])
    with pytest.raises(neuroevo.InputError, match="needs 17 inputs and 1 outputs"):
        neuroevo.compare(config)
