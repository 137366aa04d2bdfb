"""`on_error` and `episode_timeout`, from a config to the run's files."""

import math
import re
import signal
from pathlib import Path

import numpy as np
import psutil
import pytest

import neuroevo
from neuroevo.config.experiment import prepare
from neuroevo.config.raw_config import read_config
from neuroevo.reporting.figures import house_style
from neuroevo.reporting.pages import exhibits
from neuroevo.storage.run_folder import RunFolder
from neuroevo.storage.saved_controller import read_controller
from tests.support import (
    SAMPLES,
    game,
    history,
    invoke,
    is_gone,
    play,
    promised,
    start,
    statistic,
    wait_for,
    wait_for_generation,
    write_config,
)

RIGS = SAMPLES / "rigs.py"
QUICK = ["raise", "segfault"]


@pytest.fixture(autouse=True, scope="module")
def _kernels_loaded():
    """Otherwise each of the many processes that these tests fork would load them again."""
    play(game(f"{RIGS}:Rig", rate=0), neuroevo.layered([1, 1], np.ones((1, 2))).networks(), episodes=1)


def rig(name="Rig", params=None, entry=None, **settings):
    counts = {"episodes": 4, "validation_episodes": 8, "test_episodes": 8}
    entry = {"use": f"{RIGS}:{name}", "params": params or {}, "on_error": "cull", **counts, **(entry or {})}
    small = {"generations": 2, "population": 8, "page": False, "engine": {"workers": 1}}
    return small | {"scenarios": {"rig": entry}} | settings


def logged(run):
    return re.findall(r"Failed: (.*)", Path(run, "run.log").read_text())


def living(pids):
    found = []
    for pid in pids:
        try:
            found += [] if is_gone(psutil.Process(pid)) else [pid]
        except psutil.NoSuchProcess:
            continue
    return found


def test_one_failure_in_a_hundred_gives_the_same_bytes_after_a_kill_and_leaves_no_process():
    diary = Path("diary").resolve()
    entry = {"episode_timeout": 1, "normalise": True}
    config = rig(params={"diary": str(diary)}, entry=entry, generations=12, population=40)
    ours = psutil.Process().children(recursive=True)

    def entries():
        return [line.split() for line in diary.read_text().splitlines()]

    whole = neuroevo.run(config, out="whole")
    faults = [fault for fault, _ in entries()]
    assert set(faults) == {"raise", "segfault", "hang"}
    assert whole.generations == 12
    assert sum(row["invalid"] for row in history("whole")) > 0
    # A crash is played a second time before it counts.
    assert len(logged("whole")) == len(faults) - faults.count("segfault") / 2

    # The run is killed while an episode hangs, with the GIL held and a program of its own running.
    first_run = len(faults)
    killed = start("run", write_config(config), "--out", "cut", "--workers", 2)
    try:
        wait_for_generation("cut", 1)
        wait_for(lambda: living(int(pid) for fault, pid in entries()[first_run:] if fault == "hang"))
        family = [process.pid for process in psutil.Process(killed.pid).children(recursive=True)]
    finally:
        killed.kill()
    killed.communicate()
    assert killed.returncode == -signal.SIGKILL
    assert len(family) >= 4
    wait_for(lambda: not living(family), seconds=30)

    neuroevo.resume("cut", workers=2)
    assert promised("cut") == promised("whole")
    assert Path("cut/statistics.csv").read_bytes() == Path("whole/statistics.csv").read_bytes()
    wait_for(lambda: not living(int(pid) for _, pid in entries()), seconds=30)
    assert psutil.Process().children(recursive=True) == ours


def test_dask_contains_every_fault_and_keeps_no_process(cluster):
    def descendants():
        return {child.pid for process in cluster.processes for child in process.children(recursive=True)}

    entry = {"episodes": 1, "episode_timeout": 1}
    config = rig("EachItsOwn", entry=entry, algorithm=f"{__name__}:Ladder", population=5, generations=1)
    neuroevo.run(config, out="here")
    before = descendants()
    there = neuroevo.run(config | {"engine": {"address": cluster.address}}, out="dask")
    assert promised("dask") == promised("here")
    assert [statistic(there, name) for name in ("failures", "crashes", "timeouts")] == [[3], [1], [1]]
    assert descendants() == before


class Ladder(neuroevo.Algorithm):
    """Its networks answer -0.8, -0.4, 0, 0.4 and 0.8, whatever they see."""

    told = []

    def ask(self):
        self.weights = np.zeros((5, self.dimensions))
        self.weights[:, -1] = np.arctanh(np.linspace(-0.8, 0.8, 5))
        return self.weights

    def tell(self, scores):
        self.told.append(scores)


