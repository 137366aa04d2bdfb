"""Requests with a guard, in real processes that really crash and hang."""

import logging
import threading
import time
from dataclasses import replace

import numpy as np
import psutil
import pytest
from numba.core.compiler_lock import global_compiler_lock

import neuroevo
from neuroevo.engine.engine import Engine
from neuroevo.engine.episodes import Request
from neuroevo.engine.faults.guard import Fault, Guard, Kind, failed_in, stand_ins
from neuroevo.engine.faults.sandbox import new_sandbox
from neuroevo.engine.settings import EngineSettings
from tests.support import SAMPLES, game, seeds_of

DOWN_AND_UP = neuroevo.layered([1, 1], np.array([[-1.0, -2.0], [1.0, 2.0]]))


def request_on(name, episodes, guard, **params):
    scenario = game(f"{SAMPLES / 'rigs.py'}:{name}", **params)
    return Request(scenario, DOWN_AND_UP, seeds_of(scenario, episodes), [1, 2], guard=guard)


def run(request, **engine):
    with Engine(EngineSettings(**{"workers": 1} | engine)) as running:
        (results,) = running.run([request])
    return results


def test_a_compiled_game_loses_only_the_episodes_that_fail():
    request = request_on("Dial", 32, Guard("cull", 1))
    (calm,) = request.part(range(1), range(32))()
    draws = calm[:, 1]
    kinds = np.select([draws > 0.9, draws > 0.8, draws > 0.75], ["exception", "crash", "timeout"], "")
    assert set(kinds) == {"", *Kind}

    values, failures = run(request)
    assert [(one.controller, one.episode, one.fault.kind) for one in failures] == [
        (1, episode, kind) for episode, kind in enumerate(kinds) if kind
    ]
    finished = kinds == ""
    assert np.array_equal(values[0], calm)
    assert np.array_equal(values[1, finished], replace(request, seeds=request.seeds[finished])()[1])


@pytest.mark.parametrize(
    ("fault", "on_error", "message"),
    [
        ("hang", "stop", r"longer than episode_timeout, 1 s \(.*rigs.py, line \d+\)\. Its seed is \d+\. Allow more"),
        ("segfault", "stop", r"its process died: Segmentation fault.*failed 2 times"),
        ("exit", "stop", "its process exited with code 3"),
        ("raise", "retry", "RuntimeError: the rig jammed .* failed 10 times. Go on with `on_error: cull`"),
    ],
)
def test_without_culling_a_lasting_failure_names_its_genome_and_episode(fault, on_error, message):
    before = psutil.Process().children()
    with pytest.raises(neuroevo.ScenarioError, match=rf"Cliff, genome 2, episode 0: .*{message}"):
        run(request_on("Cliff", 1, Guard(on_error, 1), faults=[fault]))
    assert psutil.Process().children() == before


def test_compiling_does_not_count_towards_the_timeout():
    def compile_slowly():
        with global_compiler_lock:
            time.sleep(1.5)
        return "compiled"

    with new_sandbox() as sandbox:
        assert sandbox.call(compile_slowly, timeout=1) == "compiled"


def test_a_child_is_kept_between_tasks_and_one_that_cannot_be_pickled_is_inherited():
    lock = threading.Lock()
    with new_sandbox() as sandbox:
        first = sandbox.call(lambda: psutil.Process().pid, timeout=None)
        assert sandbox.call(lambda: -psutil.Process().pid, timeout=None) == -first
        assert sandbox.call(lambda: lock.locked(), timeout=None) is False


def test_a_hang_that_keeps_logging_is_still_ended():
    def chatter():
        while True:
            logging.getLogger("my.rig").info("still here")
            time.sleep(0.01)

    with new_sandbox() as sandbox:
        fault = sandbox.call(chatter, timeout=0.3)
    assert isinstance(fault, Fault)
    assert fault.kind is Kind.TIMEOUT


def test_a_stand_in_is_the_same_controllers_episode_where_it_has_one():
    failed = np.array([[1, 1, 1], [1, 0, 0], [0, 0, 1]], bool)
    assert np.arange(9).reshape(3, 3)[stand_ins(failed)].tolist() == [[4, 4, 4], [4, 4, 5], [6, 7, 6]]
    assert not failed_in((3, 3), []).any()
