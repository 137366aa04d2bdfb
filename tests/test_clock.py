"""The clock that leaves out compiling, wherever that happens."""

import threading

from numba.core.compiler_lock import global_compiler_lock

from neuroevo import clock
from neuroevo.engine.backends.processes import Processes
from neuroevo.engine.faults.sandbox import new_sandbox


def report_an_hour_of_compiling():
    clock.put_back(3600)
    return "done"


def hold_the_compiler():
    with global_compiler_lock:
        threading.Event().wait(0.05)


def test_workers_that_compile_side_by_side_are_left_out_once():
    workers = Processes(2, timeout=None)
    before = clock.paused_seconds()
    try:
        results = [result for _, result in workers.run([report_an_hour_of_compiling] * 2)]
    finally:
        workers.close()
    assert results == ["done", "done"]
    assert round((clock.paused_seconds() - before) / 3600) == 1


def test_waiting_for_a_sandbox_that_compiles_is_left_out():
    with new_sandbox() as sandbox:
        sandbox.call(hold_the_compiler, timeout=None)  # The fork itself takes the compiler's lock.
        before = clock.paused_seconds()
        sandbox.call(hold_the_compiler, timeout=None)
        assert clock.paused_seconds() > before