def ladder(name, params, **entry):
    """Returns the run, and the scores that the algorithm was told in its one generation."""
    config = rig(name, params, entry, algorithm=f"{__name__}:Ladder", population=5, generations=1)
    return neuroevo.run(config, out=f"{name}-{len(Ladder.told)}"), Ladder.told[-1]


def test_a_genome_that_fails_is_culled_counted_and_can_be_replayed():
    result, scores = ladder("Cliff", {"faults": ["segfault"]})
    assert scores.valid.tolist() == [True, True, True, True, False]
    assert scores.fitness[4] < scores.fitness[:4].min()
    assert [statistic(result, name) for name in ("failures", "crashes", "timeouts")] == [[4], [4], [0]]

    line = logged(result.folder)[0]
    pattern = r"Cliff, genome 5, generation 0, training episode 0: its process died.* seed is \d+\. It is kept as (.*)"
    file = result.folder / re.fullmatch(pattern, line)[1]
    assert neuroevo.load(file)([0]) == pytest.approx([0.8])
    with pytest.raises(neuroevo.ScenarioError, match="failed again: its process died") as raised:
        invoke("replay-failure", file)
    assert "in commit" in raised.value.__notes__[0]
    with pytest.raises(neuroevo.InputError, match="not in the folder failures/"):
        neuroevo.replay_failure(result.champions["rig"])


def test_plain_python_that_is_compiled_is_guarded_too():
    result, scores = ladder("Ledge", {}, compile=True, episodes=1, episode_timeout=1)
    assert scores.valid.tolist() == [True, True, True, False, False]
    assert [statistic(result, name) for name in ("failures", "crashes", "timeouts")] == [[2], [0], [1]]


def test_an_episode_that_fails_for_everyone_culls_nobody_and_a_test_leaves_it_out():
    entry = {"episodes": 12, "validation_episodes": 12, "test_episodes": 16}
    sound, healthy = ladder("BadEpisodes", {"rate": 0}, **entry)
    result, scores = ladder("BadEpisodes", {"rate": 0.2, "faults": ["raise"]}, **entry)
    assert any("training episode" in line for line in logged(result.folder))
    assert any("scripted:half, validation episode" in line for line in logged(result.folder))
    assert scores.valid.all()
    assert (scores.fitness < healthy.fitness).any()

    *_, idle = result.scores["rig"]
    *_, sound_idle = sound.scores["rig"]
    finished = ~np.isnan(idle.per_episode["closeness"])
    assert 0 < idle.failed == 16 - finished.sum()
    assert idle.metrics["closeness"].mean == sound_idle.per_episode["closeness"][finished].mean()
    assert f"scripted:idle ({idle.failed} failed and left out)" in str(result.table())

    # `evaluate` takes the setting from the champion's run, unless it is given another.
    champion = {"controller": result.champions["rig"], "scenario": f"{RIGS}:BadEpisodes", "episodes": 16, "workers": 1}
    assert neuroevo.evaluate(**champion).metrics == result.scores["rig"][0].metrics
    with pytest.raises(neuroevo.ScenarioError, match="the rig jammed"):
        neuroevo.evaluate(**champion, on_error="stop")


def test_retry_gives_the_results_of_a_simulator_that_never_fails():
    neuroevo.run(rig("Hiccups", {"rate": 0}, {"on_error": "stop"}), out="sound")
    result = neuroevo.run(rig("Hiccups", {"rate": 0.15, "faults": QUICK}, {"on_error": "retry"}), out="flaky")
    assert promised("flaky")["history.csv"] == promised("sound")["history.csv"]
    assert sum(statistic(result, "failures")) > sum(statistic(result, "crashes")) > 0
    assert len(logged("flaky")) == len(list(Path().glob("seen-*")))
    file = next(Path("flaky/failures").glob("*.json"))
    assert "It finished this time: closeness" in invoke("replay-failure", file).stdout


def test_processes_that_are_killed_from_outside_are_replaced_and_cull_nobody():
    neuroevo.run(rig("KilledOnce", entry={"on_error": "stop"}, generations=3), out="calm")

    def kill_one(generation):
        Path(["kill-player", "kill-worker", "the-end"][generation.number]).touch()

    config = rig("KilledOnce", generations=3, engine={"workers": 2, "backend": "threads"})
    neuroevo.run(config, out="killed", on_generation=kill_one)
    assert not list(Path().glob("kill-*"))
    assert promised("killed") == promised("calm")


