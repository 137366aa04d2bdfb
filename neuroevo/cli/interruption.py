"""Ctrl-C and SIGTERM, which both stop a command the same way."""

import sys

happened = False


def handle(_signal: int, _frame: object) -> None:
    """The signal handler: records the interruption, and raises KeyboardInterrupt."""
    global happened
    happened = True
    # Python prints and drops an exception that is raised inside a finaliser or one of the compiler's callbacks.
    # This hook keeps it from being printed, and `check` raises it again.
    sys.unraisablehook = lambda _: None
    raise KeyboardInterrupt


def check() -> None:
    """Raises KeyboardInterrupt if a signal has arrived, in case the handler's own exception was dropped."""
    if happened:
        raise KeyboardInterrupt
