"""Ending processes when the one that started them dies, even by SIGKILL."""

import os
import signal


def kill_when_closed(pipe: int, victim: int) -> None:
    """Asks Linux to kill `victim` once the pipe has no writer. A thread cannot do so while C code holds the GIL.

    `victim` is a process's id or, negated, that of a process group.
    """
    import fcntl

    fcntl.fcntl(pipe, fcntl.F_SETOWN, victim)
    fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(pipe, fcntl.F_SETFL, fcntl.fcntl(pipe, fcntl.F_GETFL) | os.O_ASYNC)