@pytest.mark.parametrize("episodes", [4, 1])
def test_a_run_in_which_nearly_all_fail_stops_and_says_so(episodes):
    entry = {"episodes": episodes, "validation_episodes": 2}
    with pytest.raises(neuroevo.ScenarioError, match=r"Nearly all episodes fail.*the rig jammed"):
        neuroevo.run(rig(params={"rate": 1, "faults": ["raise"]}, entry=entry, population=3))


def test_a_run_that_a_fault_has_stopped_goes_on_under_cull():
    stages = [{"until": {"generation": 1}}, {"params": {"rate": 0.2}, "until": {"generation": 2}}, {}]
    config = rig(params={"rate": 0, "faults": ["raise"]}, entry={"stages": stages}, generations=3)
    neuroevo.run(config, out="whole")
    config["scenarios"]["rig"]["on_error"] = "stop"
    with pytest.raises(neuroevo.ScenarioError, match="generation 1"):
        neuroevo.run(config, out="stopped")
    neuroevo.resume("stopped", settings={"scenarios.rig.on_error": "cull"})
    assert promised("stopped") == promised("whole")


def test_a_replay_meets_the_same_opponent_in_the_same_stage():
    stages = [{"params": {"rate": 0.2}, "until": {"generation": 1}}, {}]
    neuroevo.run(rig("Duel", {"rate": 0.15}, {"opponent": "self", "stages": stages}), out="run")
    lines = [line for line in logged("run") if "training" in line and "kept as" in line]
    for rate in (0.2, 0.15):
        line = [line for line in lines if f"rate of {rate} " in line][-1]
        problem = re.search(r"RuntimeError: (.*?) \(", line)[1]
        with pytest.raises(neuroevo.ScenarioError, match=re.escape(problem)):
            neuroevo.replay_failure(Path("run", line.rpartition("kept as ")[2]), here=True)


def test_an_eval_genome_is_guarded_and_an_eval_genomes_is_refused():
    entry = {"params": {"num_inputs": 1, "num_outputs": 1}, "fitness": f"{RIGS}:eval_genome", "on_error": "cull"}
    config = rig(scenarios={"eval-genome": entry})
    result = neuroevo.run(config, out="one")
    neuroevo.run(config, out="two", workers=2)
    assert promised("two") == promised("one")
    assert sum(row["invalid"] for row in history("one")) > 0
    assert sum(statistic(result, "crashes")) > 0
    with pytest.raises(neuroevo.ScenarioError, match="failed again"):
        neuroevo.replay_failure(min(Path("one/failures").glob("*.json")))
    with pytest.raises(neuroevo.InputError, match="takes no `on_error`"):
        neuroevo.run(config, eval_genomes=print)


def test_gymnasium_is_guarded_and_a_generalist_counts_by_scenario():
    config = rig("Chatty", {"rate": 0}, mode="generalist", generations=1)
    config["scenarios"]["env"] = config["scenarios"]["rig"] | {"use": f"gym:{RIGS}:RigEnv-v0", "params": {}}
    config["scenarios"]["env"]["scale"] = [0, 1]
    result = neuroevo.run(config, out="run")
    assert statistic(result, "env.failures") > statistic(result, "rig.failures") == [0]
    assert "valves open" in Path("run/run.log").read_text()
    with pytest.raises(neuroevo.ScenarioError, match="failed again"):
        neuroevo.replay_failure(min(Path("run/failures").glob("env-generation0-*.json")))


def test_a_comparison_with_an_imitator_survives(monkeypatch):
    monkeypatch.setattr("neuroevo.reporting.comparison._page", lambda *_: "")
    params = {"rate": 0.15, "faults": ["segfault"]}
    rivals = {"lookup": {"episodes": 16}}
    config = rig("BadEpisodes", params, {"episodes": 2}, generations=1, population=3, comparators=rivals)
    comparison = neuroevo.compare(config, seeds=1, out="compared")
    for result in comparison.results:
        assert math.isfinite(result.score.mean)
        assert "of its test episodes failed" in result.remark


def test_a_page_is_written_although_the_replay_crashes(caplog):
    result, _ = ladder("Cliff", {"faults": ["segfault"]})
    (problem,) = prepare(read_config(RunFolder(result.folder).config)).problems
    saved = read_controller(min(result.folder.glob("failures/*.json")))
    with house_style():
        assert list(exhibits(problem, saved, {"reckless": saved.controller("rig")}, 2)) == ["network"]
    assert "The page has no replay: Cliff: its process died" in caplog.text
