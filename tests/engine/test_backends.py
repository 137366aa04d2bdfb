"""Real worker processes and a real Dask scheduler, on the loopback address only."""

import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from importlib.metadata import distribution
from pathlib import Path

import psutil
import pytest

import neuroevo
from tests.cluster import Cluster
from tests.support import (
    FEW,
    SAMPLES,
    command,
    is_gone,
    promised,
    sample,
    small,
    start,
    wait_for,
    wait_for_generation,
    write_config,
)


def faulty(name, **engine):
    entry = FEW | {"use": sample(name), "params": {"switch": str(Path("switch").resolve())}}
    return small(scenarios={"guess": entry, "pong": FEW}, engine={"workers": 2, **engine})


def switch_on_after(number):
    return lambda generation: Path("switch").touch() if generation.number == number else None


@pytest.mark.parametrize("backend", ["processes", "dask"])
def test_every_back_end_gives_the_same_bytes_even_with_a_worker_killed(backend, request):
    neuroevo.run(faulty("DiesOnce", backend="threads"), out="threads")
    engine = {"address": request.getfixturevalue("cluster").address} if backend == "dask" else {}
    neuroevo.run(faulty("DiesOnce", backend=backend, **engine), out=backend, on_generation=switch_on_after(2))
    assert not Path("switch").exists()
    assert promised(backend) == promised("threads")


def test_dasks_own_threads_leave_the_global_generator_alone(cluster):
    entry = {"params": {"num_inputs": 1, "num_outputs": 1}, "fitness": sample("draws_slowly")}
    seen = []
    config = small(scenarios={"eval-genome": entry}, generations=1, population=12, engine={"address": cluster.address})
    neuroevo.run(config, on_generation=seen.append)
    assert len(set(seen[0].fitness["eval-genome"])) == 1


@pytest.mark.usefixtures("without_report")
def test_dask_workers_need_neither_the_scenarios_file_nor_the_run_folder(cluster):
    shutil.copy(SAMPLES / "games.py", "mine.py")
    config = small("mine.py:Guess", "mine.py:Count", generations=3)
    neuroevo.run(config, out="here")

    def take_away(*_):
        Path("mine.py").unlink(missing_ok=True)

    compared = neuroevo.compare(config | {"comparators": ["mutation"]}, seeds=1, out="local")
    remote = neuroevo.compare(
        config | {"comparators": ["mutation"], "engine": {"address": cluster.address}},
        seeds=1,
        out="remote",
        on_progress=take_away,
    )
    assert [one.score for one in remote.results] == [one.score for one in compared.results]
    (run,) = Path("remote/trials").glob("Guess-run-*")
    assert (run / "champions/Guess.json").read_bytes() == Path("here/champions/Guess.json").read_bytes()


@pytest.mark.parametrize(
    ("name", "engine", "message"),
    [
        ("AlwaysDies", {}, "killed its worker 3 times"),
        ("AlwaysDies", {"backend": "dask"}, "killed its worker 3 times"),
        ("Hangs", {"timeout": 8}, r"No job finished within engine.timeout \(8 s\)"),
        (
            "Raises",
            {},
            r"Raises, genome \d+, generation 2, training episode \d: RuntimeError: out of sheep .*games.py, line",
        ),
    ],
)
def test_a_fault_ends_the_run_with_its_cause_and_a_usable_checkpoint(name, engine, message):
    neuroevo.run(faulty(name, backend="threads"), out="whole")
    with pytest.raises(neuroevo.NeuroevoError, match=message):
        neuroevo.run(faulty(name, **engine), out="cut", on_generation=switch_on_after(1))
    Path("switch").unlink()
    neuroevo.resume("cut", settings={"engine": {"backend": "threads"}})
    assert promised("cut") == promised("whole")


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_logs_reach_the_run_log(method):
    config = write_config(small(sample("Logs"), generations=2))
    code = f"import multiprocessing, neuroevo; multiprocessing.set_start_method('{method}');"
    code += f"neuroevo.run('{config}', out='{method}', workers=2)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert re.search(rf"INFO {method.title()}Process-\d baa from a worker", Path(method, "run.log").read_text())
    assert promised(method) == promised(neuroevo.run(config, settings={"engine.backend": "threads"}).folder)


@pytest.mark.parametrize("backend", ["processes", "dask"])
def test_no_worker_outlives_a_killed_parent(backend):
    parent = start("run", write_config(faulty("Hangs", backend=backend) | {"generations": 10**6}), "--out", "run")
    try:
        wait_for_generation("run", 0)
        Path("switch").touch()
        workers = psutil.Process(parent.pid).children(recursive=True)
    finally:
        parent.kill()
    assert len(workers) >= 2
    wait_for(lambda: all(map(is_gone, workers)), seconds=30)
    parent.communicate()


def test_an_unreachable_scheduler_is_reported():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        result = command("run", "xor", "--set", f"engine.address=tcp://127.0.0.1:{ours.getsockname()[1]}")
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "No Dask scheduler answers at tcp://127.0.0.1" in result.stderr


def test_a_worker_with_other_versions_is_reported(tmp_path):
    Path("other/neat_python-9.9.dist-info").mkdir(parents=True)
    Path("other/neat_python-9.9.dist-info/METADATA").write_text(
        "Metadata-Version: 2.1\nName: neat-python\nVersion: 9.9\n"
    )
    cluster = Cluster(tmp_path)
    try:
        cluster.add_workers(1, 1, PYTHONPATH=str(tmp_path / "other"))
        with pytest.raises(neuroevo.NeuroevoError, match=r"neat-python 9.9 against 2.0.0 here"):
            neuroevo.run(small(engine={"address": cluster.address}))
    finally:
        cluster.stop()


def test_a_scheduler_with_another_version_is_reported(tmp_path):
    (record := Path("distributed-2020.1.dist-info")).mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: distributed\nVersion: 2020.1\n")
    (record / "entry_points.txt").write_text(distribution("distributed").read_text("entry_points.txt"))
    cluster = Cluster(tmp_path, PYTHONPATH=str(tmp_path))
    try:
        with pytest.raises(neuroevo.NeuroevoError, match=r"scheduler differs.*distributed 2020.1 against"):
            neuroevo.run(small(engine={"address": cluster.address, "timeout": 5}))
    finally:
        cluster.stop()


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
