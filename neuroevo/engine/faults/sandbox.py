"""A process in which work can crash or hang without harm, and which is replaced when it does.

Whoever runs a job forks one, be it the run's own process, a worker process or a Dask worker. So a fault is contained
in the same way on every back end, and is known to be that of the one episode that was being played.
"""

import os
import pickle
import re
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from multiprocessing import Pipe
from multiprocessing.util import Finalize
from typing import Any

from numba.core.compiler_lock import global_compiler_lock

from neuroevo import clock, messages
from neuroevo.engine.backends.remote import seal
from neuroevo.engine.environment import worker_environment
from neuroevo.engine.episodes import own_generators
from neuroevo.engine.faults import child
from neuroevo.engine.faults.child import Message
from neuroevo.engine.faults.guard import Fault, Kind
from neuroevo.errors import InputError
from neuroevo.numerics.kernel_cache import PACKAGE
from neuroevo.settings import user_code

TICK_SECONDS = 0.1
"""How often a silent child is checked for signs of life."""
SECONDS_FOR_LAST_WORDS = 1.0
_FRAME = re.compile(r'  File "(.*)", line (\d+) in ')


class _Process:
    """One child, from its fork to its end."""

    def __init__(self, task: Callable[..., Any]) -> None:
        worker_environment()  # Starts the compiler, so that each new child need not.
        self.task = task
        self._exit_code: int | None = None
        # A lock that another thread holds at the fork would never be released in the child.
        with own_generators(), user_code._lock, global_compiler_lock:
            self._stack_file = tempfile.TemporaryFile()  # noqa: SIM115
            self._connection, childs_connection = Pipe()
            childs_lifeline, self._lifeline = Pipe(duplex=False)
            _processes.add(self)
            self._pid = os.fork()
            if self._pid:
                childs_connection.close()
                childs_lifeline.close()
        if not self._pid:
            child.serve(task, childs_connection, childs_lifeline.fileno(), self._stack_file.fileno())
        # Unlike `atexit`, this also runs when a worker process ends.
        self.end = Finalize(None, self._end, exitpriority=0)

    def ask(self, order: bytes | tuple[Any, ...], timeout: float | None) -> Any:
        """Returns the child's result, or a `Fault`. Time that it spends on compiling does not count."""
        seconds = 0.0
        is_compiling = False
        with suppress(OSError):  # The child is dead, which the loop finds out.
            self._connection.send_bytes(pickle.dumps(order))
        while timeout is None or seconds < timeout:
            start = time.monotonic()
            try:
                with clock.paused() if is_compiling else nullcontext():
                    message, value = self._receive(min(TICK_SECONDS, timeout or TICK_SECONDS))
            except (EOFError, OSError):
                return self._crash()
            if not is_compiling:
                # A far longer wait means that this process was suspended, and most likely the child too.
                seconds += min(time.monotonic() - start, 2 * TICK_SECONDS)
            match message:
                case Message.RESULT | Message.FAULT:
                    return value
                case Message.ERROR:
                    raise value
                case Message.LOG:
                    messages.receive(value)
                case Message.COMPILING:
                    is_compiling = value
        return self._hang(timeout)

    def _receive(self, seconds: float) -> tuple[Message | None, Any]:
        """Waits so long for a message. A process that the child has forked can keep a dead child's pipe open."""
        if self._connection.poll(seconds):
            message, value = pickle.loads(self._connection.recv_bytes())
            return message, value
        if self.has_exited():
            raise EOFError
        return None, None

    def has_exited(self) -> bool:
        if self._exit_code is None:
            pid, status = os.waitpid(self._pid, os.WNOHANG)
            if pid:
                self._exit_code = os.waitstatus_to_exitcode(status)
        return self._exit_code is not None

    def _last_stack(self) -> str:
        """Gives the child a moment to exit, and returns the frames that it wrote down, the innermost first."""
        deadline = time.monotonic() + SECONDS_FOR_LAST_WORDS
        while not self.has_exited() and time.monotonic() < deadline:
            time.sleep(0.001)
        self._stack_file.seek(0)
        written = self._stack_file.read().decode(errors="replace")
        since_fork, _, _ = written.partition(f'  File "{child.__file__}"')
        return since_fork

    def _crash(self) -> Fault:
        stack = self._last_stack()
        self.end()
        assert self._exit_code is not None
        if self._exit_code < 0:
            problem = f"its process died: {signal.strsignal(-self._exit_code)}"
        else:
            problem = f"its process exited with code {self._exit_code}"
        return Fault(Kind.CRASH, problem + _place_in(stack), stack)

    def _hang(self, timeout: float) -> Fault:
        if not self.has_exited():
            os.kill(self._pid, signal.SIGUSR1)
        stack = self._last_stack()
        return Fault(Kind.TIMEOUT, f"it took longer than episode_timeout, {timeout:g} s{_place_in(stack)}", stack)

    def _end(self) -> None:
        """Kills the child, and the programs that it has started."""
        with suppress(ProcessLookupError, PermissionError):  # The group is empty, or is yet to be made.
            os.killpg(self._pid, signal.SIGKILL)
        if not self.has_exited():
            os.kill(self._pid, signal.SIGKILL)
            _, status = os.waitpid(self._pid, 0)
            self._exit_code = os.waitstatus_to_exitcode(status)
        with user_code._lock:  # No fork may find the pipes half closed.
            _processes.discard(self)
            self.close_pipes()
        self._stack_file.close()

    def close_pipes(self) -> None:
        self._connection.close()
        self._lifeline.close()


