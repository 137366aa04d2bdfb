"""The inside of a sandbox: a forked process that calls a task whenever its parent asks."""

import faulthandler
import logging
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from multiprocessing.connection import Connection
from typing import Any, NoReturn

import cloudpickle
from numba.core import event

from neuroevo.engine.backends.lifeline import kill_when_closed
from neuroevo.engine.backends.remote import unseal
from neuroevo.engine.faults.guard import EpisodeError, Fault, Kind
from neuroevo.errors import USER_FAULTS, NeuroevoError
from neuroevo.messages import send_to_parent
from neuroevo.settings.plugins import describe

IDLE_SECONDS = 120
"""A child that gets no work for so long ends, since a cluster's worker may outlive the run that it served."""
_inherited_streams: list[object] = []
"""They are kept, because one that was freed would write out the parent's buffer a second time."""


class Message(Enum):
    """What the child sends, each with a value. The first three answer a call."""

    RESULT = auto()
    FAULT = auto()
    ERROR = auto()
    """An exception that is no episode's fault, such as a kernel that does not compile."""
    LOG = auto()
    COMPILING = auto()


class _Parent(event.Listener):  # type: ignore[misc]
    """The way back to the parent, for answers, for log records and for news of the compiler."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._sending = threading.Lock()
        self._compilations = 0

    def send(self, message: Message, value: Any) -> None:
        pickled = cloudpickle.dumps((message, value))
        with self._sending:
            self._connection.send_bytes(pickled)

    def put_nowait(self, record: logging.LogRecord) -> None:
        """Makes this object a queue for `QueueHandler`."""
        self.send(Message.LOG, record)

    def on_start(self, _event: Any) -> None:
        self._compilations += 1
        if self._compilations == 1:
            self.send(Message.COMPILING, True)

    def on_end(self, _event: Any) -> None:
        self._compilations -= 1
        if not self._compilations:
            self.send(Message.COMPILING, False)


def serve(task: Callable[..., Any], connection: Connection, lifeline: int, stack_file: int) -> NoReturn:
    """Answers the parent until it is killed. A message is either arguments for the task, or a new task, sealed."""
    try:
        _tie_to_parent(lifeline)
        _take_over_signals(stack_file)
        parent = _Parent(connection)
        _take_over_output(parent)
        event.register("numba:compiler_lock", parent)
        with suppress(EOFError, ConnectionError):
            while connection.poll(IDLE_SECONDS):
                order = pickle.loads(connection.recv_bytes())
                if isinstance(order, bytes):
                    task = unseal(order)
                    parent.send(Message.RESULT, None)
                else:
                    parent.send(*_answer(task, order))
        _kill_group()
    finally:
        # Returning would carry on with the parent's program.
        os._exit(1)


def _answer(task: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Message, Any]:
    try:
        return Message.RESULT, task(*arguments)
    except EpisodeError as error:
        trace = "".join(traceback.format_exception(error.__cause__)) if error.__cause__ else ""
        return Message.FAULT, Fault(Kind.EXCEPTION, error.problem, trace)
    except NeuroevoError as error:
        return Message.ERROR, error
    except USER_FAULTS as error:
        return Message.FAULT, Fault(Kind.EXCEPTION, describe(error), traceback.format_exc())


def _tie_to_parent(lifeline: int) -> None:
    """Leads a new process group, so that the programs that a simulator starts can be killed along with it."""
    os.setsid()

    def wait_for_parent() -> None:
        os.read(lifeline, 1)
        _kill_group()

    if sys.platform == "linux":
        kill_when_closed(lifeline, -os.getpid())
    threading.Thread(target=wait_for_parent, daemon=True).start()


def _kill_group() -> None:
    os.killpg(os.getpid(), signal.SIGKILL)


def _take_over_signals(stack_file: int) -> None:
    """Drops the parent's handlers. A crash, or SIGUSR1, now writes Python's stack to the file and ends the process."""
    import resource

    signal.set_wakeup_fd(-1)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
        signal.signal(number, signal.SIG_DFL)
    faulthandler.enable(stack_file, all_threads=False)
    faulthandler.register(signal.SIGUSR1, stack_file, all_threads=False, chain=True)
    # A run may crash thousands of times, and each core file would be as large as the process.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _take_over_output(parent: _Parent) -> None:
    """Replaces the parent's streams and log handlers, which another of its threads may have held at the fork."""
    _inherited_streams.extend([sys.stdout, sys.stderr])
    sys.stdout = os.fdopen(1, "w", buffering=1, errors="backslashreplace", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    send_to_parent(parent)