def _place_in(stack: str) -> str:
    """The innermost place outside this package, in the form that an exception's description ends with."""
    for file, line in _FRAME.findall(stack):
        if not file.startswith((str(PACKAGE), "<")):
            return f" ({file}, line {line})"
    return ""


class Sandbox:
    """Calls tasks in a child. The child stays from call to call, so that a simulator need not start each time."""

    def __init__(self) -> None:
        self._process: _Process | None = None

    def call(self, task: Callable[..., Any], *arguments: Any, timeout: float | None) -> Any:
        """Returns what the task does, or else a `Fault`. A task is sent only if the last call had another."""
        self._hand_over(task)
        self._process = self._process or _Process(task)
        answer = self._process.ask(arguments, timeout)
        if isinstance(answer, Fault) and answer.kind is not Kind.EXCEPTION:
            self.end()
        return answer

    def _hand_over(self, task: Callable[..., Any]) -> None:
        """Sends a new task to the child. If that fails, the child is ended, and the next one inherits the task."""
        if self._process is None or self._process.task is task:
            return
        try:
            has_arrived = self._process.ask(seal(task), timeout=None) is None
        except InputError:  # It cannot be pickled.
            has_arrived = False
        if has_arrived:
            self._process.task = task
        else:
            self.end()

    def end(self) -> None:
        """Ends the child. The next call starts another."""
        if self._process:
            self._process.end()
            self._process = None


_processes: set[_Process] = set()
_idle: dict[int, Sandbox] = {}
"""By the thread that last used it."""


@contextmanager
def borrowed_sandbox() -> Iterator[Sandbox]:
    """This thread's sandbox, which is kept for its next job unless an exception ends this one."""
    thread = threading.get_ident()
    sandbox = _idle.pop(thread, None) or Sandbox()
    try:
        yield sandbox
    except BaseException:
        sandbox.end()
        raise
    _idle[thread] = sandbox


@contextmanager
def new_sandbox() -> Iterator[Sandbox]:
    """A sandbox that ends with the block."""
    sandbox = Sandbox()
    try:
        yield sandbox
    finally:
        sandbox.end()


def end_idle_sandboxes() -> None:
    for thread in list(_idle):
        if sandbox := _idle.pop(thread, None):
            sandbox.end()


def _forget_the_parents() -> None:
    """Runs in every forked process. If it kept a lifeline open, that line's child could outlive its parent."""
    for process in _processes:
        process.close_pipes()
    _processes.clear()
    _idle.clear()


if hasattr(os, "fork"):
    os.register_at_fork(after_in_child=_forget_the_parents)
